"""Whole games: the sides are level, the bot is strong, and no item is useless or dominant."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from games.arena.scenes import first_episodes

from gym3x import types_np
from gym3x.games.arena import ITEMS, ArenaEnv
from gym3x.types import multimap

ROOT = Path(__file__).parents[3]
MIRRORED = [
    {"slots": ["Cleavers", "ParalyzingDart", "Shell"]},
    {"slots": ["Magnum", "HealingGland", "Trombone"]},
    {"slots": ["Blaster", "VampireGland", "FrogLegs"]},
]


def bot_except(env, random_units):
    bot, rng = env.bot(), np.random.default_rng(0)
    is_random = np.isin(np.arange(env.num) % 6, random_units)

    def policy(ob, first):
        actions = types_np.sample(env.ac_space, (env.num,), rng), bot(ob, first)
        return multimap(lambda random, scripted: np.where(is_random, random, scripted), *actions)

    return policy


@pytest.mark.parametrize("random_units", [[], range(6)], ids=["bot", "random"])
def test_home_and_away_win_equally_often(random_units):
    env = ArenaEnv(n_arenas=1500, home_team=MIRRORED, away_team=MIRRORED, seed=0, threads=1)
    outcomes = first_episodes(env, bot_except(env, random_units))["outcome"][:, 0]
    decided = np.count_nonzero(outcomes)
    assert decided > 1300
    assert abs(outcomes.sum()) < 3 * np.sqrt(decided)


@pytest.mark.parametrize("actions", ["dict", "discrete"])
@pytest.mark.parametrize("random_units", [[0, 1, 2], [3, 4, 5]])
def test_the_bot_beats_random(actions, random_units):
    env = ArenaEnv(n_arenas=100, actions=actions, seed=0, threads=1)
    outcomes = first_episodes(env, bot_except(env, random_units))["outcome"]
    assert (outcomes[:, random_units[0]] == -1).mean() >= 0.9


def test_the_bot_keeps_to_the_mask_and_takes_any_rows():
    env = ArenaEnv(n_arenas=60, actions="discrete", seed=0, threads=1)
    bot, rows, used = env.bot(), np.array([200, 7, 7, 3]), set()
    for _ in range(100):
        _, ob, first = env.observe()
        action = bot(ob, first)
        assert ob["action_mask"][np.arange(env.num), action].all()
        assert (bot(types_np.take(ob, rows), first[rows]) == action[rows]).all()
        used.update(env.mask_names[choice] for choice in action)
        env.act(action)
    assert used >= {"chase", "cast1", "cast2", "cast3", "chase_mate1", "chase_enemy3"}
    assert bot(ob["ob"][:0], first[:0]).shape == (0,)
    with pytest.raises(ValueError, match=r"shape \(n, 72\), not \(360, 9\)"):
        bot(ob["ob"][:, :9], first)


def test_the_documented_items_are_the_games_and_all_are_middling(capsys):
    runpy.run_path(str(ROOT / "demos/arena_items.py"))["main"](["--games", "2000"])
    row = re.compile(r"^(\| \w+ \| (?:arms|tail|misc) \|.*) ([\d.]+)% \|$", re.MULTILINE)
    measured = dict(row.findall(capsys.readouterr().out))
    documented = dict(row.findall((ROOT / "docs/arena.md").read_text("utf-8")))
    assert len(measured) == len(ITEMS) == 15
    assert measured.keys() == documented.keys()
    for item, rate in measured.items():
        assert 35 < float(rate) < 65
        assert float(rate) == pytest.approx(float(documented[item]), abs=4)

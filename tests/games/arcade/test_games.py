"""What holds for every game. GYM3X_TEST_ARCADE=full runs these at full size."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest
from games.arcade.scenes import EVERY_MODE, IS_FULL, Scene
from support.helpers import python

from gym3x.games.arcade import GAMES, ArcadeEnv
from gym3x.games.arcade.baselines import play_levels
from gym3x.games.arcade.game import load_game
from gym3x.games.arcade.planner import plan
from gym3x.games.arcade.players import PLAYERS
from gym3x.games.arcade.rules.motion import IDLE
from gym3x.games.arcade.rules.world import MOST_ENTITIES, WON
from gym3x.testing import check_env

HERE = Path(__file__).parent
# A random agent's return and episode length in Procgen 0.10.7: easy, then hard.
PROCGEN = {
    "bigfish": (1.09, 134, 0.21, 114),
    "bossfight": (0.06, 46, 0.03, 43),
    "caveflyer": (1.21, 626, 1.71, 495),
    "chaser": (0.66, 119, 0.64, 111),
    "climber": (2.28, 574, 1.50, 429),
    "coinrun": (2.67, 688, 0.69, 700),
    "dodgeball": (0.65, 73, 0.67, 98),
    "fruitbot": (-2.82, 83, -0.65, 37),
    "heist": (3.04, 878, 2.40, 826),
    "jumper": (5.00, 396, 0.29, 612),
    "leaper": (2.65, 108, 0.98, 152),
    "maze": (4.66, 351, 2.71, 419),
    "miner": (1.28, 472, 1.04, 428),
    "ninja": (2.80, 404, 1.19, 239),
    "plunder": (4.19, 377, 3.41, 394),
    "starpilot": (1.76, 84, 0.77, 83),
}
RANDOM_RUN = """
import hashlib
import numpy as np
from gym3x.games.arcade import ArcadeEnv

for game, mode, options in {cases}:
    env = ArcadeEnv({num}, game, seed=0, distribution_mode=mode, **options)
    for step, action in enumerate(np.random.default_rng(0).integers(15, size=({steps}, {num}))):
        env.act(action)
        if step % {draw_every} == {draw_every} - 1:
            frames = env.observe()[1]["rgb"]
    if {renders}:
        env.render(0)
    print(game, hashlib.sha256(b"".join(env.get_state()) + frames.tobytes()).hexdigest())
"""


@pytest.mark.parametrize("game", GAMES)
def test_it_keeps_the_protocol(game):
    assert check_env(lambda seed: ArcadeEnv(4, game, seed=seed), steps=30).unchecked == []


@pytest.mark.parametrize(("game", "mode"), EVERY_MODE)
def test_no_level_ends_within_two_idle_steps(game, mode):
    env = ArcadeEnv(1000, game, seed=0, distribution_mode=mode, use_backgrounds=False)
    for _ in range(50 if IS_FULL else 1):
        env.restart()
        assert env.worlds["count"].max() < MOST_ENTITIES - 12
        for _ in range(2):
            env.act(np.full(env.num, IDLE))
            assert not env.observe_results()[1].any()


@pytest.mark.parametrize(("game", "mode"), [case for case in EVERY_MODE if case[0] != "plunder"])
def test_the_planner_wins_every_level(game, mode):
    for level in range(200 if IS_FULL else 2):
        found, scene = plan(game, mode, level), Scene(game, mode, level)
        assert found, f"level {level}"
        assert sum(map(scene.do, found.actions)) == pytest.approx(found.reward)
        assert scene.w.status == WON


@pytest.mark.parametrize("game", [g for g in GAMES if "exploration" in load_game(g).mode_names])
def test_the_exploration_level_can_be_won_but_not_by_chance(game):
    assert plan(game, "hard", load_game(game).exploration_level)
    env = ArcadeEnv(32, game, distribution_mode="exploration")
    for action in np.random.default_rng(0).integers(15, size=(1000, env.num)):
        env.act(action)
        assert not env.observe_results()[2].any()


def test_the_planner_refuses_a_game_with_nowhere_to_go():
    with pytest.raises(ValueError, match="plunder has no place"):
        plan("plunder", "easy", 0)


@pytest.mark.parametrize("game", PLAYERS)
@pytest.mark.parametrize("mode", ["easy", "hard"])
def test_a_scripted_player_far_outscores_chance(game, mode):
    levels = 200 if IS_FULL else 8
    skilled = play_levels(game, mode, levels, PLAYERS[game])
    assert skilled.returns.mean() > 5 * play_levels(game, mode, 64).returns.mean()
    assert skilled.won.mean() > 0.5


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize(("mode", "column"), [("easy", 0), ("hard", 2)])
@pytest.mark.slow
def test_chance_fares_about_as_it_does_in_procgen(game, mode, column):
    reward, length = PROCGEN[game][column : column + 2]
    episodes = play_levels(game, mode, 2000 if IS_FULL else 256)
    assert length / 2 < episodes.lengths.mean() < 2 * length
    low, high = sorted((reward / 2, reward * 2))
    assert low - 1.1 < episodes.returns.mean() < high + 1.1  # Procgen's figures are this rough


def fingerprint(game, mode):
    """Of what three levels hold at first, and after some play."""
    digest = hashlib.sha256()
    for level in (0, 1, 2**31 - 2):
        scene = Scene(game, mode, level)
        for action in range(0, 210, 7):
            bodies = [scene.player, *scene.w.entities[: scene.w.count]]
            numbers = [
                [float(body[name]) for name in ("kind", "look", "x", "y")] for body in bodies
            ]
            digest.update(scene.w.tiles.tobytes() + np.array(numbers, "<f8").tobytes())
            scene.do(action % 15, 2)
    return digest.hexdigest()[:12]


def test_levels_are_the_same_everywhere():
    """If a change to a game breaks this, raise that game's version along with its hashes."""
    found = {f"{game} {mode}": fingerprint(game, mode) for game, mode in EVERY_MODE}
    assert found == json.loads((HERE / "levels.json").read_text())


def test_the_interpreter_plays_and_draws_as_the_kernels_do():
    games = GAMES if IS_FULL else ("coinrun", "starpilot")
    cases = [(game, "easy", {}) for game in games]
    script = RANDOM_RUN.format(cases=cases, num=1, steps=90, draw_every=90, renders=False)
    assert python(script, NUMBA_DISABLE_JIT="1").stdout == python(script).stdout != ""


@pytest.mark.slow
def test_no_index_leaves_its_array(tmp_path):
    modes = EVERY_MODE if IS_FULL else [("coinrun", "hard"), ("bigfish", "easy")]
    styles = [{}, {"center_agent": False, "paint_vel_info": True}]
    cases = [(game, mode, style) for game, mode in modes for style in styles]
    size = (
        {"num": 32, "steps": 3000, "draw_every": 20}
        if IS_FULL
        else {"num": 8, "steps": 600, "draw_every": 6}
    )
    script = RANDOM_RUN.format(cases=cases, renders=IS_FULL, **size)
    checked = python(script, timeout=900, NUMBA_BOUNDSCHECK="1", GYM3X_CACHE_DIR=str(tmp_path))
    assert checked.stdout == python(script).stdout != ""

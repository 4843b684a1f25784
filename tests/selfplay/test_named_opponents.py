"""`make(opponent=...)`, the bot on any observations, and the commands that use them."""

import json

import numpy as np
import pytest
from support.helpers import assert_same, play
from support.viewing import running
from support.viewing_page import recording_in

import gym3x
from gym3x.games.haxball.real_time import in_real_time
from gym3x.testing import check_env


@pytest.mark.parametrize(
    ("name", "num", "options", "slots"),
    [("haxball", None, {}, 1), ("haxball", 6, {"red": 2}, 6), ("arena", 6, {}, 6)],
)
def test_num_counts_the_learners_slots(name, num, options, slots):
    assert gym3x.make(name, num, opponent="bot", **options).num == slots


def test_it_keeps_the_rules_and_refuses_what_cannot_be():
    check_env(lambda seed, num=3: gym3x.make("haxball", num, seed, opponent="bot", max_ticks=120))
    for name, num, opponent, words in (
        ("arena", 4, "bot", "multiple of 3"),
        ("identity", 1, "bot", "two teams"),
        ("haxball", 1, "bto", "Did you mean 'bot'"),
    ):
        with pytest.raises(ValueError, match=words):
            gym3x.make(name, num, opponent=opponent)


def discs_after(game, wrap=lambda env: env):
    env = gym3x.OpponentWrapper(wrap(game), "bot")
    for _ in range(60):
        env.act([0] * env.num)
    return game.discs


@pytest.mark.parametrize(
    ("options", "wrap"),
    [
        ({"observations": "pixels"}, lambda env: env),
        ({"observations": lambda snapshot: snapshot.discs[:, 1:], "state": True}, lambda env: env),
        ({"actions": "presses"}, lambda env: env),
        ({}, lambda env: gym3x.FrameStackWrapper(gym3x.NormalizeObservationWrapper(env), 2)),
    ],
    ids=["pixels", "function", "presses", "wrapped"],
)
def test_the_bot_plays_the_same_whatever_the_learner_sees(options, wrap):
    plain, other = (gym3x.make("haxball", 8, 1, start="random", **o) for o in ({}, options))
    assert_same(discs_after(plain), discs_after(other, wrap))


def test_the_bot_scores_with_plain_keys():
    env = gym3x.make("haxball", 32, 0, actions="keys", start="random", opponent="bot")
    outcomes = []
    for _ in range(200):
        env.act([0] * 32)
        outcomes += env.get_endings().outcome.tolist()
    assert outcomes.count(-1) > 32


def test_a_bot_that_sees_pixels_follows_the_match_that_a_person_plays():
    game, slots = gym3x.make("haxball", observations="pixels"), np.array([1])
    options = {"observations": "pixels", "kickoff": "blue", "seed": 0}
    env, policy = in_real_time(game, options, game.bot(), slots)
    for _ in range(900):
        _, ob, first = env.observe()
        env.act([0, *policy(ob[slots], first[slots])])
        if endings := env.get_endings():
            break
    assert endings.final_info[0]["ended_by"] == "goal"


def test_a_random_opponent_follows_the_seed():
    runs = [play(gym3x.make("haxball", 2, 5, opponent="random"), 5) for _ in range(2)]
    assert_same(*runs)


def command(*words, cwd):
    with running("-m", "gym3x", *words, cwd=cwd) as process:
        out, errors = process.communicate(timeout=240)
    return process.returncode, out, errors


def test_recording_a_policy_against_the_bot(tmp_path):
    (tmp_path / "mine.py").write_text(
        "def still(ob): return [0] * len(ob), ob.mean(axis=(1, 2, 3))\n"
        "still.env_options = {'observations': 'pixels', 'kickoff': 'blue'}"
    )
    words = "--policy", "mine.py:still", "--opponent", "bot", "--seed", "0", "--steps", "90"
    assert command("record", "haxball", "a.html", *words, cwd=tmp_path)[0] == 0
    rows, details = recording_in((tmp_path / "a.html").read_text("utf-8"))["slots"]["0"]
    assert [(r["agent"], r["result"]) for r in rows if "result" in r] == [
        ("red 1", "Goal: blue wins")
    ]
    assert details[str(rows[0]["id"])]["notes"][0]["path"] == "value"


def test_the_tournament_command(tmp_path):
    pytest.importorskip("scipy")
    words = "tournament", "haxball", "random", "bot", "--games", "10", "--start", "random"
    code, out, errors = command(*words, "--seed", "0", "--json", cwd=tmp_path)
    assert code == 0, errors
    standings = json.loads(out)
    assert (standings["names"], standings["wins"][1][0] >= 8) == (["random", "bot"], True)
    assert command(*words[:3], cwd=tmp_path)[0] == 2


def test_the_version(tmp_path):
    assert command("--version", cwd=tmp_path)[:2] == (0, f"gym3x {gym3x.__version__}\n")

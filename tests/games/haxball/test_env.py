import math
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.helpers import assert_same, play

from gym3x.games.haxball import HaxballEnv
from gym3x.games.haxball.chaser import chase_ball
from gym3x.games.haxball.stadiums.stadium import Disc
from gym3x.games.haxball.stadiums.standard import standard_stadium
from gym3x.testing import check_env

CLASSIC = standard_stadium("classic")
STILL, UP, RIGHT, KICK = 0, 1, 3, 9


def scene(ball=None, **changes):
    discs = (replace(CLASSIC.discs[0], **(ball or {})), *CLASSIC.discs[1:])
    return replace(CLASSIC, **{"discs": discs, **changes})


def until_it_ends(env, action):
    for step in range(1, 1000):
        env.act(action)
        if len(endings := env.get_endings()):
            return step, endings
    raise AssertionError("it never ended")


@pytest.mark.parametrize(
    "options", [{"red": 11, "blue": 11}, {"red": 2, "actions": "keys"}, {"red": 0}], ids=str
)
def test_check_env(options):
    num = 3 * HaxballEnv(**options).num
    assert not check_env(
        lambda seed: HaxballEnv(num, seed=seed, max_ticks=400, **options)
    ).unchecked


def test_a_goal_ends_the_episode_on_its_tick():
    env = HaxballEnv(stadium=scene({"pos": (355.0, 0.0), "speed": (10.0, 0.0)}))
    steps, endings = until_it_ends(env, [STILL, STILL])
    assert (steps, env.observe()[0].tolist(), endings.outcome.tolist()) == (1, [1, -1], [1, -1])
    assert not endings.truncated.any()
    assert endings.final_ob[:, 4] * 420 == pytest.approx([374.9, -374.9])
    assert env.get_info()[1] == {
        "ended_by": "goal",
        "episode_ticks": 2,
        "score": (1, 0),
        "outcome": -1,
    }
    assert env.discs[0, 0].tolist() == [355, 0, 10, 0]
    env.restart()
    assert env.get_info() == [{}, {}]


def test_any_disc_with_the_score_flag_scores():
    puck = Disc(pos=(-350.0, 0.0), speed=(-5.0, 0.0), group=128)
    stadium = scene({"speed": (0.0, 0.1)})
    env = HaxballEnv(stadium=replace(stadium, discs=(*stadium.discs, puck)))
    assert until_it_ends(env, [STILL, STILL])[1].outcome.tolist() == [-1, 1]


@pytest.mark.parametrize(("kickoff", "outcome"), [("red", [-1, 1]), ("blue", [1, -1])])
def test_a_kickoff_not_taken_is_forfeited(kickoff, outcome):
    env = HaxballEnv(kickoff=kickoff)
    steps, endings = until_it_ends(env, [STILL, STILL])
    assert (steps, endings.outcome.tolist(), endings.truncated.any()) == (50, outcome, False)
    assert env.get_info()[0]["ended_by"] == "forfeit"


def test_the_limit_truncates_in_mid_step_but_a_goal_wins_the_tie():
    env = HaxballEnv(stadium=scene({"speed": (0.0, 0.1)}), max_ticks=20)
    steps, endings = until_it_ends(env, [STILL, STILL])
    assert (steps, endings.truncated.all(), endings.outcome.tolist()) == (4, True, [0, 0])
    assert endings.final_ob[0, env.ob_names.index("clock")] == 1
    env = HaxballEnv(stadium=scene({"pos": (355.0, 0.0), "speed": (10.0, 0.0)}), max_ticks=2)
    assert not until_it_ends(env, [STILL, STILL])[1].truncated.any()


def test_kickoffs_are_fair_and_observed():
    env = HaxballEnv(4000, seed=0)
    ours, theirs = (
        env.observe()[1][:, env.ob_names.index(f"{w}_kickoff")] for w in ("our", "their")
    )
    assert abs(ours[::2].mean() - 0.5) < 0.04
    assert (ours + theirs == 1).all()
    assert (ours[::2] == theirs[1::2]).all()


def test_one_policy_plays_either_side():
    red_first, blue_first = (HaxballEnv(red=2, blue=2, kickoff=team) for team in ("red", "blue"))
    rng, swap = np.random.default_rng(0), [2, 3, 0, 1]
    while not red_first.discs[0, 0, 2]:  # to the first touch; in a scrum, contact order tells
        ob = red_first.observe()[1]
        assert blue_first.observe()[1][swap] == pytest.approx(ob, abs=1e-5)
        action = chase_ball(ob, rng)
        red_first.act(action)
        blue_first.act(action[swap])
    assert red_first.discs[0, 0, 0] == pytest.approx(-blue_first.discs[0, 0, 0])


def test_observations_are_the_discs_scaled_and_mirrored():
    env = HaxballEnv(red=1, blue=2, seed=0)
    play(env, 20)
    ball, red, blue0, blue1 = env.discs[0] * [1 / 420, 1 / 420, 0.2, 0.2]
    ob, absent, mirror = env.observe()[1][:, :-4].reshape(3, 5, 4), np.zeros(4), [-1, 1, -1, 1]
    assert ob[0] == pytest.approx(np.array([red, ball, absent, blue0, blue1]))
    assert ob[2] == pytest.approx(np.array([blue1, ball, blue0, red, absent]) * mirror)


@pytest.mark.parametrize(("actions", "kick", "kicks"), [("move_kick", KICK, 3), ("keys", 16, 1)])
def test_a_held_kick_repeats_only_with_move_kick(actions, kick, kicks):
    heavy = scene({"inv_mass": 0.001, "damping": 1.0}, spawn_distance=26.0)
    env = HaxballEnv(stadium=heavy, actions=actions, blue=0)
    for _ in range(3):
        env.act(kick)
    assert env.discs[0, 0, 2] == pytest.approx(kicks * 0.005)


@pytest.mark.parametrize(
    ("stadium", "is_void"),
    [
        (scene({"speed": (900.0, 70.0)}, planes=(), goals=()), False),
        (scene({"speed": (1.0, 1.0), "damping": 1e30}, planes=(), goals=()), True),
        (scene(spawn_distance=0.0), True),  # a kick from the ball's very centre is 0 / 0
        (scene({"radius": math.inf}, width=math.inf), True),
    ],
)
def test_broken_physics_never_reaches_an_observation(stadium, is_void):
    env, causes = HaxballEnv(64, stadium=stadium, seed=0, max_ticks=300), set()
    for step in play(env, 60):  # which checks every observation against the space
        causes |= {info.get("ended_by") for info in step["info"]}
    assert ("void" in causes) == is_void
    assert np.isfinite(env.discs).all()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"red": 12}, "red must be from 0 to 11"),
        ({"red": 0, "blue": 0}, "needs a player"),
        ({"num": 3}, "multiple of 2"),
        ({"num": 10**12}, "num must be"),
        ({"ticks_per_step": 0}, "ticks_per_step"),
        ({"max_ticks": 1.5}, "max_ticks"),
        ({"stadium": "clasic"}, "Did you mean 'classic'"),
        ({"stadium": 3}, "stadium"),
        ({"actions": "key"}, "Did you mean 'keys'"),
        ({"kickoff": None}, "kickoff"),
        ({"kick_rate_limit": (2, 0, 101)}, "burst"),
        ({"threads": 0}, "threads"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_options(options, reason):
    with pytest.raises((ValueError, TypeError), match=reason):
        HaxballEnv(**options)


def test_restart_takes_whole_matches():
    with pytest.raises(ValueError, match="whole groups of 2"):
        HaxballEnv(4).restart([1, 2])


def test_memory_is_small_and_flat():
    HaxballEnv()
    tracemalloc.start()
    try:
        env, action, sizes = HaxballEnv(8192), np.zeros(8192, int), []
        for _ in range(2):
            for _ in range(200):
                env.act(action)
                env.observe()
            sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert sizes[0] < 2000 * env.matches
    assert sizes[1] - sizes[0] < 10_000


JOINTS = {
    "stadium": Path(__file__).with_name("traces") / "joints.hbs",
    "red": 2,
    "actions": "keys",
    "kick_rate_limit": (5, 20, 2),
    "max_ticks": 900,
}


def test_a_state_continues_exactly_in_any_slot_of_any_env():
    env, other = HaxballEnv(120, seed=0, **JOINTS), HaxballEnv(120, seed=1, **JOINTS)
    play(env, 40)
    for steps in (1, 17):
        other.callmethod("set_state", states := env.callmethod("get_state"))
        assert other.get_state() == states
        assert_same(other.observe(), env.observe())
        assert_same(play(other, steps)[1:], play(env, steps)[1:])
    single = HaxballEnv(**JOINTS)
    single.set_state(env.get_state()[-3:])
    assert_same(single.observe()[1], env.observe()[1][-3:])


def test_a_state_saved_by_format_1_still_opens():
    env = HaxballEnv()
    env.set_state([Path(__file__).with_name("format_1.state").read_bytes()] * 2)
    moved = HaxballEnv(seed=0)
    for _ in range(30):
        moved.act([RIGHT + KICK, UP])
    assert_same(play(env, 400), play(moved, 400))


@given(st.data())
def test_a_damaged_state_changes_nothing(data):
    env = HaxballEnv(4, seed=0)
    early = env.get_state()
    play(env, 3)
    late, state = env.get_state(), bytearray(early[-1])
    at = data.draw(st.integers(0, len(state) - 1))
    if data.draw(st.booleans()):
        state[at] ^= data.draw(st.integers(1, 255))
    else:
        del state[at:]
    with pytest.raises(ValueError, match="slot 2"):
        env.set_state([*early[:2], bytes(state), bytes(state)])
    assert env.get_state() == late


def test_foreign_states_are_refused():
    env = HaxballEnv(seed=0)
    for states, reason in [
        (HaxballEnv(stadium="easy").get_state(), "saved with stadium"),
        (HaxballEnv(red=2, blue=0).get_state(), "saved with red 2"),
        (HaxballEnv(4, seed=0).get_state()[1:3], "share a world but not a state"),
        (env.get_state()[:1], "list of 2"),
        (["text", "text"], "not bytes"),
    ]:
        with pytest.raises(ValueError, match=reason):
            env.set_state(states)

"""Options, teams and reward functions."""

import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.helpers import assert_same, play

import gym3x
from gym3x.games.arena import DEFAULT_REWARDS, ITEMS, ArenaEnv
from gym3x.games.arena.saving import FORMAT
from gym3x.testing.env_check.snapshots import look

NAMES = [None, *ITEMS]


def saved(env):
    return FORMAT.decode(env.callmethod("get_state")[::6])


def first_items(env):
    return [[NAMES[item] for item in arena] for arena in saved(env)["items"][:, :, 0]]


def armed(*names):
    return [{"slots": [name, None, None]} for name in names]


def test_n_arenas_or_num():
    envs = ArenaEnv(), ArenaEnv(12), ArenaEnv(n_arenas=3), ArenaEnv(24, n_arenas=4)
    assert [(env.num, env.n_arenas) for env in envs] == [(6, 1), (12, 2), (18, 3), (24, 4)]
    assert (envs[0].teams, envs[0].steps_per_second) == ((0, 0, 0, 1, 1, 1), 7.5)


def test_a_list_of_any_length_repeats_across_its_side():
    env = ArenaEnv(n_arenas=2, home_team=armed("Talons", "Shell"), away_team=armed(None))
    assert first_items(env) == [
        ["Talons", "Shell", "Talons", None, None, None],
        ["Shell", "Talons", "Shell", None, None, None],
    ]


def test_a_units_reward_function_overrides_the_shared_one_key_by_key():
    home = [{"rewardFunction": {"tie": 5}}, {"rewardFunction": {"victory": 9}}, {}]
    env = ArenaEnv(home_team=home, reward_function={"tie": 2}, max_steps=1, actions="discrete")
    env.act([0] * 6)
    assert env.observe()[0].tolist() == [5, 2, 2, 2, 2, 2]
    assert env.reward_function == {**DEFAULT_REWARDS, "tie": 2}


def test_changes_hold_from_each_arenas_next_episode():
    pistols = armed("Pistol")
    env = ArenaEnv(12, home_team=pistols, away_team=pistols, max_steps=1, actions="discrete")
    env.home_team, env.away_team, env.reward_function = armed("Shell"), armed(None), {"tie": 3}
    env.restart(range(6))
    assert first_items(env) == [["Shell"] * 3 + [None] * 3, ["Pistol"] * 6]
    env.act([0] * 12)
    assert env.observe()[0].tolist() == [3] * 6 + [0] * 6
    assert first_items(env) == [["Shell"] * 3 + [None] * 3] * 2


def test_set_units_reaches_through_a_composite():
    env = gym3x.ConcatEnv([ArenaEnv(), ArenaEnv()])
    env.callmethod("set_units", armed(*NAMES[:12]))
    env.restart()
    assert first_items(env) == [NAMES[:6], NAMES[6:12]]
    with pytest.raises(ValueError, match="6 dicts, one a slot"):
        ArenaEnv().set_units([{}])


def test_the_configuration_is_a_read_only_copy():
    team = armed("Pistol")
    env = ArenaEnv(home_team=team)
    team[0]["slots"][0] = "Shell"
    env.away_team = env.home_team
    env.restart()
    assert first_items(env) == [["Pistol"] * 6]
    with pytest.raises(TypeError):
        env.reward_function["tie"] = 1
    with pytest.raises(TypeError):
        env.home_team[0]["slots"] = None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num": 8}, "multiple of 6"),
        ({"num": 12, "n_arenas": 3}, "num=12 is 2 arenas"),
        ({"n_arenas": 0}, "n_arenas must be from 1 to 262144"),
        ({"num": 6 * 2**30}, "num must be from"),
        ({"actions": "discreet"}, "Did you mean 'discrete'"),
        ({"state": "no"}, "state must be True or False"),
        ({"ticks_per_step": 61}, "ticks_per_step must be from 1 to 60"),
        ({"max_steps": 0}, "max_steps must be from 1"),
        ({"home_team": armed("Pistl")}, r"home_team\[0\]\['slots'\] item.*Did you mean 'Pistol'"),
        ({"away_team": armed(None, "SHELL")}, r"away_team\[1\].*Did you mean 'Shell'"),
        ({"home_team": [{"slot": []}]}, "Did you mean 'slots'"),
        ({"home_team": [{"slots": ["Pistol"]}]}, "must have 3 entries"),
        ({"home_team": [{"slots": "Pistol"}]}, "must be a list of 3"),
        ({"home_team": [{"primaryColor": "blurple"}]}, "primaryColor.*CSS colour"),
        ({"home_team": [{"secondaryColor": "rgb(300,0,0)"}]}, "secondaryColor.*CSS colour"),
        ({"home_team": [{"rewardFunction": {"victroy": 1}}]}, "Did you mean 'victory'"),
        ({"home_team": {}}, "must be a list"),
        ({"home_team": []}, "is empty"),
        ({"reward_function": {"killEnemyUnits": 1}}, "Did you mean 'killEnemyUnit'"),
        ({"reward_function": {"teamSpirit": 1.5}}, "teamSpirit.*from 0 to 1,"),
        ({"reward_function": {"tie": np.nan}}, "tie.*must be from"),
        ({"reward_function": {"tie": 10**400}}, "tie.*must be from"),
        ({"reward_function": {"tie": "1"}}, "must be a number"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ArenaEnv(**options)


WORDS = st.sampled_from(["slots", "rewardFunction", "primaryColor", "tie", "Pistol", "navy", ""])
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=5,
)


@given(
    st.sampled_from(["home_team", "away_team", "reward_function"]),
    JUNK | st.lists(st.dictionaries(WORDS, JUNK, max_size=1), max_size=2),
)
def test_junk_is_taken_or_changes_nothing(name, junk):
    env, untouched = (ArenaEnv(seed=0, max_steps=1) for _ in range(2))
    try:
        setattr(env, name, junk)
    except (TypeError, ValueError) as error:
        assert name in str(error)  # noqa: PT017
        assert_same(play(env, 2), play(untouched, 2))
    else:
        play(env, 2)  # which checks every output against its space


WEIGHTS = st.fixed_dictionaries(
    {},
    optional={
        **dict.fromkeys(DEFAULT_REWARDS, st.floats(-1e6, 1e6)),
        "teamSpirit": st.floats(0, 1),
        "timeScaling": st.floats(0, 1e6),
    },
)
SLOTS = st.lists(st.sampled_from(NAMES), min_size=3, max_size=3)
TEAMS = st.lists(st.fixed_dictionaries({}, optional={"slots": SLOTS}), min_size=1, max_size=4)


@given(TEAMS, TEAMS, WEIGHTS, st.integers(1, 60))
def test_any_lineup_stays_in_bounds_and_restores(home, away, weights, ticks):
    make = functools.partial(ArenaEnv, 12, None, home, away, weights, "discrete", True, ticks, 12)
    env, twin = make(seed=ticks), make(seed=0)
    bot, rng = env.bot(), np.random.default_rng(ticks)
    for _ in range(14):
        twin.set_state(env.get_state())
        action = np.where(rng.random(12) < 0.3, rng.integers(16, size=12), bot(env.observe()[1]))
        env.act(action)
        twin.act(action)
    assert_same(look(env), look(twin))

"""ToGymEnv and ToGymnasiumEnv, and the reset rules that all adapters share."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from support.envs import PlainEnv, WalkEnv
from support.scripts import BOUNDED, NESTED, Painted, Player, identity

import gym3x
from gym3x import ToGymEnv, ToGymnasiumEnv
from gym3x.types import Real, TensorType


def test_gymnasium_transitions():
    env, player = ToGymnasiumEnv(WalkEnv(1)), Player()
    player.see_start(env.reset(seed=0)[0])
    for _ in range(12):
        ob, rew, terminated, truncated, info = env.step(player.action)
        player.see_step(rew, ob, terminated, truncated)
        if terminated or truncated:
            assert info == {"length": ob[0]}
            ob, info = env.reset()
            player.see_start(ob)
            assert info == {}
    assert player.saw_every_ending


@pytest.mark.parametrize("resets", [True, False])
def test_gym_transitions(resets):
    env, player = ToGymEnv(WalkEnv(1)), Player()
    for _ in range(12):
        ob, rew, done, info = env.step(player.action)
        player.see_done(rew, ob, done, info)
        if done and resets:
            player.see_start(env.reset())
    assert player.saw_every_ending


@pytest.mark.parametrize(
    "make",
    [
        lambda: identity(NESTED),
        lambda: identity(BOUNDED),
        lambda: identity(TensorType(Real(low=0, high=1), ())),
        lambda: gym3x.make("timing"),
    ],
)
def test_gymnasiums_checker_passes(make):
    check_env(ToGymnasiumEnv(make()), skip_render_check=True)  # which needs a registered env


def test_gymnasiums_checker_warns_only_of_the_envs_own_spaces_and_the_missing_spec():
    with pytest.warns(UserWarning, match="infinity|not having a spec") as caught:
        check_env(ToGymnasiumEnv(WalkEnv(1)))
    assert len(caught) == 3  # an infinite low, an infinite high, and the spec


def test_a_round_trip_changes_nothing():
    plain, inner = gymnasium.make("CartPole-v1"), gymnasium.make("CartPole-v1")
    env = ToGymnasiumEnv(gym3x.FromGymEnv(inner))
    np.testing.assert_equal(env.reset(seed=5), plain.reset(seed=5))
    for _ in range(40):
        np.testing.assert_equal(step := env.step(1), plain.step(1))
        if step[2]:
            np.testing.assert_equal(env.reset(), plain.reset())


def test_nested_and_shifted_values_are_gymnasiums():
    env = ToGymnasiumEnv(identity(NESTED))
    ob, _ = env.reset(seed=1)
    assert isinstance(ob["pair"], tuple)
    assert env.step(ob)[1] == 1
    with pytest.raises(ValueError, match=r"action\['pair'\] must be a tuple of 2"):
        env.step({**ob, "pair": ob["pair"][:1]})
    with pytest.raises(ValueError, match="must be a dict with the keys"):
        env.step({**ob, "surplus": 0})


def test_reset_really_resets_and_seeds():
    env = ToGymEnv(WalkEnv(1))
    env.seed(3)
    start = env.reset()
    env.step(0)
    assert (again := env.reset())[0] == 0
    assert len({start[1], again[1], env.reset()[1]}) == 3
    env.seed(3)
    assert env.reset()[1] == start[1]


def test_an_env_that_cannot_restart_is_reset_only_at_the_start_of_an_episode():
    env = ToGymnasiumEnv(PlainEnv(1))
    with pytest.raises(NotImplementedError, match="cannot restart.*seed"):
        env.reset(seed=0)
    assert env.reset()[0] == env.reset()[0] == 0
    env.step(0)
    with pytest.raises(NotImplementedError, match="cannot restart.*middle"):
        env.reset()
    env.step(0)
    assert env.step(0)[2:] == (True, False, {"final_ob_is_stand_in": True})
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
    assert env.reset() == (0, {})


def test_an_env_that_was_stepped_before_is_reset():
    inner = WalkEnv(1)
    inner.act([0])
    assert ToGymEnv(inner).reset()[0] == 0


def test_unused_options_are_reported():
    with pytest.warns(UserWarning, match="no reset options"):
        ToGymnasiumEnv(WalkEnv(1)).reset(options={"level": 2})


@pytest.mark.parametrize("adapter", [ToGymEnv, ToGymnasiumEnv])
def test_batches_are_refused_and_close_goes_inward(adapter):
    with pytest.raises(ValueError, match="num == 1.*3 slots"):
        adapter(WalkEnv(3))
    env = adapter(inner := WalkEnv(1))
    env.close()
    env.close()
    assert inner.closed


def test_rendering():
    inner = Painted(WalkEnv(1))
    assert ToGymEnv(inner).render("rgb_array").shape == (2, 2, 3)
    assert ToGymnasiumEnv(inner, "rgb_array").render().shape == (2, 2, 3)
    assert ToGymEnv(inner).render() is ToGymnasiumEnv(inner).render() is None
    with pytest.raises(ValueError, match="ViewerWrapper"):
        ToGymnasiumEnv(inner, "human")


def test_gyms_own_spaces():
    gym = pytest.importorskip("gym")
    env = ToGymEnv(WalkEnv(1), spaces=gym.spaces)
    assert env.action_space == gym.spaces.Discrete(3)
    assert isinstance(env.observation_space, gym.spaces.Box)
    assert env.reset() in env.observation_space


def test_a_real_gym3_env():
    gym3 = pytest.importorskip("gym3")
    env = ToGymnasiumEnv(gym3.testing.FixedSequenceEnv(episode_len=2))
    env.reset()
    assert [env.step(0)[2] for _ in range(2)] == [False, True]
    assert env.reset()[0] in env.observation_space

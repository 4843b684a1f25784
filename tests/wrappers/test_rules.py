"""Every wrapper keeps the protocol, alone and stacked."""

import cloudpickle
import numpy as np
import pytest
from support.envs import PlainEnv, WalkEnv
from support.helpers import assert_same, play

import gym3x
from gym3x import wrappers
from gym3x.testing import IdentityEnv, check_env
from gym3x.testing.env_check.snapshots import snapshot
from gym3x.types import DictType, Discrete, Real, TensorType, discrete_scalar, multimap

MASK = TensorType(Discrete(2, "int8"), (3,))
MIXED = DictType(
    ob=DictType(
        rgb=TensorType(Discrete(256, "uint8"), (6, 8, 3)),
        v=TensorType(Real(low=[-1, 0], high=2), (2,)),
        gear=discrete_scalar(3),
    ),
    state=TensorType(Real(), ()),
    action_mask=MASK,
    alive=discrete_scalar(2),
)
BOUNDED = TensorType(Real(low=[-1, 0], high=2), (2,))


class Bonus(gym3x.RewardWrapper):
    def reward(self, rew):
        return rew + 1.0


ANY_ENV = {
    "stack": lambda env, seed: gym3x.FrameStackWrapper(env, 3),
    "delay": lambda env, seed: gym3x.DelayWrapper(env, 1, 2, 3),
    "random delay": lambda env, seed: gym3x.DelayWrapper(env, (0, 2), (0, 2), (0, 2), seed=seed),
    "repeat": lambda env, seed: gym3x.ActionRepeatWrapper(env, 3),
    "limit": lambda env, seed: gym3x.TimeLimitWrapper(env, 2),
    "stats": lambda env, seed: gym3x.EpisodeStatsWrapper(env),
    "flatten": lambda env, seed: gym3x.FlattenObservationWrapper(env),
    "frozen": lambda env, seed: gym3x.NormalizeObservationWrapper(env, clip=0.5, frozen=True),
    "bonus": lambda env, seed: Bonus(env),
    "profile": lambda env, seed: gym3x.ProfileWrapper(env),
}
PICTURES = {
    "grey": lambda env, seed: gym3x.GrayscaleWrapper(env),
    "resize": lambda env, seed: gym3x.ResizeWrapper(env, 4, 9),
    "channels": lambda env, seed: gym3x.ChannelFirstWrapper(env),
}


@pytest.mark.parametrize("name", ANY_ENV)
def test_over_staggered_episodes(name):
    report = check_env(lambda seed, num=3: ANY_ENV[name](WalkEnv(num, seed), seed), steps=30)
    assert report.unchecked == []


@pytest.mark.parametrize("name", ANY_ENV | PICTURES)
def test_masks_are_left_alone(name):
    env = (ANY_ENV | PICTURES)[name](inner := IdentityEnv(MIXED, 4, num=2), 0)
    assert env.ob_space["action_mask"] == MASK
    for _ in range(6):
        env.act(gym3x.types_np.sample(env.ac_space, (2,)))
        for key in ("action_mask", "alive"):
            assert (env.observe()[1][key] == inner.observe()[1][key]).all()
    env.restart()
    play(env, 6)  # which checks each step and ending against the spaces


@pytest.mark.parametrize("name", ANY_ENV | PICTURES)
def test_writing_over_an_observation_changes_nothing(name):
    """Adapters rely on it when they put final observations in."""
    wrap = (ANY_ENV | PICTURES)[name]
    env, twin = (wrap(IdentityEnv(MIXED, 4, seed=0, num=2), 0) for _ in range(2))
    for _ in range(9):
        multimap(lambda array: array.fill(1), env.observe()[1])
        assert_same(snapshot(env), snapshot(twin))
        action = gym3x.types_np.sample(env.ac_space, (2,))
        env.act(action), twin.act(action)
        multimap(lambda array: array.fill(1), env.observe()[1])


@pytest.mark.parametrize("name", ["stack", "frozen", "grey"])
def test_a_pickled_wrapper_never_reuses_a_big_output_that_is_held(name):
    env = (ANY_ENV | PICTURES)[name](
        IdentityEnv(TensorType(Discrete(256, "uint8"), (64, 64, 3)), 9, num=64), 0
    )
    env.observe()
    env = cloudpickle.loads(cloudpickle.dumps(env, protocol=5))
    assert not np.shares_memory(env.observe()[1], env.observe()[1])


def test_all_at_once_over_a_game():
    def make(seed):
        env = gym3x.make("haxball", 6, seed, red=2, max_ticks=300)
        for wrap in ANY_ENV.values():
            env = wrap(env, seed)
        return env

    assert check_env(make, steps=20).unchecked == []


def test_the_picture_stack():
    def make(seed):
        env = IdentityEnv(MIXED, 4, seed=seed, num=2)
        for wrap in PICTURES.values():
            env = wrap(env, seed)
        return gym3x.FrameStackWrapper(env, 2)

    assert make(0).ob_space["ob"]["rgb"].shape == (2, 4, 9)
    check_env(make, steps=10)


@pytest.mark.parametrize(
    "wrap",
    [
        gym3x.NormalizeObservationWrapper,
        gym3x.NormalizeRewardWrapper,
        gym3x.ClipActionWrapper,
        gym3x.RescaleActionWrapper,
    ],
)
def test_over_reals(wrap):
    check_env(lambda seed: wrap(IdentityEnv(BOUNDED, 3, seed=seed, num=2)), steps=10)


@pytest.mark.parametrize("name", sorted(ANY_ENV.keys() - {"frozen"}))
def test_over_an_env_with_no_additions(name):
    if name in ("repeat", "limit"):
        with pytest.raises(NotImplementedError, match="PlainEnv.*cannot"):
            ANY_ENV[name](PlainEnv(), 0)
    else:
        check_env(lambda: ANY_ENV[name](PlainEnv(), 0), steps=10)


def test_every_wrapper_is_public():
    assert set(wrappers.__all__) - set(gym3x.__all__) == {"ExtractDictOb"}

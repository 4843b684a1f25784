from functools import partial

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.envs import PlainEnv, WalkEnv
from support.helpers import assert_same, play

import gym3x
from gym3x import world_seed
from gym3x.core.seeding import world_seeds
from gym3x.testing.env_check.snapshots import of_slots, snapshot

worlds = st.integers(0, 2**20)


@given(st.integers(0, 2**64 - 1), worlds, worlds)
def test_offsets_add_up(seed, a, b):
    assert world_seed(seed, 0) == seed
    assert world_seed(world_seed(seed, a), b) == world_seed(seed, a + b)
    assert world_seed(world_seed(seed, -a), a) == seed
    assert world_seeds(seed, np.array([a, b])).tolist() == [world_seed(seed, n) for n in (a, b)]
    assert (world_seed(seed, a) < 2**31) == (seed < 2**31)


@pytest.mark.parametrize(("count", "apart"), [(4096, 200_000), (262_144, 2_500)])
def test_seeds_within_the_stated_distance_share_no_world(count, apart):
    seeds = np.sort(world_seeds(0, np.arange(count))).astype(np.int64)
    assert np.diff([*seeds, 2**31]).min() > apart


MAKERS = {
    "haxball": (2, partial(gym3x.make, "haxball", start="random")),
    "arena": (6, partial(gym3x.make, "arena")),
    "arcade": (1, partial(gym3x.make, "arcade/bossfight")),
    "identity": (1, partial(gym3x.make, "identity", space=gym3x.types.discrete_scalar(10**9))),
    "gym": (1, partial(gym3x.make, "gym/CartPole-v1")),
    "user's": (1, WalkEnv),
}


def starts(env):
    shown = snapshot(env)
    return [of_slots(shown, own) for own in np.arange(env.num).reshape(-1, env.group_size)]


@pytest.mark.parametrize("name", MAKERS)
def test_each_world_has_its_own_seed(name):
    group, make = MAKERS[name]
    env = make(3 * group, 7)
    assert env.get_seeds().tolist() == [world_seed(7, n) for n in range(3)]
    assert_same(starts(env), [starts(make(group, seed))[0] for seed in env.get_seeds().tolist()])
    env.restart(seed=[5, 2**40, 5])
    assert env.get_seeds().tolist() == [5, 2**40, 5]
    assert_same(starts(env), [starts(make(group, seed))[0] for seed in (5, 2**40, 5)])
    with pytest.raises(ValueError, match="one number, or 3"):
        env.restart(seed=[1, 2])


def test_a_list_reaches_gymnasium_envs_through_workers_and_adapters():
    seeds = [9, 9, 2**40]
    wanted = gymnasium.make_vec("CartPole-v1", 3, "sync").reset(seed=seeds)[0]
    with gym3x.make("gym/CartPole-v1", 3, seeds, workers=2) as env:
        assert_same(env.observe()[1], wanted)
        assert_same(gym3x.ToGymnasiumVectorEnv(env).reset(seed=seeds)[0], wanted)
        (steps := gym3x.ToTimeStepEnv(env)).seed(seeds)
        assert_same(steps.reset().observation, wanted)
    local = gym3x.vectorize_gym(3, env_kwargs={"id": "CartPole-v1"}, seed=seeds, workers=0)
    assert_same(local.observe()[1], wanted)


def test_a_gymnasium_vector_env_gets_world_seeds():
    env = gym3x.FromGymnasiumVectorEnv(gymnasium.make_vec("CartPole-v1", 3, "sync"), seed=4)
    assert_same(env.observe(), gym3x.make("gym/CartPole-v1", 3, 4).observe())


def test_a_wrapper_follows_the_seed_of_a_plain_env():
    class Seeded(PlainEnv):
        def __init__(self, num, seed=None):
            super().__init__(num)

    def run(env_seed, **options):
        return gym3x.DelayWrapper(Seeded(64, env_seed), ob_delay=(0, 2), **options)

    def delays(env):
        return [step["ob"].tolist() for step in play(env, 2)]

    assert delays(run(1)) == delays(run(1)) == delays(run(2, seed=1)) != delays(run(2))
    assert delays(run(None)) != delays(run(None))


def test_a_batch_against_the_bot_is_its_worlds_side_by_side():
    def against_bot(num, seed):
        game = gym3x.make("haxball", num, seed, max_ticks=400)
        return gym3x.OpponentWrapper(game, game.bot())

    parts = gym3x.ConcatEnv([against_bot(2, world_seed(3, n)) for n in range(4)])
    assert_same(run := play(against_bot(8, 3), 80), play(parts, 80))
    assert not np.array_equal(run[-1]["ob"], play(against_bot(8, 4), 80)[-1]["ob"])

"""Each quicker path through a game gives what the plain calls give."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.helpers import assert_same, play

import gym3x
from gym3x import types_np
from gym3x.core.infos import as_infos
from gym3x.games.haxball import HaxballEnv
from gym3x.testing.env_check.snapshots import of_slots, snapshot
from gym3x.types import multimap

# name, slots a world, and options that make episodes short and of unequal lengths
GAMES = {
    "haxball": ("haxball", 2, {"max_ticks": 90, "ticks_per_step": (2, 9)}),
    "uneven": ("haxball", 4, {"red": 3, "blue": 1, "max_ticks": 40, "start": "random"}),
    "pixels": ("haxball", 2, {"observations": "pixels", "state": True, "max_ticks": 40}),
    "arena": ("arena", 6, {"actions": "discrete", "state": True, "max_steps": 7}),
    "arcade": ("arcade/bossfight", 1, {}),
}
WRAPPERS = [
    partial(gym3x.TimeLimitWrapper, max_steps=5),
    partial(gym3x.ActionRepeatWrapper, n=3),
    partial(gym3x.FrameStackWrapper, n=2),
    partial(gym3x.DelayWrapper, ob_delay=2),
    partial(gym3x.DelayWrapper, ac_delay=1),
    gym3x.EpisodeStatsWrapper,
    gym3x.NormalizeRewardWrapper,
    gym3x.ProfileWrapper,
    lambda env: gym3x.ConcatEnv([env]),
]
each_game = pytest.mark.parametrize("game", GAMES)


def make(game, worlds, seed=0):
    name, slots, options = GAMES[game]
    return gym3x.make(name, worlds * slots, seed=seed, **options)


class Plain(gym3x.Wrapper):
    """Somebody else's wrapper, which rules out every shortcut."""

    def get_info(self):
        return super().get_info()


@settings(max_examples=40)
@given(
    st.sampled_from(list(GAMES)),
    st.lists(st.sampled_from(WRAPPERS), max_size=3),
    st.sampled_from(["next_step", "same_step"]),
)
def test_a_vector_env_over_any_stack(game, wrappers, mode):
    runs = []
    for between in (lambda env: env, Plain):
        env = between(make(game, 3))
        for wrap in wrappers:
            env = between(wrap(env))
        envs = gym3x.ToGymnasiumVectorEnv(env, mode)
        envs.action_space.seed(0)
        runs.append([envs.reset(), *(envs.step(envs.action_space.sample()) for _ in range(20))])
        assert_same(as_infos(env.get_info_columns(), env.num), env.get_info())
    np.testing.assert_equal(*map(_unpacked, runs))


def _unpacked(value):
    if isinstance(value, dict):
        return {key: _unpacked(part) for key, part in value.items()}
    if isinstance(value, (list, tuple)) or getattr(value, "dtype", None) == np.dtype(object):
        return [_unpacked(part) for part in value]
    return value, str(getattr(value, "dtype", ""))


@each_game
def test_a_restart_between_act_and_observe(game):
    env, twin, rng = make(game, 35), make(game, 35), np.random.default_rng(0)
    for _ in range(20):
        action = types_np.sample(env.ac_space, (env.num,), rng)
        chosen = (rng.random(35) < 0.1).repeat(env.group_size)
        env.act(action), env.restart(chosen)
        twin.act(action), twin.observe(), twin.restart(chosen)
        assert_same(snapshot(env), snapshot(twin))


@each_game
def test_a_pool_whose_caller_writes_over_every_observation(game):
    env, rng = make(game, 300), np.random.default_rng(0)
    with gym3x.PoolEnv(
        [partial(make, game, 299), partial(make, game, 1, seed=gym3x.world_seed(0, 299))], 1
    ) as pool:
        for _ in range(9):
            action = types_np.sample(env.ac_space, (env.num,), rng)
            env.act(action), pool.act(action)
            assert_same(step := pool.observe(), env.observe())
            assert_same(as_infos(pool.get_info_columns(), env.num), env.get_info())
            multimap(lambda array: array.fill(1), step[1])


@pytest.mark.parametrize(
    ("game", "worlds"), [("haxball", 16_001), ("arena", 1001), ("arcade", 901)]
)
def test_a_batch_that_outgrows_the_cache_plays_and_saves_as_a_small_one(game, worlds):
    big, small = make(game, worlds), make(game, 3, seed=gym3x.world_seed(0, worlds - 3))
    last = np.arange(big.num - small.num, big.num)
    for action in range(4):
        big.act(np.full(big.num, action)), small.act(np.full(small.num, action))
        assert_same(of_slots(snapshot(big), last), snapshot(small))
    states = big.get_state()
    assert states[-small.num :] == small.get_state()
    other = make(game, worlds, seed=1)
    other.set_state(states)
    assert_same(play(other, 1)[1], play(big, 1)[1])


def test_replaced_methods_are_never_passed_over():
    class Changed(HaxballEnv):
        def get_info(self):
            return [{**info, "mine": 1} for info in super().get_info()]

        def observe(self):
            rew, ob, first = super().observe()
            return rew + 7, ob, first

    patched = make("haxball", 1)
    patched.get_info = lambda: [{"mine": 1}] * 2
    with gym3x.PoolEnv([Changed]) as pool:
        for env in (Changed(), gym3x.EpisodeStatsWrapper(patched), pool):
            envs = gym3x.ToGymnasiumVectorEnv(env)
            envs.reset()
            assert envs.step([0, 0])[4]["mine"].tolist() == [1, 1]
        assert pool.observe()[0].tolist() == [7, 7]


def test_final_observations_are_not_written_into_the_arrays_of_somebody_elses_wrapper():
    class Keeping(gym3x.ObservationWrapper):
        def observation(self, ob):
            kept.append((ob, ob.copy()))
            return ob

    def spy(observe):
        step = observe()
        kept.append((step[1], step[1].copy()))
        return step

    kept, patched = [], make("haxball", 2)
    patched.observe = partial(spy, patched.observe)
    for env in (Keeping(make("haxball", 2)), patched):
        envs = gym3x.ToGymnasiumVectorEnv(gym3x.EpisodeStatsWrapper(env))
        envs.reset()
        assert any(envs.step([3] * 4)[2].any() for _ in range(30))
    assert all(np.array_equal(*pair) for pair in kept)


def test_columns_have_one_value_for_each_slot_in_order():
    game = gym3x.TimeLimitWrapper(make("arcade", 3), 2)
    env = gym3x.EpisodeStatsWrapper(game)
    env.act([4] * 3), env.restart([0]), env.act([4] * 3)
    columns = env.get_info_columns()
    assert columns["level_seed"].slots.tolist() == [0, 1, 2]
    assert [(slot, value["l"]) for slot, value in zip(*columns["episode"])] == [(1, 2), (2, 2)]
    game.get_info = lambda: [{}]
    with pytest.raises(ValueError, match="one dict a slot, not 1"):
        env.get_info_columns()

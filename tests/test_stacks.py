"""Random stacks of wrappers, runners and adapters equal a slow reference."""

import os
from functools import partial

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from support import one_by_one as slow
from support.helpers import assert_same
from support.strategies import spaces

import gym3x
from gym3x.core.infos import as_infos
from gym3x.types import leaves
from gym3x.wrappers.base.parts import is_channel_first

# A layer turns `make(slots) -> env` into another such function.


def wrapped(wrap):
    return lambda make, n: lambda slots: wrap(make(slots), n)


def halves(make, slots):
    return [
        partial(make, half) for half in (slots[: len(slots) // 2], slots[len(slots) // 2 :]) if half
    ]


def through_vector(mode):
    return wrapped(
        lambda env, _: gym3x.FromGymnasiumVectorEnv(gym3x.ToGymnasiumVectorEnv(env, mode))
    )


def one_at_a_time(adapt):
    return lambda make, _: (
        lambda slots: gym3x.ConcatEnv([gym3x.FromGymEnv(adapt(make([s]))) for s in slots])
    )


LAYERS = {
    "limit": (wrapped(lambda env, n: gym3x.TimeLimitWrapper(env, n + 2)), slow.Limit),
    "repeat": (wrapped(gym3x.ActionRepeatWrapper), slow.Repeat),
    "stack": (wrapped(gym3x.FrameStackWrapper), slow.Stack),
    "ac_delay": (wrapped(lambda env, n: gym3x.DelayWrapper(env, ac_delay=n)), slow.LateActions),
    "ob_delay": (
        wrapped(lambda env, n: gym3x.DelayWrapper(env, ob_delay=n)),
        slow.LateObservations,
    ),
    "rew_delay": (wrapped(lambda env, n: gym3x.DelayWrapper(env, rew_delay=n)), slow.LateRewards),
    "stats": (wrapped(lambda env, _: gym3x.EpisodeStatsWrapper(env)), slow.Layer),
    "profile": (wrapped(lambda env, _: gym3x.ProfileWrapper(env)), slow.Layer),
    "asynchronous": (wrapped(lambda env, _: gym3x.AsynchronousWrapper(env)), slow.Layer),
    "thread": (lambda make, _: lambda slots: gym3x.ThreadEnv(partial(make, slots)), slow.Layer),
    "concat": (
        lambda make, _: lambda s: gym3x.ConcatEnv([f() for f in halves(make, s)]),
        slow.Layer,
    ),
    "next_step": (through_vector("next_step"), slow.Layer),
    "same_step": (through_vector("same_step"), slow.Layer),
    "disabled": (through_vector("disabled"), slow.Layer),
    "gymnasium": (one_at_a_time(gym3x.ToGymnasiumEnv), slow.Layer),
    "gym": (one_at_a_time(gym3x.ToGymEnv), slow.Layer),
}
POOL = {"pool": (lambda make, n: lambda slots: gym3x.PoolEnv(halves(make, slots), n), slow.Layer)}
layers = st.lists(st.tuples(st.sampled_from(list(LAYERS)), st.integers(1, 3)), max_size=4)
action_spaces = spaces.filter(lambda space: any(tensor.size for _, tensor in leaves(space)))


def compare(ob_space, ac_space, stack, num, seed):
    def make(slots):
        return slow.Batch(ob_space, ac_space, [slow.Story(ob_space, slot) for slot in slots])

    stories = [slow.Story(ob_space, slot) for slot in range(num)]
    for name, n in stack:
        layer, reference = (LAYERS | POOL)[name]
        make, stories = layer(make, n), [reference(story, n, ac_space) for story in stories]
    rng = np.random.default_rng(seed)
    with make(range(num)) as env:
        expected = slow.Batch(env.ob_space, ac_space, stories)
        for _ in range(40):
            if rng.random() < 0.15:
                arguments = rng.random(num) < 0.5, [None, int(rng.integers(99))][rng.integers(2)]
                env.restart(*arguments), expected.restart(*arguments)
            else:
                action = gym3x.types_np.sample(ac_space, (num,), rng)
                env.act(action), expected.act(action)
            for _ in range(rng.integers(3)):  # observing changes nothing, nor does skipping it
                assert_same(env.observe(), expected.observe())
                assert_same(vars(env.get_endings()), vars(expected.get_endings()))
                assert_same(as_infos(env.get_info_columns(), num), env.get_info())


def stackable(space):
    """The reference joins three axes along the last, so leave out what looks channel-first."""
    return not any(is_channel_first(tensor) for _, tensor in leaves(space))


@settings(max_examples=max(200, int(os.environ.get("GYM3X_TEST_EXAMPLES", 0))))
@given(spaces.filter(stackable), action_spaces, layers, st.integers(1, 4), st.integers(0, 999))
def test_any_stack(ob_space, ac_space, stack, num, seed):
    compare(ob_space, ac_space, stack, num, seed)


@settings(max_examples=8)
@given(spaces.filter(stackable), action_spaces, layers, st.integers(0, 999))
def test_any_stack_around_a_pool(ob_space, ac_space, stack, seed):
    stack.insert(seed % (len(stack) + 1), ("pool", 2))
    compare(ob_space, ac_space, stack, 2, seed)

"""Random stacks of wrappers, runners and adapters equal a slow reference, and each other."""

import copy
import os
import pickle
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from support import one_by_one as slow
from support.helpers import assert_same, play
from support.strategies import spaces
from support.taxi import TAXI

import gym3x
from gym3x.core.infos import as_infos
from gym3x.testing.env_check.snapshots import of_slots, snapshot
from gym3x.types import leaves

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
    env = make(range(num))
    try:
        expected = slow.Batch(env.ob_space, ac_space, stories)
        for _ in range(40):
            action, choice = gym3x.types_np.sample(ac_space, (num,), rng), rng.random()
            if choice < 0.15:
                arguments = rng.random(num) < 0.5, [None, int(rng.integers(99))][rng.integers(2)]
                env.restart(*arguments), expected.restart(*arguments)
            elif choice < 0.4:
                waiting = expected.observe()[2] & (rng.random(num) < 0.7)
                env.act_except(action, waiting), expected.act_except(action, waiting)
            elif choice < 0.42 and not holds_pool_outside(stack):
                env = moved(env, lambda: make(range(num)))
            elif choice < 0.44 and "pool" not in dict(stack):
                with env:
                    env = copy.deepcopy(env)
            else:
                env.act(action), expected.act(action)
            for _ in range(rng.integers(3)):  # observing changes nothing, nor does skipping it
                assert_same(env.observe(), expected.observe())
                assert_same(*(vars(e.get_endings().with_infos((), ())) for e in (env, expected)))
                assert_same(as_infos(env.get_info_columns(), num), env.get_info())
    finally:
        env.close()


def holds_pool_outside(stack):
    """Whether a pool lies inside another library's object, which is saved by pickling it."""
    names = [name for name, _ in stack]
    outside = {"next_step", "same_step", "disabled", "gymnasium", "gym"}
    return "pool" in names and not outside.isdisjoint(names[names.index("pool") :])


def moved(env, make):
    """A new stack that carries on from `env`, which is closed."""
    with env, tempfile.TemporaryDirectory() as folder:
        gym3x.save_checkpoint(env, path := Path(folder, "run"))
        gym3x.load_checkpoint(new := make(), path)
    return new


def stackable(space):
    """The reference joins three axes along the last, so leave out what looks channel-first."""
    return not any(t.ndim == 3 and t.shape[2] > 4 for _, t in leaves(space))


@settings(max_examples=max(120, int(os.environ.get("GYM3X_TEST_EXAMPLES", 0))))
@given(spaces.filter(stackable), action_spaces, layers, st.integers(1, 4), st.integers(0, 999))
def test_any_stack(ob_space, ac_space, stack, num, seed):
    compare(ob_space, ac_space, stack, num, seed)


@settings(max_examples=6, phases=[Phase.generate])
@given(spaces.filter(stackable), action_spaces, layers, st.integers(0, 999))
def test_any_stack_around_a_pool(ob_space, ac_space, stack, seed):
    stack.insert(seed % (len(stack) + 1), ("pool", 2))
    compare(ob_space, ac_space, stack, 2, seed)


def against_bots(game):
    bots = [game.bot(), game.bot()]
    return gym3x.OpponentWrapper(game, gym3x.OpponentPool(bots=dict(zip("ab", bots))))


haxball = partial(gym3x.make, "haxball", 6, max_ticks=40, ticks_per_step=(2, 9), start="random")
arena = partial(gym3x.make, "arena", 18, actions="discrete", max_steps=4)
GAMES = {
    "haxball": haxball,
    "haxball against bots": lambda seed: against_bots(haxball(seed)),
    "arena": arena,
    "arena against bots": lambda seed: against_bots(arena(seed)),
    "arcade": lambda seed: gym3x.TimeLimitWrapper(gym3x.make("arcade/bossfight", 3, seed), 6),
    "identity": partial(gym3x.make, "identity", 3, episode_len=4, delay_steps=1),
    "taxi": partial(gym3x.make, f"gym/{TAXI}", 3, max_episode_steps=5),
}
WRAPPERS = [
    partial(gym3x.TimeLimitWrapper, max_steps=3),
    partial(gym3x.ActionRepeatWrapper, n=3),
    partial(gym3x.FrameStackWrapper, n=2),
    partial(gym3x.DelayWrapper, ac_delay=(0, 2), ob_delay=(0, 2), rew_delay=(0, 1)),
    partial(gym3x.NormalizeRewardWrapper, frozen=True),
    gym3x.EpisodeStatsWrapper,
    gym3x.ProfileWrapper,
    gym3x.AsynchronousWrapper,
    lambda env: gym3x.ConcatEnv([env]),
]


def games(test):
    stacks = given(st.sampled_from(list(GAMES)), st.lists(st.sampled_from(WRAPPERS), max_size=3))
    return settings(max_examples=int(os.environ.get("GYM3X_TEST_EXAMPLES", 25)))(stacks(test))


def build(game, wrappers, seed=0):
    env = GAMES[game](seed)
    for wrap in wrappers:
        env = wrap(env)
    return env


@games
def test_a_world_that_waits_plays_as_if_it_had_not(game, wrappers):
    rng = np.random.default_rng(0)
    with build(game, wrappers) as steady, build(game, wrappers) as env:
        worlds = np.arange(env.num).reshape(-1, env.group_size)
        actions, run = rng.integers(2, size=(16, env.num)), [snapshot(steady)]
        for action in actions:
            steady.act(action), run.append(snapshot(steady))
        steps = np.zeros(env.num, int)
        while steps.max() < len(actions):
            before = snapshot(env)
            waits = before["first"] & (rng.random(len(worlds)) < 0.6).repeat(env.group_size)
            env.act_except(actions[steps, np.arange(env.num)], waits)
            steps, now = steps + ~waits, snapshot(env)
            for own in worlds:
                shown = of_slots(now, own)
                if waits[own[0]]:
                    assert_same(shown["ob"], of_slots(before, own)["ob"])
                    assert (shown["first"].all(), shown["rew"].any()) == (True, False)
                    assert not len(shown["endings"]["slots"])
                else:
                    assert_same(shown, of_slots(run[steps[own[0]]], own))


@games
def test_checkpoints_and_copies_carry_on_alike(game, wrappers):
    wrappers = [*wrappers, gym3x.NormalizeRewardWrapper]
    with build(game, wrappers) as env:
        play(env, 3 + len(wrappers))
        copies = [pickle.loads(pickle.dumps(env))]
        copies.append(moved(copy.deepcopy(env), partial(build, game, wrappers, seed=1)))
        runs = []
        for each in (env, *copies):
            with each:
                runs.append(play(each, 8))
                each.restart(seed=5)
                runs[-1] += play(each, 3)
    assert_same(runs[0], runs[1]), assert_same(runs[0], runs[2])


@games
def test_a_stack_takes_back_its_own_states(game, wrappers):
    if game not in ("identity", "taxi"):
        with gym3x.ConcatEnv([build(game, wrappers, seed) for seed in range(2)]) as env:
            play(env, 4)
            states, runs = env.get_state(), []
            for restore in (env.set_state, partial(env.callmethod, "set_state")):
                restore(states)
                assert (env.get_state(), len(env.get_endings())) == (states, 0)
                runs.append(play(env, 6))
        assert_same(*runs)


@games
def test_a_seeded_restart_is_a_new_stack_with_that_seed(game, wrappers):
    with build(game, wrappers, 3) as new, build(game, wrappers, 4) as env:
        play(env, 4)
        env.restart(seed=3)
        assert_same(play(env, 6), play(new, 6))

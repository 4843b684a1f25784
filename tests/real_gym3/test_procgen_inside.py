"""The procgen package's ProcgenGym3Env inside our wrappers and runners."""

import functools

import numpy as np
import pytest
from support.helpers import assert_same
from support.libenv import play_procgen

import gym3x
from gym3x.libenv.procgen import make_procgen
from gym3x.testing import check_env

procgen = pytest.importorskip("procgen")
GAME = "dodgeball"  # random play ends its episodes soon


def real(seed=0, num=2):
    return procgen.ProcgenGym3Env(num, GAME, rand_seed=seed)


def atari_style(env):
    env = gym3x.ResizeWrapper(gym3x.GrayscaleWrapper(env), 42, 42)
    return gym3x.FrameStackWrapper(gym3x.ExtractDictObWrapper(env, "rgb"), 4)


WRAPPERS = {
    "atari_style": atari_style,
    "asynchronous": gym3x.AsynchronousWrapper,
    "channel_first": gym3x.ChannelFirstWrapper,
    "delay": functools.partial(gym3x.DelayWrapper, ac_delay=1, ob_delay=2, rew_delay=1),
    "episode_stats": gym3x.EpisodeStatsWrapper,
    "flatten": gym3x.FlattenObservationWrapper,
    "normalize_reward": gym3x.NormalizeRewardWrapper,
}


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
def test_wrappers_treat_it_as_they_do_ours(wrap):
    with wrap(real()) as theirs, wrap(make_procgen(GAME, 2, seed=0)) as ours:
        run = play_procgen(theirs, 150)
        assert_same(run, play_procgen(ours, 150))
    assert any(first.any() for (_, _, first), _ in run[1:])


@pytest.mark.parametrize("name", ["atari_style", "asynchronous", "delay", "episode_stats"])
def test_wrapped_it_keeps_the_rules(name):
    check_env(lambda seed: WRAPPERS[name](real(seed)), steps=20)


def test_the_reset_action_is_refused():
    with pytest.raises(ValueError, match="slot 1 is -1"):
        gym3x.Wrapper(real()).act(np.array([0, -1]))


@pytest.mark.parametrize("wrap", [gym3x.TimeLimitWrapper, gym3x.ActionRepeatWrapper])
def test_wrappers_that_need_restarts_refuse_it_but_take_ours(wrap):
    with pytest.raises((NotImplementedError, ValueError), match="restart"):
        wrap(real(), 5)
    assert check_env(lambda seed: wrap(make_procgen(GAME, 2, seed), 5), steps=20).endings > 0


def maker(seed):
    """Picklable without this module, which a worker cannot import."""
    return functools.partial(procgen.ProcgenGym3Env, 2, GAME, rand_seed=seed)


RUNNERS = {
    "concat": lambda: gym3x.ConcatEnv([real(0), real(1)]),
    "pool": lambda: gym3x.PoolEnv([maker(0), maker(1)], workers=2),
    "subprocess_and_thread": lambda: gym3x.ConcatEnv(
        [gym3x.SubprocEnv(maker(0)), gym3x.ThreadEnv(maker(1))]
    ),
    "pool_of_both_kinds": lambda: gym3x.PoolEnv(
        [maker(0), functools.partial(make_procgen, GAME, 2, 1)], workers=1
    ),
}


@pytest.mark.parametrize("make", RUNNERS.values(), ids=RUNNERS)
def test_runners_play_what_gym3s_concat_plays(make):
    gym3 = pytest.importorskip("gym3")
    with make() as env:
        states = env.callmethod("get_state")
        expected = play_procgen(gym3.ConcatEnv([real(0), real(1)]), 100)
        assert_same(play_procgen(env, 100), expected)
        assert env.callmethod("set_state", states) == [None] * 4
        assert len(env.get_endings()) == 0
        assert_same(play_procgen(env, 100), expected)

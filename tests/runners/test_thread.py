import gc
import threading

import numpy as np
import pytest
from support.envs import WalkEnv
from support.faulty import FaultyEnv
from support.helpers import assert_same, play

import gym3x
from gym3x.testing import check_env


@pytest.mark.parametrize(
    "make",
    [
        lambda seed: gym3x.ThreadEnv(lambda: WalkEnv(seed=seed)),
        lambda seed: gym3x.AsynchronousWrapper(WalkEnv(seed=seed)),
    ],
)
def test_it_is_the_same_env(make):
    assert check_env(make, steps=20).unchecked == []
    with make(0) as env:
        assert_same(play(env), play(WalkEnv()))


def test_everything_happens_on_one_other_thread():
    threads = set()

    class Tied(WalkEnv):
        def __getattribute__(self, name):
            threads.add(threading.current_thread())
            return super().__getattribute__(name)

    with gym3x.ThreadEnv(Tied) as env:
        play(env, 3)
        env.restart()
    (thread,) = threads
    assert thread is not threading.current_thread()
    assert not thread.is_alive()


def test_act_returns_at_once_and_callmethod_waits():
    gate = threading.Event()

    class Gated(WalkEnv):
        def act(self, ac):
            gate.wait()
            super().act(ac)

        def rewards(self):
            return self.rew.tolist()

    with gym3x.AsynchronousWrapper(Gated()) as env:
        env.act(action := np.ones(3, int))
        action[:] = 0
        threading.Timer(0.05, gate.set).start()
        assert env.callmethod("rewards") == [1, 1, 1]


def test_errors_reach_the_caller():
    with pytest.raises(ZeroDivisionError):
        gym3x.ThreadEnv(lambda: 1 / 0)
    env = gym3x.ThreadEnv(lambda: FaultyEnv("raise"))
    for finish in (env.observe, env.close):
        env.act([2, 0])
        with pytest.raises(KeyError, match="boom"):
            finish()


def test_dropping_the_wrapper_leaves_the_env_open():
    gym3x.AsynchronousWrapper(inner := WalkEnv())
    gc.collect()
    assert not inner.closed


def test_acts_queue_up_without_waiting():
    gate = threading.Event()

    class Gated(WalkEnv):
        def act(self, ac):
            assert gate.wait(10)
            super().act(ac)

    with gym3x.AsynchronousWrapper(Gated(1)) as env:
        for _ in range(3):
            env.act([0])
        gate.set()
        assert env.observe()[1][0, 0] == 3

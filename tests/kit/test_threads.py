import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.helpers import assert_same, play, python

import gym3x


def haxball(threads):
    return gym3x.make("haxball", 600, seed=0, max_ticks=400, threads=threads)


def test_results_ignore_the_thread_count_and_other_threads():
    expected = play(haxball(1))
    with ThreadPoolExecutor(3) as pool:
        for run in pool.map(lambda threads: play(haxball(threads)), (2, 3, 16)):
            assert_same(run, expected)


def test_two_threads_may_step_one_env():
    shared, alone, action = haxball(2), haxball(1), np.full(600, 12)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: (shared.act(action), shared.observe()), range(400)))
    for _ in range(400):
        alone.act(action)
    assert shared.get_state() == alone.get_state()


def test_close_ends_the_helpers():
    before = set(threading.enumerate())
    with haxball(3) as env:
        play(env, 2)
        helpers = set(threading.enumerate()) - before
    assert len(helpers) == 2
    assert not any(helper.is_alive() for helper in helpers)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_in_mid_run_carries_on():
    python("""
        import os, threading, numpy as np, gym3x
        env, twin = (gym3x.make("haxball", 4000, seed=0, threads=n) for n in (2, 1))
        action, stop = np.full(4000, 12), threading.Event()

        def keep_stepping():
            while not stop.wait(0.0001):
                env.act(action)

        thread = threading.Thread(target=keep_stepping, daemon=True)
        thread.start()
        for _ in range(5):
            if (child := os.fork()) == 0:
                twin.set_state(env.get_state())
                for _ in range(20):
                    env.act(action), twin.act(action)
                os._exit(env.get_state() != twin.get_state())
            assert os.waitpid(child, 0)[1] == 0
        stop.set()
        thread.join()
    """)

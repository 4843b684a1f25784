import functools
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from support.envs import WalkEnv
from support.helpers import assert_same, play

import gym3x
from gym3x.testing import IdentityEnv, check_env
from gym3x.types import DictType, Discrete, Real, TensorType

BIG = DictType(rgb=TensorType(Discrete(256, "uint8"), (96, 96, 3)), v=TensorType(Real(), (3,)))


def walks():
    return [lambda env_id: WalkEnv(2, seed=gym3x.world_seed(0, 2 * env_id))] * 3


@pytest.mark.parametrize("workers", [1, 2, 9])
def test_results_are_those_of_one_batch(workers):
    with gym3x.PoolEnv(walks(), workers, start_serially=workers == 2) as pool:
        whole = WalkEnv(6)
        assert_same(play(pool), play(whole))
        for env in (pool, whole):
            env.restart([1, 4], seed=3)
        assert_same(play(pool), play(whole))
        check_env(_restarted(pool))


def _restarted(env):
    env.restart()
    return env


def test_games_keep_their_groups_and_states():
    match = functools.partial(gym3x.make, "haxball", 6, red=2, max_ticks=200)
    with gym3x.PoolEnv([match] * 2) as pool:
        assert (pool.group_size, pool.teams) == (3, (0, 0, 1))
        check_env(pool)
        states = pool.callmethod("get_state")
        play(pool, 3)
        late = pool.callmethod("get_state")
        with pytest.raises(ValueError, match="worker 1.*not a gym3x state"):
            pool.callmethod("set_state", states[:9] + [b""] * 3)
        assert pool.callmethod("get_state") == late


def test_lent_observations_are_never_overwritten():
    make = functools.partial(IdentityEnv, BIG, 5, num=4)
    with gym3x.SubprocEnv(make, {"seed": 1}) as pool:
        twin, held, expected = make(seed=1), [], []
        for step in range(40):
            pool.observe()[1]["rgb"][:] = 0  # as some libraries do; the next look is unspoilt
            ob, true_ob = pool.observe()[1], twin.observe()[1]
            if step % 3 == 0:
                held.append(ob["rgb"][1:, 5])
                expected.append(true_ob["rgb"][1:, 5])
            pool.act(ob)
            twin.act(true_ob)
    assert_same(held, expected)


def test_act_returns_before_the_step_ends_and_idle_workers_rest(tmp_path):
    class Gated(WalkEnv):
        def act(self, ac):
            while not (tmp_path / "go").exists():
                time.sleep(0.01)
            super().act(ac)

    with gym3x.SubprocEnv(Gated) as env:
        env.act(action := np.ones(3, int))
        action[:] = 0
        (tmp_path / "go").touch()
        assert env.observe()[0].tolist() == [1, 1, 1]
        worker = psutil.Process(env.pids[0])
        time.sleep(0.2)
        before = worker.num_ctx_switches(), sum(worker.cpu_times()[:2])
        time.sleep(0.3)
        assert (worker.num_ctx_switches(), sum(worker.cpu_times()[:2])) == before


def test_workers_see_no_mpi_and_outlive_the_thread_that_made_them(monkeypatch):
    class Nosy(WalkEnv):
        def variables(self):
            return [os.environ.get(name) for name in ("OMPI_RANK", "PMI_RANK", "OTHER_RANK")]

    for name in ("OMPI_RANK", "PMI_RANK", "OTHER_RANK"):
        monkeypatch.setenv(name, "1")
    made = []
    thread = threading.Thread(target=lambda: made.append(gym3x.SubprocEnv(Nosy)))
    thread.start()
    thread.join()
    with made[0] as env:
        assert env.callmethod("variables") == [None, None, "1"]


def test_a_pool_can_hold_a_pool():
    with gym3x.SubprocEnv(lambda: gym3x.SubprocEnv(WalkEnv)) as env:
        assert_same(play(env), play(WalkEnv()))


def test_bad_functions_are_refused():
    lock = threading.Lock()
    with pytest.raises(TypeError, match=r"env_fns\[1\] cannot be sent"):
        gym3x.PoolEnv([WalkEnv, lambda: lock])
    with pytest.raises(TypeError, match=r"env_fns\[0\] must be a function"):
        gym3x.PoolEnv([WalkEnv()])
    with pytest.raises(ValueError, match="env 1 has the ob_space"):
        gym3x.PoolEnv([WalkEnv, IdentityEnv], workers=1)


def test_one_subprocess_passes_arguments_and_results_as_they_are():
    class Squaring(WalkEnv):
        def square(self, x):
            return x * x

    with gym3x.SubprocEnv(Squaring) as env:
        assert gym3x.Wrapper(env).callmethod("square", 2) == 4
        with pytest.raises(AttributeError) as caught:
            env.callmethod("cube")
        assert caught.value.name == "cube"


def test_threads_share_a_pool(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["script", *["x" * 50] * 4000])  # too long for a command line
    with gym3x.PoolEnv(walks(), 2) as pool, ThreadPoolExecutor(1) as logger:
        logged = logger.submit(lambda: [len(pool.get_info()) for _ in range(300)])
        whole = WalkEnv(6)
        for _ in range(300):
            pool.act([1] * 6), whole.act([1] * 6)
            assert_same(pool.observe(), whole.observe())
        assert logged.result(30) == [6] * 300


def test_an_info_that_cannot_travel_does_not_cost_an_ending():
    class Locked(WalkEnv):
        def get_info(self):
            return [{"fine": 1, "lock": threading.Lock()}] * self.num

    with gym3x.SubprocEnv(Locked) as env:
        env.act([2, 0, 0])
        assert env.get_endings().final_info[0]["fine"] == 1

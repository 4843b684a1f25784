"""Every way that a worker can fail, with real processes."""

import gc
import os
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from functools import partial
from pathlib import Path

import psutil
import pytest
from support.envs import WalkEnv
from support.faulty import FAULTS, FaultyEnv, SlowToSave
from support.helpers import python

import gym3x
from gym3x import SubprocError
from gym3x.runners import failures
from gym3x.types import Discrete, TensorType

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="inspects processes as Linux has them"
)
TESTS = str(Path(__file__).parent.parent)
SAFE, FATAL = [0, 0, 0, 0], [0, 0, 2, 0]


@pytest.fixture(autouse=True)
def _nothing_is_left():
    def held():
        me = psutil.Process()
        shared = [area.path for area in me.memory_maps() if area.path.startswith("/dev/shm/#")]
        return {child.pid for child in me.children(recursive=True)}, me.num_fds(), shared

    gc.collect()
    before = held()
    yield
    gc.collect()
    assert held() == before


def pool(fault, folder=None, **options):
    files = [folder and folder / name for name in ("healthy", "faulty")]
    env_fns = [partial(FaultyEnv, "none", files[0]), partial(FaultyEnv, fault, files[1])]
    return gym3x.PoolEnv(env_fns, workers=2, **options)


@pytest.mark.parametrize(
    ("fault", "cause", "survives"),
    [
        ("raise", "KeyError: 'boom'", True),
        ("unpicklable", "cannot travel", True),
        ("exit", "SystemExit: 3", True),
        ("misfit", r"observation does not fit its space.*\(2, 1\)", True),
        ("hang", "timed out", True),
        ("hang in C", "timed out", False),
        ("hard exit", "exited with code 7", False),
        ("segfault", "SIGSEGV", False),
        ("kill", "SIGKILL", False),
    ],
)
def test_a_failed_step_names_the_worker_and_ends_cleanly(fault, cause, survives, tmp_path):
    with pool(fault, tmp_path, timeout=2 if "hang" in fault else None) as env:
        env.act(FATAL)
        for call in (env.observe, env.get_info, partial(env.act, SAFE), env.get_endings):
            with pytest.raises(SubprocError, match=rf"worker 1 \(slots 2-3\).*{cause}") as raised:
                call()
        if fault == "raise":
            assert "in act\n" in str(raised.value.__cause__)
    assert {path.name for path in tmp_path.iterdir()} == {"healthy", *["faulty"] * survives}


@pytest.mark.parametrize(("fault", "cause"), [("raise", "boom"), ("kill", "SIGKILL")])
def test_close_reports_a_failure_in_the_last_act(fault, cause):
    env = pool(fault)
    env.act(FATAL)
    with pytest.raises(SubprocError, match=f"worker 1.*{cause}"):
        env.close()
    env.close()


@pytest.mark.parametrize(
    ("fault", "cause"), [("raise", "boom"), ("segfault", "SIGSEGV"), ("hang", "timed out")]
)
def test_a_fault_is_found_though_recv_never_has_to_wait_for_it(fault, cause):
    with pool(fault, timeout=1 if fault == "hang" else None) as env:
        env.send(FATAL, env.recv().slots)
        with pytest.raises(SubprocError, match=cause) as raised:  # noqa: PT012
            while True:
                env.send([0, 0], env.recv(2).slots)
        assert (raised.value.worker, raised.value.slots) == (1, [2, 3])
        with pytest.raises(SubprocError, match="can only be closed"):
            env.send([0, 0], [0, 1])


def test_close_reports_a_failure_in_the_last_send():
    env = pool("raise")
    env.send(FATAL, range(4))
    with pytest.raises(SubprocError, match="worker 1.*boom"):
        env.close()


def test_the_timeout_is_for_a_step_and_not_for_its_wait_in_the_queue():
    with gym3x.PoolEnv([partial(FaultyEnv, "dawdle")] * 3, workers=1, timeout=1.5) as env:
        env.send([2] * 6, range(6))
        assert env.recv(6).first.all()


def test_a_replaced_worker_closes_its_envs_and_leaves_nothing(tmp_path):
    with pool("raise", tmp_path, respawn=1) as env:
        env.act(FATAL), env.observe()
        assert [path.name for path in tmp_path.iterdir()] == ["faulty"]


def test_close_interrupts_a_step_that_never_ends(tmp_path):
    with pool("hang", tmp_path) as env:
        env.act(FATAL)
    assert (tmp_path / "faulty").exists()


@pytest.mark.parametrize(
    ("fault", "cause"), [("raise", "boom"), ("segfault", "SIGSEGV"), ("hang", "timed out")]
)
def test_a_failed_start(fault, cause, tmp_path):
    env_fns = [partial(FaultyEnv, "none", tmp_path / "closed"), FAULTS[fault]]
    with pytest.raises(SubprocError, match=rf"worker 1 \(env 1\).*{cause}"):
        gym3x.PoolEnv(env_fns, 2, start_serially=True, start_timeout=4 if fault == "hang" else None)
    assert (tmp_path / "closed").exists()


def test_start_up_has_a_longer_limit_than_a_step():
    with gym3x.SubprocEnv(lambda: time.sleep(0.5) or WalkEnv(), timeout=0.3) as env:
        assert env.num == 3


def test_refusals_leave_the_pool_usable():
    with pool("info") as env:
        with pytest.raises(ValueError, match="slot 3"):
            env.act([1, 1, 1, 3])
        with pytest.raises(AttributeError, match="nonsense"):
            env.callmethod("nonsense")
        assert not env.observe()[1][:, 0].any()
        env.act(FATAL)
        with pytest.raises(SubprocError, match=r"worker 1.*info\['handle'\] cannot be pickled"):
            env.get_info()
        env.act([1, 0, 1, 0])
        assert env.observe()[0].tolist() == [1, 0, 1, 0]


def test_a_worker_killed_while_idle_is_noticed():
    with pool("none") as env:
        os.kill(env.pids[0], signal.SIGTERM)
        with pytest.raises(SubprocError, match="worker 0.*SIGTERM"):  # noqa: PT012
            for _ in range(1000):
                env.act(SAFE)


def test_a_long_wait_says_who_it_is_for(monkeypatch, capsys):
    monkeypatch.setattr(failures, "FIRST_NOTICE_SECONDS", 0.1)
    with pool("dawdle") as env:
        env.act(FATAL)
        env.observe()
    assert "still waiting for worker 1 (slots 2-3)" in capsys.readouterr().err


def test_a_dropped_pool_ends_its_workers():
    pids = pool("none").pids
    gc.collect()
    assert not any(map(psutil.pid_exists, pids))


def test_too_little_shared_memory_is_an_error():
    space = TensorType(Discrete(256, "uint8"), (shutil.disk_usage("/dev/shm").total,))

    class Vast(WalkEnv):
        def __init__(self):
            super().__init__()
            self.ob_space = space

    with pytest.raises(OSError, match="shared memory.*--shm-size"):
        gym3x.SubprocEnv(Vast)


def start(script):
    return subprocess.Popen(
        [sys.executable, "-uc", textwrap.dedent(script)],
        env={**os.environ, "PYTHONPATH": TESTS},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def test_killing_the_parent_leaves_no_orphans():
    with start("""
        import os, time, gym3x
        from support.faulty import FaultyEnv
        env = gym3x.PoolEnv([FaultyEnv, lambda: FaultyEnv("hang in C")], workers=2)
        env.act([0, 0, 2, 0])
        if (bystander := os.fork()) == 0:  # as a data loader does; it must not keep them alive
            time.sleep(60)
        time.sleep(0.3)
        print(bystander, *env.pids)
        env.observe()
    """) as parent:
        bystander, *workers = (psutil.Process(int(pid)) for pid in parent.stdout.readline().split())
        parent.kill()
        deadline = time.monotonic() + 10
        while (alive := [w for w in workers if _is_running(w)]) and time.monotonic() < deadline:
            time.sleep(0.05)
        bystander.kill()
    assert alive == []


def _is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("send", [os.kill, getattr(os, "killpg", None)], ids=["parent", "group"])
def test_ctrl_c_gives_one_traceback(send):
    with start("""
        import gym3x
        from support.faulty import FaultyEnv
        env = gym3x.PoolEnv([FaultyEnv] * 2, workers=2)
        print(*env.pids)
        while True:
            env.act([0] * 4)
    """) as parent:
        pids = [int(pid) for pid in parent.stdout.readline().split()]
        send(parent.pid, signal.SIGINT)
        errors = parent.communicate(timeout=20)[1]
    assert errors.count("Traceback") == errors.count("KeyboardInterrupt") == 1
    assert not any(map(psutil.pid_exists, pids))


def test_carrying_on_after_interrupts_at_any_moment():
    python(
        """
        import random, signal, numpy as np, gym3x
        from gym3x.types import discrete_scalar

        class Counter(gym3x.Env):  # defined in an unguarded script, which workers never run
            def __init__(self):
                super().__init__(discrete_scalar(10**9), discrete_scalar(2), 1)
                self.count = 0
            def observe(self):
                return np.zeros(1, "f"), np.array([self.count]), np.zeros(1, bool)
            def act(self, ac):
                self.count += 1
            def get_info(self):
                return [{"count": self.count}]

        signal.signal(signal.SIGALRM, signal.default_int_handler)
        with gym3x.PoolEnv([Counter] * 2, workers=2) as env:
            for _ in range(500):
                try:
                    signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-5, 1e-3))
                    while True:
                        env.act([0, 0]), env.observe(), env.get_info()
                except KeyboardInterrupt:
                    counts = [*env.observe()[1], *(info["count"] for info in env.get_info())]
                    assert len(set(counts)) == 1, counts
        """
    )


@pytest.mark.slow
def test_close_waits_for_a_worker_that_is_still_saving(tmp_path):
    with gym3x.SubprocEnv(SlowToSave, {"folder": tmp_path}):
        pass
    assert len([*tmp_path.iterdir()]) == 18


@pytest.mark.slow
def test_close_raises_if_it_had_to_kill_a_worker():
    class Stuck(WalkEnv):
        def close(self):
            time.sleep(1000)

    with pytest.raises(SubprocError, match="worker 0.*was killed"):
        gym3x.SubprocEnv(Stuck).close()


def test_a_forked_child_keeps_its_observation_and_is_told_why_it_has_no_pool():
    python("""
        import os, gym3x
        from gym3x.types import Discrete, TensorType
        space = TensorType(Discrete(256, "uint8"), (200, 200, 3))
        with gym3x.PoolEnv([lambda: gym3x.make("identity", space=space)]) as pool:
            ob, (stepped, tell) = pool.observe()[1], os.pipe()
            before = ob.copy()
            if not (child := os.fork()):
                os.read(stepped, 1)
                try:
                    pool.observe()
                except gym3x.SubprocError as error:
                    os._exit(int("fork" not in str(error) or (ob != before).any()))
                os._exit(2)
            del ob
            for _ in range(6):
                pool.act(before), pool.observe()
            os.write(tell, b"!")
            assert os.waitpid(child, 0)[1] == 0
    """)

"""`recv` and `send`, with real processes."""

import copy
import itertools
import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import gymnasium
import numpy as np
import psutil
import pytest
from support.envs import PlainEnv, WalkEnv
from support.faulty import FaultyEnv
from support.first_ready import Stories
from support.helpers import assert_same, play, python

import gym3x
from gym3x.types import DictType, Discrete, Real, TensorType

BIG = DictType(rgb=TensorType(Discrete(256, "uint8"), (96, 96, 3)), v=TensorType(Real(), (3,)))
WALKS = [lambda env_id: WalkEnv(2, seed=gym3x.world_seed(0, 2 * env_id))] * 3


@pytest.fixture(scope="module")
def shared_pool():
    with gym3x.PoolEnv(WALKS, 2) as pool:
        yield pool


@pytest.fixture
def pool(shared_pool):
    shared_pool.restart(seed=0)
    return shared_pool


def stacked(env):
    return gym3x.EpisodeStatsWrapper(gym3x.FrameStackWrapper(gym3x.TimeLimitWrapper(env, 7), 2))


@pytest.mark.parametrize(
    ("name", "num", "options"),
    [
        ("gym/CartPole-v1", 5, {"max_episode_steps": 12}),
        ("gym/CartPole-v1", 3, {"wrap": stacked}),
        ("identity", 4, {"space": BIG, "episode_len": 4}),
        ("timing", 5, {"cpu_seconds": 1e-6, "episode_len": 5, "episode_jitter": 0.5}),
        ("haxball", 6, {"max_ticks": 40, "start": "random", "wrap": stacked}),
    ],
)
def test_each_world_has_the_story_that_it_has_in_lockstep(name, num, options):
    expected = Stories(gym3x.make(name, num, 1, **options), 30).in_lockstep()
    assert sum(step["ending"] is not None for step in expected[0]) > 1
    with gym3x.make(name, num, 1, workers=2, **options) as env:
        assert_same(Stories(env, 30).first_ready(at_least=2), expected)


def test_an_env_with_only_observe_and_act():
    with gym3x.PoolEnv([PlainEnv] * 2, 1) as env:
        assert_same(Stories(env, 8).first_ready(), Stories(PlainEnv(4), 8).in_lockstep())


def test_only_a_bare_pool_steps_first_ready(pool):
    for env in (gym3x.EpisodeStatsWrapper(pool), WalkEnv()):
        with pytest.raises(NotImplementedError, match="workers=n and wrap="):
            env.recv(1)


def test_timing_slots_step_apart_as_simulators_do():
    with gym3x.make("timing", 3, workers=1, cpu_seconds=1e-6, episode_len=2) as env:
        env.recv()
        for _ in range(2):
            env.send([0], [1])
            ready = env.recv(1)
        assert env.get_endings().slots.tolist() == ready.endings.slots.tolist() == [1]
        env.act([0] * 3), env.act([0] * 3)
        assert env.get_endings().slots.tolist() == [0, 1, 2]


def test_other_calls_in_between_lose_nothing(pool, tmp_path):
    calls = itertools.cycle(
        [
            pool.get_info,
            *[lambda: None] * 3,
            pool.observe,
            pool.get_endings,
            lambda: None,
            partial(pool.callmethod, "get_outcomes"),
            partial(gym3x.save_checkpoint, pool, tmp_path / "run"),
        ]
    )
    told = Stories(pool, 40).first_ready(between=lambda: next(calls)())
    assert_same(told, Stories(WalkEnv(6), 40).in_lockstep())


def test_lockstep_before_and_after(pool):
    whole = WalkEnv(6)
    for env in (pool, whole):
        env.act([2, 1, 0, 2, 1, 0])
        env.act_except([1, 2, 1, 1, 1, 1], [0])
    ready = pool.recv(1)
    assert_same((ready.slots, ready.endings.slots), ([*range(6)], [1]))
    pool.send([0, 0, 2, 0, 0, 0], ready.slots), whole.act([0, 0, 2, 0, 0, 0])
    with pytest.raises(RuntimeError, match="recv them first"):
        pool.act([0] * 6)
    assert pool.get_endings().slots.tolist() == pool.recv().endings.slots.tolist() == [2]
    assert_same(play(pool), play(whole))


def test_restarted_and_loaded_slots_are_ready_again(pool, tmp_path):
    pool.send([1] * 6, pool.recv().slots)
    gym3x.save_checkpoint(pool, tmp_path / "run")
    saved = pool.recv(6)
    pool.send([1], [0])
    pool.restart([0, 5])
    ready = pool.recv()
    assert (ready.slots.tolist(), ready.first.all(), len(ready.endings)) == ([0, 5], True, 0)
    pool.send([1] * 6, range(6))
    gym3x.load_checkpoint(pool, tmp_path / "run")
    assert_same(pool.recv(6)[:4], saved[:4])


def test_a_refusal_changes_nothing(pool):
    before = copy.deepcopy(ready := pool.recv(2))
    pool.send(action := np.ones(2, int), slots := np.array([3, 2]))
    action[:], slots[:] = 2, 0
    for ac, slots, reason in [
        ([1, 3], [0, 1], "is 3, but must be from 0 to 2"),
        ([1.0, 1.0], [0, 1], "integers"),
        ([1], [0, 1], "shape"),
        ([1, 1], [0, 0], "different"),
        ([1, 1], [0, -1], "from 0 to 5"),
        ([1, 1], [0.0, 1.0], "slot numbers"),
        ([1, 1, 1], [0, 1, 2], r"\[2\] were sent an action already"),
    ]:
        with pytest.raises((ValueError, TypeError), match=reason):
            pool.send(ac, slots)
    pool.send([1], [4])  # its env awaits slot 5
    with pytest.raises(ValueError, match="for ever: only 2 of the 6"):
        pool.recv(3)
    assert_same(pool.recv()[:2], ([2, 3], [1, 1]))
    assert len(pool.recv(0).slots) == 0
    assert pool.observe()[1][:, 0].tolist() == [0, 0, 1, 1, 0, 0]
    assert_same(ready[:4], before[:4])


def test_a_slow_env_holds_up_only_those_queued_behind_it(tmp_path):
    class Gated(gymnasium.Env):
        observation_space = action_space = gymnasium.spaces.Discrete(2)

        def reset(self, seed=None, options=None):
            return 0, {}

        def step(self, action):
            while action and not (tmp_path / "go").exists():
                time.sleep(0.01)
            return 0, 0.0, False, False, {}

    with gym3x.vectorize_gym(6, Gated, workers=2) as env:
        env.recv()
        for slot, action in [(2, 0), (1, 1), (0, 0)]:
            env.send([action], [slot])
        assert env.recv(1).slots.tolist() == [2]
        for _ in range(20):
            env.send([0] * 3, [3, 4, 5])
            assert env.recv(3).slots.tolist() == [3, 4, 5]
        (tmp_path / "go").touch()
        assert env.recv().slots.tolist() == [0, 1]


def test_no_world_starves():
    with gym3x.make("gym/CartPole-v1", 8, workers=1) as env:
        counts = np.zeros(8, int)
        while counts.sum() < 2000:
            counts[slots := env.recv(1).slots] += 1
            env.send(np.zeros(len(slots), int), slots)
    assert np.ptp(counts) <= 2


def test_nothing_spins():
    with gym3x.PoolEnv([partial(FaultyEnv, "dawdle")] * 2, 2) as env:
        everyone = [psutil.Process(), *map(psutil.Process, env.pids)]
        before = sum(sum(process.cpu_times()[:2]) for process in everyone)
        env.send([2, 0, 0, 0], env.recv().slots)
        env.recv(4)
        assert sum(sum(process.cpu_times()[:2]) for process in everyone) - before < 0.15


def test_threads_each_take_a_turn(pool):
    def take_turns():
        for _ in range(200):
            ready = pool.recv(2)
            pool.send(np.ones(len(ready.slots), int), ready.slots)
            yield from zip(ready.slots.tolist(), ready.ob[:, 0].tolist())

    with ThreadPoolExecutor(1) as logger:
        logged = logger.submit(lambda: [len(pool.get_info()) for _ in range(100)])
        seen = list(take_turns())
        assert logged.result(30) == [6] * 100
    for slot in range(6):
        times = [time for own, time in seen if own == slot]
        assert times == [step % 5 for step in range(len(times))]


def test_recorders_inside_record_what_was_played(tmp_path):
    def wrap(env):
        return gym3x.TrajectoryRecorderWrapper(env, tmp_path, format="npz")

    with gym3x.make("gym/CartPole-v1", 3, 0, workers=2, max_episode_steps=5, wrap=wrap) as env:
        told = Stories(env, 10).first_ready()
    starts = [story[step]["ob"].tolist() for story in told for step in (0, 5)]
    saved = [gym3x.load_trajectory(path)["ob"][0].tolist() for path in tmp_path.iterdir()]
    assert sorted(saved) == sorted(starts)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and alarms")
def test_forks_and_interrupts_at_any_moment():
    python("""
        import os, random, signal, numpy as np, gym3x

        signal.signal(signal.SIGALRM, signal.default_int_handler)
        with gym3x.make("gym/CartPole-v1", 4, workers=2) as env:
            env.send([0] * 4, env.recv().slots)
            if not (child := os.fork()):
                try:
                    env.recv(1)
                except gym3x.SubprocError as error:
                    os._exit(int("fork" not in str(error)))
                os._exit(2)
            assert os.waitpid(child, 0)[1] == 0
            for _ in range(300):
                try:
                    signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-5, 1e-3))
                    while True:
                        slots = env.recv(1).slots
                        env.send(np.zeros(len(slots), int), slots)
                except KeyboardInterrupt:
                    env.recv()
                    env.send([0] * 4, range(4))
                    ready = env.recv(4)
                    assert (ready.ob == env.observe()[1]).all()
                    env.send([1] * 4, range(4))
    """)

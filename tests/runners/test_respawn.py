"""`respawn=n`, with real processes."""

import contextlib
import itertools
import os
import pickle
import random
import threading
import time
from functools import partial

import numpy as np
import psutil
import pytest
from support.envs import PlainEnv, WalkEnv
from support.faulty import FaultyEnv
from support.first_ready import Stories
from support.helpers import assert_same, play

import gym3x
from gym3x import SubprocError, world_seed
from gym3x.runners.respawning import fresh_seed

SAFE, FATAL = [1, 1, 1, 1], [1, 1, 2, 1]
KILLS = int(os.environ.get("GYM3X_TEST_EXAMPLES", 60)) // 6


def walks(**options):
    return gym3x.make("support.envs:WalkEnv", 4, 0, workers=2, **options)


def faulty(fault, **options):
    return gym3x.PoolEnv([FaultyEnv, partial(FaultyEnv, fault)], 2, **options)


def kill(env, worker):
    (process := psutil.Process(env.pids[worker])).kill()
    with contextlib.suppress(psutil.NoSuchProcess):
        while process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.005)


def assert_cut_short(slots, rew, first, endings, last_ob):
    assert_same((endings.slots, endings.final_ob), (slots, last_ob))
    assert (endings.truncated.all(), endings.known.any()) == (True, False)
    assert list(endings.final_info) == [{"worker_lost": True}] * len(slots)
    assert (rew.any(), first.all()) == (False, True)


@pytest.mark.parametrize("fault", ["segfault", "raise", "hang"])
def test_lost_worlds_are_cut_short_and_the_others_untouched(fault, caplog):
    healthy = FaultyEnv()
    with faulty(fault, respawn=1, timeout=1 if fault == "hang" else None) as env:
        env.act(SAFE), healthy.act([1, 1])
        last_ob = env.observe()[1]
        env.act(FATAL), healthy.act([1, 1])
        rew, ob, first = env.observe()
        assert_cut_short([2, 3], rew[2:], first[2:], env.get_endings(), last_ob[2:])
        assert_same((rew[:2], ob[:2], first[:2]), healthy.observe())
        assert env.get_info()[2] == {"worker_lost": True}
        (loss,) = env.losses
        assert (loss.worker, loss.slots) == (1, [2, 3])
        assert str(loss) in caplog.text

        env.act(SAFE)
        assert (env.observe()[1][:, 0].tolist(), len(env.get_endings())) == ([3, 3, 1, 1], 0)
        env.act(FATAL)
        with pytest.raises(SubprocError, match="worker 1") as raised:
            env.observe()
        assert pickle.loads(pickle.dumps(raised.value)).slots == [2, 3]


def test_fresh_seeds_follow_from_the_envs_seed(tmp_path):
    def lose_worker(env):
        kill(env, 1)
        env.act(SAFE)
        return env.observe()[1][2:]

    def start_of(seed, lives):
        seeds = [world_seed(seed, world) for world in (2, 3)]
        for _ in range(lives):
            seeds = [*map(fresh_seed, seeds)]
        return np.concatenate([WalkEnv(1, own).observe()[1] for own in seeds])

    with walks(respawn=4) as env:
        assert_same(lose_worker(env), start_of(0, lives=1))
        gym3x.save_checkpoint(env, tmp_path / "run")
        assert_same(lose_worker(env), start_of(0, lives=2))
        env.restart(seed=7)
        assert_same(lose_worker(env), start_of(7, lives=1))
        gym3x.load_checkpoint(env, tmp_path / "run")
        assert_same(lose_worker(env), start_of(0, lives=2))


def test_fresh_seeds_are_no_other_worlds():
    seeds = [world_seed(seed, world) for seed in (0, 1, 2, 2**31, 2**62) for world in range(500)]
    seen = set(seeds)
    for _ in range(20):
        seeds = [*map(fresh_seed, seeds)]
        assert max(seeds) < 2**31
        seen.update(seeds)
    assert len(seen) == 21 * len(seeds)


def test_a_loss_between_steps_shows_only_at_the_next_step():
    with walks(respawn=3) as env:
        env.act([1, 1, 2, 1])
        before = env.observe()
        kill(env, 1)
        assert len(env.callmethod("get_outcomes")) == 4
        assert_same(env.observe(), before)
        endings = env.get_endings()  # the worker took its cause with it
        assert_same((endings.slots, endings.known, endings.truncated), ([2], [False], [False]))

        env.act_except(SAFE, [2])
        rew, ob, first = env.observe()
        assert_cut_short([3], rew[3:], first[3:], env.get_endings(), before[1][3:])
        assert_same((rew[2], ob[2], first[2]), (0, before[1][2], True))
        env.act(SAFE)
        assert env.get_endings().slots.tolist() == [2]
        assert env.observe()[1][:, 0].tolist() == [3, 3, 0, 1]

        kill(env, 1)
        env.restart([2])
        env.send(SAFE, env.recv().slots)
        ready = env.recv()
        assert (ready.ob[:, 0].tolist(), ready.endings.slots.tolist()) == ([4, 4, 1, 0], [3])
        kill(env, 0)
    assert len(env.losses) == 3


def test_first_ready_with_wrappers_and_a_recorder_inside(tmp_path):
    def wrap(env):
        return gym3x.TrajectoryRecorderWrapper(
            gym3x.FrameStackWrapper(env, 2), tmp_path, format="npz"
        )

    options = {"workers": 2, "respawn": 1, "max_episode_steps": 3, "wrap": wrap}
    with gym3x.make("gym/CartPole-v1", 4, 0, **options) as env:
        for _ in range(4):
            env.send([0] * 4, env.recv().slots)
        last = env.recv()
        kill(env, 1)
        env.send([0], [3])  # slot 2 learns of it when its own turn comes
        ready = env.recv(1)
        assert_cut_short([3], ready.rew, ready.first, ready.endings, last.ob[3:])
        env.send([0] * 4, range(4))
        ready = env.recv()
        assert_cut_short([2], ready.rew[2], ready.first[2], ready.endings, last.ob[2:3])
        assert ready.rew.tolist() == [1, 1, 0, 1]
    lengths = [len(gym3x.load_trajectory(path)["act"]) for path in tmp_path.iterdir()]
    assert sorted(lengths) == [1, 2, 2, 3, 3, 3, 3]


def test_an_env_that_cannot_restart_is_given_its_seed_if_it_takes_one():
    class Seeded(PlainEnv):
        def __init__(self, seed=5):
            super().__init__()

    with gym3x.PoolEnv([Seeded, PlainEnv], 1, respawn=1) as env:
        env.act([0] * 4)
        last_ob = env.observe()[1]
        kill(env, 0)
        env.act([0] * 4)
        assert_cut_short([0, 1, 2, 3], *env.observe()[::2], env.get_endings(), last_ob)
        assert env.get_seeds()[0] == fresh_seed(5)
        env.act([0] * 4), (plain := PlainEnv(4)).act([0] * 4)
        assert_same(play(env), play(plain))


def test_a_new_worker_that_cannot_start_is_another_loss(tmp_path):
    def only_once():
        (tmp_path / "started").touch(exist_ok=False)
        return FaultyEnv("hard exit")

    with gym3x.SubprocEnv(only_once, respawn=2) as env:
        env.act([2, 0])
        with pytest.raises(SubprocError, match="start-up: FileExistsError"):
            env.observe()
        assert len(env.losses) == 2


def test_closing_from_another_thread_starts_no_worker():
    env = faulty("hang", respawn=5)
    env.act(FATAL)
    (closer := threading.Timer(0.1, env.close)).start()
    with pytest.raises(SubprocError):
        env.observe()
    closer.join()
    assert env.losses == []


def test_respawn_needs_workers():
    for name in ("identity", "gym/CartPole-v1"):
        with pytest.raises(ValueError, match="needs workers"):
            gym3x.make(name, workers=0, respawn=1)


@pytest.mark.slow
@pytest.mark.parametrize("stepping", ["in_lockstep", "first_ready"])
def test_random_kills(stepping):
    """Worker 0 is spared. The others die at any moment, in start-up too."""
    steps, is_over, me = 150 * KILLS, threading.Event(), psutil.Process()
    tape = np.ones((steps + 1, 6), int)

    def kill_at_random():
        rng = random.Random(0)
        while not is_over.wait(rng.expovariate(2)) and len(env.losses) < KILLS:
            with contextlib.suppress(psutil.Error):
                psutil.Process(rng.choice(env.pids[1:])).kill()

    class Slow(WalkEnv):
        def act(self, ac):
            time.sleep(0.002)
            super().act(ac)

    env_fns = [partial(Slow, 1, world_seed(0, world)) for world in range(6)]
    files = len(me.open_files())
    with gym3x.PoolEnv(env_fns, 3, respawn=10_000) as env:
        (killer := threading.Thread(target=kill_at_random)).start()
        try:
            told = getattr(Stories(env, steps, tape), stepping)()
        finally:
            is_over.set(), killer.join()
    assert len(env.losses) > 2
    assert len(me.open_files()) == files
    assert_same(told[:2], Stories(WalkEnv(2), steps, tape[:, :2]).in_lockstep())
    for story in told[2:]:
        for before, step in itertools.pairwise(story):
            ending = step["ending"]
            assert step["first"] == (ending is not None)
            assert step["ob"][0] == (0 if ending else before["ob"][0] + 1)
            if step["rew"] == 0:
                assert not ending["known"]
                assert not ending["truncated"] or (ending["final_ob"] == before["ob"]).all()
            else:
                assert step["first"] == (before["ob"][0] == 4)
    starts = [step["ob"][1] for story in told for step in story if step["first"]]
    assert len(set(starts)) >= len(starts) - 2  # no episode was played twice; floats may collide

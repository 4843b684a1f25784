"""Passes over a batch give the same on a game's threads as alone, and as NumPy does."""

import copy
import threading

import numpy as np
import pytest
from support.helpers import assert_same, play, python

import gym3x
from gym3x import kit
from gym3x.compiling import atomics
from gym3x.kit.passes import compiled_pass
from gym3x.system import latest_crew


def haxball(threads, num=1200, **options):
    return gym3x.make("haxball", num, 0, max_ticks=60, start="random", threads=threads, **options)


def pixels(threads):
    return haxball(threads, 130, observations="pixels", frame_size=(13, 21), ticks_per_step=(4, 9))


STACKS = {
    "bot": lambda threads: gym3x.OpponentWrapper(haxball(threads, 2400, red=2, blue=2), "bot"),
    "normalised": lambda threads: gym3x.NormalizeObservationWrapper(haxball(threads), clip=2),
    "vectors": lambda threads: gym3x.FrameStackWrapper(haxball(threads), 3),
    "greys": lambda threads: gym3x.FrameStackWrapper(gym3x.GrayscaleWrapper(pixels(threads)), 4),
    "colours": lambda threads: gym3x.FrameStackWrapper(pixels(threads), 2),
    "planes": lambda threads: gym3x.FrameStackWrapper(
        gym3x.ChannelFirstWrapper(pixels(threads)), 2
    ),
}


@pytest.mark.parametrize("name", STACKS)
def test_a_large_stack_plays_as_a_small_one_is_played(name, monkeypatch):
    shared = play(STACKS[name](3), 25)
    monkeypatch.setattr(latest_crew, "_LARGE", np.inf)  # so NumPy does what it can, on one thread
    assert_same(shared, play(STACKS[name](1), 25))


def test_a_big_batch_of_pictures_is_painted_as_a_small_one_is():
    big, small = (haxball(2, n, observations="pixels", frame_size=(41, 83)) for n in (500, 20))
    assert_same(big.observe()[1][:20], small.observe()[1])


def test_grey_is_gymnasiums_for_every_colour():
    wrapper = gym3x.GrayscaleWrapper(gym3x.make("timing"))
    for colours in np.arange(2**24, dtype="<u4").reshape(16, -1, 64, 64, 1):
        rgb = colours.view(np.uint8)[..., :3]
        expected = rgb[..., 0] * 0.2125 + rgb[..., 1] * 0.7154 + rgb[..., 2] * 0.0721
        assert (wrapper.observation(rgb)[..., 0] == expected.astype(np.uint8)).all()


@compiled_pass
def meet(index, counts):
    """Counts the calls that found another thread in it, or that one found."""
    atomics.add(counts, 0, 1)
    for _ in range(10**8):
        if atomics.load(counts, 0) >= 2:
            atomics.add(counts, 1, 1)
            break


def test_a_pass_borrows_the_games_threads_and_starts_none():
    def threads_meet():
        meet(2, counts := np.zeros(10_000, np.int64))
        return counts[1] == 2

    with haxball(2) as env:
        play(env, 1)
        assert any(threads_meet() for _ in range(100))  # a helper may sleep through one job
    before = set(threading.enumerate())
    assert not threads_meet()
    assert set(threading.enumerate()) <= before


def gap_to_ball(ob, column, out):
    out[0] += np.hypot(ob[0] - ob[4], ob[1] - ob[column])


class Gaps(gym3x.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env, gym3x.types.TensorType(gym3x.types.Real(), (1,)))
        self.gaps = kit.Batched(gap_to_ball, (1,))

    def observation(self, ob):
        return self.gaps(ob, 5)


def test_a_users_function_runs_in_a_wrapper():
    gym3x.check_env(lambda seed: Gaps(gym3x.make("haxball", 4, seed, max_ticks=60)))
    env = Gaps(haxball(3))
    ob = env.env.observe()[1]
    expected = np.hypot(ob[:, 0] - ob[:, 4], ob[:, 1] - ob[:, 5])
    assert copy.deepcopy(env).observe()[1][:, 0] == pytest.approx(expected)


def test_its_mistakes_reach_the_caller_and_spare_the_game():
    env, twin = Gaps(haxball(3)), haxball(1)
    with pytest.raises(IndexError):
        env.gaps(env.env.observe()[1], 99)
    assert_same(play(env.env, 3), play(twin, 3))
    with pytest.raises(TypeError, match="gap_to_ball must take a row, 0 more, and out"):
        env.gaps(env.env.observe()[1])
    with pytest.raises(TypeError, match="shape must be a tuple"):
        kit.Batched(gap_to_ball, 4)


def test_an_uncompiled_stack_loads_no_compiler():
    python("""
        import sys, gym3x
        env = gym3x.FrameStackWrapper(gym3x.ChannelFirstWrapper(gym3x.make("timing", 64)), 4)
        env.act([0] * 64), env.observe()
        assert "numba" not in sys.modules
    """)

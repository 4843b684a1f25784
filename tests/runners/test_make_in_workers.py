"""`make(name, workers=n)`."""

import pytest
from support.envs import WalkEnv
from support.helpers import assert_same, play
from support.libenv import procgen_or_skip

import gym3x


def seeded_inside(num=1):
    return WalkEnv(num, seed=5)


def with_own_options(workers=0, timeout=0):
    return WalkEnv(workers + timeout)


@pytest.mark.parametrize(
    ("name", "num", "options"),
    [
        ("identity", 5, {"seed": 3, "episode_len": 4}),
        ("identity", 3, {"seed": [9, 1, 9]}),
        ("probe/truncation", 4, {"seed": 2**40}),
        ("gym/CartPole-v1", 3, {"seed": 3}),
        ("haxball", 9, {"seed": 3, "red": 2, "max_ticks": 60, "start": "random"}),
        ("support.envs:WalkEnv", 5, {}),  # its default seed
        pytest.param("arena", None, {"seed": 3, "n_arenas": 3}, marks=pytest.mark.slow),
        pytest.param("arcade/maze,bigfish", 6, {"rand_seed": -3}, marks=pytest.mark.slow),
    ],
)
def test_results_are_the_same_as_in_this_process(name, num, options):
    here, there = (gym3x.make(name, num, workers=count, **options) for count in (0, 2))
    with here, there:
        assert (here.workers, there.workers) == (0, 2)
        assert_same(play(there), play(here))
        for env in (here, there):
            env.restart(seed=8)
        assert_same(play(there, 5), play(here, 5))


@pytest.mark.slow
def test_procgen_stays_whole():
    procgen_or_skip()
    with (
        gym3x.make("procgen/maze", 4, 1) as here,
        gym3x.make("procgen/maze", 4, 1, workers=2) as there,
    ):
        assert_same(play(there, 5), play(here, 5))


def test_a_seed_inside_the_maker_is_not_repeated_in_each_worker():
    with gym3x.make(f"{__file__}:seeded_inside", 4, workers=2) as env:
        assert_same(play(env), play(seeded_inside(4)))


def test_there_are_no_more_workers_than_worlds():
    with gym3x.make("support.envs:PlainEnv", 2, workers=5, timeout=30) as env:
        assert (env.num, env.workers) == (2, 2)


def test_wrappers_go_inside():
    def wrap(env):
        return gym3x.TimeLimitWrapper(env, 2)

    here, there = (
        gym3x.make("identity", 4, 0, episode_len=9, workers=count, wrap=wrap) for count in (0, 2)
    )
    with there:
        assert isinstance(here, gym3x.TimeLimitWrapper)
        assert isinstance(there, gym3x.PoolEnv)
        assert_same(play(there), play(here))


def test_a_maker_keeps_the_options_that_it_names():
    assert gym3x.make(f"{__file__}:with_own_options", workers=3, timeout=4).num == 7


def test_mistakes_are_found_before_any_worker_starts():
    with pytest.raises(ValueError, match="multiple of 2, not 5"):
        gym3x.make("haxball", 5, workers=2)
    with pytest.raises(TypeError, match="Did you mean 'episode_len'"):
        gym3x.make("identity", 4, workers=2, episode_length=3)
    with pytest.raises(ValueError, match="workers must be at least 0"):
        gym3x.make("identity", workers=-1)

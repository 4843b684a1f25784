"""TimingEnv's costs, on a clock that only they move."""

from types import SimpleNamespace

import numpy as np
import pytest
from support.helpers import assert_same, play

import gym3x
from gym3x.testing import TimingEnv, check_env
from gym3x.testing.envs import timing, timing_fit
from gym3x.types import discrete_scalar

SMALL = {"ob_space": discrete_scalar(1)}


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = SimpleNamespace(computed=0.0, slept=0.0)
    clock.sleep = lambda seconds: setattr(clock, "slept", clock.slept + seconds)
    clock.perf_counter = lambda: clock.computed + clock.slept
    clock.process_time = lambda: clock.computed
    monkeypatch.setattr(timing, "spin", lambda s: setattr(clock, "computed", clock.computed + s))
    for module in (timing, timing_fit):
        monkeypatch.setattr(module, "time", clock)
    return clock


def costs_of(env, clock, steps):
    times = [clock.perf_counter()]
    for _ in range(steps):
        env.act(None)
        times.append(clock.perf_counter())
    return np.diff(times)


def test_plain_costs(clock):
    costs = {
        "cpu_seconds": 1,
        "sleep_seconds": 10,
        "reset_seconds": 100,
        "reset_sleep_seconds": 1e3,
    }
    env = TimingEnv(num=3, episode_len=2, delay_seconds=1e4, **costs)
    env.act_except(None, [0]), env.act(None)
    assert (clock.computed, clock.slept) == (5 + 200, 50 + 2000 + 20_000)


def test_stalls_are_rare_and_of_the_steps_own_kind(clock):
    env = TimingEnv(cpu_seconds=1, sleep_seconds=3, stall_chance=0.1, stall_seconds=40, seed=0)
    costs = costs_of(env, clock, 900)
    assert set(costs) == {4, 44}
    assert np.mean(costs == 44) == pytest.approx(0.1, abs=0.03)
    assert clock.slept == pytest.approx(3 * clock.computed)


def test_each_slot_has_costs_of_its_own_at_any_batch_size(clock):
    costs = {"cpu_seconds": 1, "jitter": 0.3, "slot_spread": 1, **SMALL}
    alone = [
        costs_of(TimingEnv(seed=gym3x.world_seed(4, n), **costs), clock, 200) for n in range(3)
    ]
    assert costs_of(TimingEnv(num=3, seed=4, **costs), clock, 200) == pytest.approx(sum(alone))
    means = np.mean(alone, axis=1)
    assert means.max() > 1.3 * means.min()
    assert np.std(alone, axis=1) / means == pytest.approx([0.3] * 3, abs=0.06)


def test_episodes_of_varying_length_keep_the_rules(tmp_path):
    options = {"episode_len": 6, "episode_jitter": 0.6, **SMALL}
    report = check_env(lambda seed, num=3: TimingEnv(num=num, seed=seed, **options))
    assert report.unchecked == ["rule 2: the env ignores its actions"]
    env, resumed = (TimingEnv(num=4, seed=seed, **options) for seed in (1, 2))
    with gym3x.make("timing", 4, 1, workers=2, **options) as pool:
        assert_same(play(pool), play(env))
    gym3x.save_checkpoint(env, tmp_path / "run"), gym3x.load_checkpoint(resumed, tmp_path / "run")
    assert_same(play(resumed), play(env))


@pytest.mark.parametrize("num", [1, 4])
def test_a_fit_finds_the_costs_again(num):
    truth = {
        "cpu_seconds": 0.001,
        "sleep_seconds": 0.002,
        "reset_seconds": 0.1,
        "jitter": 0.2,
        "stall_chance": 0.02,
        "stall_seconds": 0.06,
        "episode_len": 20,
        "episode_jitter": 0.5,
    }
    twin = TimingEnv.fit(lambda: TimingEnv(num=num, seed=0, **SMALL, **truth), seconds=50)
    assert {name: twin.options[name] for name in truth} == pytest.approx(truth, rel=0.2)
    assert (twin.num, twin.ob_space) == (num, SMALL["ob_space"])
    assert gym3x.make("timing", 2, **twin.options).options == twin.options


def test_a_fit_needs_an_ending_and_an_env_in_this_process():
    with pytest.raises(ValueError, match="no episode ended in 10 steps"):
        TimingEnv.fit(TimingEnv(cpu_seconds=1))
    with gym3x.make("timing", workers=1) as pool, pytest.raises(ValueError, match="this process"):
        TimingEnv.fit(pool)

"""Measure an env, for a `TimingEnv` that costs the same."""

import time
from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.core.env import Env
from gym3x.core.options import finite_number
from gym3x.core.wrapper import unwrap
from gym3x.system.step_costs import seconds_a_reset
from gym3x.types_np import Array

_STALL_FACTOR = 5  # times a slot's usual step
_LEAST_SLEEP = 0.1  # of a cost; less than that is only the machine's other work


def fitted_options(env: Env, seconds: float) -> dict[str, Any]:
    if getattr(unwrap(env), "workers", 0):
        raise ValueError("fit an env that steps in this process, as workers' costs cannot be seen")
    walls, cpus, ended, lengths = _measure(env, finite_number("seconds", seconds))
    reset, reset_cpu = (seconds_a_reset(costs, ended) for costs in (walls, cpus))
    steps = walls - reset * ended
    plain = steps if ended.all() else steps[ended == 0]

    usual = np.median(plain)
    scatter = np.median(np.abs(plain - usual))
    is_stall = plain > usual + _STALL_FACTOR * (usual / env.num + scatter)
    steady = plain[~is_stall]
    step_cpu = float(np.mean(cpus - reset_cpu * ended) / np.mean(steps))
    cpu, sleep = _computed_and_slept(steady.mean() / env.num, step_cpu)
    reset_computed, reset_slept = _computed_and_slept(reset, reset_cpu / reset if reset else 1)
    costs = {
        "cpu_seconds": cpu,
        "sleep_seconds": sleep,
        "reset_seconds": reset_computed,
        "reset_sleep_seconds": reset_slept,
        "jitter": steady.std() / steady.mean() * np.sqrt(env.num),
        "stall_chance": is_stall.mean() / env.num,
        "stall_seconds": plain[is_stall].mean() - steady.mean() if is_stall.any() else 0,
        "episode_jitter": lengths.std() / lengths.mean(),
    }
    return {
        "ob_space": env.ob_space,
        "ac_space": env.ac_space,
        "episode_len": round(lengths.mean()),
        **{name: float(f"{value:.3g}") for name, value in costs.items()},
    }


def _measure(env: Env, seconds: float) -> tuple[Array, Array, Array, Array]:
    """Each step's wall time, processor time and endings; and the lengths of whole episodes."""
    rng, rows, lengths = np.random.default_rng(0), [], []
    env.act(types_np.sample(env.ac_space, (env.num,), rng))  # which may load or compile
    if env.can_restart:
        env.restart()
    ages, deadline = np.zeros(env.num, int), time.perf_counter() + seconds
    while time.perf_counter() < deadline:
        action = types_np.sample(env.ac_space, (env.num,), rng)
        cpu, wall = time.process_time(), time.perf_counter()
        env.act(action)
        first = env.observe()[2]
        rows.append((time.perf_counter() - wall, time.process_time() - cpu, first.sum()))
        ages += 1
        lengths += ages[first].tolist()
        ages[first] = 0
    if not lengths:
        raise ValueError(f"no episode ended in {len(rows)} steps, so give fit more seconds")
    walls, cpus, ended = np.transpose(rows)
    return walls, cpus, ended, np.array(lengths)


def _computed_and_slept(seconds: float, cpu_share: float) -> tuple[float, float]:
    slept = seconds * (1 - cpu_share) if 1 - cpu_share > _LEAST_SLEEP else 0.0
    return seconds - slept, slept

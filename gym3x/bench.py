"""Time any env through `act` and `observe`."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.core.env import Env
from gym3x.core.foreign import as_env, as_maker
from gym3x.core.options import finite_number
from gym3x.core.wrapper import unwrap
from gym3x.system.spinning import spin
from gym3x.types import Tree, leaves

Policy = Callable[[Tree, np.random.Generator], Tree]

WINDOWS = 5
_TAPE_STEPS, _TAPE_BYTES = 400, 2**28


@dataclass(frozen=True)
class Measurement:
    """Times are in seconds, and None where they do not apply. A step is one `act` and `observe`."""

    num: int
    worlds: int
    workers: int
    """Processes, or 0 for an env that steps in this one."""
    warmup_seconds: float
    """The first creation and step, with any importing and compiling. No other figure has these."""
    create_seconds: float | None
    restart_seconds: float | None
    step_seconds: float
    """The mean, in the median window."""
    median_step_seconds: float
    p99_step_seconds: float
    steps_per_second: float
    """Slot-steps."""
    world_steps_per_second: float


def benchmark(
    env: Any,
    *,
    seconds: float = 1.0,
    policy: Policy | None = None,
    policy_seconds: float = 0.0,
    simulation_only: bool = False,
    seed: int = 0,
    on_window: Callable[[], None] = lambda: None,
) -> Measurement:
    """Step an env, or the env that a function makes, for about `seconds`.

    Actions are chosen beforehand: at random, or by recording `policy(ob, rng)` from a seeded
    restart, which is then replayed. Each step also computes for `policy_seconds`, as a learner
    would. `simulation_only` leaves out `observe`. `on_window` is called after each of the
    `WINDOWS` timed windows.

    >>> import gym3x
    >>> benchmark(gym3x.make("identity", 8), seconds=0.01).num
    8
    """
    seconds = finite_number("seconds", seconds)
    maker = as_maker(env)
    with ExitStack() as stack:
        started = perf_counter()
        subject = stack.enter_context(as_env(maker())) if maker else as_env(env)
        subject.act(types_np.sample(subject.ac_space, (subject.num,), np.random.default_rng(seed)))
        subject.observe()
        warmup_seconds, create_seconds = perf_counter() - started, None
        if maker:
            stack.close()
            started = perf_counter()
            subject = stack.enter_context(as_env(maker()))
            subject.observe()
            create_seconds = perf_counter() - started

        tape = Tape(subject, policy, finite_number("policy_seconds", policy_seconds), seed)
        tape.time(seconds / WINDOWS / 2, simulation_only)
        windows = []
        for _ in range(WINDOWS):
            windows.append(tape.time(seconds / WINDOWS, simulation_only))
            on_window()
        step_seconds = float(np.median([np.mean(window) for window in windows]))
        median, p99 = np.percentile(np.concatenate(windows), [50, 99]).tolist()
        worlds = subject.num // subject.group_size
        return Measurement(
            num=subject.num,
            worlds=worlds,
            workers=as_env(unwrap(subject)).workers,
            warmup_seconds=warmup_seconds,
            create_seconds=create_seconds,
            restart_seconds=_time_restart(subject) if subject.can_restart else None,
            step_seconds=step_seconds,
            median_step_seconds=median,
            p99_step_seconds=p99,
            steps_per_second=subject.num / step_seconds,
            world_steps_per_second=worlds / step_seconds,
        )


class Tape:
    """Actions chosen beforehand for one env, played in a loop."""

    def __init__(self, env: Env, policy: Policy | None, policy_seconds: float, seed: int) -> None:
        self._policy_seconds = policy_seconds
        self._env, self._seed, self._is_replay = env, seed, policy is not None
        rng = np.random.default_rng(seed)
        size = sum(array.nbytes for _, array in leaves(types_np.zeros(env.ac_space, (env.num,))))
        length = max(2, min(_TAPE_STEPS, _TAPE_BYTES // max(size, 1)))
        self._actions = []
        if policy:
            env.restart(seed=seed)
        for _ in range(length):
            if policy:
                self._actions.append(policy(env.observe()[1], rng))
                env.act(self._actions[-1])
            else:
                self._actions.append(types_np.sample(env.ac_space, (env.num,), rng))
        self._loop: Iterator[Tree] = itertools.cycle(self._actions)

    def time(self, seconds: float, simulation_only: bool = False) -> Any:
        """The duration of each step of one window. A replay's window is a whole number of plays."""
        act, observe = self._env.act, self._env.observe
        times = [perf_counter()]
        deadline = times[0] + seconds
        while len(times) == 1 or times[-1] < deadline:
            if self._is_replay:
                self._env.restart(seed=self._seed)
            for action in self._actions if self._is_replay else self._loop:
                if self._policy_seconds:
                    spin(self._policy_seconds)
                act(action)
                if not simulation_only:
                    observe()
                times.append(now := perf_counter())
                if now > deadline and not self._is_replay:
                    break
        if simulation_only:
            self._env.get_info()  # wait for an env that works in the background
        return np.diff(times)


def _time_restart(env: Env) -> float:
    started = perf_counter()
    env.restart()
    env.observe()
    return perf_counter() - started

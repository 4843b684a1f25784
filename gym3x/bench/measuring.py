"""Time any env in its steady state, with its episodes' ends."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from time import perf_counter, thread_time
from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.bench.shares import Shares, find_shares
from gym3x.bench.tape import Policy, Tape, Window
from gym3x.core.env import Env
from gym3x.core.foreign import as_env, as_maker
from gym3x.core.options import finite_number, whole_number
from gym3x.core.wrapper import unwrap
from gym3x.runners.split import SplitEnv

WINDOWS = 5
_STUDENTS_T = {2: 12.71, 3: 4.30, 4: 3.18, 5: 2.78}  # for 95%, by the number of windows
_SURE_ENOUGH = 0.02


@dataclass(frozen=True)
class Measurement:
    """Times are in seconds, and None where they do not apply. A step is one `act` and `observe`."""

    num: int
    worlds: int
    workers: int
    """Processes, or 0 for an env that steps in this one."""
    at_least: int | None
    """What `recv` was asked for, or None in lockstep."""
    warmup_seconds: float
    """The first creation and step, with any importing and compiling. No other figure has these."""
    create_seconds: float | None
    restart_seconds: float | None
    step_seconds: float
    """The mean time for `num` slot-steps."""
    median_step_seconds: float
    """With `at_least`, this and the next are of a `send` and `recv`."""
    p99_step_seconds: float
    steps_per_second: float
    """Slot-steps."""
    world_steps_per_second: float
    margin: float | None
    """Half the rate's 95% interval, as a share of it; or None with too few episodes to tell."""
    episodes: int
    """That ended while it was timed, in worlds."""
    is_steady: bool
    """False if time ran out before every world had ended an episode. The rate is then a guess,
    which charges a restart for each that had not."""
    shares: Shares


def benchmark(
    env: Any,
    *,
    seconds: float = 1.0,
    max_seconds: float = 20.0,
    policy: Policy | None = None,
    policy_seconds: float = 0.0,
    at_least: int | None = None,
    simulation_only: bool = False,
    seed: int = 0,
    on_window: Callable[[], None] = lambda: None,
) -> Measurement:
    """Step an env, or the env that a function makes, for `seconds` and through whole episodes.

    It times up to five windows, in each of which every world ends an episode, and stops at
    `max_seconds` however few it has. Actions are chosen beforehand: at random, or by recording
    `policy(ob, rng)` from a seeded restart, which is then replayed. Each step also computes for
    `policy_seconds`, as a learner would. `at_least` steps a pool by `recv(at_least)` and `send`.
    `simulation_only` leaves out `observe`. `on_window` is called after each window.

    >>> import gym3x
    >>> benchmark(gym3x.make("identity", 8), seconds=0.01).num
    8
    """
    seconds = finite_number("seconds", seconds)
    max_seconds = max(finite_number("max_seconds", max_seconds), 2 * seconds)
    policy_seconds = finite_number("policy_seconds", policy_seconds)
    if at_least is not None and (policy or simulation_only):
        raise ValueError("at_least takes random actions and always observes")
    maker = as_maker(env)
    with ExitStack() as stack:
        started = perf_counter()
        subject: Any = stack.enter_context(as_env(maker())) if maker else as_env(env)
        if at_least is not None:
            whole_number("at_least", at_least, 1, subject.num)
            if not subject.workers:
                raise ValueError(f"at_least needs a pool with no wrapper outside it, not {subject}")
        subject.act(types_np.sample(subject.ac_space, (subject.num,), np.random.default_rng(seed)))
        subject.observe()
        warmup_seconds, create_seconds = perf_counter() - started, None
        if maker:
            stack.close()
            started = perf_counter()
            subject = stack.enter_context(as_env(maker()))
            subject.observe()
            create_seconds = perf_counter() - started

        tape, inner = Tape(subject, policy, policy_seconds, seed, at_least), as_env(unwrap(subject))
        _swap_logs(inner, [])
        caller_started = thread_time()
        played = _play(tape, seconds, max_seconds, on_window)
        caller_seconds = thread_time() - caller_started if at_least else None
        if at_least:
            subject.recv()
        rounds = np.hstack([(window.seconds, window.endings) for window in played]).T
        logs = _swap_logs(inner, None) or [rounds - (policy_seconds, 0)]
        shares = find_shares(logs, rounds[:, 0].sum(), policy_seconds * len(rounds), caller_seconds)

        windows = _counted(played)
        if simulation_only:
            windows = [tape.play_unobserved(window) for window in windows]
            subject.get_info()  # wait for an env that works in the background
        restart_seconds = _time_restart(subject) if subject.can_restart else None
        times = np.concatenate([window.seconds for window in windows])
        total = float(times.sum()) + windows[0].unfinished * (restart_seconds or 0.0)
        rate = sum(window.slot_steps for window in windows) / total
        median, p99 = np.percentile(times, [50, 99]).tolist()
        return Measurement(
            num=subject.num,
            worlds=subject.num // subject.group_size,
            workers=inner.workers,
            at_least=at_least,
            warmup_seconds=warmup_seconds,
            create_seconds=create_seconds,
            restart_seconds=restart_seconds,
            step_seconds=subject.num / rate,
            median_step_seconds=median,
            p99_step_seconds=p99,
            steps_per_second=rate,
            world_steps_per_second=rate / subject.group_size,
            margin=_margin(windows),
            episodes=int(sum(window.endings.sum() for window in windows)) // subject.group_size,
            is_steady=not windows[0].unfinished,
            shares=shares,
        )


def _play(
    tape: Tape, seconds: float, max_seconds: float, on_window: Callable[[], None]
) -> list[Window]:
    """One window to warm up, and then as many as are needed and have time to finish."""
    started = perf_counter()
    played = [tape.play(seconds / WINDOWS / 2, started + max_seconds)]
    while len(played) <= WINDOWS and not played[-1].unfinished:
        elapsed = perf_counter() - started
        margin = _margin(played[1:]) if len(played) > 3 and elapsed > seconds else None
        if elapsed + played[-1].seconds.sum() > max_seconds or (margin or 1) < _SURE_ENOUGH:
            break
        played.append(tape.play(seconds / WINDOWS, started + max_seconds))
        on_window()
    return played


def _counted(played: list[Window]) -> list[Window]:
    """The whole windows, without the first if it can be spared; or else the only one."""
    whole = [window for window in played if not window.unfinished]
    return whole[len(whole) > 2 :] or played


def _margin(windows: Sequence[Window]) -> float | None:
    """Of a ratio of two totals, from how far each window is from that ratio."""
    if (count := len(windows)) < 2:
        return None
    steps, seconds = np.transpose([(own.slot_steps, own.seconds.sum()) for own in windows])
    misses = steps / steps.sum() - seconds / seconds.sum()
    return float(_STUDENTS_T[count] * np.sqrt(misses @ misses * count / (count - 1)))


def _swap_logs(env: Env, log: list[Any] | None) -> list[Any]:
    """Give each worker an empty log, or none, and return the logs that they had."""
    had = env._ask_all("swap_log", log) if env.workers and isinstance(env, SplitEnv) else []
    return [np.array(own) for own in had if own]


def _time_restart(env: Env) -> float:
    started = perf_counter()
    env.restart()
    env.observe()
    return perf_counter() - started

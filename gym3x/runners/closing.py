"""How long to wait for envs that are closing: as long as they get somewhere."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

import psutil

IDLE_SECONDS = 4.0  # in which they neither compute nor write
_BUSY_SECONDS = 30.0  # in which they compute but write nothing, as when compressing
_LOOK_SECONDS, _LEAST_WORK_SECONDS = 0.5, 0.02


class Effort(NamedTuple):
    cpu_seconds: float
    bytes_written: int


def effort_of(pids: Iterable[int]) -> Effort:
    """What these processes and their children have done so far. macOS does not count bytes."""
    seconds, written = 0.0, 0
    for pid in pids:
        with suppress(psutil.Error):
            for process in (parent := psutil.Process(pid), *parent.children(recursive=True)):
                seconds += sum(process.cpu_times()[:2])
                with suppress(AttributeError):
                    counts = process.io_counters()
                    written += getattr(counts, "write_chars", counts.write_bytes)
    return Effort(seconds, written)


def wait_while_working(
    wait: Callable[[float], bool],
    effort: Callable[[], Effort],
    idle_seconds: float = IDLE_SECONDS,
    busy_seconds: float = _BUSY_SECONDS,
) -> bool:
    """Repeat `wait(seconds)` until it is true, or until the work has stalled."""
    worked_at = wrote_at = time.monotonic()
    before = None
    while not wait(min(_LOOK_SECONDS, idle_seconds)):
        now, done = time.monotonic(), effort()
        if before and done.bytes_written > before.bytes_written:
            worked_at = wrote_at = now
        elif before and done.cpu_seconds > before.cpu_seconds + _LEAST_WORK_SECONDS:
            worked_at = now
        if now - worked_at >= idle_seconds or now - wrote_at >= busy_seconds:
            return False
        before = done
    return True

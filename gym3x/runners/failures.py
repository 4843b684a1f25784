"""How a worker's failure, or silence, reaches the caller."""

import builtins
import functools
import sys
import time
import traceback
from collections.abc import Iterable
from typing import NamedTuple

FIRST_NOTICE_SECONDS = 10.0
_CATCHABLE = (AttributeError, NotImplementedError, ValueError, TypeError)


class SubprocError(RuntimeError):
    """A worker failed, died or hung. If it raised, `__cause__` holds its traceback.

    `worker` is its number, and `slots` lists its slots, which is empty during start-up.
    """

    def __init__(self, message: str, worker: int | None = None, slots: Iterable[int] = ()) -> None:
        super().__init__(message)
        self.worker, self.slots = worker, list(slots)

    def __reduce__(self) -> tuple[type["SubprocError"], tuple[object, ...]]:
        return SubprocError, (*self.args, self.worker, self.slots)


class Worker(NamedTuple):
    """A worker, as errors name it."""

    number: int
    env_ids: range
    slots: range = range(0)

    def __str__(self) -> str:
        unit, own = ("slot", self.slots) if self.slots else ("env", self.env_ids)
        which = f"{unit}s {own[0]}-{own[-1]}" if len(own) > 1 else f"{unit} {own[0]}"
        return f"worker {self.number} ({which})"

    def error(self, what: str, kind: type[SubprocError] = SubprocError) -> SubprocError:
        return kind(f"{self} {what}", self.number, self.slots)

    def killed(self) -> SubprocError:
        return self.error("would not close and was killed, so it may have lost data")


class WorkerTraceback(Exception):
    """The text of a traceback from another process."""


class Failure(NamedTuple):
    """An exception as text, since the exception itself may not survive pickling."""

    doing: str
    summary: str
    trace: str
    kind: str | None
    missing: str | None
    """An `AttributeError`'s `name`."""

    @classmethod
    def of(cls, error: BaseException, doing: str) -> "Failure":
        frame = traceback.extract_tb(error.__traceback__)[-1]
        summary = "".join(traceback.format_exception_only(error)).strip()
        return cls(
            doing,
            f"{summary} (in {frame.name}, {frame.filename}, line {frame.lineno})",
            "".join(traceback.format_exception(error)),
            next((kind.__name__ for kind in _CATCHABLE if isinstance(error, kind)), None),
            error.name if isinstance(error, AttributeError) else None,
        )

    def as_error(self, worker: Worker, is_refusal: bool) -> SubprocError:
        """A refusal, which leaves the env usable, is also a `ValueError` or whatever was raised."""
        kind = _also(self.kind) if is_refusal and self.kind else SubprocError
        error = worker.error(f"failed in {self.doing}: {self.summary}", kind)
        if isinstance(error, AttributeError):
            error.name = self.missing
        error.__cause__ = WorkerTraceback(f"\n{self.trace}")
        return error


@functools.cache
def _also(builtin: str) -> type[SubprocError]:
    return type("SubprocError", (SubprocError, getattr(builtins, builtin)), {})


class Patience:
    """Ends a wait at its time limit. With no limit, it says now and then who is awaited."""

    def __init__(self, doing: str, limit: float | None, since: float) -> None:
        self._doing, self._limit, self._since = doing, limit, since
        self._notice_at = time.monotonic() + FIRST_NOTICE_SECONDS

    def check(self, worker: Worker) -> None:
        now = time.monotonic()
        waited = now - self._since
        if self._limit is not None and waited > self._limit:
            raise worker.error(f"timed out: {self._doing} took over {self._limit:g} seconds")
        if now > self._notice_at:
            self._notice_at = now + waited
            message = f"gym3x: still waiting for {worker}, after {waited:.0f} s in {self._doing}"
            print(message, file=sys.stderr, flush=True)

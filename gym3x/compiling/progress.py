"""The one line on stderr that says a game is being compiled, and grows by a dot each second."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

_announced: set[str] = set()
_line: ContextVar["_Line | None"] = ContextVar("line", default=None)


@contextmanager
def one_line_for(game: str | None) -> Iterator[None]:
    """All compiles in here share a line, with the outermost name. With no name it is silent."""
    if game is None or _line.get():
        yield
        return
    token = _line.set(line := _Line(game))
    try:
        yield
    finally:
        _line.reset(token)
        line.close()


def announce(fate: str) -> None:
    """A compile is starting. `fate` says what will become of the result."""
    if (line := _line.get()) and line.game not in _announced:
        _announced.add(line.game)
        line.open(fate)


class _Line:
    def __init__(self, game: str) -> None:
        self.game, self._is_over = game, threading.Event()
        self._ticker: threading.Thread | None = None

    def open(self, fate: str) -> None:
        _write(f"gym3x: compiling {self.game} for this machine; {fate} ")
        self._ticker = threading.Thread(target=self._tick, name="gym3x-progress", daemon=True)
        self._ticker.start()

    def close(self) -> None:
        if self._ticker:
            self._is_over.set()
            self._ticker.join()

    def _tick(self) -> None:
        started = time.monotonic()
        while not self._is_over.wait(1.0):
            _write(".")
        _write(f" {time.monotonic() - started:.0f} s\n")


def _write(text: str) -> None:
    with suppress(AttributeError, OSError, ValueError):  # there may be no stderr, or a closed one
        sys.stderr.write(text)
        sys.stderr.flush()

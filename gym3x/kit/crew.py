"""The threads that run one env's kernel."""

import atexit
import os
import queue
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from gym3x.compiling.jit import COMPILED, specialise
from gym3x.core.options import whole_number
from gym3x.kit.board import abandon_block, new_board, withdraw_job
from gym3x.system import latest_crew
from gym3x.system.cores import usable_cores
from gym3x.types_np import Array

_IDLE_SECONDS = 2.0  # then a helper's thread ends, so an env that is never closed leaks none
_MOST_THREADS = 1024

_crews: "weakref.WeakSet[Crew]" = weakref.WeakSet()
_registry_lock = threading.RLock()
_held_for_fork: list["Crew"] = []


class Crew:
    """Runs `kernel(board, worker, task, out, game)` on the caller's thread and on helpers.

    Hold `lock` around `run` and any other use of the game's arrays. A fork waits for it, so that
    the child gets whole steps and starts helpers of its own.

    What the kernel raises, on any thread, is raised by `run`. The worlds are then in mid-step, so
    the crew refuses to go on until `failure` is cleared by whoever has replaced them all.
    """

    def __init__(
        self,
        kernel: Callable[..., None],
        game: Any,
        no_output: Array,
        blocks: int,
        threads: int | None,
        useful_threads: int,
    ) -> None:
        if threads is None:
            threads = max(1, min(usable_cores(), useful_threads))
        threads = whole_number("threads", threads, 1, _MOST_THREADS)
        self.threads = min(threads, blocks) if COMPILED else 1
        self.lock = threading.RLock()
        self.failure: BaseException | None = None
        self._game, self._no_output = game, no_output
        self._reference = weakref.ref(self)
        self._board = new_board(self.threads, blocks)
        with _registry_lock:  # a fork during a compile would leave Numba's locks held in the child
            self._kernel = specialise(kernel, self._board, 0, 0, no_output, game)
            self._errors: list[BaseException] = []
            self._helpers = [
                _Helper(self._kernel, (self._board, worker, 0, no_output, game), self._errors)
                for worker in range(1, self.threads)
            ]
            _crews.add(self)

    def run(self, task: int, out: Array | None = None) -> None:
        """Do a task to every block, and return when it is done."""
        if self.failure is not None:
            self.check()
        latest_crew.find = self._reference
        self._wake()
        try:
            self._kernel(self._board, 0, task, self._no_output if out is None else out, self._game)
            if self._errors:
                raise self._errors[0]
        except KeyboardInterrupt:  # it arrives only before or after the kernel, so no harm is done
            raise
        except BaseException as error:
            self.failure = error
            withdraw_job(self._board)
            self.rest()  # a helper may still be writing to `out`
            self._errors.clear()
            raise

    def host(self, guest: Callable[..., None], *arguments: Any) -> bool:
        """Run `guest(board, *arguments)` with the helpers. False if there are none free."""
        if not (self._helpers and self.lock.acquire(blocking=False)):
            return False
        try:
            self._wake()
            guest(self._board, *arguments)
        finally:
            self.lock.release()
        return True

    def _wake(self) -> None:
        for helper in self._helpers:
            if not helper.is_awake:
                helper.wake()

    def check(self) -> None:
        """Raise if a failure has left the worlds in mid-step."""
        if self.failure is not None:
            raise RuntimeError(
                f"this env stopped in mid-step with {self.failure!r}; "
                "restart every slot or call set_state to go on"
            ) from self.failure

    def rest(self) -> None:
        """End the helpers' threads. The next `run` starts new ones."""
        with self.lock:
            if latest_crew.find is self._reference:
                latest_crew.find = lambda: None
            for helper in self._helpers:
                helper.stop()


class _Helper:
    def __init__(
        self, kernel: Callable[..., None], arguments: tuple[Any, ...], errors: list[BaseException]
    ) -> None:
        self._kernel, self._arguments, self._errors = kernel, arguments, errors
        self._orders: queue.SimpleQueue[bool] = queue.SimpleQueue()
        self._thread: threading.Thread | None = None
        self.is_awake = False

    def wake(self) -> None:
        if self._thread is None or not self._thread.is_alive():
            self._orders = queue.SimpleQueue()
            self._thread = threading.Thread(target=self._serve, name="gym3x-helper", daemon=True)
            self._thread.start()
        self._orders.put(True)

    def stop(self) -> None:
        if self._thread is not None:
            self._orders.put(False)
            self._thread.join()
            self._thread = None

    def _serve(self) -> None:
        with suppress(queue.Empty):
            while self._orders.get(timeout=_IDLE_SECONDS):
                self.is_awake = True
                try:
                    self._kernel(*self._arguments)
                except BaseException as error:
                    self._errors.append(error)
                    abandon_block(*self._arguments[:2])
                self.is_awake = False


def _hold_all() -> None:
    _registry_lock.acquire()
    for crew in list(_crews):
        crew.lock.acquire()
        _held_for_fork.append(crew)
        crew.rest()


def _release_all() -> None:
    while _held_for_fork:
        _held_for_fork.pop().lock.release()
    _registry_lock.release()


@atexit.register
def _rest_all() -> None:
    """No helper may be inside compiled code while the interpreter unloads it."""
    _hold_all()
    _release_all()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_hold_all, after_in_parent=_release_all, after_in_child=_release_all)

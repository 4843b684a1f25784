"""Envs on a thread of their own."""

import queue
import sys
import threading
import weakref
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import Any

from gym3x import types_np
from gym3x.core.env import Step
from gym3x.core.foreign import as_env
from gym3x.core.wrapper import Wrapper
from gym3x.runners.split import Call, Outline, SplitEnv
from gym3x.types import Tree

_CLOSE_SECONDS = 6.0
_Jobs = queue.SimpleQueue[tuple[Call, Future[Any]] | None]


class ThreadEnv(SplitEnv):
    """Makes, steps and closes `env_fn()` on one dedicated thread, for simulators tied to theirs.

    `act` returns at once. The next call waits for the step, and raises whatever it raised.
    """

    _closes_when_dropped = True

    def __init__(self, env_fn: Callable[[], Any]) -> None:
        self._jobs: _Jobs = queue.SimpleQueue()
        self._step: Future[None] | None = None
        built: Future[Outline] = Future()
        self._thread = thread = threading.Thread(
            target=_serve, args=(env_fn, built, self._jobs), name="gym3x-env", daemon=True
        )
        thread.start()
        self._finalizer = weakref.finalize(
            self, _end, thread, self._jobs, self._closes_when_dropped
        )
        super().__init__([built.result()])

    def _submit(self, call: Call) -> Future[Any]:
        self._finish_step()
        future: Future[Any] = Future()
        self._jobs.put((call, future))
        return future

    def _finish_step(self) -> None:
        if (step := self._step) is not None:
            error = step.exception()
            self._step = None
            if error is not None:
                raise error

    def _ask(self, calls: Mapping[int, Call]) -> list[Any]:
        return [self._submit(call).result() for call in calls.values()]

    def observe(self) -> Step:
        step: Step = self._submit(Call("observe")).result()
        return step

    def act(self, ac: Tree) -> None:
        self._step = self._submit(Call("act", (types_np.copy(self._check_action(ac)),)))

    def callmethod(self, method: str, *args: Any, **kwargs: Any) -> Any:
        return self._submit(Call("callmethod", (method, *args), kwargs)).result()

    def close(self) -> None:
        self._finalizer.detach()
        _end(self._thread, self._jobs, close=True)
        if self._step is not None and self._step.done():
            self._finish_step()


class _BorrowingThreadEnv(ThreadEnv):
    _closes_when_dropped = False  # the caller may go on using the env itself


class AsynchronousWrapper(Wrapper):
    """Steps `env` on a thread, so that `act` returns at once and the next call waits for it."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._inner = _BorrowingThreadEnv(lambda: env)


def _serve(env_fn: Callable[[], Any], built: Future[Outline], jobs: _Jobs) -> None:
    try:
        env = as_env(env_fn())
        built.set_result(Outline.of(env))
    except BaseException as error:
        built.set_exception(error)
        return
    while job := jobs.get():
        call, future = job
        try:
            future.set_result(call.on(env))
        except BaseException as error:
            future.set_exception(error)
        del job, call, future  # or the last result would stay alive while this waits


def _end(thread: threading.Thread, jobs: _Jobs, close: bool) -> None:
    closed: Future[None] = Future()
    if close:
        jobs.put((Call("close"), closed))
    jobs.put(None)
    if thread is threading.current_thread():  # the garbage collector may run anywhere
        return
    thread.join(_CLOSE_SECONDS)
    if closed.done():
        closed.result()
    elif thread.is_alive():
        print("gym3x: an env's thread is still busy, and will close it later", file=sys.stderr)

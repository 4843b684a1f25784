"""Envs on a thread of their own."""

import os
import queue
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import Any

from gym3x import types_np
from gym3x.core.checkpoints import Rebuilt
from gym3x.core.env import Step
from gym3x.core.foreign import as_env
from gym3x.core.slots import NO_SLOTS
from gym3x.core.wrapper import Wrapper
from gym3x.runners.closing import effort_of, wait_while_working
from gym3x.runners.split import Call, Facts, SplitEnv
from gym3x.types import Tree

_IDLE_SECONDS = 6.0
_Jobs = queue.SimpleQueue[tuple[Call, Future[Any]] | None]


class ThreadEnv(Rebuilt, SplitEnv):
    """Makes, steps and closes `env_fn()` on one dedicated thread, for simulators tied to theirs.

    `act` queues a step and returns at once. Any other call waits for the queued steps, and raises
    the first error among them.
    """

    waits_natively = True
    _closes_when_dropped = True

    def __init__(self, env_fn: Callable[[], Any]) -> None:
        self._jobs: _Jobs = queue.SimpleQueue()
        self._steps: deque[Future[None]] = deque()
        self._lock = threading.Lock()
        built: Future[Facts] = Future()
        self._thread = thread = threading.Thread(
            target=_serve, args=(env_fn, built, self._jobs), name="gym3x-env", daemon=True
        )
        thread.start()
        self._finalizer = weakref.finalize(
            self, _end, thread, self._jobs, self._closes_when_dropped
        )
        super().__init__([built.result()])

    def _submit(self, call: Call) -> Future[Any]:
        future: Future[Any] = Future()
        self._jobs.put((call, future))
        return future

    def _finish_steps(self, wait: bool) -> None:
        with self._lock:
            while self._steps and (wait or self._steps[0].done()):
                error = self._steps[0].exception()
                self._steps.popleft()
                if error is not None:
                    raise error

    def _ask(self, calls: Mapping[int, Call]) -> list[Any]:
        self._finish_steps(wait=True)
        return [self._submit(call).result() for call in calls.values()]

    def observe(self) -> Step:
        step: Step = self._ask_all("observe")[0]
        return step

    def act(self, ac: Tree) -> None:
        ac = types_np.copy(self._check_action(ac))
        self._finish_steps(wait=False)
        waiting = NO_SLOTS if self.waiting is None else self.waiting.copy()
        self._steps.append(self._submit(Call("_act_except", (ac, waiting))))

    def _call_inside(self, method: str, *args: Any, **kwargs: Any) -> Any:
        return self._ask_all("callmethod", method, *args, **kwargs)[0]

    def close(self) -> None:
        self._finalizer.detach()
        _end(self._thread, self._jobs, close=True)
        self._finish_steps(wait=False)


class _BorrowingThreadEnv(ThreadEnv):
    _closes_when_dropped = False  # the caller may go on using the env itself


class AsynchronousWrapper(Rebuilt, Wrapper):
    """Steps `env` on a thread. `act` queues a step, and any other call waits for the queue."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._inner = _BorrowingThreadEnv(lambda: env)


def _serve(env_fn: Callable[[], Any], built: Future[Facts], jobs: _Jobs) -> None:
    try:
        env = as_env(env_fn())
        built.set_result(Facts.of(env))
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

    def has_ended(seconds: float) -> bool:
        thread.join(seconds)
        return not thread.is_alive()

    wait_while_working(has_ended, lambda: effort_of([os.getpid()]), _IDLE_SECONDS)
    if closed.done():
        closed.result()
    elif thread.is_alive():
        print("gym3x: an env's thread is still busy, and will close it later", file=sys.stderr)

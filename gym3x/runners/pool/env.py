"""Envs in worker processes, sharing their arrays through memory."""

import functools
import os
import pickle
import subprocess
import threading
import time
import weakref
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import cloudpickle
import numpy as np

from gym3x import types_np
from gym3x.core.endings import Endings
from gym3x.core.env import Step
from gym3x.core.options import whole_number
from gym3x.core.slots import mask_of
from gym3x.runners.failures import Patience, SubprocError, killed
from gym3x.runners.host import describe
from gym3x.runners.pool import signals, system
from gym3x.runners.pool.banks import Layout
from gym3x.runners.pool.processes import Processes
from gym3x.runners.pool.signals import BANK, DONE, FAILED, KIND, ORDER, POOL_ASLEEP, WORKER_ASLEEP
from gym3x.runners.pool.watching import Watcher
from gym3x.runners.remote import ONLY_LOOKS, EnvFn, RemoteEnv
from gym3x.runners.split import Call
from gym3x.system.buffers import Lender
from gym3x.system.cores import usable_cores
from gym3x.types import Tree, multimap
from gym3x.types_np import Array

_WATCH_SECONDS = 400e-6  # for the workers to finish, before sleeping
_NAP_SECONDS = 0.05  # between looks at the clock and at the other workers
_pools: "weakref.WeakSet[PoolEnv]" = weakref.WeakSet()


class PoolEnv(RemoteEnv):
    """The slots of the envs that `env_fns` make, stepped in parallel by worker processes.

    `act` returns at once, and the next call waits for the step. A worker's failure is raised as a
    `SubprocError`. Lambdas and closures work, and a script needs no `__main__` guard.

    Args:
        env_fns: each makes a gym3-style env, and gets its index if it takes `env_id`.
        workers: processes, which share the envs evenly. The default is one a usable core.
        timeout: the seconds that a step, or any other call, may take.
        start_serially: make one env at a time, for simulators that cannot start together.
        start_timeout: the seconds that starting may take. With a `timeout`, the default is ten
            times that, and at least 60.
    """

    waits_natively = True
    _lent_copies: Mapping[int, Array] = {}

    def __init__(
        self,
        env_fns: Iterable[EnvFn],
        workers: int | None = None,
        timeout: float | None = None,
        start_serially: bool = False,
        start_timeout: float | None = None,
    ) -> None:
        workers = usable_cores() if workers is None else whole_number("workers", workers, least=1)
        self._plan(env_fns, workers, timeout, start_timeout)
        self._processes = processes = Processes(self.workers)
        self._finalizer = weakref.finalize(self, processes.end)
        self._is_busy, self._watcher = False, Watcher(_WATCH_SECONDS)
        self._fresh_order = -1  # the order after which the bank still shows the present step
        self._lender = Lender([])
        _pools.add(self)
        try:
            processes.start()
            self._orders, self._links = processes.orders, processes.links
            self._build(start_serially)
            self._share_arrays()
        except BaseException:
            self._finalizer()
            raise

    @property
    def pids(self) -> list[int]:
        """The workers' process ids."""
        return [process.pid for process in self._processes.running]

    def _share_arrays(self) -> None:
        self._layout = layout = Layout(self.ob_space, self.ac_space, self.num)
        system.reserve(self._processes.arrays_file, layout.size)
        arrays = layout.map(self._processes.arrays_file)
        self._rew, self._first, self._waits, self._actions, banks = arrays
        self._spare_bank = len(banks) - 1
        self._spare_ob = layout.view(self.ob_space, banks.pop())
        self._lender = Lender(banks)
        self._ask({n: Call("attach", (layout, span.start)) for n, span in enumerate(self._spans)})
        self._order_step(signals.OBSERVE, "start-up")
        self._settle()

    def act(self, ac: Tree) -> None:
        ac = self._check_action(ac)
        with self._lock:
            self._settle()
            if type(self._actions) is dict:
                multimap(np.copyto, self._actions, ac)
            else:
                self._actions[...] = ac
            if self.waiting is None:
                self._order_step(signals.STEP, "act")
            else:
                self._waits[:] = mask_of(self.waiting, self.num)
                self._order_step(signals.STEP_EXCEPT, "act")

    def observe(self) -> Step:
        with self._lock:
            self._settle()
            if self._fresh_order != self._orders[ORDER]:
                self._order_step(signals.OBSERVE, "observe")
                self._settle()
            bank = self._orders[BANK]
            if bank == self._spare_bank:
                ob = types_np.copy(self._spare_ob)
            else:
                self._fresh_order = -1  # the caller may write into it, so it is never shown twice
                ob = self._layout.view(self.ob_space, self._lender.buffers[bank])
            return self._rew.copy(), ob, self._first.copy()

    def get_endings(self) -> Endings:
        with self._lock:
            self._settle()
            kind = self._orders[KIND]
            waiters = np.count_nonzero(self._waits) if kind == signals.STEP_EXCEPT else 0
            if kind <= signals.STEP_EXCEPT and np.count_nonzero(self._first) == waiters:
                return Endings.none(self.ob_space)
            return super().get_endings()

    def _order_step(self, kind: int, doing: str) -> None:
        free = self._lender.free_index()
        self._fresh_order = -1
        self._orders[BANK] = self._spare_bank if free is None else free
        self._order(kind, doing)
        self._fresh_order = self._orders[ORDER]

    def _ask(self, calls: Mapping[int, Call]) -> list[Any]:
        if not calls:
            return []
        requests = {index: cloudpickle.dumps(call) for index, call in calls.items()}
        call = next(iter(calls.values()))
        with self._lock:
            self._settle()
            keeps_step = call.method in ONLY_LOOKS and self._fresh_order == self._orders[ORDER]
            for index, worker in enumerate(self._links):
                worker.write(requests.get(index, b""))
            self._order(signals.MAIL, describe(call))
            if keeps_step:
                self._fresh_order = self._orders[ORDER]
            self._settle()
            return self._results(calls, (self._links[index].read() for index in calls))

    def _order(self, kind: int, doing: str) -> None:
        """One store gives every worker the order, so Ctrl-C cannot leave some of them behind."""
        orders, links = self._orders, self._links
        self._is_busy, self._doing, self._ordered_at = True, doing, time.monotonic()
        orders[KIND] = kind
        links[0].fence()
        orders[ORDER] += 1
        links[0].fence()
        for worker in links:
            if worker.row[WORKER_ASLEEP]:
                worker.ring()

    def _settle(self) -> None:
        """Wait until every worker has finished the last order."""
        if self._failure is not None:
            self._refuse_if_failed()
        if not self._is_busy:
            return
        order = self._orders[ORDER]
        try:
            for worker in self._links:
                row = worker.row
                while (done := row[DONE]) != order:
                    if not self._watcher.sees(row, DONE, done):
                        self._sleep_until_done(worker, order)
                worker.fence()
                if row[FAILED]:
                    self._raise_any_fault()
        except SubprocError as error:
            self._failure = error
            raise
        self._is_busy = False

    def _sleep_until_done(self, worker: signals.Link, order: int) -> None:
        worker.row[POOL_ASLEEP] = 1
        worker.fence()
        if worker.row[DONE] != order:
            worker.sleep(_NAP_SECONDS)
        patience = None
        while worker.row[DONE] != order:
            self._raise_any_fault()
            patience = patience or Patience(
                self._doing, self._limit_for(self._doing), self._ordered_at
            )
            patience.check(self._names[self._links.index(worker)])
            if worker.row[WORKER_ASLEEP]:  # Ctrl-C may have come between the order and its ring
                worker.ring()
            if not worker.sleep(_NAP_SECONDS):
                with suppress(subprocess.TimeoutExpired):
                    self._processes.running[self._links.index(worker)].wait(_NAP_SECONDS)
        worker.row[POOL_ASLEEP] = 0

    def _raise_any_fault(self, forced: list[int] | None = None) -> None:
        """When closing, `forced` is the process ids that had to be killed."""
        for name, worker, process in zip(self._names, self._links, self._processes.running):
            if worker.row[FAILED]:
                raise pickle.loads(worker.read()).as_error(name, is_refusal=False)
            code = process.poll()
            if process.pid in (forced or ()):
                raise killed(name)
            if code is not None and (code or forced is None):
                raise SubprocError(f"{name} {system.describe_exit(code)} during {self._doing}")

    def close(self) -> None:
        """End the workers, waiting as long as their envs make progress in closing.

        It raises if one had to be killed, and any failure that no call has reported yet.
        """
        if not self._finalizer.detach():
            return
        _pools.discard(self)
        has_failed, forced = self._failure is not None, []
        try:  # before the lock, which another thread may hold while it waits for a stuck worker
            forced = self._processes.stop(0.2) if has_failed else self._processes.stop()
        finally:
            with self._lock:
                try:
                    self._doing = self._doing if self._is_busy else "close"
                    if not has_failed:
                        self._raise_any_fault(forced)
                finally:
                    self._release()

    def _release(self) -> None:
        self._failure = SubprocError("it is closed")
        self._processes.release()
        for name in ("_rew", "_first", "_waits", "_actions", "_spare_ob", "_lender"):
            delattr(self, name)  # unmaps all that the caller does not hold
        del self._orders, self._links, self._processes.orders, self._processes.links[:]

    def _copy_lent_banks(self) -> None:
        """Before a fork, since this process may reuse them before the child has run at all."""
        self._lent_copies = {n: self._lender.buffers[n].copy() for n in self._lender.lent_indices()}

    def _let_go(self) -> None:
        """In a forked child, which must neither keep the workers alive nor see their writes."""
        self._finalizer.detach()
        self._processes.release()
        self._failure = SubprocError("its workers belong to the process that forked this one")
        self._lock = threading.RLock()
        if self._lent_copies:
            system.make_private(self._rew.ctypes.data, self._layout.size)
            for index, copy in self._lent_copies.items():
                self._lender.buffers[index][:] = copy


class SubprocEnv(PoolEnv):
    """One env, `env_fn(**env_kwargs)`, in one worker process.

    `daemon` is gym3's option and changes nothing: a worker always ends with its parent, and may
    always have children.
    """

    def __init__(
        self,
        env_fn: EnvFn,
        env_kwargs: Mapping[str, Any] | None = None,
        daemon: bool = True,
        timeout: float | None = None,
    ) -> None:
        make = functools.partial(env_fn, **(env_kwargs or {}))
        super().__init__([lambda: make()], timeout=timeout)  # gym3 passes no env_id

    def _call_inside(self, method: str, *args: Any, **kwargs: Any) -> Any:
        return self._ask_all("callmethod", method, *args, **kwargs)[0]


def _before_fork() -> None:
    for pool in _pools:
        pool._copy_lent_banks()


def _after_fork(in_child: bool) -> None:
    for pool in _pools:
        if in_child:
            pool._let_go()
        pool._lent_copies = {}
    if in_child:
        _pools.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=lambda: _after_fork(in_child=False),
        after_in_child=lambda: _after_fork(in_child=True),
    )

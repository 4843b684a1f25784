"""Envs in worker processes, sharing their arrays through memory."""

import functools
import os
import pickle
import threading
import time
import weakref
from collections.abc import Iterable, Mapping
from typing import Any

import cloudpickle
import numpy as np

from gym3x import types_np
from gym3x.core.endings import Endings
from gym3x.core.env import Step
from gym3x.core.options import whole_number
from gym3x.core.slots import mask_of
from gym3x.runners.failures import Patience, SubprocError
from gym3x.runners.first_ready import NAP_SECONDS, FirstReadyEnv
from gym3x.runners.host import describe
from gym3x.runners.pool import signals, system
from gym3x.runners.pool.banks import Layout
from gym3x.runners.pool.processes import Processes
from gym3x.runners.pool.signals import BANK, DONE, FAILED, KIND, ORDER, POOL_ASLEEP, WORKER_ASLEEP
from gym3x.runners.pool.system import fence, keep_order
from gym3x.runners.pool.watching import Watcher
from gym3x.runners.remote import ONLY_LOOKS, EnvFn
from gym3x.runners.respawning import Succession
from gym3x.runners.split import Call
from gym3x.system.buffers import Lender
from gym3x.system.cores import usable_cores
from gym3x.types import Tree, multimap
from gym3x.types_np import Array

_WATCH_SECONDS = 400e-6  # for the workers to finish, before sleeping
_MAPPED = (
    "_arrays", "_tickets", "_rew", "_first", "_spare_ob", "_actions", "_due", "_done", "_lender",
)  # fmt: skip
_pools: "weakref.WeakSet[PoolEnv]" = weakref.WeakSet()


class PoolEnv(FirstReadyEnv):
    """The slots of the envs that `env_fns` make, stepped in parallel by worker processes.

    `act` returns at once, and the next call waits for the step; `recv` and `send` wait for no slow
    env. A worker's failure is raised as a `SubprocError`. Lambdas and closures work, and a script
    needs no `__main__` guard.

    Args:
        env_fns: each makes a gym3-style env, and gets its index if it takes `env_id`.
        workers: processes, which share the envs evenly. The default is one a usable core.
        timeout: the seconds that a step, or any other call, may take.
        start_serially: make one env at a time, for simulators that cannot start together.
        start_timeout: the seconds that starting may take. With a `timeout`, the default is ten
            times that, and at least 60.
        respawn: how many times in all to replace a worker that fails, dies or times out. Its
            episodes end as truncations, and `losses` lists the causes.
    """

    _lent_copies: Mapping[int, Array] = {}

    def __init__(
        self,
        env_fns: Iterable[EnvFn],
        workers: int | None = None,
        timeout: float | None = None,
        start_serially: bool = False,
        start_timeout: float | None = None,
        respawn: int = 0,
    ) -> None:
        workers = usable_cores() if workers is None else whole_number("workers", workers, least=1)
        self._plan(env_fns, workers, timeout, start_timeout, respawn)
        self._processes = processes = Processes(self.workers)
        self._finalizer = weakref.finalize(self, processes.end)
        self._is_busy, self._watcher = False, Watcher(_WATCH_SECONDS)
        self._fresh_order = -1  # the order after which the bank still shows the present step
        self._mail: Mapping[int, bytes] = {}
        self._lender = Lender([])
        _pools.add(self)
        try:
            processes.start()
            self._orders, self._links = processes.orders, processes.links
            self._build(start_serially)
        except BaseException:
            self._finalizer()
            raise

    @property
    def pids(self) -> list[int]:
        """The workers' process ids."""
        return [process.pid for process in self._processes.running]

    def _attach(self) -> None:
        self._find_units()
        self._layout = Layout(self.ob_space, self.ac_space, self.num, len(self._unit_workers))
        system.reserve(self._processes.arrays_file, self._layout.size)
        arrays, self._tickets, banks = self._layout.map(self._processes.arrays_file)
        self._arrays = arrays._replace(outs=arrays.outs[-1:])  # a view would count as a loan
        self._rew, self._spare_ob, self._first = arrays.outs[-1]
        self._actions, self._due, self._done = arrays.ac, self._tickets.due, self._tickets.done
        self._spare_bank, self._lender = len(banks) - 1, Lender(banks[:-1])
        del arrays, banks
        self._ask({number: self._attaching(number) for number in range(self.workers)})
        self._order(signals.OBSERVE, "start-up")
        self._settle()

    def _attaching(self, number: int) -> Call:
        return Call("attach", (self._layout, self._starts[number], self._first_units[number]))

    # Orders, which all workers get together

    def _begin_step(self, ac: Tree) -> None:
        if self._is_busy or self._failure:
            self._settle()
        if type(self._actions) is dict:
            multimap(np.copyto, self._actions, ac)
        else:
            self._actions[...] = ac
        if self.waiting is None:
            self._order(signals.STEP, "act")
        else:
            self._arrays.waits[:] = mask_of(self.waiting, self.num)
            self._order(signals.STEP_EXCEPT, "act")

    def _look(self) -> Step:
        self._settle()
        orders = self._orders
        if self._fresh_order != orders[ORDER]:
            self._order(signals.OBSERVE, "observe")
            self._settle()
        bank = orders[BANK]
        if bank == self._spare_bank:
            ob = types_np.copy(self._spare_ob)
        else:
            self._fresh_order = -1  # the caller may write into it, so it is never shown twice
            ob = self._layout.view(self.ob_space, self._lender.buffers[bank])
        return self._rew.copy(), ob, self._first.copy()

    def get_endings(self) -> Endings:
        with self._lock:
            self._settle()
            if self._is_in_lockstep and (kind := self._orders[KIND]) <= signals.STEP_EXCEPT:
                waiters = np.count_nonzero(self._arrays.waits) if kind == signals.STEP_EXCEPT else 0
                if np.count_nonzero(self._first) == waiters:
                    return Endings.none(self.ob_space)
            return super().get_endings()

    def _exchange(self, calls: Mapping[int, Call]) -> list[bytes]:
        mail = {number: cloudpickle.dumps(call) for number, call in calls.items()}
        call = next(iter(calls.values()))
        self._settle()
        keeps_step = call.method in ONLY_LOOKS and self._fresh_order == self._orders[ORDER]
        self._mail = mail
        for number, link in enumerate(self._links):
            link.write(mail.get(number, b""))
        self._order(signals.MAIL, describe(call))
        if keeps_step:
            self._fresh_order = self._orders[ORDER]
        self._settle()
        self._mail = {}
        return [self._links[number].read() for number in calls]

    def _order(self, kind: int, doing: str) -> None:
        """One store gives every worker the order, so Ctrl-C cannot leave some of them behind."""
        orders = self._orders
        self._fresh_order = -1
        if kind != signals.MAIL:
            free = self._lender.free_index() if self._spare_bank else None
            orders[BANK] = self._spare_bank if free is None else free
        self._is_busy, self._doing, self._ordered_at = True, doing, time.monotonic()
        orders[KIND] = kind
        keep_order()
        orders[ORDER] = order = orders[ORDER] + 1
        fence()
        for link in self._links:
            if link.row[WORKER_ASLEEP]:
                link.ring()
        if kind != signals.MAIL:
            self._fresh_order = order

    def _settle(self) -> None:
        """Wait until every worker has finished the last order."""
        if self._failure is not None:
            self._refuse_if_failed()
        while self._is_busy:
            order = self._orders[ORDER]
            try:
                for link in self._links:
                    row = link.row
                    while (done := row[DONE]) != order:
                        if not self._watcher.sees(row, DONE, done):
                            self._sleep_until_done(link, order)
                    keep_order()
                    if row[FAILED]:
                        self._check_workers()
                self._is_busy = False
            except SubprocError as error:
                self._lose(error)

    def _sleep_until_done(self, link: signals.Link, order: int) -> None:
        link.row[POOL_ASLEEP] = 1
        fence()
        if link.row[DONE] != order:
            link.sleep(NAP_SECONDS)
        patience = None
        while link.row[DONE] != order:
            self._check_workers()
            patience = patience or Patience(
                self._doing, self._limit_for(self._doing), self._ordered_at
            )
            patience.check(self._workers[number := self._links.index(link)])
            if link.row[WORKER_ASLEEP]:  # Ctrl-C may have come between the order and its ring
                link.ring()
            self._processes.sleep_on(number, NAP_SECONDS)
        link.row[POOL_ASLEEP] = 0

    # Units, which step one by one

    def _begin_units(self, units: Array, tickets: Array) -> None:
        self._fresh_order, self._doing = -1, "act"
        keep_order()
        self._due[units] = tickets
        self._wake(units)

    def _wake(self, units: Array) -> None:
        links = [self._links[number] for number in set(self._unit_workers[units].tolist())]
        keep_order()
        for link in links:
            link.row[signals.SENDS] += 1
        fence()
        for link in links:
            if link.row[WORKER_ASLEEP]:
                link.ring()

    def _gather(self, seen: Array, missing: int) -> None:
        if missing:
            self._orders[signals.RING_AT] = signals.slots_stepped(self._orders) + missing
            try:
                fence()
                if self._done.tobytes() == seen.tobytes():
                    self._processes.sleep_on_any(NAP_SECONDS)
            finally:
                self._orders[signals.RING_AT] = 0

    def _arrived(self, slots: Array) -> Step:
        keep_order()
        return super()._arrived(slots)

    def _pickled_endings(self, unit: int) -> bytes:
        shelf, size = self._links[self._unit_workers[unit]].shelf, self._tickets.endings_size[unit]
        return shelf.get(self._tickets.endings_at[unit], size) if size else b""

    # Faults

    def _check_workers(self) -> None:
        for number in range(self.workers):
            if fault := self._fault(number, self._doing):
                raise fault
        if not self._is_in_lockstep:  # Ctrl-C may have come between a ticket and its ring
            self._wake((self._due > self._done).nonzero()[0])

    def _fault(self, number: int, doing: str, may_exit: bool = False) -> SubprocError | None:
        worker, link = self._workers[number], self._links[number]
        code = self._processes.running[number].poll()
        if link.row[FAILED]:
            error: SubprocError = pickle.loads(link.read()).as_error(worker, is_refusal=False)
            return error
        if code is None or (may_exit and not code):
            return None
        return worker.error(f"{system.describe_exit(code)} during {doing}")

    def _replace(self, number: int, succession: Succession) -> None:
        link = self._processes.replace(number)
        # The new worker does again whatever the caller has not yet been given.
        units = (self._unit_workers == number) & (self._turns.due() > 0)
        self._done[units], link.row[signals.SENDS] = 0, 1
        link.row[DONE], link.row[signals.SUCCEEDING] = self._orders[ORDER] - self._is_busy, 1
        link.write(pickle.dumps((succession, self._attaching(number), self._mail.get(number, b""))))
        self._processes.let_begin(number)
        patience = Patience("start-up", self._start_timeout, time.monotonic())
        while link.row[signals.SUCCEEDING]:
            if fault := self._fault(number, "start-up"):
                raise fault
            patience.check(self._workers[number])
            self._processes.sleep_on(number, NAP_SECONDS)
        self._ordered_at = time.monotonic()

    def close(self) -> None:
        """End the workers, waiting as long as their envs make progress in closing.

        It raises if one had to be killed, and any failure that no call has reported yet and that
        `respawn` does not cover.
        """
        if not self._finalizer.detach():
            return
        _pools.discard(self)
        has_failed, self._may_respawn, killed = self._failure is not None, False, []
        try:  # before the lock, which another thread may hold while it waits for a stuck worker
            killed = self._processes.stop(None, 0.2) if has_failed else self._processes.stop()
        finally:
            with self._lock:
                try:
                    if self.losses:  # that thread may have been starting a worker
                        self._processes.stop(None, 0.2)
                    for number in range(0 if has_failed else self.workers):
                        self._raise_if_closed_badly(number, number in killed)
                finally:
                    self._release()

    def _raise_if_closed_badly(self, number: int, was_killed: bool) -> None:
        row = self._links[number].row
        if was_killed and not row[FAILED]:
            raise self._workers[number].killed()
        was_closing = (
            row[FAILED] == signals.IN_CLOSE if row[FAILED] else row[signals.WORKER_CLOSING]
        )
        was_stepping = self._is_busy or not self._is_in_lockstep
        doing = self._doing if was_stepping and not was_closing else "close"
        fault = self._fault(number, doing, may_exit=True)
        if fault and (was_closing or not self._forgives(fault)):
            raise fault

    def _release(self) -> None:
        self._failure, self._last = SubprocError("it is closed"), None
        self._processes.release()
        for name in _MAPPED:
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
        respawn: int = 0,
    ) -> None:
        make = functools.partial(env_fn, **(env_kwargs or {}))
        # The lambda hides any env_id, since gym3 passes none.
        super().__init__([lambda: make()], timeout=timeout, respawn=respawn)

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

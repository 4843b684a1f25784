"""`recv` and `send`, for every env that runs in other processes."""

import functools
import time

import numpy as np
from numpy.typing import ArrayLike

from gym3x import types_np
from gym3x.core.actions import action_checker
from gym3x.core.endings import Endings
from gym3x.core.env import Step
from gym3x.core.options import whole_number
from gym3x.core.slots import mask_of
from gym3x.runners.failures import Failure, Patience, SubprocError
from gym3x.runners.host import Arrays
from gym3x.runners.remote import RemoteEnv, unpickled
from gym3x.runners.turns import Ready, Turns, endings_among, put_step, take_step
from gym3x.types import Tree
from gym3x.types_np import Array

NAP_SECONDS = 0.05  # between looks at the clock and at the workers' health


class FirstReadyEnv(RemoteEnv):
    """Workers step units, as `Host` has them, in the order of the tickets that `Turns` gives."""

    _arrays: Arrays
    _due: Array
    """For each unit, the last ticket that its worker was given."""
    _done: Array
    """For each unit, the last ticket whose step has arrived in `_arrays`."""
    _is_in_lockstep = True

    # What a subclass defines, beside those

    def _settle(self) -> None:
        """Wait for the last `act`."""
        raise NotImplementedError

    def _begin_units(self, units: Array, tickets: Array) -> None:
        """Put their tickets in `_due`, and have their workers step them."""
        raise NotImplementedError

    def _gather(self, seen: Array, missing: int) -> None:
        """Bring `_done` up to date, after up to a nap for `missing` more slots than in `seen`."""
        raise NotImplementedError

    def _check_workers(self) -> None:
        """Raise `SubprocError` for any fault that `_gather` would not."""

    def _pickled_endings(self, unit: int) -> bytes:
        """From the unit's last step that arrived."""
        raise NotImplementedError

    def _find_units(self) -> None:
        sizes = self._ask_all("unit_sizes")
        self._turns = Turns([size for own in sizes for size in own])
        self._unit_workers = np.arange(self.workers).repeat([*map(len, sizes)])
        self._first_units = self._unit_workers.searchsorted(range(self.workers)).tolist()
        self._checker_for = functools.cache(functools.partial(action_checker, self.ac_space))
        self._patience: dict[tuple[int, int], Patience] = {}
        self._next_check = 0.0

    def recv(self, at_least: int | None = None) -> Ready:
        """Wait until `at_least` slots have finished their steps, and give all that have.

        By default it waits for every step that is under way. At the start, and after `act`, every
        slot is ready. Each is given once, and then awaits `send`.
        """
        with self._lock:
            self._leave_lockstep()
            due, shown = self._turns.due(), self._turns.shown()
            coming = int(self._turns.sizes @ (due > 0)) + len(shown)
            at_least = coming if at_least is None else whole_number("at_least", at_least)
            if at_least > coming:
                raise ValueError(
                    f"recv({at_least}) would wait for ever: only {coming} of the {self.num} slots "
                    "are ready or stepping, and an env steps once all its slots were sent actions"
                )
            if len(shown):
                step, endings, slots = self.observe(), self.get_endings(), self._turns.shown()
                ready = Ready(slots, *take_step(step, slots), endings_among(endings, slots))
            else:
                is_done = self._await_units(due, at_least)
                slots = self._turns.slots_of(is_done)
                step = self._arrived(slots)
                has_endings = np.count_nonzero(step[2])
                endings = self._endings_of(is_done) if has_endings else Endings.none(self.ob_space)
                ready = Ready(slots, *step, endings)
            self._turns.receive(slots)
            return ready

    def send(self, ac: Tree, slots: ArrayLike) -> None:
        """Start a step in these slots, with a row of `ac` for each, and return at once.

        It raises before any slot moves if an action is bad, or if a slot's last step has not been
        received. The slots of one env step together, once each has its action.
        """
        with self._lock:
            self._leave_lockstep()
            if not len(slots := self._turns.sendable(slots)):
                return
            try:
                ac = self._checker_for(len(slots))(ac)
            except ValueError as error:
                raise ValueError(f"{error} (counting only the slots sent, {slots})") from None
            RemoteEnv._catch_up(self)
            types_np.put(self._arrays.ac, slots, ac)
            self._turns.send(slots)
            self._dispatch(self._turns.due())

    def _leave_lockstep(self) -> None:
        self._refuse_if_failed()
        if self._is_in_lockstep:
            self._settle()
            self._turns.show(...)
            self._is_plain = False
            self._is_in_lockstep = False

    def _dispatch(self, due: Array) -> None:
        if len(units := (due > self._due).nonzero()[0]):
            self._begin_units(units, due[units])

    def _await_units(self, due: Array, slot_count: int) -> Array:
        """Which of the due units are done, once those have so many slots."""
        is_due, seen, missing = due > 0, self._done, 0
        while True:
            try:
                self._gather(seen, missing)
                if (now := time.monotonic()) >= self._next_check:
                    self._dispatch(due)  # Ctrl-C may have cut a `send` short
                    self._check_workers()
                    self._check_times(due)
                    self._next_check = now + NAP_SECONDS
            except SubprocError as error:
                self._lose(error)
                self._patience.clear()
            seen = self._done.copy()
            is_done: Array = is_due & (seen == due)
            if (missing := slot_count - int(self._turns.sizes @ is_done)) <= 0:
                return is_done

    def _check_times(self, due: Array) -> None:
        """A step's time runs from when it is first seen at the head of its worker's queue."""
        queued = np.flatnonzero(due > self._done)
        queued = queued[due[queued].argsort(kind="stable")]
        workers, heads = np.unique(self._unit_workers[queued], return_index=True)
        known, self._patience = self._patience, {}
        for number, unit in zip(workers.tolist(), queued[heads].tolist()):
            step = unit, int(due[unit])
            self._patience[step] = known.get(step) or Patience(
                "act", self._timeout, time.monotonic()
            )
            self._patience[step].check(self._workers[number])

    def _arrived(self, slots: Array) -> Step:
        """A copy of the steps that these slots have finished."""
        step = take_step(self._arrays.outs[-1], slots)
        if self._last is not None:
            put_step(self._last, slots, step)
            self._began_without_ending = self._began_without_ending & ~mask_of(slots, self.num)
        return step

    def _endings_of(self, is_done: Array) -> Endings:
        parts, starts = [], []
        for unit in is_done.nonzero()[0].tolist():
            if pickled := self._pickled_endings(unit):
                if isinstance(endings := unpickled(pickled, "get_endings"), Failure):
                    raise endings.as_error(self._workers[self._unit_workers[unit]], is_refusal=True)
                parts.append(endings)
                starts.append(self._turns.starts[unit])
        return Endings.join(parts, starts) if parts else Endings.none(self.ob_space)

    # Beside the other calls

    def _catch_up(self) -> None:
        super()._catch_up()
        if not self._is_in_lockstep and np.count_nonzero(due := self._turns.due()):
            self._await_units(due, len(slots := self._turns.slots_of(due > 0)))
            self._arrived(slots)
            self._turns.owe(slots)

    def _prepare_to_act(self) -> None:
        self._refuse_if_failed()
        if not self._is_in_lockstep:
            if len(slots := self._turns.unreceived()):
                raise RuntimeError(
                    f"act would lose the steps that were sent to slots {slots}, so recv them first"
                )
            self._is_in_lockstep = True
            self._is_plain = self._last is None
        super()._prepare_to_act()

    def _began_anew(self, slots: Array) -> None:
        super()._began_anew(slots)
        self._turns.show(slots)

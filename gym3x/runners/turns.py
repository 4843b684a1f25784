"""First-ready stepping: whose turn it is in each slot, the caller's or the env's."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gym3x import types_np
from gym3x.core.endings import Endings
from gym3x.core.env import Env, Step
from gym3x.types import Tree
from gym3x.types_np import Array

_ON_SHOW = 0  # as after `act` or `restart`: it can be received, or sent an action at once
_RECEIVED = -1  # it awaits an action
_OWED = -2  # its step is done, and another call came before `recv`


class Ready(NamedTuple):
    """What `recv` gives. `rew`, `ob` and `first` are as from `observe`, a row for each slot."""

    slots: Array
    """int64, ascending."""
    rew: Array
    ob: Tree
    first: Array
    endings: Endings
    """Those of these slots, under their numbers in the whole batch."""


class SteppedApart(Env):
    """An env whose slots can step one at a time, so that none is held back for a slow one."""

    steps_apart = True
    """False for an instance whose slots must step together after all."""

    def _act_alone(self, slot: int, ac: Tree, out: Step) -> Endings | None:
        """Step a slot, with one row of checked actions and of `out`. An ending calls it slot 0."""
        raise NotImplementedError


class Turns:
    """A slot that was sent an action holds a positive ticket, and later sends have higher ones.

    A unit is due once all its slots have tickets, and a worker takes its lowest due ticket first.
    Every change is one store, so Ctrl-C cannot leave half of one.
    """

    def __init__(self, unit_sizes: Sequence[int]) -> None:
        self.sizes = np.array(unit_sizes)
        self.starts = np.cumsum(self.sizes) - self.sizes
        self._tickets = np.full(self.sizes.sum(), _ON_SHOW)
        self._last_ticket = 0

    def show(self, slots: Any) -> None:
        self._tickets[slots] = _ON_SHOW

    def receive(self, slots: Array) -> None:
        self._tickets[slots] = _RECEIVED

    def owe(self, slots: Array) -> None:
        self._tickets[slots] = _OWED

    def send(self, slots: Array) -> None:
        self._last_ticket += 1
        self._tickets[slots] = self._last_ticket

    def due(self) -> Array:
        """Each unit's ticket, or 0 if it has no step to be received."""
        if len(self.starts) == len(self._tickets):
            return np.asarray(np.maximum(self._tickets, 0))
        is_whole = np.minimum.reduceat(self._tickets, self.starts) > 0
        return np.asarray(np.maximum.reduceat(self._tickets, self.starts) * is_whole)

    def slots_of(self, unit_mask: Array) -> Array:
        return unit_mask.repeat(self.sizes).nonzero()[0]

    def shown(self) -> Array:
        """The ready slots whose steps are those that `observe` gives."""
        return np.asarray(((self._tickets == _ON_SHOW) | (self._tickets == _OWED)).nonzero()[0])

    def unreceived(self) -> Array:
        return np.flatnonzero((self._tickets > 0) | (self._tickets == _OWED))

    def sendable(self, slots: ArrayLike) -> Array:
        """These as slot numbers, in the order given, if each awaits an action."""
        num, given = len(self._tickets), np.atleast_1d(slots)
        if given.dtype == bool and given.shape == (num,):
            given = given.nonzero()[0]
        if given.ndim != 1 or (given.size and given.dtype.kind not in "iu"):
            raise TypeError(f"slots must be slot numbers or a bool mask of {num}, not {slots!r}")
        if not (listed := given.tolist()):
            return given.astype(np.int64)
        if min(listed) < 0 or max(listed) >= num or len(set(listed)) < len(listed):
            raise ValueError(f"slots must be different numbers from 0 to {num - 1}, not {slots!r}")
        if not set(self._tickets[given].tolist()) <= {_ON_SHOW, _RECEIVED}:
            early = np.intersect1d(given, self.unreceived())
            raise ValueError(f"slots {early} were sent an action already, so recv them first")
        return given


def take_step(step: Step, rows: Any) -> Step:
    rew, ob, first = step
    return rew[rows], types_np.take(ob, rows), first[rows]


def put_step(step: Step, rows: Any, values: Step) -> None:
    for part, value in zip(step, values):
        types_np.put(part, rows, value)


def endings_among(endings: Endings, slots: Array) -> Endings:
    return endings.take(np.isin(endings.slots, slots))

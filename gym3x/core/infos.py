"""Infos by key rather than by slot, so that slots with nothing to say cost nothing."""

from __future__ import annotations

import functools
import gc
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from gym3x.types_np import Array

Infos = list[dict[str, Any]]
ON_SHOW = ("rgb", "action_mask", "level_seed")
"""The keys that describe the observation on show, and so at an ending the new episode."""
_MANY_DICTS = 2000
_PLAIN_DTYPES = {np.dtype(kind) for kind in (bool, np.int64, np.float64)}


class Column(NamedTuple):
    """One key of the infos."""

    slots: Array
    """The slots that have it, ascending."""
    values: Any
    """One for each of them, as a list or an array. A structured array stands for dicts."""

    def listed(self) -> list[Any]:
        """The values as `get_info` has them: plain numbers, unless their dtype is narrower."""
        values = self.values
        if isinstance(values, list):
            return values
        if names := values.dtype.names:
            return [dict(zip(names, row)) for row in values.tolist()]
        return list(values.tolist() if values.dtype in _PLAIN_DTYPES else values)

    def take(self, rows: Array) -> Column:
        slots, values = self
        if isinstance(values, list):
            return Column(slots[rows], [values[row] for row in rows.tolist()])
        return Column(slots[rows], values[rows])


Columns = dict[str, Column]


def as_columns(infos: Sequence[dict[str, Any]], slots: Iterable[int]) -> Columns:
    """The columns in which `slots` have these `infos`.

    >>> as_columns([{"lives": 3}, {}], range(2))
    {'lives': Column(slots=array([0]), values=[3])}
    """
    by_key: defaultdict[str, dict[int, Any]] = defaultdict(dict)
    for slot, info in itertools.compress(zip(slots, infos), infos):
        for key, value in info.items():
            by_key[key][slot] = value
    return {key: Column(np.array([*found]), [*found.values()]) for key, found in by_key.items()}


def as_infos(columns: Columns, num: int) -> Infos:
    """A new dict for each slot."""
    infos = _empty_dicts(num)
    for key, column in columns.items():
        for slot, value in zip(column.slots.tolist(), column.listed()):
            infos[slot][key] = value
    return infos


def _empty_dicts(count: int) -> Infos:
    """Very many would set off collections of the whole heap, which take several times as long."""
    if count < _MANY_DICTS or not gc.isenabled():
        return [{} for _ in range(count)]
    gc.disable()
    try:
        return [{} for _ in range(count)]
    finally:
        gc.enable()


def columns_at(slots: Array, **values: Any) -> Columns:
    """Columns for keys that the same slots have. There are none for no slots."""
    return {key: Column(slots, part) for key, part in values.items()} if len(slots) else {}


def select(columns: Columns, is_wanted: Array) -> Columns:
    """The entries of the slots in a mask."""
    chosen = {}
    for key, column in columns.items():
        if len(rows := is_wanted[column.slots].nonzero()[0]):
            chosen[key] = column.take(rows)
    return chosen


def rows_of(columns: Columns, slots: Array) -> Columns:
    """The entries of these slots, which are renumbered from 0 in the order given."""
    chosen = {}
    for key, column in columns.items():
        places = column.slots.searchsorted(slots).clip(max=len(column.slots) - 1)
        if len(rows := (column.slots[places] == slots).nonzero()[0]):
            chosen[key] = Column(rows, column.take(places[rows]).values)
    return chosen


def placed(columns: Columns, slots: Array) -> Columns:
    """The reverse of `rows_of`, for ascending slots."""
    return {key: Column(slots[rows], values) for key, (rows, values) in columns.items()}


def overlaid(under: Columns, over: Columns) -> Columns:
    """The entries of both. Where a slot has a key in both, `over` wins."""
    merged = {**under, **over}
    for key in under.keys() & over.keys():
        old, new = under[key], over[key]
        if _are_alike([old, new]) and new.slots[-1] <= old.slots[-1] == len(old.slots) - 1:
            merged[key] = Column(old.slots, old.values.copy())  # no gaps, so no sorting
            merged[key].values[new.slots] = new.values
        else:
            both = _joined([new, old])
            merged[key] = both.take(np.unique(both.slots, return_index=True)[1])
    return merged


def side_by_side(parts: Sequence[Columns], offsets: Sequence[int]) -> Columns:
    """The columns of envs whose first slots are at `offsets`."""
    by_key = defaultdict(list)
    for part, offset in zip(parts, offsets):
        for key, (slots, values) in part.items():
            by_key[key].append(Column(slots + offset, values))
    return {key: _joined(columns) for key, columns in by_key.items()}


def _are_alike(columns: Sequence[Column]) -> bool:
    if any(isinstance(values, list) for _, values in columns):
        return False
    return len({(values.dtype, values.shape[1:]) for _, values in columns}) == 1


def _joined(columns: Sequence[Column]) -> Column:
    slots, values = zip(*columns)
    if _are_alike(columns):
        return Column(np.concatenate(slots), np.concatenate(values))
    return Column(np.concatenate(slots), [value for c in columns for value in c.listed()])


class InfoRows(Sequence[dict[str, Any]]):
    """A list of infos that is made only if somebody reads it.

    `make_columns` may be called at any later time, so it must not look at the env.
    """

    def __init__(self, count: int, make_columns: Callable[[], Columns]) -> None:
        self._count, self._make_columns = count, make_columns

    @classmethod
    def of(cls, infos: Sequence[dict[str, Any]], count: int) -> InfoRows:
        """`count` of them: these, or empty ones if there are none."""
        if not len(infos):
            return cls(count, dict)
        if len(infos) != count:
            raise ValueError(f"{count} endings need as many infos, not {len(infos)}")
        if isinstance(infos, InfoRows):
            return infos
        rows = cls(count, dict)
        rows._dicts = list(infos)
        return rows

    @classmethod
    def join(cls, parts: Sequence[InfoRows]) -> InfoRows:
        starts = [0, *itertools.accumulate(map(len, parts))]
        return cls(starts[-1], lambda: side_by_side([part.columns for part in parts], starts))

    def adding(self, columns: Columns) -> InfoRows:
        return InfoRows(self._count, lambda: overlaid(self.columns, columns))

    @property
    def columns(self) -> Columns:
        """Its `slots` are row numbers."""
        if "_dicts" in vars(self):  # which the caller may have edited
            return as_columns(self._dicts, range(self._count))
        return self._make_columns()

    @functools.cached_property
    def _dicts(self) -> Infos:
        return as_infos(self._make_columns(), self._count)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self._dicts)

    def __getitem__(self, index: Any) -> Any:
        """As a list, or by row numbers or a mask as an array."""
        if not isinstance(index, (list, np.ndarray)):
            return self._dicts[index]
        rows = np.arange(self._count)[index]
        return InfoRows(len(rows), lambda: rows_of(self.columns, rows))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, (list, InfoRows)) and self._dicts == list(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return InfoRows, (self._count, functools.partial(dict, self.columns))

    def __repr__(self) -> str:
        return repr(self._dicts)

"""Infos by key rather than by slot, so that slots with nothing to say cost nothing."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gym3x.types_np import Array

Infos = list[dict[str, Any]]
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

    def take(self, rows: Array) -> "Column":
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
    infos: Infos = [{} for _ in range(num)]
    _fill(infos, columns)
    return infos


def with_columns(infos: Infos, columns: Columns) -> Infos:
    """`infos` with these entries too. The dicts that gain any are copied first."""
    if columns:
        infos = list(infos)
        for slot in set().union(*[column.slots.tolist() for column in columns.values()]):
            infos[slot] = {**infos[slot]}
        _fill(infos, columns)
    return infos


def _fill(infos: Infos, columns: Columns) -> None:
    for key, column in columns.items():
        for slot, value in zip(column.slots.tolist(), column.listed()):
            infos[slot][key] = value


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


def overlaid(under: Columns, over: Columns) -> Columns:
    """The entries of both. Where a slot has a key in both, `over` wins."""
    merged = {**under, **over}
    for key in under.keys() & over.keys():
        both = _joined([over[key], under[key]])
        merged[key] = both.take(np.unique(both.slots, return_index=True)[1])
    return merged


def side_by_side(parts: Sequence[Columns], offsets: Sequence[int]) -> Columns:
    """The columns of envs whose first slots are at `offsets`."""
    by_key = defaultdict(list)
    for part, offset in zip(parts, offsets):
        for key, (slots, values) in part.items():
            by_key[key].append(Column(slots + offset, values))
    return {key: _joined(columns) for key, columns in by_key.items()}


def _joined(columns: Sequence[Column]) -> Column:
    slots, values = zip(*columns)
    if all(isinstance(part, np.ndarray) and part.dtype == values[0].dtype for part in values):
        return Column(np.concatenate(slots), np.concatenate(values))
    return Column(np.concatenate(slots), [value for c in columns for value in c.listed()])


def mask_of(slots: Sequence[int] | Array, num: int) -> Array:
    mask = np.zeros(num, bool)
    mask[slots] = True
    return mask

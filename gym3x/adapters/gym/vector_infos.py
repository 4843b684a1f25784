"""One info a slot as Gymnasium's dict of arrays with a mask `_key` beside each key, and back."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gym3x.core.infos import Column, Columns, as_columns
from gym3x.core.slots import mask_of
from gym3x.types_np import Array

_NUMBERS = (bool, int, float, np.number, np.bool_)


def join_infos(columns: Columns, num: int) -> dict[str, Any]:
    """The vector info of `num` slots.

    >>> join_infos(as_columns([{"lives": 3}], [1]), num=2)
    {'lives': array([0, 3]), '_lives': array([False,  True])}
    """
    joined: dict[str, Any] = {}
    for key, (slots, values) in columns.items():
        joined[key], joined[f"_{key}"] = _join_column(values, slots, num), mask_of(slots, num)
    return joined


def split_infos(joined: dict[str, Any], num: int) -> list[dict[str, Any]]:
    """One dict a slot. A key without a mask belongs to every slot."""
    infos: list[dict[str, Any]] = [{} for _ in range(num)]
    for key, column in joined.items():
        if isinstance(key, str) and key.startswith("_") and key[1:] in joined:
            continue
        if isinstance(column, dict):
            column = split_infos(column, num)
        elif not isinstance(column, (np.ndarray, list, tuple)) or len(column) != num:
            column = [column] * num
        mask = joined.get(f"_{key}")
        for slot in range(num) if mask is None else np.flatnonzero(mask).tolist():
            infos[slot][key] = column[slot]
    return infos


def object_column(values: list[Any], slots: Sequence[int] | Array, num: int) -> Array:
    """An object array with `values` at `slots`, and None elsewhere."""
    column = np.empty(num, object)
    column[slots] = np.fromiter(values, object, len(values))  # which never unpacks a value
    return column


def _join_column(values: Any, slots: Array, num: int) -> Any:
    if isinstance(values, list):
        kinds = set(map(type, values))
        if all(issubclass(kind, dict) for kind in kinds):
            return join_infos(as_columns(values, slots.tolist()), num)
        are_alike = kinds == {np.ndarray} and len({value.shape for value in values}) == 1
        if not (are_alike or all(issubclass(kind, _NUMBERS) for kind in kinds)):
            return object_column(values, slots, num)
        values = np.array(values)
    elif names := values.dtype.names:
        return join_infos({name: Column(slots, values[name]) for name in names}, num)
    column = np.zeros((num, *values.shape[1:]), values.dtype)
    column[slots] = values
    return column

"""One info a slot as Gymnasium's dict of arrays with a mask `_key` beside each key, and back."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from gym3x.types_np import Array

_NUMBERS = (bool, int, float, np.number, np.bool_)


def join_infos(infos: Sequence[dict[str, Any]], slots: Iterable[int], num: int) -> dict[str, Any]:
    """The vector info of `num` slots in which `slots` have these `infos`.

    >>> join_infos([{"lives": 3}], [1], num=2)
    {'lives': array([0, 3]), '_lives': array([False,  True])}
    """
    columns: defaultdict[str, dict[int, Any]] = defaultdict(dict)
    for slot, info in itertools.compress(zip(slots, infos), infos):
        for key, value in info.items():
            columns[key][slot] = value
    joined: dict[str, Any] = {}
    for key, column in columns.items():
        owners = list(column)
        joined[key] = _join_column(list(column.values()), owners, num)
        joined[f"_{key}"] = mask_of(owners, num)
    return joined


def split_infos(joined: dict[str, Any], num: int) -> list[dict[str, Any]]:
    """The reverse of `join_infos`. A key without a mask belongs to every slot."""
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


def mask_of(slots: Sequence[int] | Array, num: int) -> Array:
    mask = np.zeros(num, bool)
    mask[slots] = True
    return mask


def object_column(values: list[Any], slots: Sequence[int] | Array, num: int) -> Array:
    """An object array with `values` at `slots`, and None elsewhere."""
    column = np.empty(num, object)
    column[slots] = np.fromiter(values, object, len(values))  # which never unpacks a value
    return column


def _join_column(values: list[Any], slots: list[int], num: int) -> Any:
    kinds = set(map(type, values))
    if all(issubclass(kind, dict) for kind in kinds):
        return join_infos(values, slots, num)
    are_numbers = all(issubclass(kind, _NUMBERS) for kind in kinds)
    if are_numbers or (kinds == {np.ndarray} and len({value.shape for value in values}) == 1):
        rows = np.array(values)
        column = np.zeros((num, *rows.shape[1:]), rows.dtype)
        column[slots] = rows
        return column
    return object_column(values, slots, num)

"""One space for agents whose own spaces differ in size."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gym3x.core.actions import choice_count
from gym3x.types import (
    DictType,
    Real,
    TensorType,
    Tree,
    TupleType,
    ValType,
    discrete_scalar,
    multimap,
)
from gym3x.types_np import Array


def common_space(spaces: Sequence[ValType], what: str) -> ValType:
    """The space that holds a value of any of `spaces`, once it is padded with zeros at the end.

    >>> print(common_space([discrete_scalar(3), discrete_scalar(5)], "action"))
    D5[]
    """
    first = spaces[0]
    if len(set(spaces)) == 1:
        return first
    if all(counts := [choice_count(space) or 0 for space in spaces]):
        return discrete_scalar(max(counts))
    dicts = [space for space in spaces if isinstance(space, DictType)]
    if len(dicts) == len(spaces) and all(space.keys() == dicts[0].keys() for space in dicts):
        parts = {key: common_space([space[key] for space in dicts], what) for key in dicts[0]}
        return TupleType(*parts.values()) if isinstance(first, TupleType) else DictType(parts)
    reals = [s for s in spaces if isinstance(s, TensorType) and isinstance(s.eltype, Real)]
    if len(reals) == len(spaces) and len({space.ndim for space in reals}) == 1:
        dtype = np.result_type(*[space.eltype.dtype for space in reals])
        low = min(np.min(space.eltype.low, initial=0) for space in reals)
        high = max(np.max(space.eltype.high, initial=0) for space in reals)
        shape = tuple(map(max, zip(*[space.shape for space in reals])))
        return TensorType(Real(dtype.name, low, high), shape)
    raise ValueError(
        f"the agents' {what} spaces cannot be padded to one: {', '.join(map(str, spaces))}. Only "
        "Discretes, and float Boxes with equally many axes, may differ"
    )


def pad(space: ValType, value: Tree) -> Tree:
    """One agent's value as a value of the common `space`."""

    def pad_tensor(tensor: TensorType, given: Array) -> Array:
        array = np.asarray(given)
        if array.ndim != tensor.ndim or not np.less(array.shape, tensor.shape).any():
            return array
        return np.pad(array, [(0, max(0, n - m)) for n, m in zip(tensor.shape, array.shape)])

    return multimap(pad_tensor, space, value)


def crop_action(own_space: ValType, ac: Tree) -> Tree:
    """One agent's part of a common action. Reals are clipped, and a choice it lacks becomes 0."""

    def crop(tensor: TensorType, array: Array) -> Array:
        corner: Any = (*map(slice, tensor.shape), ...)
        eltype, own = tensor.eltype, array[corner]
        if isinstance(eltype, Real):
            return np.array(own.clip(eltype.low, eltype.high), eltype.dtype)
        return np.array(np.where(own > eltype.high, 0, own), eltype.dtype)

    return multimap(crop, own_space, ac)

"""Values of Gymnasium's spaces as our trees, and back.

The two differ in little: a Tuple is a dict with the keys "0", "1", ... on our side, and a Discrete
counts from 0 on ours and from `start` on theirs. Both directions work on one value or on a batch.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from gym3x.types import DictType, Discrete, TensorType, Tree, TupleType, ValType

Converter = Callable[[Any], Any]


def to_gym_values(space: ValType) -> Converter:
    """A function from trees of `space` to Gymnasium's values. It copies only what it changes."""
    if isinstance(space, DictType):
        parts = {key: to_gym_values(part) for key, part in space.items()}
        if isinstance(space, TupleType):
            return lambda tree: tuple(convert(tree[key]) for key, convert in parts.items())
        return lambda tree: {key: convert(tree[key]) for key, convert in parts.items()}
    start = _start(space)
    return unchanged if start is None else lambda array: array + start


def from_gym_values(space: ValType) -> Converter:
    """The reverse of `to_gym_values`. It neither checks its argument nor changes dtypes."""
    if isinstance(space, DictType):
        parts = {key: from_gym_values(part) for key, part in space.items()}
        place = int if isinstance(space, TupleType) else unchanged
        return lambda value: {key: convert(value[place(key)]) for key, convert in parts.items()}
    start = _start(space)
    return unchanged if start is None else lambda value: np.subtract(value, start)


def unchanged(value: Tree) -> Tree:
    """The converter for a space that needs none, so that a hot loop can skip it."""
    return value


def _start(space: ValType) -> Any:
    assert isinstance(space, TensorType)
    eltype = space.eltype
    if isinstance(eltype, Discrete) and np.any(eltype.start):
        return np.asarray(eltype.start, eltype.dtype)
    return None

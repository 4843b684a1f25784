"""Values of Gymnasium's spaces as our trees, and back.

The two differ in little: a Tuple is a dict with the keys "0", "1", ... on our side, and a Discrete
counts from 0 on ours and from `start` on theirs. Both directions work on one value or on a batch.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from gym3x.adapters.gymnasium_spaces import to_gym_space
from gym3x.types import DictType, Discrete, TensorType, Tree, TupleType, ValType, multimap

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


def from_gym_actions(space: ValType, path: str = "action") -> Converter:
    """`from_gym_values` for what a user passed: it refuses a missing or surplus part."""
    if not isinstance(space, DictType):
        return from_gym_values(space)
    parts = {key: from_gym_actions(part, f"{path}[{key!r}]") for key, part in space.items()}

    def convert(value: Any) -> Tree:
        if isinstance(space, TupleType):
            if not isinstance(value, (tuple, list)) or len(value) != len(parts):
                raise ValueError(f"{path} must be a tuple of {len(parts)} parts, not {value!r}")
            value = dict(zip(parts, value))
        elif not isinstance(value, Mapping) or value.keys() != parts.keys():
            raise ValueError(f"{path} must be a dict with the keys {list(parts)}, not {value!r}")
        return {key: convert_part(value[key]) for key, convert_part in parts.items()}

    return convert


def to_gym_rows(space: ValType) -> Callable[[Tree], list[Any]]:
    """A function from a batch to a list of Gymnasium's values, which may be views of it."""
    if isinstance(space, DictType):
        parts = {key: to_gym_rows(part) for key, part in space.items()}
        pack: Converter = tuple if isinstance(space, TupleType) else lambda r: dict(zip(parts, r))
        return lambda tree: [*map(pack, zip(*[rows(tree[key]) for key, rows in parts.items()]))]
    assert isinstance(space, TensorType)
    convert = to_gym_values(space)
    if not space.shape and isinstance(to_gym_space(space), spaces.Box):
        return lambda array: list(map(np.array, convert(array)))  # a Box holds no bare scalars
    return lambda array: list(convert(array))


def stack_rows(space: ValType, rows: Sequence[Tree]) -> Tree:
    """Trees of one slot each as a batch. It leaves the dtypes to NumPy."""
    return multimap(lambda _, *values: np.array(values), space, *rows)


def map_space(describe: Callable[[TensorType, Any, Any], Any], space: ValType) -> Any:
    """Dicts and tuples, nested as outside values are, of `describe(tensor, low, high)`.

    The bounds are the outside's too, so a Discrete's count from its `start`.
    """
    if isinstance(space, DictType):
        parts = {key: map_space(describe, part) for key, part in space.items()}
        return tuple(parts.values()) if isinstance(space, TupleType) else parts
    assert isinstance(space, TensorType)
    eltype = space.eltype
    shift = eltype.start if isinstance(eltype, Discrete) else 0
    bounds = (np.asarray(bound + shift, eltype.dtype) for bound in (eltype.low, eltype.high))
    return describe(space, *bounds)


def unchanged(value: Tree) -> Tree:
    """The converter for a space that needs none, so that a hot loop can skip it."""
    return value


def _start(space: ValType) -> Any:
    assert isinstance(space, TensorType)
    eltype = space.eltype
    if isinstance(eltype, Discrete) and np.any(eltype.start):
        return np.asarray(eltype.start, eltype.dtype)
    return None

"""Gymnasium's observations, one a slot, into a batch of ours, refusing what does not fit."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gym3x.core.storing import require_choices, require_keys, store_array
from gym3x.types import DictType, Discrete, TensorType, Tree, TupleType, ValType
from gym3x.types_np import Array

Stacker = Callable[[Tree, Sequence[Any]], None]
_FEW = 4  # values, which are quicker copied one by one


def stacker(space: ValType, path: str = "observation") -> Stacker:
    """A function `stack(out, values)`, with all that depends on the space decided beforehand."""
    if isinstance(space, TensorType):
        return _tensor_stacker(space, path)
    assert isinstance(space, DictType)
    parts = {key: stacker(part, f"{path}[{key!r}]") for key, part in space.items()}

    def stack(out: Tree, values: Sequence[Any]) -> None:
        if isinstance(space, TupleType):
            values = [{str(index): part for index, part in enumerate(value)} for value in values]
        for value in values:
            require_keys(value, space, path)
        for key, stack_part in parts.items():
            stack_part(out[key], [value[key] for value in values])

    return stack


def _tensor_stacker(space: TensorType, path: str) -> Stacker:
    eltype, shape, dtype = space.eltype, space.shape, space.eltype.dtype
    casting: Any = "same_kind" if dtype.kind == "f" else "safe"

    def stack_at_once(out: Array, values: Sequence[Any]) -> bool:
        """It fails unless every value has the right shape and a dtype that cannot lose much."""
        try:
            if not shape:
                store_array(out, values, path)
            elif set(map(len, values)) == {shape[0]}:
                np.concatenate(values, out=out.reshape(-1, *shape[1:]), casting=casting)
            else:
                return False
        except (ValueError, TypeError):
            return False
        return True

    def stack(out: Array, values: Sequence[Any]) -> None:
        if len(values) <= _FEW or not stack_at_once(out, values):
            for row, value in enumerate(values):
                if type(value) is np.ndarray and value.shape == shape and value.dtype == dtype:
                    out[row] = value
                else:
                    store_array(out[row, ...], value, path)

    if not isinstance(eltype, Discrete):
        return stack
    start = np.asarray(eltype.start, dtype) if np.any(eltype.start) else None

    def stack_choices(out: Array, values: Sequence[Any]) -> None:
        stack(out, values)
        if start is not None:
            out -= start
        require_choices(out, space, path)

    return stack_choices

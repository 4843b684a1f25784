"""An action space as the one Discrete, MultiDiscrete or Box that most learners need."""

from typing import Any

import numpy as np
from gymnasium import spaces

from gym3x.core.actions import as_array
from gym3x.types import Real, TensorType, Tree, ValType, leaves, multimap
from gym3x.types_np import Array

_MOST_CHOICES = 2**20  # beyond this, an Integer is a quantity that no softmax can cover


class FlatActions:
    """Lays the elements of `space` out in one row, in sorted key order. Choices count from 0."""

    def __init__(self, space: ValType, num: int, owner: str) -> None:
        self._space, self._num = space, num
        tensors = [tensor for _, tensor in leaves(space)]
        kinds = {isinstance(tensor.eltype, Real) for tensor in tensors}
        if len(kinds) != 1:
            raise ValueError(
                f"{owner} needs actions that are all Real or all whole numbers, not {space}"
            )
        self._is_real = kinds.pop()
        low, high = _flat_bounds(space)
        self._width = len(low)
        self._low = None if self._is_real or not low.any() else low.astype(np.int64)
        self.gym_space: Any
        if self._is_real:
            self.gym_space = flat_box(space)
        elif (high - low >= _MOST_CHOICES).any():
            raise ValueError(f"{owner} needs a small number of choices, but {space} has too many")
        elif [tensor.shape for tensor in tensors] == [()]:
            self.gym_space = spaces.Discrete(int(high[0] - low[0]) + 1)
        else:
            self.gym_space = spaces.MultiDiscrete((high - low + 1).astype(np.int64))

    def read(self, actions: Any, lead: tuple[int, ...]) -> Tree:
        """A learner's actions, whose leading axes are `lead`, as a batch of the env's."""
        rows = as_array(actions)
        if rows.shape != (*lead, self._width) and (self._width, rows.shape) != (1, lead):
            raise ValueError(
                f"actions must have the shape {(*lead, self._width)}, not {rows.shape}"
            )
        rows = rows.reshape(self._num, self._width)
        if rows.dtype.kind == "f" and not self._is_real:
            rows = _as_whole(rows)
        if self._low is not None:
            rows = rows + self._low
        start = 0

        def cut(tensor: TensorType) -> Array:
            nonlocal start
            start += tensor.size
            return rows[:, start - tensor.size : start].reshape(self._num, *tensor.shape)

        return multimap(cut, self._space)


def flat_box(space: ValType) -> Any:
    """The float32 Box of every element of `space` in one row."""
    low, high = _flat_bounds(space)
    return spaces.Box(low.astype(np.float32), high.astype(np.float32))


def _flat_bounds(space: ValType) -> tuple[Array, Array]:
    """The float64 bounds of every element of `space`, in sorted key order."""
    tensors = [tensor for _, tensor in leaves(space)]
    low, high = (
        np.concatenate([np.full(t.shape, getattr(t.eltype, side), float).ravel() for t in tensors])
        for side in ("low", "high")
    )
    return low, high


def _as_whole(rows: Array) -> Array:
    """Learners keep choices in float buffers. Anything but whole numbers is left to be refused."""
    with np.errstate(invalid="ignore"):
        whole = rows.astype(np.int64)
    return whole if (whole == rows).all() else rows

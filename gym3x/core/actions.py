"""Check a batch of actions before any slot moves."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.types import DictType, Discrete, Real, TensorType, Tree, ValType
from gym3x.types_np import Array

ActionChecker = Callable[[Any], Tree]


def action_checker(space: ValType, num: int, path: str = "action") -> ActionChecker:
    """A function that turns whatever a caller passed to `act` into arrays of the space's dtypes.

    It takes lists, any integer dtype, CPU tensors, and an unbatched action when `num` is 1. It
    raises `ValueError` or `TypeError`, naming the slot or key, for anything outside the space
    except a finite Real beyond its bounds. Its result may share memory with its argument, so copy
    what you keep.

    >>> from gym3x.types import discrete_scalar
    >>> action_checker(discrete_scalar(3), num=2)([0, 3])
    Traceback (most recent call last):
    ValueError: action for slot 1 is 3, but must be from 0 to 2
    """
    if isinstance(space, DictType):
        return _DictChecker(space, num, path).check
    assert isinstance(space, TensorType)
    return _TensorChecker(space, num, path).check


def as_array(value: Any) -> Array:
    """`np.asarray`, which also takes a CPU tensor that needs gradients."""
    return np.asarray(value.detach() if hasattr(value, "detach") else value)


def choice_count(space: ValType) -> int | None:
    """The number of choices if `space` is a single Discrete, which is what a mask can cover."""
    if isinstance(space, TensorType) and isinstance(space.eltype, Discrete) and not space.shape:
        return int(space.eltype.n)
    return None


def idle_actions(space: ValType, ob: Tree, slots: Array) -> Tree:
    """For slots that must step although nobody plays them: zeros, or their first legal action."""
    if choice_count(space) and isinstance(ob, dict) and "action_mask" in ob:
        return ob["action_mask"][slots].argmax(axis=1)
    return types_np.nearest_zeros(space, (len(slots),))


def first_outside(space: TensorType, batch: Array) -> tuple[int, str] | None:
    """The first slot whose whole numbers leave the space's range, and how; or None."""
    low, high = space.eltype.low, space.eltype.high
    if batch.size == 0:
        return None
    if type(low) is type(high) is int and low <= int(batch.min()) and int(batch.max()) <= high:
        return None
    outside = np.argwhere((batch < low) | (batch > high))
    if len(outside) == 0:
        return None
    index = tuple(outside[0])
    low, high = (np.broadcast_to(bound, batch.shape)[index] for bound in (low, high))
    return int(index[0]), f"is {batch[index]}, but must be from {low} to {high}"


class _DictChecker:
    def __init__(self, space: DictType, num: int, path: str) -> None:
        self._path = path
        self._checkers = {
            key: action_checker(part, num, f"{path}[{key!r}]") for key, part in space.items()
        }

    def check(self, ac: Any) -> Tree:
        if not isinstance(ac, Mapping):
            raise TypeError(
                f"{self._path} must be a dict with the keys {list(self._checkers)}, "
                f"not {type(ac).__name__}"
            )
        if ac.keys() != self._checkers.keys():
            raise ValueError(
                f"{self._path} must have the keys {list(self._checkers)}, but has {list(ac)}"
            )
        return {key: check(ac[key]) for key, check in self._checkers.items()}


class _TensorChecker:
    def __init__(self, space: TensorType, num: int, path: str) -> None:
        eltype = space.eltype
        self._space, self._path = space, path
        self._shape, self._dtype = (num, *space.shape), eltype.dtype
        self._is_real = isinstance(eltype, Real)
        is_plain = isinstance(eltype, Discrete) and type(eltype.n) is int and space.size > 0
        self._highest: int | None = eltype.high if is_plain else None
        self._unsigned = np.dtype(f"u{eltype.dtype.itemsize}")

    def check(self, ac: Any) -> Array:
        if type(ac) is not np.ndarray or ac.shape != self._shape:
            ac = self._as_batch(ac)
        batch: Array = ac
        if self._is_real:
            return self._check_reals(batch)
        if self._highest is not None and batch.dtype == self._dtype:
            # The hot path, in one pass: read as unsigned, negative numbers are the largest.
            unsigned = batch.view(self._unsigned)
            if unsigned.item(unsigned.argmax()) <= self._highest:
                return batch
        return self._check_whole_numbers(batch)

    def _as_batch(self, ac: Any) -> Array:
        try:
            batch = as_array(ac)
        except (ValueError, TypeError, RuntimeError) as error:
            kind = ValueError if isinstance(error, ValueError) else TypeError
            raise kind(
                f"{self._path} cannot be read as an array, from a {type(ac).__name__}: {error}"
            ) from error
        if self._shape[0] == 1 and batch.shape == self._space.shape:
            return batch[np.newaxis]
        if batch.shape != self._shape:
            raise ValueError(
                f"{self._path} must have the shape {self._shape}, one {self._space} for each "
                f"slot, but this {type(ac).__name__} has the shape {batch.shape}"
            )
        return batch

    def _check_reals(self, batch: Array) -> Array:
        if batch.dtype.kind not in "fiub":
            raise TypeError(f"{self._path} must hold numbers, not {batch.dtype}")
        finite = np.isfinite(batch)
        if not finite.all():
            index = tuple(np.argwhere(~finite)[0])
            raise ValueError(f"{self._path} for slot {index[0]} is {batch[index]}, not finite")
        if batch.dtype == self._dtype:
            return batch
        largest = float(np.finfo(self._dtype).max)  # narrowing must not make an infinity
        return np.asarray(batch, np.float64).clip(-largest, largest).astype(self._dtype)

    def _check_whole_numbers(self, batch: Array) -> Array:
        if batch.dtype.kind not in "iub" and batch.size:
            raise TypeError(f"{self._path} must hold integers for {self._space}, not {batch.dtype}")
        if outside := first_outside(self._space, batch):
            raise ValueError(f"{self._path} for slot {outside[0]} {outside[1]}")
        return batch.astype(self._dtype, copy=False)

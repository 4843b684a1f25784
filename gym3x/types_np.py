"""Make, join and split trees of NumPy arrays."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym3x.types import Real, TensorType, Tree, ValType, as_space, multimap

Array = NDArray[Any]


def concat(xs: Sequence[Tree], axis: int = 0) -> Tree:
    """Join trees along an existing axis."""
    return multimap(lambda *arrays: np.concatenate(arrays, axis=axis), *xs)


def stack(xs: Sequence[Tree], axis: int = 0) -> Tree:
    """Join trees along a new axis."""
    return multimap(lambda *arrays: np.stack(arrays, axis=axis), *xs)


def split(x: Tree, sections: Sequence[int]) -> list[Tree]:
    """Cut a tree along axis 0 into one view for each cumulative end index in `sections`."""
    return [take(x, slice(start, end)) for start, end in pairwise([0, *sections])]


def take(x: Tree, index: Any) -> Tree:
    """`array[index]` at every leaf."""
    return multimap(lambda array: array[index], x)


def put(x: Tree, index: Any, values: Tree) -> None:
    """`array[index] = value` at every leaf."""
    multimap(lambda array, value: array.__setitem__(index, value), x, values)


def with_rows(x: Tree, index: Any, values: Tree) -> Tree:
    """A copy of `x` after `put`."""
    put(changed := copy(x), index, values)
    return changed


def copy(x: Tree) -> Tree:
    """A tree of new, writable arrays with the same values."""
    return x.copy() if type(x) is np.ndarray else multimap(np.array, x)


def dtype(tt: TensorType) -> np.dtype[Any]:
    """The dtype of this space's arrays."""
    return np.dtype(tt.eltype.dtype_name)


def zeros(vt: ValType, bshape: tuple[int, ...]) -> Tree:
    """A tree of zeros with the leading axes `bshape`."""
    return multimap(lambda tt: np.zeros((*bshape, *tt.shape), dtype(tt)), vt)


def nearest_zeros(vt: ValType, bshape: tuple[int, ...]) -> Tree:
    """Zeros, or the nearest values to zero that are within the space's bounds."""

    def fill(tt: TensorType) -> Array:
        low, high = tt.eltype.low, tt.eltype.high
        nearest = np.where(low > 0, low, np.where(high < 0, high, 0))
        return np.full((*bshape, *tt.shape), nearest, tt.eltype.dtype)

    return multimap(fill, as_space(vt))


def sample(vt: ValType, bshape: tuple[int, ...], rng: Any = None) -> Tree:
    """A random tree with the leading axes `bshape`.

    `rng` is a `Generator` or a `RandomState`; the default is NumPy's global state. Whole numbers
    and Reals with two bounds are uniform. Other Reals are normal, folded at their one bound.
    """
    if isinstance(bshape, int):
        raise TypeError(f"bshape must be a tuple, such as ({bshape},)")
    if type(vt) is not TensorType:
        return multimap(lambda tt: _sample_tensor(tt, bshape, rng), as_space(vt))
    return _sample_tensor(vt, bshape, rng)


def fit_to_bounds(eltype: Real, normal: Array, uniform: Array) -> Array:
    """Turn standard normal and [0, 1) draws into draws within a Real's bounds."""
    has_low, has_high = np.isfinite(eltype.low), np.isfinite(eltype.high)
    low, high = np.where(has_low, eltype.low, 0.0), np.where(has_high, eltype.high, 0.0)
    between = np.clip(low * (1.0 - uniform) + high * uniform, low, high)
    choices = [between, low + np.abs(normal), high - np.abs(normal)]
    return np.asarray(np.select([has_low & has_high, has_low, has_high], choices, normal))


def _sample_tensor(tt: TensorType, bshape: tuple[int, ...], rng: Any) -> Array:
    eltype, shape = tt.eltype, (*bshape, *tt.shape)
    if rng is None:
        rng = np.random
    if isinstance(eltype, Real):
        values = rng.standard_normal(shape)
        if eltype.bounded:
            values = fit_to_bounds(eltype, values, rng.random(shape))
        return np.asarray(values, eltype.dtype)
    draw = getattr(rng, "randint", None) or rng.integers
    high = eltype.high
    if type(high) is not int:
        high = high.astype(object)  # Python ints, so that one past the dtype's top cannot wrap
    elif math.prod(shape) == 1:
        # The same draw as below, but NumPy takes three times as long when given a size.
        single = np.empty(shape, eltype.dtype)
        single.fill(draw(eltype.low, high + 1, None, eltype.dtype.type))
        return single
    return np.asarray(draw(eltype.low, high + 1, shape, eltype.dtype))

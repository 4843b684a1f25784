"""Gymnasium's spaces as ours, and back, without loss."""

import inspect
from typing import Any

import numpy as np
from gymnasium import spaces

from gym3x.types import DictType, Discrete, Integer, Real, TensorType, TupleType, ValType, as_space


def from_gym_space(space: Any) -> ValType:
    """Describe a fixed-shape space of Gymnasium, or of gym, whose classes have the same names.

    >>> from_gym_space(spaces.Box(-1, 1, (3,)))
    <TensorType: R(-1..1)[3]>
    """
    kinds = {cls.__name__ for cls in type(space).__mro__}
    if "Dict" in kinds:
        return DictType({key: from_gym_space(part) for key, part in space.spaces.items()})
    if "Tuple" in kinds:
        return TupleType(*map(from_gym_space, space.spaces))
    if "Box" in kinds:
        return TensorType(_box_eltype(space), tuple(space.shape))
    if "MultiBinary" in kinds:
        return TensorType(Discrete(2, "int8"), tuple(space.shape))
    if "Discrete" in kinds:
        return TensorType(Discrete(space.n, space.dtype.name, getattr(space, "start", 0)), ())
    if "MultiDiscrete" in kinds:
        start, n = getattr(space, "start", 0), space.nvec
        # One n serves where it can: for 8-bit dtypes it would read back as a Box or MultiBinary.
        if space.dtype.itemsize > 1 and n.size and (n == n.flat[0]).all():
            n = n.flat[0]
        return TensorType(Discrete(n, space.dtype.name, start), tuple(space.shape))
    raise TypeError(f"{space!r} is not a space with a fixed shape, so it cannot be batched")


def to_gym_space(space: ValType, library: Any = spaces) -> Any:
    """The Gymnasium space that `space` describes, or gym's if `library` is `gym.spaces`."""
    space = as_space(space)
    if isinstance(space, TupleType):
        return library.Tuple([to_gym_space(part, library) for part in space.values()])
    if isinstance(space, DictType):
        return library.Dict([(key, to_gym_space(part, library)) for key, part in space.items()])
    assert isinstance(space, TensorType)
    eltype, shape = space.eltype, space.shape
    dtype: Any = eltype.dtype.type
    if isinstance(eltype, Discrete):
        is_plain = type(eltype.n) is int and not np.any(eltype.start)
        fits_dtype = np.all(eltype.n <= np.iinfo(dtype).max)
        # Older classes lack `start` and `dtype`, so pass them only where they say something.
        options = {"start": np.full(shape, eltype.start, dtype)[()]} if np.any(eltype.start) else {}
        if is_plain and shape and (eltype.n, dtype) == (2, np.int8):
            return library.MultiBinary(shape[0] if len(shape) == 1 else shape)
        if fits_dtype and not shape:
            if dtype is not np.int64 and "dtype" in inspect.signature(library.Discrete).parameters:
                options["dtype"] = dtype
            return library.Discrete(eltype.n, **options)
        if fits_dtype and not (is_plain and dtype is np.uint8):
            return library.MultiDiscrete(np.full(shape, eltype.n, dtype), dtype, **options)
    return to_box(space, library)


def to_box(space: TensorType, library: Any = spaces) -> Any:
    """The Box that holds the values of `space`, whatever its element type."""
    eltype, shape = space.eltype, space.shape
    shift = eltype.start if isinstance(eltype, Discrete) else 0
    low, high = (np.full(shape, bound + shift, eltype.dtype) for bound in (eltype.low, eltype.high))
    return library.Box(low, high, shape, eltype.dtype.type)


def from_zero(space: TensorType) -> TensorType:
    """`space` without a `start`, for the learners that count every choice from 0, as we do."""
    eltype = space.eltype
    if isinstance(eltype, Discrete):
        return TensorType(Discrete(eltype.n, eltype.dtype_name), space.shape)
    return space


def _box_eltype(box: Any) -> Real | Discrete | Integer:
    if box.dtype.kind == "f":
        return Real(box.dtype.name, box.low, box.high)
    whole = Integer(box.dtype.name, box.low, box.high)
    is_picture = box.dtype == np.uint8 and box.shape and not np.any(whole.low)
    return Discrete(whole.high + 1, "uint8") if is_picture and type(whole.high) is int else whole

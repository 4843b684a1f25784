"""A library's spaces, and the arrays that it shares with us."""

from typing import Any, NamedTuple

import numpy as np

from gym3x.system.buffers import aligned_zeros
from gym3x.types import DictType, Discrete, Real, ScalarType, TensorType
from gym3x.types_np import Array

# The values of libenv.h's enums.
DTYPE_NAMES = {1: "uint8", 2: "int32", 3: "float32"}
_REAL, _DISCRETE = 1, 2


class Spec(NamedTuple):
    """One tensor of a space, without the batch axis."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


def read_space(ffi: Any, library: Any, handle: Any, which: str) -> DictType:
    """The "observation", "action" or "info" space, with its keys in the library's order."""
    code = getattr(library, f"LIBENV_SPACE_{which.upper()}")
    count = library.libenv_get_tensortypes(handle, code, ffi.NULL)
    tensors = ffi.new("struct libenv_tensortype[]", count)
    if count:
        library.libenv_get_tensortypes(handle, code, tensors)
    spaces = {}
    for tensor in tensors:
        name = ffi.string(tensor.name).decode()
        try:
            if name in spaces:
                raise ValueError("two tensors have that name")
            if not 0 <= tensor.ndim <= len(tensor.shape):
                raise ValueError(f"ndim must be from 0 to {len(tensor.shape)}, not {tensor.ndim}")
            spaces[name] = TensorType(_eltype(tensor), tuple(tensor.shape)[: tensor.ndim])
        except ValueError as error:
            raise ValueError(f"the library describes its {which} {name!r} badly: {error}") from None
    return DictType(spaces)


class SharedTensors:
    """One batched array for each tensor of a space, and the table by which C finds the slots."""

    def __init__(self, ffi: Any, space: DictType, num: int) -> None:
        self.arrays = {
            spec.name: aligned_zeros((num, *spec.shape), spec.dtype) for spec in _specs(space)
        }
        rows = [array[slot:] for array in self.arrays.values() for slot in range(num)]
        self.table = ffi.new("void *[]", [pointer_to(ffi, row) for row in rows])


def pointer_to(ffi: Any, array: Array) -> Any:
    """A `void *` that does not keep `array` alive."""
    return ffi.cast("void *", array.ctypes.data)


def _specs(space: DictType) -> list[Spec]:
    return [
        Spec(name, tensor.shape, tensor.eltype.dtype)
        for name, tensor in space.items()
        if isinstance(tensor, TensorType)
    ]


def _eltype(tensor: Any) -> ScalarType:
    dtype_name = DTYPE_NAMES.get(tensor.dtype, f"the dtype {tensor.dtype}")
    if tensor.scalar_type == _REAL and dtype_name == "float32":
        return Real()  # gym3 never read a Real's bounds, so libraries cannot be trusted to set them
    if tensor.scalar_type == _DISCRETE and dtype_name in ("uint8", "int32"):
        low, high = getattr(tensor.low, dtype_name), getattr(tensor.high, dtype_name)
        if low != 0 or high < 0:
            raise ValueError(f"a discrete must count up from 0, not from {low} to {high}")
        return Discrete(high + 1, dtype_name)
    raise ValueError(
        "it must be a real of float32, or a discrete of uint8 or int32, not the scalar type "
        f"{tensor.scalar_type} with {dtype_name}"
    )

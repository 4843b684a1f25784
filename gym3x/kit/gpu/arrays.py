"""Arrays in a GPU's memory, which torch, JAX and CuPy take without a copy.

Each is described by its `layout`: a NumPy array at the device's address, which must never be read
on the host. NumPy then works out views, and writes the DLPack capsules.
"""

from __future__ import annotations

import ctypes
import math
import weakref
from collections import defaultdict
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gym3x.compiling.memory import array_at
from gym3x.kit.gpu.devices import DLPACK_CPU, Device
from gym3x.types_np import Array

_SPARES = 4  # of each size: an observation or two, and what a step makes beside them
_ALIGNMENT = 256
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Memory:
    """Makes one env's arrays, and reuses the memory of those that nothing refers to any more."""

    def __init__(self, device: Device, title: str) -> None:
        self.device = device
        self._spares: defaultdict[int, list[int]] = defaultdict(list)
        self._gather = device.bind(_gather, (0,), 6, title)
        weakref.finalize(self, _free_all, device, self._spares).atexit = False

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike) -> DeviceArray:
        needed = math.prod(shape) * np.dtype(dtype).itemsize
        step = max(_ALIGNMENT, 1 << needed.bit_length() >> 3)  # few sizes, wasting under a quarter
        size = (needed // step + 1) * step
        spares = self._spares[size]
        piece = _Piece(self, spares.pop() if spares else self.device.allocate(size), size)
        return DeviceArray(np.ndarray(shape, dtype, np.asarray(piece)), self)

    def upload(self, array: Array) -> DeviceArray:
        (copy := self.empty(array.shape, array.dtype)).write(array)
        return copy

    def gather(self, source: Array, rows: DeviceArray | None) -> DeviceArray:
        """Some or all rows of a layout, side by side. `rows` is int64."""
        count = len(source if rows is None else rows)
        result, stride = self.empty((count, *source.shape[1:]), source.dtype), source.strides[0]
        assert source[:1].flags.c_contiguous
        size = math.prod(source.shape[1:]) * source.itemsize
        unit = 1 if (size | stride | source.ctypes.data) % 4 else 4
        places = result.address, source.ctypes.data, 0 if rows is None else rows.address
        self._gather(count * size // unit, *places, stride // unit, size // unit, unit)
        return result

    def take_back(self, address: int, size: int) -> None:
        if len(self._spares[size]) < _SPARES:
            self._spares[size].append(address)
        else:
            self.device.free(address)


def _free_all(device: Device, spares: dict[int, list[int]]) -> None:
    for address in [device.flags, *(address for some in spares.values() for address in some)]:
        device.free(address)


def _gather(thread: int, nothing: tuple[int], numbers: tuple[int, ...]) -> None:
    target, source, rows, stride, length, unit = numbers
    row = array_at(rows, 1, np.int64)[thread // length] if rows else thread // length
    at = row * stride + thread % length
    if unit == 4:
        array_at(target, 1, np.int32)[thread] = array_at(source, 1, np.int32)[at]
    else:
        array_at(target, 1, np.uint8)[thread] = array_at(source, 1, np.uint8)[at]


class _Piece:
    """The base of every view, tensor and capsule of one allocation."""

    def __init__(self, memory: Memory, address: int, size: int) -> None:
        self._memory, self._address, self._size = memory, address, size
        self.__array_interface__ = {"shape": (size,), "typestr": "u1", "data": (address, False)}

    def __del__(self) -> None:
        self._memory.take_back(self._address, self._size)


class DeviceArray:
    """What an env on a GPU gives. Its values are ready on every stream, and never change.

    Take it with `torch.from_dlpack`, `jax.dlpack.from_dlpack` or `cupy.from_dlpack`, none of which
    copies. `np.asarray` copies it to the host.
    """

    __slots__ = ("__weakref__", "_memory", "layout")

    def __init__(self, layout: Array, memory: Memory) -> None:
        self.layout, self._memory = layout, memory

    @property
    def shape(self) -> tuple[int, ...]:
        return self.layout.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.layout.dtype

    @property
    def address(self) -> int:
        return int(self.layout.ctypes.data)

    def __len__(self) -> int:
        return len(self.layout)

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self.dtype}, on {self._memory.device.name})"

    def __getitem__(self, index: Any) -> DeviceArray:
        """A view by slices, numbers or a field's name; or a copy of the rows in an array."""
        if isinstance(index, (list, np.ndarray)):
            with self._memory.device:
                rows = self._memory.upload(np.arange(len(self), dtype=np.int64)[index].ravel())
                return self._memory.gather(self.layout, rows)
        parts = index if isinstance(index, tuple) else (index,)
        if not (isinstance(index, str) or all(isinstance(p, (int, slice)) for p in parts)):
            raise TypeError(f"a DeviceArray cannot be indexed by {index!r}; use torch.from_dlpack")
        view = self.layout[index if isinstance(index, str) else (*parts, ...)]
        return DeviceArray(view, self._memory)

    def reshape(self, *shape: int) -> DeviceArray:
        whole = self if self.layout.flags.c_contiguous else self.copy()
        return DeviceArray(whole.layout.reshape(shape), self._memory)

    def copy(self) -> DeviceArray:
        with self._memory.device:
            return self._memory.gather(self.layout, None)

    def copy_to_host(self) -> Array:
        """The values, as a new NumPy array."""
        ends = [(length - 1) * step for length, step in zip(self.shape, self.layout.strides)]
        before = -sum(end for end in ends if end < 0)
        span = np.empty(sum(map(abs, ends)) + self.layout.itemsize, np.uint8)
        if not self.layout.size:
            return np.empty(self.shape, self.dtype)
        with self._memory.device:
            self._memory.device.copy(span.ctypes.data, self.address - before, span.size)
        values = np.ndarray(self.shape, self.dtype, span, before, self.layout.strides)
        return np.asarray(values, order="C")

    def tolist(self) -> Any:
        return self.copy_to_host().tolist()

    def write(self, values: Array) -> None:
        values = np.asarray(values, order="C")
        assert values.nbytes == self.layout.nbytes
        self._memory.device.copy(self.address, values.ctypes.data, values.nbytes)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return np.asarray(self.copy_to_host(), dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a DeviceArray cannot be pickled or copied; np.asarray gives its values")

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self._memory.device.dlpack[0] == DLPACK_CPU:
            raise AttributeError("a simulated array is not on a GPU")
        return {**self.layout.__array_interface__, "version": 3, "stream": None}

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._memory.device.dlpack

    def __dlpack__(self, *, stream: Any = None) -> Any:
        return _moved(self.layout.__dlpack__(), self._memory.device.dlpack)


def layout_of(array: Any) -> Array:
    """Of another library's array on a GPU. It is ready for the default stream."""
    if isinstance(array, DeviceArray):
        return array.layout
    capsule = _moved(array.__dlpack__(stream=1), (DLPACK_CPU, 0))
    return np.from_dlpack(SimpleNamespace(__dlpack__=lambda **options: capsule))


def _moved(capsule: Any, device: tuple[int, int]) -> Any:
    """A DLTensor starts with its data's address, then its device's kind and number."""
    (ctypes.c_int32 * 2).from_address(_capsule_pointer(capsule, b"dltensor") + 8)[:] = [*device]
    return capsule

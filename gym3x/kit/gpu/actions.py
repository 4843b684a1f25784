"""Check actions on the device, and put them where the game reads them."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gym3x.compiling.memory import array_at
from gym3x.core.actions import action_checker
from gym3x.kit.gpu.arrays import DeviceArray, Memory, layout_of
from gym3x.kit.gpu.devices import DLPACK_CUDA
from gym3x.types import DictType, Real, TensorType, Tree, ValType
from gym3x.types_np import Array

_DTYPES = [*map(np.dtype, ("i8", "i4", "i2", "i1", "u1", "?", "u2", "u4", "f4", "f8"))]
_FIRST_FLOAT = _DTYPES.index(np.dtype("float32"))
Intake = Callable[[Any], bool]
"""Starts to take an action in, or says that it cannot be right. The device flags a bad value."""


def intake_for(space: ValType, targets: Tree, memory: Memory, title: str) -> Intake:
    """`targets` has a layout for each leaf of the space."""
    if not isinstance(space, DictType):
        assert isinstance(space, TensorType)
        return _TensorIntake(space, targets, memory, title).take
    parts = {key: intake_for(part, targets[key], memory, title) for key, part in space.items()}
    return lambda ac: (
        isinstance(ac, Mapping)
        and ac.keys() == parts.keys()
        and all(take(ac[key]) for key, take in parts.items())
    )


def on_host(ac: Any, memory: Memory) -> Tree:
    """For the host's check, which can say what is wrong."""
    if isinstance(ac, Mapping):
        return {key: on_host(part, memory) for key, part in ac.items()}
    return DeviceArray(_layout(ac), memory).copy_to_host() if _is_on_gpu(ac) else ac


def _is_on_gpu(value: Any) -> bool:
    where = getattr(value, "__dlpack_device__", None)
    return isinstance(value, DeviceArray) or (where is not None and where()[0] == DLPACK_CUDA)


def _layout(value: Any) -> Array:
    try:
        layout = layout_of(value.detach() if hasattr(value, "detach") else value)
        if layout.dtype in _DTYPES:
            return layout
    except (RuntimeError, BufferError):  # NumPy has no such dtype
        pass
    raise TypeError(f"an action on the GPU cannot be {value.dtype}; make it float32 or int64")


class _TensorIntake:
    def __init__(self, space: TensorType, target: Array, memory: Memory, title: str) -> None:
        self._memory, self._shape, self._size = memory, target.shape, space.size
        self._check = action_checker(space, len(target))
        self._is_real = isinstance(space.eltype, Real)
        if self._is_real:
            largest = float(np.finfo(space.eltype.dtype).max)
            bounds = np.full((2, space.size), [[-largest], [largest]])
        else:
            sides = space.eltype.low, space.eltype.high
            bounds = np.array([np.broadcast_to(side, space.shape).ravel() for side in sides])
        self._bounds = memory.upload(bounds.astype(np.float64 if self._is_real else np.int64))
        arrays = target.reshape(len(target), space.size), self._bounds.layout
        take = _take_reals if self._is_real else _take_whole_numbers
        self._launch = memory.device.bind(take, arrays, 5, title)
        self._held: Any = None

    def take(self, ac: Any) -> bool:
        if not _is_on_gpu(ac):
            try:
                ac = self._memory.upload(self._check(ac))
            except (TypeError, ValueError):
                return False
        elif (where := tuple(ac.__dlpack_device__())) != self._memory.device.dlpack:
            raise ValueError(f"the action is on cuda:{where[1]}, not {self._memory.device.name}")
        self._held = source = _layout(ac)  # until the kernel has read it
        kind = _DTYPES.index(source.dtype)
        is_unbatched = self._shape == (1, *source.shape)
        if source.shape != self._shape and not is_unbatched:
            return False
        if kind >= _FIRST_FLOAT and not self._is_real:
            return False
        if source.ndim + is_unbatched > 2 and not source.flags.c_contiguous:
            raise ValueError("an action on the GPU with more than two axes must be contiguous")
        rows = source.reshape(self._shape[0], self._size)
        flag = self._memory.device.flags + 1
        self._launch(len(rows), rows.ctypes.data, *rows.strides, kind, flag)
        return True


def _whole_number(at: int, kind: int) -> Any:
    if kind == 0:
        return array_at(at, 1, np.int64)[0]
    if kind == 1:
        return array_at(at, 1, np.int32)[0]
    if kind == 2:
        return array_at(at, 1, np.int16)[0]
    if kind == 3:
        return array_at(at, 1, np.int8)[0]
    if kind <= 5:
        return array_at(at, 1, np.uint8)[0]
    return array_at(at, 1, np.uint16)[0] if kind == 6 else array_at(at, 1, np.uint32)[0]


def _take_whole_numbers(slot: int, arrays: tuple[Array, Array], numbers: tuple[int, ...]) -> None:
    (target, bounds), (source, row_step, column_step, kind, flag) = arrays, numbers
    for column in range(target.shape[1]):
        value = _whole_number(source + slot * row_step + column * column_step, kind)
        if bounds[0, column] <= value <= bounds[1, column]:
            target[slot, column] = value
        else:
            array_at(flag, 1, np.uint8)[0] = 1


def _take_reals(slot: int, arrays: tuple[Array, Array], numbers: tuple[int, ...]) -> None:
    (target, bounds), (source, row_step, column_step, kind, flag) = arrays, numbers
    for column in range(target.shape[1]):
        at = source + slot * row_step + column * column_step
        if kind < _FIRST_FLOAT:
            value = float(_whole_number(at, kind))
        elif kind == _FIRST_FLOAT:
            value = array_at(at, 1, np.float32)[0]
        else:
            value = array_at(at, 1, np.float64)[0]
        if value - value == 0.0:  # finite
            target[slot, column] = min(max(value, bounds[0, column]), bounds[1, column])
        else:
            array_at(flag, 1, np.uint8)[0] = 1

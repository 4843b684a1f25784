"""A game's arrays on the device, beside the host's."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from gym3x.compiling.gpu.own_lane import WIDENED
from gym3x.kit.gpu.arrays import DeviceArray, Memory
from gym3x.kit.lanes import BLOCK_RECORDS, LANES
from gym3x.types_np import Array

_LANES = np.arange(LANES)


class Mirror:
    """`host` is a game's named tuple. `arrays` is the same of `DeviceArray`s."""

    def __init__(self, host: Any, memory: Memory) -> None:
        self._pairs: list[tuple[Array, DeviceArray]] = []

        def twin(array: Array) -> DeviceArray:
            dtype = _widened(array.dtype) if array.dtype in BLOCK_RECORDS else array.dtype
            self._pairs.append((array, memory.empty(array.shape, dtype)))
            return self._pairs[-1][1]

        self._memory, self.arrays = memory, _mapped(twin, host)
        self.layouts = _mapped(lambda array: array.layout, self.arrays)

    def layout_for(self, view: Array) -> Array:
        """The same view of the device's array as this is of the host's."""
        host, twin = next(pair for pair in self._pairs if np.may_share_memory(view, pair[0]))
        offset = view.ctypes.data - host.ctypes.data
        return np.ndarray(view.shape, view.dtype, twin.layout.base, offset, view.strides)

    def push(self) -> None:
        for host, twin in self._pairs:
            twin.write(_widen(host) if host.dtype in BLOCK_RECORDS else host)

    def pull(self) -> None:
        for host, twin in self._pairs:
            if host.dtype in BLOCK_RECORDS:
                _narrow(twin.copy_to_host(), host)
            else:
                self._memory.device.copy(host.ctypes.data, twin.address, host.nbytes)


def _mapped(function: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, tuple):
        return type(value)(*(_mapped(function, part) for part in value))
    return value if isinstance(value, int) else function(value)


@functools.cache
def _widened(block: np.dtype[Any], as_lanes: bool = False) -> np.dtype[Any]:
    """Each shared field has a number for every lane. Kernels see the first, or else all."""
    names = [name for name in block.names or () if name != "padding"]
    formats = [block[name] if block[name].shape else np.dtype(("i8", LANES)) for name in names]
    assert all(kind.base.itemsize == 8 for kind in formats)
    *offsets, size = np.cumsum([0, *(kind.itemsize for kind in formats)]).tolist()
    formats = formats if as_lanes else [block[name] for name in names]
    layout = {"names": [*names, WIDENED], "formats": [*formats, "i8"], "offsets": [*offsets, 0]}
    return np.dtype(layout | {"itemsize": size}, align=True)  # type: ignore[call-overload,no-any-return]


def _widen(blocks: Array) -> Array:
    wide, (lane_sets, counts) = (
        np.empty(blocks.shape, _widened(blocks.dtype, as_lanes=True)),
        BLOCK_RECORDS[blocks.dtype],
    )
    for name in wide.dtype.names[:-1]:  # type: ignore[index]
        values = blocks[name][..., np.newaxis] if name in lane_sets + counts else blocks[name]
        wide[name] = values >> _LANES & 1 if name in lane_sets else values
    return wide


def _narrow(wide: Array, blocks: Array) -> None:
    wide = wide.view(np.uint8).view(_widened(blocks.dtype, as_lanes=True))
    lane_sets, counts = BLOCK_RECORDS[blocks.dtype]
    for name in wide.dtype.names[:-1]:  # type: ignore[index]
        if name in lane_sets:
            blocks[name] = ((wide[name] & 1) << _LANES).sum(axis=-1)
        elif name in counts:
            blocks[name] = np.bitwise_or.reduce(wide[name], axis=-1)
        else:
            blocks[name] = wide[name]

"""Reuse big output buffers without ever changing one that somebody still holds."""

import math
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gym3x.types_np import Array

CACHE_LINE = 64


class Lender:
    """Knows which of its buffers nothing else refers to.

    Hand out only views of them. Every view, slice and tensor made from a buffer holds a reference
    to it, so its reference count tells whether any is alive. For that, a buffer must own its memory
    or wrap a non-array, such as a memory map; and nothing else may keep it.
    """

    def __init__(self, buffers: Iterable[Array]) -> None:
        self.buffers = [np.empty(0)]
        self._unshared = sys.getrefcount(self.buffers[0])  # depends on the Python version
        self.buffers = list(buffers)

    def free_index(self) -> int | None:
        for index in range(len(self.buffers)):
            if sys.getrefcount(self.buffers[index]) == self._unshared:
                return index
        return None

    def lent_indices(self) -> list[int]:
        every = range(len(self.buffers))
        return [index for index in every if sys.getrefcount(self.buffers[index]) != self._unshared]


class OutputArrays:
    """Like `np.empty`, but large arrays start on a cache line and are spared page faults."""

    _LARGE = 2**18

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self.dtype = np.dtype(dtype)
        self._size_for(shape)

    def __reduce__(self) -> tuple[Any, ...]:
        """Unpickled buffers would be views, whose reference counts say nothing."""
        return OutputArrays, (self.shape, self.dtype)

    def _size_for(self, shape: tuple[int, ...]) -> None:
        self.shape, size = shape, math.prod(shape) * self.dtype.itemsize
        # Three: the one the caller holds, the one before it, and the one being written.
        count = 3 if size >= self._LARGE else 0
        memories = (aligned_zeros((size,), np.uint8).data for _ in range(count))
        self._lender = Lender(np.frombuffer(memory, self.dtype) for memory in memories)

    def new(self) -> Array:
        index = self._lender.free_index() if self._lender.buffers else None
        if index is None:
            return np.empty(self.shape, self.dtype)
        return self._lender.buffers[index].reshape(self.shape)

    def rows(self, count: int) -> Array:
        """For a batch of any length. The longest so far is the one that is reused."""
        if count < self.shape[0]:
            return np.empty((count, *self.shape[1:]), self.dtype)
        if count > self.shape[0]:
            self._size_for((count, *self.shape[1:]))
        return self.new()


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)

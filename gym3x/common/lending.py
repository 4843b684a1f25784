"""Reuse big output buffers without ever changing one that somebody still holds."""

import sys
from collections.abc import Iterable

import numpy as np

from gym3x.types_np import Array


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


class OutputArrays:
    """Like `np.empty`, but spares large arrays the page faults of fresh memory."""

    _LARGE = 2**18

    def __init__(self, shape: tuple[int, ...], dtype: type[np.generic]) -> None:
        self.dtype = dtype
        self._size_for(shape)

    def _size_for(self, shape: tuple[int, ...]) -> None:
        self.shape, dtype = shape, self.dtype
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        # Three: the one the caller holds, the one before it, and the one being written.
        count = 3 if size >= self._LARGE else 0
        self._lender = Lender(np.empty(shape, dtype) for _ in range(count))

    def new(self) -> Array:
        index = self._lender.free_index() if self._lender.buffers else None
        if index is None:
            return np.empty(self.shape, self.dtype)
        return self._lender.buffers[index].view()

    def rows(self, count: int) -> Array:
        """For a batch of any length. The longest so far is the one that is reused."""
        if count > self.shape[0]:
            self._size_for((count, *self.shape[1:]))
        return (
            self.new() if count == self.shape[0] else np.empty((count, *self.shape[1:]), self.dtype)
        )

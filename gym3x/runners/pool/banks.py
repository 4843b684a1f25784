"""A pool's arrays in shared memory: one set of actions, and banks of observations."""

import itertools
import math
import mmap
from typing import IO, Any, NamedTuple

import numpy as np

from gym3x.runners.host import Arrays
from gym3x.types import TensorType, Tree, ValType, leaves, multimap
from gym3x.types_np import Array

_WORTH_LENDING = 2**16  # bytes; a smaller observation is copied out
_LENT_BANKS = 3  # the one the caller holds, the one before it, and the one being written
_ALIGNMENT = 128


class Tickets(NamedTuple):
    """For first-ready stepping, an entry a unit."""

    due: Array
    done: Array
    endings_at: Array
    endings_size: Array
    """Where its pickled endings lie in its worker's `Shelf`."""


class Layout:
    """Where everything lies. The last bank is never lent, only copied from."""

    def __init__(self, ob_space: ValType, ac_space: ValType, num: int, units: int) -> None:
        self.ob_space, self.ac_space, self.num = ob_space, ac_space, num
        bank_size = sum(self._size(space) for _, space in leaves(ob_space))
        actions_size = sum(self._size(space) for _, space in leaves(ac_space))
        self._blocks: list[tuple[type[np.generic], int]] = [
            (np.float32, num),
            (np.bool_, num),
            (np.bool_, num),
            (np.int64, len(Tickets._fields) * units),
            (np.uint8, actions_size),
            *[(np.uint8, bank_size)] * (1 + _LENT_BANKS * (bank_size >= _WORTH_LENDING)),
        ]
        sizes = (_aligned(count * np.dtype(kind).itemsize) for kind, count in self._blocks)
        *self._offsets, self.size = itertools.accumulate(sizes, initial=0)

    def _size(self, space: TensorType) -> int:
        return _aligned(self.num * space.size * space.eltype.dtype.itemsize)

    def map(self, file: IO[bytes]) -> tuple[Arrays, Tickets, list[Array]]:
        """The last is each bank's bytes."""
        memory = mmap.mmap(file.fileno(), self.size)
        rew, first, waits, tickets, actions, *banks = (
            np.frombuffer(memory, kind, count, offset)
            for (kind, count), offset in zip(self._blocks, self._offsets)
        )
        outs = [(rew, self.view(self.ob_space, bank), first) for bank in banks]
        arrays = Arrays(self.view(self.ac_space, actions), waits, outs)
        return arrays, Tickets(*tickets.reshape(len(Tickets._fields), -1)), banks

    def view(self, space: ValType, memory: Array) -> Tree:
        """A batch of `space` laid over these bytes. Every array of it refers to `memory`."""
        offset = 0

        def next_array(tensor: TensorType) -> Any:
            nonlocal offset
            start, offset = offset, offset + self._size(tensor)
            return np.ndarray((self.num, *tensor.shape), tensor.eltype.dtype, memory, start)

        if type(space) is TensorType:
            return np.ndarray((self.num, *space.shape), space.eltype.dtype, memory)
        return multimap(next_array, space)


def _aligned(size: int) -> int:
    return math.ceil(size / _ALIGNMENT) * _ALIGNMENT

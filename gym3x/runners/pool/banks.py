"""A pool's arrays in shared memory: one set of actions, and banks of observations."""

import math
import mmap
from typing import IO, Any

import numpy as np

from gym3x.types import TensorType, Tree, ValType, leaves, multimap
from gym3x.types_np import Array

_WORTH_LENDING = 2**16  # bytes; a smaller observation is copied out
_LENT_BANKS = 3  # the one the caller holds, the one before it, and the one being written
_ALIGNMENT = 128


class Layout:
    """Where everything lies. The last bank is never lent, only copied from."""

    def __init__(self, ob_space: ValType, ac_space: ValType, num: int) -> None:
        self.ob_space, self.ac_space, self.num = ob_space, ac_space, num
        self.bank_size = sum(self._size(space) for _, space in leaves(ob_space))
        self.banks = 1 + (_LENT_BANKS if self.bank_size >= _WORTH_LENDING else 0)
        self._actions_size = sum(self._size(space) for _, space in leaves(ac_space))
        self._results_size = _aligned(4 * num) + 2 * _aligned(num)
        self.size = self._results_size + self._actions_size + self.banks * self.bank_size

    def _size(self, space: TensorType) -> int:
        return _aligned(self.num * space.size * space.eltype.dtype.itemsize)

    def map(self, file: IO[bytes]) -> tuple[Array, Array, Array, Tree, list[Array]]:
        """`rew`, `first`, which slots wait, the actions, and each bank's bytes."""
        memory = mmap.mmap(file.fileno(), self.size)
        rew = np.frombuffer(memory, np.float32, self.num)
        first = np.frombuffer(memory, bool, self.num, _aligned(4 * self.num))
        waits = np.frombuffer(memory, bool, self.num, self._results_size - _aligned(self.num))
        actions = np.frombuffer(memory, np.uint8, self._actions_size, self._results_size)
        start = self._results_size + self._actions_size
        banks = [
            np.frombuffer(memory, np.uint8, self.bank_size, start + index * self.bank_size)
            for index in range(self.banks)
        ]
        return rew, first, waits, self.view(self.ac_space, actions), banks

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

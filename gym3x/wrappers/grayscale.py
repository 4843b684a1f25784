"""Colour pictures in grey."""

from typing import Any

import numpy as np

from gym3x.system.buffers import OutputArrays
from gym3x.types import Discrete, TensorType
from gym3x.types_np import Array
from gym3x.wrappers.base.parts import PartsWrapper, is_picture, kernel_input


class GrayscaleWrapper(PartsWrapper):
    """Turns each uint8 (H, W, 3) picture into (H, W, 1).

    >>> import gym3x
    >>> GrayscaleWrapper(gym3x.make("timing")).ob_space
    <TensorType: D256[64,64,1]>
    """

    def __init__(self, env: Any) -> None:
        def build(space: TensorType) -> _Grey | None:
            return _Grey(space) if is_picture(space) and space.shape[2] == 3 else None

        super().__init__(env, build, "uint8 (H, W, 3) pictures")


class _Grey:
    def __init__(self, space: TensorType) -> None:
        self.space = TensorType(Discrete(256, "uint8"), (*space.shape[:2], 1))
        self._outputs = OutputArrays((0, *self.space.shape), np.uint8)

    def __call__(self, batch: Array) -> Array:
        from gym3x.wrappers.base.picture_kernels import to_grey  # Numba loads on first use

        grey, size = self._outputs.rows(count := len(batch)), self.space.size
        pictures = kernel_input(batch, (count, *self.space.shape[:2], 3)).reshape(count, 3 * size)
        to_grey(count, pictures, grey.reshape(count, size))
        return grey

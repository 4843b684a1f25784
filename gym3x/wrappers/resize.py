"""Pictures at another size."""

from typing import Any

import numpy as np

from gym3x.core.options import whole_number
from gym3x.system.buffers import OutputArrays
from gym3x.types import Discrete, TensorType
from gym3x.types_np import Array
from gym3x.wrappers.base.parts import PartsWrapper, is_picture, kernel_input

_LARGEST_SIDE = 8192


class ResizeWrapper(PartsWrapper):
    """Resizes each uint8 (H, W, C) or (H, W) picture. A new pixel is the mean of its area.

    >>> import gym3x
    >>> ResizeWrapper(gym3x.make("timing"), 32, 48).ob_space
    <TensorType: D256[32,48,3]>
    """

    def __init__(self, env: Any, height: int, width: int) -> None:
        height = whole_number("height", height, 1, _LARGEST_SIDE)
        width = whole_number("width", width, 1, _LARGEST_SIDE)

        def build(space: TensorType) -> _Resize | None:
            is_grey = space.ndim == 2 and space.eltype == Discrete(256, "uint8")
            fits = is_grey or (is_picture(space) and not _may_be_channel_first(space))
            return _Resize(space, height, width) if fits and space.size else None

        super().__init__(env, build, "uint8 (H, W, C) pictures")


def _may_be_channel_first(space: TensorType) -> bool:
    return space.shape[0] < min(space.shape[1:]) and space.shape[2] > 4


class _Resize:
    def __init__(self, space: TensorType, height: int, width: int) -> None:
        self.space = TensorType(Discrete(256, "uint8"), (height, width, *space.shape[2:]))
        self._shape = space.shape
        self._channels = channels = int(np.prod(space.shape[2:]))
        self._is_halved = space.shape[:2] == (2 * height, 2 * width) and channels in (1, 3, 4)
        self._taps = (*_taps(space.shape[0], height, 1), *_taps(space.shape[1], width, channels))
        self._line_sizes = space.shape[1] * channels, width * channels
        self._outputs = OutputArrays((0, height, width * channels), np.uint8)

    def __call__(self, batch: Array) -> Array:
        from gym3x.wrappers.base.picture_kernels import halve, resize  # Numba loads on first use

        count, (old_line, new_line) = len(batch), self._line_sizes
        pictures = kernel_input(batch, (count, *self._shape)).reshape(
            count, self._shape[0], old_line
        )
        out = self._outputs.rows(count)
        if self._is_halved:
            halve(count, pictures, self._channels, out)
        else:
            scratch = np.empty((count, 2, max(old_line, new_line)), np.float32)
            resize(count, pictures, self._taps, scratch, out)
        return out.reshape(count, *self.space.shape)


def _taps(old: int, new: int, channels: int) -> tuple[Array, Array]:
    """[tap, new pixel and channel]: the old ones that it covers, and their shares of it."""
    starts = np.arange(new) * old  # in units of 1 / new of an old pixel
    count = int((-(-(starts + old) // new) - starts // new).max())
    sources = starts // new + np.arange(count)[:, np.newaxis]
    overlaps = np.minimum((sources + 1) * new, starts + old) - np.maximum(sources * new, starts)
    places = np.minimum(sources, old - 1)[..., np.newaxis] * channels + np.arange(channels)
    weights = (np.maximum(overlaps, 0) / old).repeat(channels, axis=1)
    return places.reshape(count, -1).astype(np.uint32), weights.astype(np.float32)

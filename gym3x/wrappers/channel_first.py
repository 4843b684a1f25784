"""Pictures as torch's convolutions want them."""

from typing import Any

import numpy as np

from gym3x.core.env import Env
from gym3x.system.buffers import OutputArrays
from gym3x.system.latest_crew import pays_to_compile
from gym3x.types import TensorType
from gym3x.types_np import Array
from gym3x.wrappers.base.parts import PartsWrapper, kernel_input, rearranged

_MOST_COLOURS = 4


class ChannelFirstWrapper(PartsWrapper):
    """Turns each (H, W, C) tensor into (C, H, W).

    >>> import gym3x
    >>> ChannelFirstWrapper(gym3x.make("timing")).ob_space
    <TensorType: D256[3,64,64]>
    """

    def __init__(self, env: Any) -> None:
        super().__init__(
            env, lambda space: _Transpose(space) if space.ndim == 3 else None, "(H, W, C) pictures"
        )


class _Transpose:
    def __init__(self, space: TensorType) -> None:
        self.space = rearranged(space, _channels_first)
        self._shape, self._outputs = space.shape, OutputArrays((0, space.size), np.uint8)

    def __call__(self, batch: Array) -> Array:
        count, channels = len(batch), self._shape[2]
        if not (batch.dtype == np.uint8 and channels > 1 and pays_to_compile(batch)):
            return _channels_first(batch)
        from gym3x.wrappers.base.picture_kernels import to_planes  # Numba loads on first use

        pictures = kernel_input(batch, (count, *self._shape)).reshape(count, -1)
        to_planes(channels)(count, pictures, out := self._outputs.rows(count))
        return out.reshape(count, *self.space.shape)


def _channels_first(batch: Array) -> Array:
    return np.ascontiguousarray(np.moveaxis(batch, -1, -3))


def find_channel_axis(env: Env, space: TensorType, remedy: str) -> int:
    """0 or 2, for a tensor of three axes that `env` shows. If it could be either, that is an error.

    Channels come last, unless a `ChannelFirstWrapper` has moved them or the first axis is shortest.
    """

    def moves_them(layer: Any, _: bool) -> bool | None:
        return isinstance(layer, ChannelFirstWrapper) or None

    if env._ask_layers(moves_them, np.arange(1))[0]:
        return 0
    first, middle, last = space.shape
    if last <= _MOST_COLOURS or first >= min(middle, last):
        return 2
    is_picture_sized = min(middle, last) >= (16 if middle == last else 32)
    if first <= _MOST_COLOURS and is_picture_sized:
        return 0
    raise ValueError(f"cannot tell which axis of {space} holds the channels: {remedy}")

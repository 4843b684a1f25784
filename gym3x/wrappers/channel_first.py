"""Pictures as torch's convolutions want them."""

from typing import Any

import numpy as np

from gym3x.types import TensorType
from gym3x.types_np import Array
from gym3x.wrappers.base.parts import PartsWrapper, rearranged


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
        self.space = rearranged(space, self)

    def __call__(self, batch: Array) -> Array:
        return np.ascontiguousarray(np.moveaxis(batch, -1, -3))

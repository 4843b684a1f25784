"""The frames that envs really give, as the one kind of picture that `render` promises."""

from typing import Any

import numpy as np

from gym3x.types_np import Array


def as_picture(frame: Any, name: str) -> Array:
    """A uint8 (H, W, 3) copy of a grey, RGB or RGBA picture, whose floats go up to 1 or to 255."""
    frame = np.asarray(frame)
    is_shaped = frame.ndim >= 2 and frame.shape[2:] in ((), (1,), (3,), (4,)) and frame.size
    if frame.dtype.kind not in "biuf" or not is_shaped:
        raise ValueError(
            f"{name} must be a grey, RGB or RGBA picture (H, W, C), not {frame.dtype} {frame.shape}"
        )
    colours = np.atleast_3d(frame)[..., :3]
    if colours.dtype != np.uint8:
        levels = np.nan_to_num(colours.astype(np.float32), posinf=0)
        is_unit = frame.dtype.kind in "bf" and levels.max() < 2  # rounding may overshoot 1
        colours = (levels * (255 if is_unit else 1)).round().clip(0, 255).astype(np.uint8)
    return np.broadcast_to(colours, (*frame.shape[:2], 3)).copy()

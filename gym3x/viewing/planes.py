"""An observation as the pictures that it holds, such as the frames of a stack."""

import numpy as np

from gym3x.types import Tree, leaves
from gym3x.types_np import Array

_SMALLEST_SIDE, _SMALLEST_GREY_SIDE = 5, 16  # anything smaller reads better as numbers


def planes(value: Array) -> list[Array]:
    """uint8 (H, W, 3) pictures, in the order of the channels. Plain numbers give none.

    Channels, first or last, are taken in threes as colours if they can be, and a fourth that is
    all white is alpha. Values outside 0 to 1 or to 255 are stretched from black to white.
    """
    if value.dtype.kind not in "biuf" or not value.size:
        return []
    if value.ndim == 2 and min(value.shape) >= _SMALLEST_GREY_SIDE:
        value = value[..., np.newaxis]
    if value.ndim not in (3, 4):
        return []
    frames = value if value.ndim == 4 else value[np.newaxis]
    _, first, middle, last = frames.shape
    if last != 3 and (middle == last != first or (first != middle and first < last)):
        frames = np.moveaxis(frames, 1, -1)
    if min(frames.shape[1:3]) < _SMALLEST_SIDE and frames.shape[3] != 3:
        return []
    frames = _as_bytes(frames)
    if frames.shape[3] == 4 and (frames[..., 3] == 255).all():
        frames = frames[..., :3]
    depth = 1 if frames.shape[3] % 3 else 3
    return [
        np.broadcast_to(part, (*part.shape[:2], 3)).copy()
        for frame in frames
        for part in np.split(frame, frame.shape[2] // depth, axis=2)
    ]


def newest_plane(ob: Tree) -> Array | None:
    """The last picture in the first part of one slot's observation that has any."""
    found = (planes(np.asarray(value)) for _, value in leaves(ob))
    return next((pictures[-1] for pictures in found if pictures), None)


def _as_bytes(value: Array) -> Array:
    if value.dtype == np.uint8 and (value.shape[-1] == 3 or value.max() > 1):
        return value
    levels = np.nan_to_num(value.astype(np.float64), posinf=0, neginf=0)
    low, high = float(levels.min()), float(levels.max())
    if low >= 0 and high <= 255:
        low, high = 0, 1 if high < 2 else 255
    return np.asarray(((levels - low) * (255 / (high - low or 1))).round().clip(0, 255), np.uint8)

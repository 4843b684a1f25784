"""Many pictures as one."""

import math
from collections.abc import Sequence

import numpy as np

from gym3x.core.options import whole_number
from gym3x.types_np import Array

_WIDEST_SHEET = 1280  # pixels


def tile_images(images: Sequence[Array] | Array, columns: int | None = None, gap: int = 0) -> Array:
    """Lay equal (H, W, C) pictures out row by row, in a near-square grid unless `columns` says.

    `gap` pixels between them, and any unused cells, are black.

    >>> tile_images(np.ones((5, 10, 20, 3), np.uint8), gap=1).shape
    (21, 62, 3)
    """
    if len(shapes := {np.shape(image) for image in images}) != 1 or len(min(shapes)) != 3:
        raise ValueError(f"tile_images needs pictures of one (H, W, C) shape, not {sorted(shapes)}")
    height, width, channels = min(shapes)
    if columns is None:
        columns = math.ceil(math.sqrt(len(images)))
    rows = math.ceil(len(images) / whole_number("columns", columns, least=1))
    down, across = height + whole_number("gap", gap), width + gap
    sheet = np.zeros((rows * down - gap, columns * across - gap, channels), images[0].dtype)
    for index, image in enumerate(images):
        row, column = divmod(index, columns)
        sheet[row * down :][:height, column * across :][:, :width] = image
    return sheet


def shrunk_for_sheet(picture: Array, count: int) -> Array:
    """Small enough, by a whole factor, for a near-square grid of `count` to fit on a screen."""
    from PIL import Image

    factor = math.ceil(math.ceil(math.sqrt(count)) * picture.shape[1] / _WIDEST_SHEET)
    return (
        np.asarray(Image.fromarray(picture).reduce(factor)) if min(count, factor) > 1 else picture
    )


def sheet_of(pictures: Sequence[Array]) -> Array:
    """One picture as it is, or several as a grid that fits on a screen."""
    if len(pictures) == 1:
        return pictures[0]
    return tile_images([shrunk_for_sheet(picture, len(pictures)) for picture in pictures], gap=2)

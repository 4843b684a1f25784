"""Many pictures as one."""

import math
from collections.abc import Sequence

import numpy as np

from gym3x.core.options import whole_number
from gym3x.types_np import Array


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

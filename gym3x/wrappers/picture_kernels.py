"""Compiled loops for the picture wrappers, several times faster than NumPy's on bytes."""

import numpy as np

from gym3x.compiling.jit import kernel
from gym3x.types_np import Array


@kernel
def to_grey(rgb: Array, out: Array) -> None:
    """Flat arrays. The weights and the rounding down are Gymnasium's."""
    for pixel in range(len(out)):
        red, green, blue = rgb[3 * pixel], rgb[3 * pixel + 1], rgb[3 * pixel + 2]
        out[pixel] = np.int32(red * 0.2125 + green * 0.7154 + blue * 0.0721)


@kernel
def resize(
    pictures: Array,
    rows: Array,
    row_weights: Array,
    columns: Array,
    column_weights: Array,
    scratch: Array,
    out: Array,
) -> None:
    """Pictures are [n, height, width * channels]. Output i is the weighted sum over its taps
    `[tap, i]`: down first, on whole rows, and then across."""
    line, mixed = scratch[0], scratch[1]
    for index in range(len(out)):
        for y in range(out.shape[1]):
            line[:] = 0
            for tap in range(len(rows)):
                source, weight = pictures[index, rows[tap, y]], row_weights[tap, y]
                for x in range(len(source)):
                    line[x] += weight * np.float32(source[x])
            mixed[:] = 0.5  # rounds to the nearest
            for tap in range(len(columns)):
                for x in range(out.shape[2]):
                    mixed[x] += column_weights[tap, x] * line[columns[tap, x]]
            for x in range(out.shape[2]):
                out[index, y, x] = np.int32(mixed[x])

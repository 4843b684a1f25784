"""Compiled loops for the picture wrappers, several times faster than NumPy's on bytes."""

import numpy as np

from gym3x.compiling.jit import inlined, kernel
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


@kernel
def halve(pictures: Array, channels: int, out: Array) -> None:
    """`resize` to half the height and width, for 1, 3 or 4 channels."""
    for index in range(len(out)):
        for row in range(out.shape[1]):
            upper, lower = pictures[index, 2 * row], pictures[index, 2 * row + 1]
            if channels == 1:  # only a constant stride is vectorised
                _halve_line(upper, lower, 1, out[index, row])
            elif channels == 3:
                _halve_line(upper, lower, 3, out[index, row])
            else:
                _halve_line(upper, lower, 4, out[index, row])


@inlined
def _halve_line(upper: Array, lower: Array, channels: int, out: Array) -> None:
    for pixel in range(len(out) // channels):
        for channel in range(channels):
            left = np.uint64(2 * channels * pixel + channel)
            right = left + np.uint64(channels)
            total = np.uint16(upper[left]) + upper[right] + lower[left] + lower[right]
            out[np.uint64(channels * pixel + channel)] = (total + 2) >> 2


@kernel
def push_grey(old: Array, frames: Array, new: Array) -> None:
    """Add a frame to stacks of four bytes, each read as one little-endian uint32."""
    for pixel in range(len(new)):
        new[pixel] = old[pixel] >> 8 | np.uint32(frames[pixel]) << 24

"""The compiled loops of the normalising wrappers.

A batch is flat, and is read in *lines* of several slots, since short loops are not vectorised.
`moments` is [mean, variance, deviation, 1 / deviation], repeated for each slot of a line.
"""

import math

import numpy as np

from gym3x.compiling.jit import inlined, kernel
from gym3x.kit.passes import compiled_pass
from gym3x.types_np import Array

_LARGEST = 3.4e38  # a deviation must fit in a float32


@inlined
def _line_starts(part: int, parts: int, values: Array, width: int) -> range:
    lines = (len(values) + width - 1) // width
    return range(part * lines // parts * width, (part + 1) * lines // parts * width, width)


@compiled_pass
def add_up(part: int, values: Array, moments: Array, totals: Array) -> None:
    """`totals[part]` = the sums of this part's distances from the mean, and of their squares."""
    mean, sums, squares = moments[0], totals[part, 0], totals[part, 1]
    for place in range(len(mean)):
        sums[place] = squares[place] = 0.0
    for start in _line_starts(part, len(totals), values, len(mean)):
        line = values[start : start + len(mean)]
        for place in range(len(line)):
            distance = line[place] - mean[place]
            sums[place] += distance
            squares[place] += distance * distance


@kernel
def merge(
    totals: Array, size: int, count: float, added: int, epsilon: float, old: Array, new: Array
) -> bool:
    """`new` = the moments of the `count` slots in `old` and the `added` ones in `totals`.

    Returns whether all of that is finite.
    """
    is_finite, sums, squares = True, totals[0, 0], totals[0, 1]
    for part in range(1, len(totals)):
        for place in range(len(sums)):
            sums[place] += totals[part, 0, place]
            squares[place] += totals[part, 1, place]
    for element in range(size):
        shift, spread = 0.0, count * old[1, element]
        for place in range(element, len(sums), size):
            shift += sums[place]
            spread += squares[place]
        shift /= count + added
        variance = spread / (count + added) - shift * shift
        if variance < 0.0:  # by rounding
            variance = 0.0
        mean, deviation = old[0, element] + shift, math.sqrt(variance + epsilon)
        is_finite &= deviation <= _LARGEST  # false for NaN too
        for place in range(element, len(sums), size):
            new[0, place], new[1, place] = mean, variance
            new[2, place], new[3, place] = deviation, 1.0 / deviation
    return is_finite


@compiled_pass
def standardize(
    part: int, values: Array, parts: int, moments: Array, limit: float, out: Array
) -> None:
    mean, scale, high = moments[0], moments[3], np.float32(limit)
    for start in _line_starts(part, parts, values, len(mean)):
        line, shown = values[start : start + len(mean)], out[start:]
        for place in range(len(line)):
            value = np.float32((line[place] - mean[place]) * scale[place])
            value = high if value > high else value  # unlike min, this keeps a NaN
            shown[place] = -high if value < -high else value

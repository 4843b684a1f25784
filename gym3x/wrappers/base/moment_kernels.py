"""The compiled loops of the normalising wrappers. Rows are [slot, element]."""

import math

from gym3x.compiling.jit import kernel
from gym3x.types_np import Array

_LARGEST = 3.4e38  # a deviation must fit in a float32


@kernel
def merge(rows: Array, count: float, epsilon: float, old: Array, new: Array) -> bool:
    """`new` = [mean, variance, deviation] of `rows` and of the `count` that `old` covers.

    Returns whether all of that is finite.
    """
    middle, squares = new[0], new[1]
    slots, size = rows.shape
    for element in range(size):
        middle[element] = squares[element] = 0.0
    for slot in range(slots):
        for element in range(size):
            middle[element] += rows[slot, element]
    for element in range(size):
        middle[element] /= slots
    for slot in range(slots):
        for element in range(size):
            squares[element] += (rows[slot, element] - middle[element]) ** 2
    share, is_finite = slots / (count + slots), True
    for element in range(size):
        shift = middle[element] - old[0, element]
        older = (1 - share) * (old[1, element] + share * shift * shift)
        new[0, element] = old[0, element] + share * shift
        new[1, element] = older + share * squares[element] / slots
        new[2, element] = math.sqrt(new[1, element] + epsilon)
        is_finite &= new[2, element] <= _LARGEST  # false for NaN too
    return is_finite


@kernel
def standardize(rows: Array, moments: Array, out: Array) -> None:
    mean, deviation = moments[0], moments[2]
    for slot in range(rows.shape[0]):
        for element in range(rows.shape[1]):
            out[slot, element] = (rows[slot, element] - mean[element]) / deviation[element]

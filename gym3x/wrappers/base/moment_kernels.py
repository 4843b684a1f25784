"""The compiled loops of the normalising wrappers. Rows are [slot, element]."""

import math

from gym3x.compiling.jit import kernel
from gym3x.types_np import Array


@kernel
def take_in(rows: Array, count: float, epsilon: float, moments: Array) -> None:
    """Merge `rows` into [mean, variance, deviation, two rows of scratch], which cover `count`."""
    mean, variance, deviation = moments[0], moments[1], moments[2]
    middle, squares = moments[3], moments[4]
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
    share = slots / (count + slots)
    for element in range(size):
        shift = middle[element] - mean[element]
        mean[element] += share * shift
        older = (1 - share) * (variance[element] + share * shift * shift)
        variance[element] = older + share * squares[element] / slots
        deviation[element] = math.sqrt(variance[element] + epsilon)


@kernel
def standardize(rows: Array, moments: Array, out: Array) -> None:
    mean, deviation = moments[0], moments[2]
    for slot in range(rows.shape[0]):
        for element in range(rows.shape[1]):
            out[slot, element] = (rows[slot, element] - mean[element]) / deviation[element]

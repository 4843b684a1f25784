"""Random draws for a game's rules, each from the world's own stream."""

import math

import numpy as np

from gym3x.compiling.jit import Record, merged
from gym3x.kit.streams import as_uniform, random_bits
from gym3x.types_np import Array


@merged
def _next(world: Record) -> float:
    bits = random_bits(world._key, world._draws)
    world._draws += np.uint64(1)
    return float(as_uniform(bits))


def uniform(world: Record, low: float = 0.0, high: float = 1.0) -> float:
    """A number from `low` up to, but not including, `high`."""
    return low + (high - low) * _next(world)


def integer(world: Record, low: int, high: int) -> int:
    """A whole number from `low` to `high - 1`."""
    if high <= low:
        raise ValueError("integer needs a high that is above its low")
    return int(low) + int(_next(world) * (int(high) - int(low)))


def chance(world: Record, probability: float) -> bool:
    """True with this probability."""
    return _next(world) < probability


def normal(world: Record, mean: float = 0.0, deviation: float = 1.0) -> float:
    """A draw from the normal distribution."""
    radius = math.sqrt(-2.0 * math.log(1.0 - _next(world)))
    return mean + deviation * radius * math.cos(2.0 * math.pi * _next(world))


def choice(world: Record, weights: Array) -> int:
    """An index into an array or tuple of weights, in proportion to them."""
    total, last = 0.0, -1
    for index in range(len(weights)):
        if not 0 <= weights[index] < math.inf:
            raise ValueError("choice needs finite weights of 0 or more")
        total += weights[index]
        last = index if weights[index] > 0 else last
    if last < 0:
        raise ValueError("choice needs a weight above 0")
    left = total * _next(world)
    for index in range(last):
        left -= weights[index]
        if left < 0:
            return index
    return last


def shuffle(world: Record, values: Array) -> None:
    """Put a flat array in a random order, in place."""
    if values.ndim != 1:
        raise ValueError("shuffle needs a flat array")
    for index in range(len(values) - 1, 0, -1):
        other = integer(world, 0, index + 1)
        values[index], values[other] = values[other], values[index]

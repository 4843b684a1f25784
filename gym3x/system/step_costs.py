"""Tell the cost of an env's steps from that of the resets inside them."""

import numpy as np

from gym3x.types_np import Array


def seconds_a_reset(seconds: Array, endings: Array) -> float:
    """How much longer a step takes for each episode that it ends, by least squares.

    It is 0 if every step ended as many, since nothing then tells the two apart.

    >>> seconds_a_reset(np.array([1.0, 1.0, 7.0]), np.array([0, 0, 3]))
    2.0
    """
    surplus = endings - np.mean(endings)
    if not surplus.any():
        return 0.0
    slope = surplus @ seconds / (surplus @ surplus)
    return float(np.clip(slope, 0.0, np.sum(seconds) / np.sum(endings)))

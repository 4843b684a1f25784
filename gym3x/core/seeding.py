"""Random streams: world i of a batch with seed s draws from the stream s + i.

A stream is a key and a count of draws. Draw n is a hash of the two (SplitMix64), so that any
world's next values cost the same whatever the batch, and are the same in NumPy and in kernels.
"""

import secrets
from typing import Any

import numpy as np

from gym3x.core.options import whole_number
from gym3x.types_np import Array

_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_FIRST_FACTOR = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_FACTOR = np.uint64(0x94D049BB133111EB)


def seed_or_random(seed: int | None) -> int:
    """A checked seed, or an unpredictable one in place of None."""
    return secrets.randbits(62) if seed is None else whole_number("seed", seed)


def stream_keys(seed: int, worlds: Array) -> Array:
    """The uint64 keys of these worlds' streams, hashed so that neighbours are unrelated."""
    numbers = worlds.astype(np.uint64) + np.uint64(seed % 2**64)
    return np.asarray(random_bits(_STRIDE, numbers))


def random_bits(key: Any, draw: Any) -> Any:
    """Draw number `draw` of the stream `key`: 64 random bits. Both are uint64, or such arrays."""
    bits = key + draw * _STRIDE
    bits ^= bits >> np.uint64(30)
    bits *= _FIRST_FACTOR
    bits ^= bits >> np.uint64(27)
    bits *= _SECOND_FACTOR
    bits ^= bits >> np.uint64(31)
    return bits

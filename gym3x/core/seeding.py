"""Seeds, and the random stream that each world draws from.

A stream is a key and a count of draws. Draw n is a hash of the two (SplitMix64), so that any
world's next values cost the same whatever the batch, and are the same in NumPy and in kernels.
"""

import secrets
from collections.abc import Sequence
from typing import Any

import numpy as np

from gym3x.core.options import whole_number
from gym3x.types_np import Array

# The worlds of a seed step through its low 31 bits, by the golden ratio of that range.
_WORLD_STRIDE, _LOW_BITS = 0x4F1BBCDD, 2**31 - 1
_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_FIRST_FACTOR = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_FACTOR = np.uint64(0x94D049BB133111EB)


def world_seed(seed: int, world: int) -> int:
    """The seed of one world of a batch. World 0 keeps `seed`, and other seeds' worlds are far away.

    Offsets add up, so a part of a batch that starts at world n is seeded with `world_seed(seed,
    n)`. A seed below 2**31 gives seeds below 2**31, which any outside env accepts.

    >>> world_seed(7, 0), world_seed(world_seed(7, 2), 3) == world_seed(7, 5)
    (7, True)
    """
    seed, world = whole_number("seed", seed), whole_number("world", world, -_LOW_BITS)
    return seed & ~_LOW_BITS | (seed + world * _WORLD_STRIDE) & _LOW_BITS


def world_seeds(seed: int, worlds: Array) -> Array:
    """`world_seed` of each, as uint64."""
    low = ((seed & _LOW_BITS) + worlds.astype(np.int64) * _WORLD_STRIDE) & _LOW_BITS
    return low.astype(np.uint64) | np.uint64(seed % 2**64 & ~_LOW_BITS)


def is_seed_list(seed: Any) -> bool:
    return isinstance(seed, (Sequence, np.ndarray)) and not isinstance(seed, (str, bytes))


def seed_or_random(seed: int | None) -> int:
    """A checked seed, or an unpredictable one in place of None."""
    return secrets.randbits(62) if seed is None else whole_number("seed", seed)


def stream_keys(seed: int, worlds: Array) -> Array:
    """The uint64 keys of these worlds' streams."""
    return keys_of(world_seeds(seed, worlds))


def keys_of(seeds: Array, purpose: int = 0) -> Array:
    """A key for each world's seed. Each `purpose` has streams that are unrelated to the others'."""
    return np.asarray(random_bits(_STRIDE, seeds) ^ np.uint64(purpose))


def random_bits(key: Any, draw: Any) -> Any:
    """Draw number `draw` of the stream `key`: 64 random bits. Both are uint64, or such arrays."""
    bits = key + draw * _STRIDE
    bits ^= bits >> np.uint64(30)
    bits *= _FIRST_FACTOR
    bits ^= bits >> np.uint64(27)
    bits *= _SECOND_FACTOR
    bits ^= bits >> np.uint64(31)
    return bits


def as_uniform(bits: Any) -> Any:
    """Random bits as numbers in [0, 1)."""
    return (bits >> np.uint64(11)) / 2.0**53

"""Random values of any space, each slot's from a stream of its own."""

import numpy as np

from gym3x import types_np
from gym3x.core.seeding import random_bits
from gym3x.types import Real, TensorType
from gym3x.types_np import Array


def draw(space: TensorType, keys: Array, counts: Array) -> Array:
    """Value number `counts[..., i]` of the stream `keys[i]`, distributed as `types_np.sample`."""
    eltype, shape = space.eltype, (*counts.shape, *space.shape)
    if isinstance(eltype, Real):
        bits = _words(keys, counts, space.size).reshape(shape)
        uniform = (bits >> np.uint64(32)).astype(np.uint32) / 2.0**32
        angle = bits.astype(np.uint32).astype(np.float32) * np.float32(2 * np.pi / 2.0**32)
        values = np.sqrt(-2.0 * np.log(1.0 - uniform)) * np.cos(angle)  # Box and Muller's method
        if eltype.bounded:
            values = types_np.fit_to_bounds(eltype, values, uniform)
        return np.asarray(values, eltype.dtype)
    low, high = (np.asarray(bound).astype(np.uint64) for bound in (eltype.low, eltype.high))
    choices = np.add(np.subtract(high, low), np.uint64(1))  # wraps to 0 for all 2**64 values
    if np.all(choices == 256) and eltype.dtype == np.uint8:  # pictures: eight values a word
        words = _words(keys, counts, -(-space.size // 8)).astype("<u8", copy=False)
        return words.view(np.uint8)[..., : space.size].reshape(shape)
    bits = _words(keys, counts, space.size).reshape(shape)
    if choices.ndim == 0 and 0 < choices < 2**32:
        bits >>= np.uint64(32)  # scaling is several times faster than a remainder
        bits *= choices
        bits >>= np.uint64(32)
    else:
        np.remainder(bits, choices, out=bits, where=choices != 0)
    bits += low
    return bits.astype(eltype.dtype)


def _words(keys: Array, counts: Array, length: int) -> Array:
    """`length` random uint64 for each count."""
    draws = counts[..., np.newaxis] * np.uint64(length) + np.arange(length, dtype=np.uint64)
    return np.asarray(random_bits(keys[:, np.newaxis], draws))

"""Random numbers inside kernels, from each world's own stream."""

from typing import Any

import numpy as np

from gym3x.compiling.jit import COMPILED, inlined
from gym3x.core import seeding
from gym3x.types_np import Array

random_bits: Any = inlined(seeding.random_bits)
as_uniform: Any = inlined(seeding.as_uniform)
if not COMPILED:
    random_bits = np.errstate(over="ignore")(random_bits)  # wrapping round is the point


@inlined
def uniform(keys: Array, draws: Array, world: int) -> float:
    """The next number in [0, 1) of one world's stream."""
    bits = random_bits(keys[world], draws[world])
    draws[world] += np.uint64(1)
    return float(as_uniform(bits))

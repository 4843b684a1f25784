"""Vector lanes across worlds: run one rule on several worlds in each machine instruction.

A *block* holds `LANES` worlds, and each of its numbers is an array with one lane a world. Index
it with a lane for one world, or with a *pack* for `PACK` worlds at once; the same arithmetic works
on both, and rounds the same. A *lane set* is an int with one bit a lane. The usual shape is a
cheap test on packs, then plain code for the few lanes that need it:

    low = 0
    for at in packs(worlds):
        ball.y[at] += ball.vy[at]
        low |= lane_set(ball.y[at] > floor, at)
    for lane in lanes(low):
        ball.vy[lane] *= -0.5

These are all the operations that compile. Any other, such as `**`, `and`, or `if` on flags, does
not, even where NumPy lets it run under `NUMBA_DISABLE_JIT=1`.

    on floats      + - * /  and  += -= *= /=,  -x, abs, np.sqrt, np.minimum, np.maximum, clip
      (a pack of a float64 array; a plain number may stand on either side)
    giving flags   < <= > >= == !=,  within(lane set, pack)
    on flags       & | ^ ~ == !=  and  &= |= ^=
    from flags     where(flags, floats, floats), one_if(flags), lane_set(flags, pack)
    on lane sets   a & b is those in both, a | b those in either, a & ~b those of a not in b;
                   has, only, only_if, with_lane, with_lanes;  lanes to loop over one
    writing out    as_rows, put_rows
"""

from typing import Any

import numpy as np

from gym3x.compiling import lanes_llvm  # noqa: F401  (teaches Numba the vector types)
from gym3x.compiling.lanes import *  # noqa: F403
from gym3x.compiling.lanes import LANES as LANES
from gym3x.system.buffers import CACHE_LINE
from gym3x.types_np import Array

BLOCK_RECORDS: dict[np.dtype[Any], tuple[tuple[str, ...], tuple[str, ...]]] = {}
"""The lane sets and the counts of each `block_record`."""
_LANE_BITS = 1 << np.arange(LANES, dtype=np.int64)


def fields(dtype: str, names: str, *shape: int) -> list[tuple[Any, ...]]:
    """Fields of one type, whose names are separated by spaces."""
    return [(name, dtype, shape) for name in names.split()]


def record(*parts: tuple[Any, ...]) -> np.dtype[Any]:
    """A record dtype whose fields read as attributes, compiled or not."""
    assert not any(hasattr(np.record, name) for name, *_ in parts), "NumPy would hide that field"
    return np.dtype((np.record, np.dtype(list(parts), align=True)))


def block_record(
    per_lane: list[tuple[Any, ...]], *lane_sets: str, counts: tuple[str, ...] = ()
) -> np.dtype[Any]:
    """A record for one block: these `fields` with a lane a world, then int64 fields.

    On a GPU each lane has its own counts. A block's count is their bitwise or, which must be able
    to stand for any of them.
    """
    parts = [(name, dtype, (*shape, LANES)) for name, dtype, shape in per_lane]
    parts += fields("i8", " ".join(lane_sets + counts))
    spare = -record(*parts).itemsize % CACHE_LINE
    dtype = record(*parts, *([("padding", "u1", (spare,))] if spare else []))
    BLOCK_RECORDS[dtype] = lane_sets, counts
    return dtype


def by_world(field: Array, worlds: int) -> Array:
    """A per-lane field [blocks, ..., LANES] as a new array [worlds, ...]."""
    lanes_second = field.transpose(0, -1, *range(1, field.ndim - 1))
    return lanes_second.copy().reshape(-1, *field.shape[1:-1])[:worlds]


def flags_by_world(lane_sets: Array, worlds: int) -> Array:
    """Lane sets [blocks, ...] as bools [worlds, ...]."""
    return by_world(lane_sets[..., np.newaxis] & _LANE_BITS != 0, worlds)


def as_lane_sets(worlds: Array, blocks: int) -> Array:
    """For each block, the lanes of these worlds."""
    flags = np.zeros(blocks * LANES, bool)
    flags[worlds] = True
    return np.packbits(flags, bitorder="little").view(f"<u{LANES // 8}")


def mark_restarts(blocks: Array, worlds: Array, keys: Array | None) -> None:
    """For block records with `to_restart` and, for each lane, a stream's `key` and `draws`."""
    if keys is not None:
        places = np.divmod(worlds, LANES)
        blocks["key"][places], blocks["draws"][places] = keys, 0
    blocks["to_restart"] = as_lane_sets(worlds, len(blocks))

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

The bodies here are what runs with `NUMBA_DISABLE_JIT=1`; `lanes_llvm` holds the compiled forms.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gym3x.system.buffers import CACHE_LINE, aligned_bytes
from gym3x.types_np import Array

LANES = 32
PACK = 8
_LANE_BITS = 1 << np.arange(LANES, dtype=np.int64)

Pack = Any
Floats = Any
"""One float64 for each world of a pack, or a plain float for one lane."""


def packs(count: int) -> Iterator[Pack]:
    """The packs that cover a block's first `count` lanes."""
    return (np.arange(start, start + PACK) for start in range(0, count, PACK))


def lanes(members: int) -> Iterator[int]:
    """The lanes of a lane set, ascending."""
    return (lane for lane in range(LANES) if members >> lane & 1)


def lane_set(flags: Any, at: Pack) -> int:
    """The lanes of the pack `at` in which `flags` is true."""
    return sum(1 << int(lane) for lane in at[flags])


def within(members: int, at: Pack) -> Any:
    """Flags that say which lanes of the pack `at` are in a lane set."""
    return (int(members) >> at & 1).astype(bool)


def where(flags: Any, if_true: Floats, if_false: Floats) -> Floats:
    """Choose lane by lane."""
    return np.where(flags, if_true, if_false)


def one_if(flags: Any) -> Floats:
    """1.0 in the lanes where `flags` is true, and 0.0 in the others."""
    return np.where(flags, 1.0, 0.0)


def clip(values: Floats, low: Floats, high: Floats) -> Floats:
    """Like `np.minimum` and `np.maximum` on packs, it is not meant for NaN."""
    return np.minimum(np.maximum(values, low), high)


def as_rows(a: Floats, b: Floats, c: Floats, d: Floats, limit: float) -> Any:
    """For each lane of a pack, the float32 row (a, b, c, d), clipped to ±limit. NaN is -limit."""
    rows = np.stack([np.broadcast_to(column, PACK) for column in (a, b, c, d)], axis=1)
    return np.fmin(np.fmax(rows, -limit), limit).astype(np.float32)


def put_rows(out: Array, rows: Any, at: Pack, members: int, start: int, stride: int) -> None:
    """Write the rows of the lanes in `members` to the flat `out`, at `start + lane * stride`."""
    for lane, row in zip(at, rows):
        if members >> lane & 1:
            out[start + lane * stride :][:4] = row


def fields(dtype: str, names: str, *shape: int) -> list[tuple[Any, ...]]:
    """Fields of one type, whose names are separated by spaces."""
    return [(name, dtype, shape) for name in names.split()]


def record(*parts: tuple[Any, ...]) -> np.dtype[Any]:
    """A record dtype whose fields read as attributes, compiled or not."""
    assert not any(hasattr(np.record, name) for name, *_ in parts), "NumPy would hide that field"
    return np.dtype((np.record, np.dtype(list(parts), align=True)))


def block_record(per_lane: list[tuple[Any, ...]], *shared: str) -> np.dtype[Any]:
    """A record for one block: these `fields` with a lane a world, then int64 fields."""
    parts = [(name, dtype, (*shape, LANES)) for name, dtype, shape in per_lane]
    parts += fields("i8", " ".join(shared))
    spare = -record(*parts).itemsize % CACHE_LINE
    return record(*parts, *([("padding", "u1", (spare,))] if spare else []))


def aligned_zeros(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    return aligned_bytes(int(np.prod(shape)) * dtype.itemsize).view(dtype).reshape(shape)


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

"""The operations on lanes, as `NUMBA_DISABLE_JIT=1` runs them. `lanes_llvm` compiles each one.

Games import them from `kit.lanes`, which explains them.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gym3x.types_np import Array

LANES = 32
PACK = 8

Pack = Any
Floats = Any
"""One float64 for each world of a pack, or a plain float for one lane."""


def packs(count: int) -> Iterator[Pack]:
    """The packs that cover a block's first `count` lanes."""
    return (np.arange(start, start + PACK) for start in range(0, count, PACK))


def lanes(members: int) -> Iterator[int]:
    """The lanes of a lane set, ascending."""
    return (lane for lane in range(LANES) if has(members, lane))


def lane_set(flags: Any, at: Pack) -> int:
    """The lanes of the pack `at` in which `flags` is true."""
    return sum(only(lane) for lane in at[flags])


def within(members: int, at: Pack) -> Any:
    """Flags that say which lanes of the pack `at` are in a lane set."""
    return (int(members) >> at & 1).astype(bool)


def has(members: int, lane: int) -> bool:
    """Whether a lane is in a lane set."""
    return bool(members >> lane & 1)


def only(lane: int) -> int:
    """The lane set of just this lane."""
    return 1 << int(lane)


def only_if(condition: Any, lane: int) -> int:
    """That set if `condition` holds, and else the empty one."""
    return int(bool(condition)) << int(lane)


def with_lane(members: int, lane: int, is_in: Any) -> int:
    """A lane set with one lane put in or taken out."""
    return members & ~only(lane) | only_if(is_in, lane)


def with_lanes(members: int, chosen: int, source: int) -> int:
    """A lane set whose `chosen` lanes are as they are in `source`."""
    return members & ~chosen | source & chosen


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
        if has(members, lane):
            out[start + lane * stride :][:4] = row

"""Copy a game's fields to and from saved records, by a table of their addresses.

Each `per_...` function describes one copy, between `saved`, a view into one record, and `live`, a
view of that field in every world. One compiled loop then serves every game in both directions.
Assigning the same views with NumPy is slower; docs/design.md has the figures.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gym3x.compiling.jit import Record, inlined, merged
from gym3x.compiling.memory import array_at
from gym3x.kit.lanes import LANES, fields, has, record, with_lane
from gym3x.kit.passes import compiled_pass
from gym3x.types_np import Array

# How the kernel keeps a value: as it is saved, as a float64 though it is whole, or in a lane set.
_BYTES, _WHOLE_FLOAT, _BIT = range(3)
_RUN = record(  # one value, or several that lie side by side in both places
    *fields("i8", "saved length kind"),  # its offset and size in a saved record
    *fields("i8", "live block_stride lane_stride"),  # its address in world 0, and the steps onward
    *fields("i8", "counter rank"),  # with a counter's address, it is copied only if count > rank
)
_NO_BLANK = np.empty(0, np.uint8)
_Place = tuple[int, int]
"""The address of a run in lane 0 of a block, and how far on it is in each next lane."""


def per_world(saved: Array, live: Array, used: Array | None = None) -> Array:
    """`live` is [worlds, ...]. With `used` [worlds], only so many of each one's items count."""
    runs = _runs(saved, live[0, ...], LANES * live.strides[0], live.strides[0])
    if used is not None:
        assert used.strides[0] == live.strides[0]
        assert not runs["kind"].any()
        runs["counter"], runs["rank"] = used.ctypes.data, np.arange(len(saved))
    return runs


def per_lane(saved: Array, live: Array) -> Array:
    """`live` is [blocks, ..., LANES]."""
    return _runs(saved, live[0, ..., 0], live.strides[0], live.strides[-1])


def per_bit(saved: Array, lane_sets: Array) -> Array:
    """`lane_sets` is [blocks, ...]."""
    runs = _runs(saved, lane_sets[0, ...], lane_sets.strides[0], 0)
    runs["kind"] = _BIT
    return runs


def _runs(saved: Array, live: Array, block_stride: int, lane_stride: int) -> Array:
    assert saved.shape == live.shape
    runs = np.zeros(saved.size, _RUN)
    runs["saved"], runs["live"] = _addresses(saved), _addresses(live)
    runs["block_stride"], runs["lane_stride"] = block_stride, lane_stride
    runs["length"] = min(saved.itemsize, live.itemsize)  # a wider integer gives its low bytes
    if live.dtype == np.float64 and saved.dtype.kind != "f":
        assert saved.dtype in (np.int64, np.uint32, np.uint8)
        runs["kind"] = _WHOLE_FLOAT
    else:
        assert live.dtype == saved.dtype or "f" not in live.dtype.kind + saved.dtype.kind
    return runs


def _addresses(view: Array) -> Array:
    places = np.indices(view.shape).reshape(view.ndim, view.size)
    return np.asarray(view.ctypes.data + np.array(view.strides, np.int64) @ places)


def copy_table(example: Array, copies: Iterable[Array]) -> Array:
    """For `copy_fields`, from copies into the record `example`. Adjacent bytes become one run."""
    runs = np.concatenate(list(copies))
    runs["saved"] -= example.ctypes.data
    runs = runs[np.argsort(runs["saved"])]  # a counter is saved, and so restored, before its items
    before, after = runs[:-1], runs[1:]
    joins_on = before["kind"] == _BYTES
    for name in ("saved", "live"):
        joins_on &= before[name] + before["length"] == after[name]
    for name in ("kind", "block_stride", "lane_stride", "counter", "rank"):
        joins_on &= before[name] == after[name]
    starts = np.flatnonzero(np.append(True, ~joins_on))
    table = runs[starts].astype(_RUN)
    table["length"] = np.add.reduceat(runs["length"], starts)
    return table


def copy_fields(table: Array, rows: Array, offset: int, start: int, blank: Array | None) -> None:
    """Between the worlds from `start` on, and the records at `offset` in each of these rows.

    With `blank`, each row is filled with that and then saved to. Without, the worlds are restored.
    """
    blocks = -(-(start + len(rows)) // LANES) - start // LANES
    (rows := rows.view()).flags.writeable = False  # so that one compile serves both ways
    _copy_block(blocks, rows, table, offset, start, _NO_BLANK if blank is None else blank)


@compiled_pass
def _copy_block(
    number: int, rows: Array, table: Array, offset: int, start: int, blank: Array
) -> None:
    block, stride = start // LANES + number, rows.shape[1]
    chosen = range(max(start - block * LANES, 0), min(start + len(rows) - block * LANES, LANES))
    lane_0_row = int(np.int64(rows.ctypes.data)) + (block * LANES - start) * stride
    source = int(np.int64(blank.ctypes.data)), 0
    for lane in chosen:
        _move_bytes(source, (lane_0_row, stride), lane, len(blank))
    for run in table:
        _copy_run(run, block, chosen, lane_0_row + offset, stride, len(blank) > 0)


@inlined
def _copy_run(
    run: Record, block: int, chosen: range, lane_0_record: int, stride: int, saves: bool
) -> None:
    """Each kind of run has a loop of its own, so that no loop asks which kind it is."""
    saved = lane_0_record + run.saved, stride
    live = run.live + block * run.block_stride, run.lane_stride
    source, target = (live, saved) if saves else (saved, live)
    if run.counter:
        counts = run.counter + block * run.block_stride, run.lane_stride
        for lane in chosen:
            if _at(counts, lane, 1, np.int64)[0] > run.rank:
                _move_bytes(source, target, lane, run.length)
    elif run.kind == _BIT:
        _copy_flags(saved, _at(live, 0, 1, np.int64), chosen, saves)
    elif run.kind == _WHOLE_FLOAT:
        if run.length == 8:
            _convert(saved, np.int64, live, chosen, saves)
        elif run.length == 4:
            _convert(saved, np.uint32, live, chosen, saves)
        else:
            _convert(saved, np.uint8, live, chosen, saves)
    elif run.length == 8:
        for lane in chosen:
            _at(target, lane, 1, np.int64)[0] = _at(source, lane, 1, np.int64)[0]
    else:
        for lane in chosen:
            _move_bytes(source, target, lane, run.length)


@merged
def _at(place: _Place, lane: int, size: int, dtype: Any) -> Array:
    return array_at(place[0] + lane * place[1], size, dtype)


@inlined
def _move_bytes(source: _Place, target: _Place, lane: int, size: int) -> None:
    old, new = _at(source, lane, size, np.uint8), _at(target, lane, size, np.uint8)
    for byte in range(size):
        new[byte] = old[byte]


@inlined
def _copy_flags(saved: _Place, lane_set: Array, chosen: range, saves: bool) -> None:
    members = lane_set[0]
    for lane in chosen:
        flag = _at(saved, lane, 1, np.uint8)
        if saves:
            flag[0] = has(members, lane)
        else:
            members = with_lane(members, lane, flag[0])
    lane_set[0] = members


@inlined
def _convert(saved: _Place, dtype: Any, live: _Place, chosen: range, saves: bool) -> None:
    for lane in chosen:
        whole, number = _at(saved, lane, 1, dtype), _at(live, lane, 1, np.float64)
        if saves:
            whole[0] = number[0]
        else:
            number[0] = whole[0]

"""Where the kernel keeps each saved field, as a table that one loop copies by, either way.

A link joins `saved`, a view into one record, with `live`, a view of that field in every world.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gym3x.compiling.jit import Record, inlined, kernel
from gym3x.kit.lanes import LANES, fields, record
from gym3x.kit.memory import array_at
from gym3x.types_np import Array

_BYTES, _WHOLE_FLOAT, _BIT = range(3)  # how a value is kept live
_RUN = record(
    *fields("i8", "saved length kind"),  # where it is in a record
    *fields("i8", "live block_stride lane_stride"),  # where it is for world 0, and for the others
    *fields("i8", "counter rank"),  # it is in use if the int64 at `counter` is above `rank`
)


def per_world(saved: Array, live: Array, used: Array | None = None) -> Array:
    """`live` is [worlds, ...]. With `used` [worlds], only so many of each one's items count."""
    runs = _runs(saved, live[0, ...], LANES * live.strides[0], live.strides[0])
    if used is not None:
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
    runs["length"] = min(saved.itemsize, live.itemsize)  # the low bytes, which suits small counts
    if live.dtype == np.float64 and saved.dtype.kind != "f":
        assert saved.dtype in (np.int64, np.uint32, np.uint8)
        runs["kind"] = _WHOLE_FLOAT
    else:
        assert live.dtype == saved.dtype or "f" not in live.dtype.kind + saved.dtype.kind
    return runs


def _addresses(view: Array) -> Array:
    places = np.indices(view.shape).reshape(view.ndim, view.size)
    return np.asarray(view.ctypes.data + np.array(view.strides, np.int64) @ places)


def link_table(example: Array, links: Iterable[Array]) -> Array:
    """For `copy_fields`, from links into the record `example`. Adjacent bytes become one run."""
    runs = np.concatenate(list(links))
    runs["saved"] -= example.ctypes.data
    runs = runs[np.argsort(runs["saved"])]  # a counter is saved, and so restored, before its items
    before, after = runs[:-1], runs[1:]
    carries_on = before["kind"] == _BYTES
    for name in ("saved", "live"):
        carries_on &= before[name] + before["length"] == after[name]
    for name in ("kind", "block_stride", "lane_stride", "counter", "rank"):
        carries_on &= before[name] == after[name]
    starts = np.flatnonzero(np.append(True, ~carries_on))
    table = runs[starts].astype(_RUN)
    table["length"] = np.add.reduceat(runs["length"], starts)
    return table


@kernel
def copy_fields(
    table: Array, records: int, stride: int, start: int, stop: int, saves: bool
) -> None:
    """Between the worlds from `start` to `stop` and the records at the address `records`."""
    for run in table:
        for world in range(start, stop):
            lane = world % LANES
            shift = world // LANES * run.block_stride + lane * run.lane_stride
            if not run.counter or array_at(run.counter + shift, 1, np.int64)[0] > run.rank:
                saved = records + (world - start) * stride + run.saved
                _copy_run(run, saved, run.live + shift, lane, saves)


@inlined
def _copy_run(run: Record, saved: int, live: int, lane: int, saves: bool) -> None:
    if run.kind == _BYTES:
        _move(saved if saves else live, live if saves else saved, run.length)
    elif run.kind == _BIT:
        flag, members = array_at(saved, 1, np.uint8), array_at(live, 1, np.int64)
        if saves:
            flag[0] = members[0] >> lane & 1
        else:
            members[0] = members[0] & ~(1 << lane) | int(flag[0] != 0) << lane
    elif run.length == 8:
        _convert(array_at(saved, 1, np.int64), live, saves)
    elif run.length == 4:
        _convert(array_at(saved, 1, np.uint32), live, saves)
    else:
        _convert(array_at(saved, 1, np.uint8), live, saves)


@inlined
def _move(target: int, source: int, size: int) -> None:
    if size == 8:
        array_at(target, 1, np.int64)[0] = array_at(source, 1, np.int64)[0]
    else:
        to, of = array_at(target, size, np.uint8), array_at(source, size, np.uint8)
        for byte in range(size):
            to[byte] = of[byte]


@inlined
def _convert(whole: Any, live: int, saves: bool) -> None:
    number = array_at(live, 1, np.float64)
    if saves:
        whole[0] = number[0]
    else:
        number[0] = whole[0]

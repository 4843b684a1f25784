"""A grid that tells a disc which obstacles are near, and how far it may roam without asking again.

Each cell lists, in contact order, every obstacle that a disc centred in the cell might touch. A
cell that lists none also gives a *safe box*: a rectangle of such cells around it. The grid only
rules contacts out, and errs towards listing, so it never changes a result.

Cells that say the same share one *region*. There are few, so they stay in the processor's cache.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gym3x.compiling.jit import Record
from gym3x.games.haxball.kernel.obstacles import LONG_ARC, PLANE, ROUND, STRAIGHT
from gym3x.kit.lanes import record
from gym3x.types_np import Array

_SIDES = ("left", "right", "top", "bottom")
REGION = record(
    *[(side, "f4") for side in _SIDES],  # the safe box, if any
    ("start", "u4"),  # where its list starts in `nearby`; END_OF_LIST closes it
)
END_OF_LIST = 2**16 - 1

_MOST_CELLS, _FEWEST_CELLS = 20_000, 64
_MOST_CELLS_IN_ALL = 200_000
_MOST_PAIRS = 20_000_000  # of a cell and an obstacle; bounds the time and memory to build


class Kind(NamedTuple):
    """Discs that can share a grid: the obstacles that they interact with, and their radius."""

    obstacles: tuple[int, ...]
    radius: float


class Grid(NamedTuple):
    cells: Array
    """[kinds, rows, columns]: each one's region. The outer ring stands for all beyond it."""
    regions: Array
    """REGION [kinds, regions]"""
    nearby: Array
    left: float
    top: float
    cell_size: float


def build_grid(obstacles: Array, kinds: Sequence[Kind], half_x: float, half_y: float) -> Grid:
    pairs = sum(len(kind.obstacles) for kind in kinds) + 1
    count = min(_MOST_CELLS, _MOST_CELLS_IN_ALL // len(kinds), _MOST_PAIRS // pairs)
    size = math.sqrt(4 * half_x * half_y / max(count, _FEWEST_CELLS))
    x_edges, y_edges = (
        size * np.arange(-math.ceil(half / size) - 1, math.ceil(half / size) + 2)
        for half in (half_x, half_y)
    )
    x, y = x_edges[np.newaxis, :-1] + size / 2, y_edges[:-1, np.newaxis] + size / 2
    reach = size * 0.71  # half a diagonal, and room for the rounding of cell numbers and boxes
    used = {index for kind in kinds for index in kind.obstacles}
    with np.errstate(all="ignore"):
        gaps = {index: _gap(obstacles[index], x, y, reach) for index in used}

    cells = np.zeros((len(kinds), y.size, x.size), np.uint16)
    regions, nearby = [], list[int]()
    for kind, kind_cells in zip(kinds, cells):
        near = np.ones((len(kind.obstacles) + 1, y.size, x.size), bool)
        for layer, index in zip(near, kind.obstacles):
            layer[1:-1, 1:-1] = ~(gaps[index][1:-1, 1:-1] > kind.radius)  # NaN counts as near
        by_cell = near.reshape(len(near), -1).T
        examples, list_numbers = _distinct(np.packbits(by_cell, axis=1))
        names, starts = np.array([*kind.obstacles, END_OF_LIST]), []
        for example in examples:
            starts.append(len(nearby))
            nearby += names[by_cell[example]].tolist()
        each = np.zeros(kind_cells.shape, REGION)
        each["start"].flat = np.take(starts, list_numbers)
        _add_safe_boxes(each, near[:-1].any(axis=0), x_edges, y_edges)
        examples, kind_cells.flat = _distinct(each.reshape(-1, 1).view(np.uint8))
        regions.append(each.ravel()[examples])
    table = np.zeros((len(kinds), max(map(len, regions))), REGION)
    for row, own in zip(table, regions):
        row[: len(own)] = own
    return Grid(cells, table, np.array(nearby, np.uint16), x_edges[0], y_edges[0], size)


def _distinct(rows: Array) -> tuple[Array, Array]:
    """One row's number for each distinct row of bytes; and which of those each row equals."""
    whole = np.ascontiguousarray(rows).view(f"V{rows.shape[1]}").ravel()
    changes = np.append(True, whole[1:] != whole[:-1])  # most are like the last, so sort the rest
    _, examples, numbers = np.unique(whole[changes], return_index=True, return_inverse=True)
    return np.flatnonzero(changes)[examples], numbers[changes.cumsum() - 1]


def _gap(shape: Record, x: Array, y: Array, reach: float) -> Array:
    """A radius below which no disc within `reach` of (x, y) can touch the shape."""
    reach += 1e-9 * (abs(shape.x) + abs(shape.y) + abs(shape.radius))
    sx, sy = x - shape.x, y - shape.y
    across = shape.nx * sx + shape.ny * sy
    along = shape.tx * sx + shape.ty * sy
    if shape.kind == PLANE:
        return np.asarray(across - shape.dist - reach)
    if shape.kind == ROUND:
        return np.asarray(np.sqrt(sx * sx + sy * sy) - abs(shape.radius) - reach)
    length = np.hypot(shape.tx, shape.ty)
    margin = reach * length
    if shape.kind == STRAIGHT:
        distance = across
        beside = (along < -margin) | (along > length * length + margin) | (length == 0)
    else:
        distance = np.sqrt(sx * sx + sy * sy) - shape.radius
        nearer_end = np.minimum(across, along)
        beside = nearer_end > margin if shape.kind == LONG_ARC else nearer_end < -margin
    distance = distance * np.sign(shape.bias) if shape.bias else np.abs(distance)
    return np.where(beside | (distance < -abs(shape.bias) - reach), np.inf, distance - reach)


def _add_safe_boxes(cells: Array, blocked: Array, x_edges: Array, y_edges: Array) -> None:
    """Grow each free cell into the largest free square around it, then stretch each side."""
    if not blocked.any():
        cells["left"] = cells["top"] = -np.inf
        cells["right"] = cells["bottom"] = np.inf
        return
    height, width = blocked.shape
    totals: Array = np.pad(
        blocked.cumsum(0, np.int32).cumsum(1, np.int32), ((1, 0), (1, 0))
    ).ravel()
    rows, columns = np.nonzero(~blocked)
    box = np.array([columns, columns + 1, rows, rows + 1], np.int32)
    limits = np.array([[width], [width], [height], [height]], np.int32)
    outward = np.diag(np.array([-1, 1, -1, 1], np.int32))
    for direction in (outward.sum(axis=0, dtype=np.int32), *outward):
        for power in reversed(range(max(width, height).bit_length())):
            grown = np.clip(box + (direction[:, np.newaxis] << power), 0, limits)
            left, right, top, bottom = (grown[side] for side in range(4))
            top, bottom = top * (width + 1), bottom * (width + 1)
            inside = totals[bottom + right] - totals[bottom + left]
            np.copyto(box, grown, where=inside == totals[top + right] - totals[top + left])
    cells["left"] = cells["top"] = np.inf
    cells["right"] = cells["bottom"] = -np.inf
    sides = zip(_SIDES, (x_edges, x_edges, y_edges, y_edges), box)
    for side, edges, numbers in sides:
        cells[side][rows, columns] = edges[numbers]

"""What is in view, as numbers: a grid of kinds, the nearest entities, and the player's own.

A batch's output holds each of `parts` for all the slots, and then the next.
"""

import math
from typing import Any

import numpy as np

from gym3x.compiling import pixels as vectors
from gym3x.compiling.jit import Record, helper, inlined
from gym3x.compiling.memory import array_at
from gym3x.compiling.pixels import NARROW, WIDE
from gym3x.compiling.scratch import scratch
from gym3x.games.arcade.engine.layout import PLAYER_HEIGHT, Stage
from gym3x.games.arcade.rules.motion import HEADING_X, HEADING_Y, TURNS
from gym3x.games.arcade.rules.world import (
    EMPTY,
    ENTITY_KINDS,
    FOLLOW,
    GONE,
    MOST_SIDE,
    PINNED,
    PLAYER,
    TILE_KINDS,
    VERTICAL,
    WALL,
    Entity,
    World,
)
from gym3x.types_np import Array

KIND = np.int16  # wrappers and adapters would take bytes for pixels
NEAR = 8  # entities that are listed
NEAR_NUMBERS = ("dx", "dy", "vx", "vy", "width", "height")
PLAYER_NUMBERS = ("x", "y", "vx", "vy", "width", "facing x", "facing y", "grounded", "reloading")
_EACH, _COMMON = len(NEAR_NUMBERS), len(PLAYER_NUMBERS)
_NOBODY = 2**31 - 1  # a rank
_RANKS_A_CELL, _INDEX_BITS = 64, 7

_new_canvas = scratch(((MOST_SIDE + 1) ** 2 + 3 * WIDE,), np.uint8)
_new_ranks = scratch((NEAR,), np.int32)


def parts(side: int, numbers: int) -> dict[str, tuple[Any, tuple[int, ...]]]:
    """The dtype and shape of each part of one slot's observation."""
    return {
        "near": (np.float32, (NEAR, _EACH)),
        "player": (np.float32, (numbers,)),
        "near_kinds": (KIND, (NEAR,)),
        "grid": (KIND, (side, side)),
    }


@helper
def write_observation(out: Array, slot: int, slots: int, w: World, stage: Stage) -> None:
    side, at = stage.grid_side, int(np.int64(out.ctypes.data))
    near = array_at(at + slot * 4 * NEAR * _EACH, NEAR * _EACH, np.float32)
    at += slots * 4 * NEAR * _EACH
    numbers = array_at(at + slot * 4 * stage.numbers, stage.numbers, np.float32)
    at += slots * 4 * stage.numbers
    near_kinds = array_at(at + slot * 2 * NEAR, NEAR, KIND)
    at += slots * 2 * NEAR
    grid = array_at(at + slot * 2 * side * side, side * side, KIND)

    p, view = w.player, stage.span
    left, bottom = _corner(w, stage, view)
    _write_player(numbers, w, stage, left + view / 2, bottom + view / 2)
    canvas, ranks = _new_canvas(), _new_ranks()
    _lay_tiles(canvas, side, w, view, left, bottom)
    for place in range(NEAR):
        ranks[place] = _NOBODY
    for index in range(w.count):
        e = w.entities[index]
        symbol = stage.symbols[e.kind & (ENTITY_KINDS - 1)]
        if e.layer == PINNED:
            _read_gauge(numbers, e, symbol)
        elif symbol.first and e.kind != GONE and _is_in_view(e, view, left, bottom):
            _lay_entity(canvas, side, e, symbol, view, left, bottom)
            if not symbol.is_minor:
                _rank(ranks, _gap(p, e) << _INDEX_BITS | index)
    _lay_entity(canvas, side, p, stage.symbols[PLAYER], view, left, bottom)
    for cell in range(side * side):
        grid[cell] = canvas[cell]
    _write_near(near, near_kinds, ranks, w, stage)


@inlined
def symbol_of(e: Entity, symbol: Record) -> int:
    look = (e.look & 0x7FFF) % symbol.looks if symbol.looks > 1 else 0
    return int(symbol.first + look * symbol.poses + min(max(e.pose, 0), symbol.poses - 1))


@inlined
def _corner(w: World, stage: Stage, view: int) -> tuple[int, int]:
    """The world's cell at the bottom left of the view."""
    x, y = math.floor(w.player.x), math.floor(w.player.y)
    if stage.camera == FOLLOW:
        return x - view // 2, y - view // 2
    if stage.camera == VERTICAL:
        return 0, max(y - int(PLAYER_HEIGHT * view), 0)
    return (w.width - view) // 2, 0


@inlined
def _write_player(numbers: Array, w: World, stage: Stage, middle_x: float, middle_y: float) -> None:
    p = w.player
    numbers[0], numbers[1] = p.x - middle_x, p.y - middle_y
    numbers[2], numbers[3], numbers[4] = p.vx, p.vy, 2 * p.rx
    heading = p.pose % TURNS if stage.symbols[PLAYER].turns else TURNS // 2 * p.flipped
    numbers[5], numbers[6] = HEADING_X[heading], HEADING_Y[heading]
    numbers[7], numbers[8] = w.grounded, w.cooldown > 1
    for place in range(_COMMON, len(numbers)):
        numbers[place] = 0
    for place in range(stage.players_fields):
        field = stage.players_field[place]
        word = np.int64(w.own_words[field.word])
        numbers[_COMMON + place] = word.view(np.float64) if field.is_float else float(word)


@inlined
def _read_gauge(numbers: Array, e: Entity, symbol: Record) -> None:
    """A dial reads as a direction, a bar as a share, and anything else as a count of each look."""
    if not symbol.number or e.kind == GONE:
        return
    if symbol.turns:
        numbers[symbol.number] = HEADING_X[e.pose % TURNS]
        numbers[symbol.number + 1] = HEADING_Y[e.pose % TURNS]
    else:
        last = symbol.poses - 1
        reading = min(max(e.pose, 0), last) / last if last else 1.0
        numbers[symbol.number + (e.look & 0x7FFF) % symbol.looks] += reading


@inlined
def _fill(canvas: Array, start: int, stop: int, kind: int) -> None:
    for at in range(start, stop, NARROW):
        vectors.fill(canvas, at, kind)


@inlined
def _lay_tiles(canvas: Array, side: int, w: World, view: int, left: int, bottom: int) -> None:
    """From the top row down. Each write may run past its end, into what is written next."""
    # The slot goes on after the tiles, so reading a little past them is safe.
    tiles = array_at(w.tiles.ctypes.data, MOST_SIDE**2 + WIDE, np.uint8)
    start, stop = min(max(-left, 0), view), min(max(w.width - left, 0), view)
    for row in range(view):
        at, y = row * side, bottom + view - 1 - row
        if 0 <= y < w.height and start < stop:
            _fill(canvas, at, at + start, WALL)
            vectors.copy(canvas, at + start, tiles, y * MOST_SIDE + left + start)
            _fill(canvas, at + stop, at + view, WALL)
        else:
            _fill(canvas, at, at + view, WALL)
        _fill(canvas, at + view, at + side, EMPTY)
    _fill(canvas, view * side, side * side, EMPTY)


@inlined
def _is_in_view(e: Entity, view: int, left: int, bottom: int) -> bool:
    x, y, half = e.x - left, e.y - bottom, view / 2
    return (abs(x - half) < half + e.rx) & (abs(y - half) < half + e.ry)


@inlined
def _covered(middle: float, radius: float, view: int) -> tuple[int, int]:
    """The first and last cell: those under its middle, and under all but its outer half cell."""
    reach = max(radius - 0.5 - 2.0**-16, 0.0)
    return max(math.floor(middle - reach), 0), min(math.floor(middle + reach), view - 1)


@inlined
def _lay_entity(
    canvas: Array, side: int, e: Entity, symbol: Record, view: int, left: int, bottom: int
) -> None:
    first_x, last_x = _covered(e.x - left, e.rx, view)
    first_y, last_y = _covered(e.y - bottom, e.ry, view)
    number, hides_below = symbol_of(e, symbol), TILE_KINDS if symbol.is_minor else 256
    y = first_y
    while y <= last_y:  # `range` would be vectorised, which only slows so short a loop
        at = np.uint64((view - 1 - y) * side + first_x)
        x = first_x
        while x <= last_x:
            if canvas[at] < hides_below:
                canvas[at] = number
            at, x = at + np.uint64(1), x + 1
        y += 1


@inlined
def _gap(p: Entity, e: Entity) -> int:
    """Between their boxes, across plus up."""
    across, up = abs(e.x - p.x) - e.rx - p.rx, abs(e.y - p.y) - e.ry - p.ry
    return int(_RANKS_A_CELL * (max(across, 0.0) + max(up, 0.0)))


@inlined
def _rank(ranks: Array, rank: int) -> None:
    """Keep the lowest, in order."""
    for place in range(NEAR - 1, 0, -1):
        ranks[place] = min(ranks[place], max(ranks[place - 1], rank))
    ranks[0] = min(ranks[0], rank)


@inlined
def _write_near(near: Array, kinds: Array, ranks: Array, w: World, stage: Stage) -> None:
    for place in range(NEAR * _EACH):
        near[place] = 0
    for place in range(NEAR):
        kinds[place] = EMPTY
    for place in range(NEAR):
        if ranks[place] == _NOBODY:
            break
        e, at = w.entities[ranks[place] & (2**_INDEX_BITS - 1)], place * _EACH
        kinds[place] = symbol_of(e, stage.symbols[e.kind & (ENTITY_KINDS - 1)])
        near[at], near[at + 1] = e.x - w.player.x, e.y - w.player.y
        near[at + 2], near[at + 3], near[at + 4], near[at + 5] = e.vx, e.vy, 2 * e.rx, 2 * e.ry

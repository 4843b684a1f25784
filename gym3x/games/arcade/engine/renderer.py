"""Draws a world at any size, from pictures that were made for that size.

Nothing is scaled here. Backdrops and tiles are copied in whole rows, and sprites are stamped on.
The canvas has a margin between its rows, so that nothing needs clipping within a vector.
Pixels count from the bottom left, as cells do, until they become places on the canvas.
"""

import math

import numpy as np

from gym3x.compiling import pixels as vectors
from gym3x.compiling.jit import Record, helper, inlined, kernel
from gym3x.compiling.memory import array_at
from gym3x.compiling.pixels import NARROW, WIDE
from gym3x.compiling.scratch import scratch
from gym3x.games.arcade.engine.layout import (
    BACKDROP_SPAN,
    OB_SIZE,
    PICTURE_SIZE,
    PLAYER_HEIGHT,
    SHADES,
    SPEEDOMETER,
    Stage,
)
from gym3x.games.arcade.rules.bodies import entities
from gym3x.games.arcade.rules.world import (
    BEHIND,
    ENTITY_KINDS,
    FOLLOW,
    MOST_SIDE,
    PINNED,
    PLAYER,
    TILE_KINDS,
    VERTICAL,
    WALL,
    Entity,
    World,
)
from gym3x.kit.memory import fetch_ahead
from gym3x.kit.streams import random_bits
from gym3x.types_np import Array

_FULL_SHADE_SPEED = 1.0
_ROWS_AHEAD = 6  # of a backdrop, which are fetched early since a pool outgrows the nearer caches
_DARK_SHARE = 0.4  # of levels, whose backdrop is dark


def canvas_bytes(size: int) -> int:
    return WIDE + size * (3 * size + WIDE)


_new_canvas = scratch((canvas_bytes(OB_SIZE),), np.uint8)
_new_marks = scratch((3 * PICTURE_SIZE + 2 * WIDE,), np.uint8)
_new_edges = scratch((MOST_SIDE + 3,), np.int64)


@helper
def draw_observation(
    out: Array, w: World, stage: Stage, stamps: Array, pixels: Array, streams: bool
) -> None:
    frame_bytes = OB_SIZE * OB_SIZE * 3
    start = stage.backdrops_start + _theme(w, stage)[0] * BACKDROP_SPAN * frame_bytes
    canvas, wanted = _new_canvas(), out[: 0 if streams else frame_bytes]
    _draw(canvas, OB_SIZE, w, stage, stamps, pixels, pixels[start:], wanted)
    _hand_over(out, canvas, OB_SIZE, streams)


@kernel
def draw_picture(
    out: Array, canvas: Array, w: World, stage: Stage, stamps: Array, pixels: Array, backdrop: Array
) -> None:
    _draw(canvas, PICTURE_SIZE, w, stage, stamps, pixels, backdrop, out[:0])
    _hand_over(out, canvas, PICTURE_SIZE, False)


@kernel
def backdrop_number(w: World, stage: Stage) -> int:
    return _theme(w, stage)[0]


@inlined
def _theme(w: World, stage: Stage) -> tuple[int, int, int]:
    """A level's backdrop, how far along it the view starts, and the look of its tiles.

    The backdrop and the look are both even or both odd, which pairs light with dark.
    """
    bits = np.int64(random_bits(stage.theme_key, np.uint64(w.backdrop << 16 ^ w.terrain)))
    tone, backdrop = int(bits & 0xFFFF), int(bits >> 16 & 0xFFFF)
    shift, terrain = int(bits >> 32 & 0xFFFF), int(bits >> 48 & 0xFFFF)
    odd = int(tone < _DARK_SHARE * 2**16)
    backdrop = min((backdrop * stage.backdrops >> 16) & ~1 | odd, stage.backdrops - 1)
    return backdrop, shift * stage.shifts_backdrop, terrain & ~1 | odd


@inlined
def _draw(
    canvas: Array,
    size: int,
    w: World,
    stage: Stage,
    stamps: Array,
    pixels: Array,
    backdrop: Array,
    wanted: Array,
) -> None:
    """`wanted` is written next. It is fetched during the tiles, which leave memory idle."""
    left, bottom = _camera(size, w, stage, stamps[stage.sprites[PLAYER].first_stamp])
    _, shift, terrain = _theme(w, stage)
    _draw_backdrop(canvas, size, w, stage, backdrop, shift, left, bottom)
    if stage.drawn_tiles:
        _draw_tiles(canvas, size, w, stage, pixels, terrain, left, bottom, wanted)
    has_more = False
    for e in entities(w):
        has_more |= e.layer != BEHIND
        if e.layer == BEHIND:
            _draw_entity(canvas, size, e, stage, stamps, pixels, left, bottom)
    _draw_entity(canvas, size, w.player, stage, stamps, pixels, left, bottom)
    if has_more:
        for e in entities(w):
            if e.layer != BEHIND:
                _draw_entity(canvas, size, e, stage, stamps, pixels, left, bottom)
    if stage.shows_velocity:
        for place, speed in enumerate((w.player.vx, w.player.vy)):
            share = min(max(0.5 + 0.5 * speed / _FULL_SHADE_SPEED, 0.0), 1.0)
            stamp = stamps[stage.sprites[SPEEDOMETER].first_stamp + 2 * round(share * (SHADES - 1))]
            _stamp(canvas, size, stamp, pixels, place * stamp.width, size - stamp.height)


@inlined
def _hand_over(out: Array, canvas: Array, size: int, streams: bool) -> None:
    for y in range(size):
        for byte in range(0, 3 * size, WIDE):
            at, start = 3 * size * y + byte, _row(size, size - 1 - y) + byte
            if streams:
                vectors.stream(out, at, canvas, start)
            else:
                vectors.copy(out, at, canvas, start)


@inlined
def _row(size: int, y: int) -> int:
    return WIDE + y * (3 * size + WIDE)


@inlined
def _corner(middle: float, side: int) -> int:
    """The first pixel of a stamp."""
    return math.floor(middle - side / 2 + 0.5)


@inlined
def _edge(cell: int, size: int, view: int) -> int:
    """The first pixel of a cell, rounded as the sheets are. Dividing would take longer."""
    return math.floor((cell * size + view // 2 + 0.5) * (1 / view))


@inlined
def _cell_at(pixel: int, size: int, view: int) -> int:
    return ((pixel + 1) * view - 1 - view // 2) // size


@inlined
def _camera(size: int, w: World, stage: Stage, player: Record) -> tuple[int, int]:
    """The world's pixel at the frame's bottom left. It rounds as the player's stamp does."""
    scale = size / stage.span
    x, y = _corner(w.player.x * scale, player.width), _corner(w.player.y * scale, player.height)
    if stage.camera == FOLLOW:
        return x - (size - player.width) // 2, y - (size - player.height) // 2
    if stage.camera == VERTICAL:
        return 0, max(y + player.height // 2 - int(PLAYER_HEIGHT * size), 0)
    return int((w.width - stage.span) * scale / 2), 0


@inlined
def _draw_backdrop(
    canvas: Array,
    size: int,
    w: World,
    stage: Stage,
    backdrop: Array,
    shift: int,
    left: int,
    bottom: int,
) -> None:
    drift = left * stage.parallax_x + w.time * stage.scroll * size / stage.span
    x = (shift * (size // OB_SIZE) + math.floor(drift)) % ((BACKDROP_SPAN - 1) * size)
    rise = math.floor(bottom * stage.parallax_y)
    for y in range(size):
        start = 3 * ((y + rise) % size * BACKDROP_SPAN * size + x)
        ahead = backdrop.ctypes.data + start + 3 * _ROWS_AHEAD * BACKDROP_SPAN * size
        for byte in range(0, 3 * size, WIDE):
            fetch_ahead(array_at(ahead + byte, 1, np.uint8), 0, 1)  # a slice would cost too much
            vectors.copy(canvas, _row(size, y) + byte, backdrop, start + byte)


@inlined
def _draw_tiles(
    canvas: Array,
    size: int,
    w: World,
    stage: Stage,
    pixels: Array,
    terrain: int,
    left: int,
    bottom: int,
    wanted: Array,
) -> None:
    """For each row of cells, mark each byte with its kind, then lay on each kind's sheet."""
    view, marks, edges = stage.span, _new_marks(), _new_edges()
    first_column, first_row = _cell_at(left, size, view), _cell_at(bottom, size, view)
    for column in range(view + 2):
        edges[column] = 3 * min(max(_edge(first_column + column, size, view) - left, 0), size)
    fills = (3 * (size // view + 1) + NARROW - 1) // NARROW
    high = 0
    for row in range(first_row, first_row + view + 1):
        low, high = high, min(_edge(row + 1, size, view) - bottom, size)
        if len(wanted):
            fetch_ahead(wanted, row - first_row, view + 1)
        kinds = _mark_row(marks, edges, fills, w, view, first_column, row) & stage.drawn_tiles
        for kind in range(TILE_KINDS):
            if kinds >> kind & 1:
                sheets = stage.sheets[kind]
                stride = 6 * size if sheets.is_opaque else 12 * size
                look = int(np.uint32(terrain) % np.uint32(sheets.looks))
                sheet = sheets.start + look * size * stride + left % size * 3
                for y in range(low, high):
                    start = sheet + (y + bottom) % size * stride
                    _lay_row(canvas, size, y, pixels, start, sheets.is_opaque, marks, kind)


@inlined
def _mark_row(
    marks: Array, edges: Array, fills: int, w: World, view: int, first_column: int, row: int
) -> int:
    """Returns the `set_of` kinds in the row."""
    kinds = 0
    width = np.uint64(w.width if 0 <= row < w.height else 0)
    tiles = w.tiles[min(max(row, 0), MOST_SIDE - 1)]
    for column in range(view + 1):
        x = np.uint64((first_column + column) & 0xFFFF)  # so that one test covers both sides
        kind = int(tiles[x]) if x < width else WALL
        kinds |= 1 << kind
        at = edges[np.uint64(column)]
        vectors.fill(marks, at, kind)
        if fills > 1:
            for more in range(at + NARROW, edges[column + 1], NARROW):
                vectors.fill(marks, more, kind)
    return kinds


@inlined
def _lay_row(
    canvas: Array,
    size: int,
    y: int,
    pixels: Array,
    start: int,
    is_opaque: bool,
    marks: Array,
    kind: int,
) -> None:
    for byte in range(0, 3 * size, WIDE):
        at, color = _row(size, y) + byte, start + byte
        if is_opaque:
            vectors.copy_where(canvas, at, pixels, color, marks, byte, kind)
        else:
            vectors.blend_where(canvas, at, pixels, color, color + 6 * size, marks, byte, kind)


@inlined
def _draw_entity(
    canvas: Array,
    size: int,
    e: Entity,
    stage: Stage,
    stamps: Array,
    pixels: Array,
    left: int,
    bottom: int,
) -> None:
    sprite = stage.sprites[e.kind & (ENTITY_KINDS - 1)]
    if sprite.looks:
        look, pose = np.uint32(e.look & 0x7FFF) % np.uint32(sprite.looks), max(e.pose, 0)
        number = int(look) * sprite.poses + min(pose, sprite.poses - 1)
        stamp = stamps[sprite.first_stamp + 2 * number + e.flipped]
        scale = size / stage.span
        if e.layer == PINNED:
            scale, left, bottom = size, 0, 0
        x = _corner(e.x * scale, stamp.width) - left
        y = _corner(e.y * scale, stamp.height) - bottom
        _stamp(canvas, size, stamp, pixels, x, y)


@inlined
def _stamp(canvas: Array, size: int, stamp: Record, pixels: Array, x: int, y: int) -> None:
    height, start = stamp.height, stamp.start
    byte, end = 3 * x, 3 * min(x + stamp.width, size)
    while byte < end:
        if byte > -NARROW:
            row, top = max(-y, 0), min(height, size - y)
            while row < top:
                vectors.blend(canvas, _row(size, y + row) + byte, pixels, start + 2 * NARROW * row)
                row += 1
        byte, start = byte + NARROW, start + 2 * NARROW * height

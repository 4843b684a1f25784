"""The tile grid: reading it, drawing on it, and measuring distances through it."""

import math

import numpy as np

from gym3x.compiling.jit import helper
from gym3x.compiling.scratch import scratch
from gym3x.games.arcade.rules.chance import whole
from gym3x.games.arcade.rules.world import EMPTY, MOST_SIDE, TURF, WALL, Entity, World
from gym3x.types_np import Array

UNREACHED = -1
FARTHEST = MOST_SIDE**2
SIDES = ((1, 0), (0, 1), (-1, 0), (0, -1))

new_grid = scratch((MOST_SIDE, MOST_SIDE), np.int16)
new_cell_list = scratch((MOST_SIDE**2,), np.int16)


@helper
def is_inside(w: World, x: int, y: int) -> bool:
    return (x >= 0) & (x < w.width) & (y >= 0) & (y < w.height)


@helper
def tile(w: World, x: int, y: int) -> int:
    """The kind at a cell, or `WALL` off the grid."""
    return int(w.tiles[y, x]) if is_inside(w, x, y) else WALL


@helper
def tile_under(w: World, e: Entity) -> int:
    """The tile at an entity's middle."""
    return tile(w, math.floor(e.x), math.floor(e.y))


@helper
def is_solid(w: World, x: int, y: int) -> bool:
    return w.solid >> tile(w, x, y) & 1 == 1


@helper
def tiles_in(w: World, left: float, bottom: float, right: float, top: float) -> int:
    """The `set_of` kinds of tile that a box overlaps."""
    kinds = 0
    for y in range(math.floor(bottom), math.ceil(top)):
        for x in range(math.floor(left), math.ceil(right)):
            kinds |= 1 << tile(w, x, y)
    return kinds


@helper
def touches_tile(w: World, e: Entity, kind: int) -> bool:
    return tiles_in(w, e.x - e.rx, e.y - e.ry, e.x + e.rx, e.y + e.ry) >> kind & 1 == 1


@helper
def open_sides(w: World, x: int, y: int) -> int:
    """How many of a cell's four neighbours are not solid."""
    count = 0
    for dx, dy in SIDES:
        count += not is_solid(w, x + dx, y + dy)
    return count


@helper
def fill(w: World, x: int, y: int, width: int, height: int, kind: int) -> None:
    """Set a box of tiles, as far as it lies on the grid."""
    for row in range(max(y, 0), min(y + height, w.height)):
        for column in range(max(x, 0), min(x + width, w.width)):
            w.tiles[row, column] = kind


@helper
def replace_tiles(w: World, old: int, new: int) -> int:
    """Returns how many there were."""
    count = 0
    for y in range(w.height):
        for x in range(w.width):
            if w.tiles[y, x] == old:
                w.tiles[y, x] = new
                count += 1
    return count


@helper
def grow_turf(w: World) -> None:
    """Give every wall that is open to the sky its top."""
    for y in range(w.height - 1):
        for x in range(w.width):
            if w.tiles[y, x] == WALL and not is_solid(w, x, y + 1):
                w.tiles[y, x] = TURF


@helper
def clear_distances(w: World, distances: Array) -> None:
    for y in range(w.height):
        for x in range(w.width):
            distances[y, x] = UNREACHED


@helper
def spread(w: World, distances: Array) -> int:
    """Fill in the steps through open cells from the cells marked 0. Returns the cells reached."""
    queue, count = new_cell_list(), 0
    for y in range(w.height):
        for x in range(w.width):
            if distances[y, x] == 0:
                queue[count] = y * MOST_SIDE + x
                count += 1
    done = 0
    while done < count:
        y, x = divmod(int(queue[done]), MOST_SIDE)
        done += 1
        for dx, dy in SIDES:
            is_open = is_inside(w, x + dx, y + dy) and not is_solid(w, x + dx, y + dy)
            if is_open and distances[y + dy, x + dx] == UNREACHED:
                distances[y + dy, x + dx] = distances[y, x] + 1
                queue[count] = (y + dy) * MOST_SIDE + x + dx
                count += 1
    return count


@helper
def flood(w: World, distances: Array, x: int, y: int) -> int:
    """Measure the steps from one cell to all others. Returns the cells reached."""
    clear_distances(w, distances)
    distances[y, x] = 0
    return spread(w, distances)


@helper
def step_back(w: World, distances: Array, x: int, y: int) -> tuple[int, int]:
    """The next cell on a shortest way to where a flood began."""
    for dx, dy in SIDES:
        if is_inside(w, x + dx, y + dy) and 0 <= distances[y + dy, x + dx] < distances[y, x]:
            return x + dx, y + dy
    return x, y


@helper
def pick_cell(w: World, distances: Array, least: int, most: int) -> tuple[int, int]:
    """A random `EMPTY` cell at a distance in this range. If there is none, both are negative."""
    cells, count = new_cell_list(), 0
    for y in range(w.height):
        for x in range(w.width):
            if least <= distances[y, x] <= most and w.tiles[y, x] == EMPTY:
                cells[count] = y * MOST_SIDE + x
                count += 1
    if count == 0:
        return UNREACHED, UNREACHED
    cell = int(cells[whole(w, 0, count - 1)])
    return cell % MOST_SIDE, cell // MOST_SIDE


@helper
def pick_empty(w: World) -> tuple[int, int]:
    """A random `EMPTY` cell. There must be one."""
    while True:
        x, y = whole(w, 0, w.width - 1), whole(w, 0, w.height - 1)
        if w.tiles[y, x] == EMPTY:
            return x, y


@helper
def rule_out(w: World, distances: Array, x: int, y: int, reach: int) -> None:
    """Keep `pick_cell` from choosing a cell, or any within `reach` of it."""
    for row in range(max(y - reach, 0), min(y + reach + 1, w.height)):
        for column in range(max(x - reach, 0), min(x + reach + 1, w.width)):
            distances[row, column] = UNREACHED

"""Caves: noise smoothed into rock, then cut back to the neighbourhood of one route."""

from gym3x.compiling.jit import helper
from gym3x.games.arcade.rules.grid import (
    UNREACHED,
    clear_distances,
    is_solid,
    new_grid,
    spread,
    step_back,
)
from gym3x.games.arcade.rules.world import EMPTY, WALL, World
from gym3x.types_np import Array

_MAJORITY = 5  # of a cell and its eight neighbours


@helper
def smooth(w: World, rounds: int) -> None:
    """Make each cell what most of its neighbours are."""
    across = new_grid()
    for _ in range(rounds):
        for y in range(w.height):
            for x in range(w.width):
                sides = int(is_solid(w, x - 1, y)) + int(is_solid(w, x + 1, y))
                across[y, x] = sides + int(is_solid(w, x, y))
        for y in range(w.height):
            for x in range(w.width):
                below = across[y - 1, x] if y > 0 else 3
                above = across[y + 1, x] if y < w.height - 1 else 3
                w.tiles[y, x] = WALL if below + across[y, x] + above >= _MAJORITY else EMPTY


@helper
def measure_from_route(w: World, off_route: Array, distances: Array, x: int, y: int) -> None:
    """Find how far each cell is from a shortest route between (x, y) and a flood's start."""
    clear_distances(w, off_route)
    while off_route[y, x] != 0:
        off_route[y, x] = 0
        x, y = step_back(w, distances, x, y)
    spread(w, off_route)


@helper
def cut_back(w: World, off_route: Array, reach: int) -> int:
    """Fill in whatever is not within `reach` of the route. Returns the cells that are left."""
    count = 0
    for y in range(w.height):
        for x in range(w.width):
            if not 0 <= off_route[y, x] <= reach:
                w.tiles[y, x], off_route[y, x] = WALL, UNREACHED
            else:
                count += 1
    return count

"""Where a random start may put the ball and each team: the free room around their own places."""

import numpy as np

from gym3x.games.haxball.kernel.grid import Grid
from gym3x.games.haxball.stadiums.stadium import Stadium
from gym3x.types_np import Array


def find_spots(stadium: Stadium, grid: Grid, bodies: Array, red: int, blue: int) -> list[Array]:
    """Flat numbers of grid cells, for the ball, red and blue. A disc with no room has none."""
    rows, columns = grid.cells.shape[1:]
    x = grid.left + grid.cell_size * (np.arange(columns) + 0.5)
    y = grid.top + grid.cell_size * (np.arange(rows)[:, np.newaxis] + 0.5)
    allowed = (np.abs(x) < abs(stadium.width)) & (np.abs(y) < abs(stadium.height))

    def room_of(body: Array, allowed: Array) -> Array:
        regions, cells = grid.regions[body["grids"][0]], grid.cells[body["grids"][0]]
        home = np.maximum(np.abs(x - body["x"]), np.abs(y - body["y"])) <= grid.cell_size
        return _flood(home, allowed & (regions["left"] < regions["right"])[cells])

    with np.errstate(all="ignore"):
        on_pitch = allowed.copy()
        for goal in stadium.goals:
            on_pitch &= ~(_distance_to_line(x, y, goal.p0, goal.p1) < grid.cell_size)
        rooms = [room_of(bodies[0], on_pitch)]
        for first_player in (-red - blue, -max(blue, 1)):
            room = room_of(bodies[first_player], allowed)
            near_play = room & rooms[0]
            rooms.append(near_play if 4 * near_play.sum() >= room.sum() else room)
    return [np.flatnonzero(room) for room in rooms]


def _distance_to_line(x: Array, y: Array, p0: tuple[float, ...], p1: tuple[float, ...]) -> Array:
    x, y, tx, ty = x - p0[0], y - p0[1], p1[0] - p0[0], p1[1] - p0[1]
    share = np.clip((x * tx + y * ty) / (tx * tx + ty * ty), 0, 1)
    return np.asarray(np.hypot(x - share * tx, y - share * ty))


def _flood(seeds: Array, free: Array) -> Array:
    """The free cells joined to a seed. Each pass fills whole runs along rows, then columns."""
    runs = [
        np.cumsum(~np.pad(cells, ((0, 0), (1, 0)))).reshape(len(cells), -1)[:, 1:]
        for cells in (free, free.T)
    ]
    reached: Array = seeds & free
    count = -1
    while count != (count := int(reached.sum())):
        for run in (runs[0], runs[1].T):
            is_reached = np.zeros(run.max() + 1, bool)
            is_reached[run[reached]] = True
            reached = is_reached[run] & free
    return reached

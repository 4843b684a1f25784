"""Mazes with one-cell walls. Their rooms are the cells an even way from the corner on both axes."""

from gym3x.compiling.jit import helper
from gym3x.games.arcade.rules.chance import whole
from gym3x.games.arcade.rules.grid import SIDES, fill, is_inside, new_cell_list, open_sides
from gym3x.games.arcade.rules.world import EMPTY, WALL, World
from gym3x.types_np import Array


@helper
def _root(parents: Array, room: int) -> int:
    while parents[room] != room:
        parents[room] = parents[parents[room]]
        room = int(parents[room])
    return room


@helper
def carve_maze(w: World, left: int, bottom: int, side: int) -> None:
    """Fill the world with wall, and cut in it a loop-free maze of odd side, by Kruskal's method."""
    fill(w, 0, 0, w.width, w.height, WALL)
    parents, doors, count = new_cell_list(), new_cell_list(), 0
    for cell in range(side * side):
        y, x = divmod(cell, side)
        parents[cell] = cell
        if x % 2 == 0 and y % 2 == 0:
            w.tiles[bottom + y, left + x] = EMPTY
        elif x % 2 != y % 2:
            doors[count] = cell
            count += 1
    for last in range(count - 1, -1, -1):
        chosen = whole(w, 0, last)
        door = int(doors[chosen])
        doors[chosen] = doors[last]
        y, x = divmod(door, side)
        across = 1 if x % 2 else side
        one, other = _root(parents, door - across), _root(parents, door + across)
        if one != other:
            parents[one] = other
            w.tiles[bottom + y, left + x] = EMPTY


@helper
def open_dead_ends(w: World) -> None:
    """Knock through walls until a maze that fills the world has two ways out of every room."""
    for y in range(0, w.height, 2):
        for x in range(0, w.width, 2):
            while open_sides(w, x, y) < 2:
                dx, dy = SIDES[whole(w, 0, len(SIDES) - 1)]
                if is_inside(w, x + dx, y + dy):
                    w.tiles[y + dy, x + dx] = EMPTY

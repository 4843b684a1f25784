"""Find the cheese in a maze with no loops."""

from gym3x.compiling.jit import kernel
from gym3x.games.arcade.art import creatures, items, terrain
from gym3x.games.arcade.art.sprite import Sprite, Tile
from gym3x.games.arcade.game import Game, Hints, Mode
from gym3x.games.arcade.rules import bodies, chance, grid, mazes, motion
from gym3x.games.arcade.rules.bodies import set_of
from gym3x.games.arcade.rules.fields import parameter
from gym3x.games.arcade.rules.motion import DOWN, LEFT, RIGHT, UP
from gym3x.games.arcade.rules.world import OWN_KIND, PLAYER, WALL, World, by_mode

CHEESE = OWN_KIND
NEAREST_CHEESE = 3
ROOMS = by_mode(easy=8, hard=13, memory=16)  # along a side of the world


class Maze(World):
    least_rooms: int = parameter("Along the maze's side", 2, 2, ROOMS, up_to="most_rooms")
    most_rooms: int = parameter("Along the maze's side", ROOMS, 2, ROOMS)
    cheese_corner: int = parameter(
        "The side, in cells, of the top right square that holds the cheese",
        2 * ROOMS - 1,
        1,
        2 * ROOMS - 1,
    )


@kernel
def generate(w: Maze) -> None:
    side = 2 * chance.whole(w, w.least_rooms, w.most_rooms) - 1
    corner = (w.width - side) // 2
    mazes.carve_maze(w, corner, corner, side)
    bodies.place_player(w, corner + 0.5, corner + 0.5, 0.4, 0.4)
    distances = grid.new_grid()
    grid.flood(w, distances, corner, corner)
    for far in range(corner, corner + side - w.cheese_corner):
        for along in range(corner, corner + side):
            distances[far, along] = distances[along, far] = grid.UNREACHED
    x, y = grid.pick_cell(w, distances, NEAREST_CHEESE, grid.FARTHEST)
    bodies.spawn_in_cell(w, CHEESE, x, y, 0.4)


@kernel
def step(w: Maze) -> None:
    p = w.player
    dx, dy = motion.pressed_way(w)
    motion.face(p, dx)
    if not grid.is_solid(w, int(p.x) + dx, int(p.y) + dy):
        p.x, p.y = p.x + dx, p.y + dy
    if bodies.collect(w, 1 << CHEESE):
        bodies.win(w)


GAME = Game(
    "maze",
    generate,
    step,
    world=Maze,
    goal="Reach the cheese.",
    controls="The arrows move one cell.",
    rewards="+10 for the cheese.",
    modes={
        "easy": Mode(15, 15, timeout=500, baselines=(3.85, 10.0)),
        "hard": Mode(25, 25, timeout=500, baselines=(2.65, 10.0)),
        "memory": Mode(31, 31, view=8, timeout=500),
    },
    exploration_level=1021,
    shows_velocity=False,
    backdrops="ground",
    sprites={
        PLAYER: Sprite(creatures.mouse, 1.1, 1.1, looks=3),
        CHEESE: Sprite(items.cheese, 1.1, 1.1),
    },
    tiles={WALL: Tile(terrain.bricks, terrain.LOOKS)},
    hints=Hints((LEFT, RIGHT, UP, DOWN), entities=set_of(CHEESE)),
)

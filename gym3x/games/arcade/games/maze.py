"""Find the cheese in a maze with no loops."""

from gym3x.compiling.jit import kernel
from gym3x.games.arcade.art import creatures, items, terrain
from gym3x.games.arcade.art.sprite import Sprite, Tile
from gym3x.games.arcade.game import Game, Hints, Mode
from gym3x.games.arcade.rules import bodies, chance, grid, mazes, motion
from gym3x.games.arcade.rules.bodies import set_of
from gym3x.games.arcade.rules.motion import DOWN, LEFT, RIGHT, UP
from gym3x.games.arcade.rules.world import OWN_KIND, PLAYER, WALL, World

CHEESE = OWN_KIND
SMALLEST, NEAREST_CHEESE = 3, 3


@kernel
def generate(w: World) -> None:
    side = SMALLEST + 2 * chance.whole(w, 0, (w.width - SMALLEST) // 2)
    corner = (w.width - side) // 2
    mazes.carve_maze(w, corner, corner, side)
    bodies.place_player(w, corner + 0.5, corner + 0.5, 0.4, 0.4)
    distances = grid.new_grid()
    grid.flood(w, distances, corner, corner)
    x, y = grid.pick_cell(w, distances, NEAREST_CHEESE, grid.FARTHEST)
    bodies.spawn_in_cell(w, CHEESE, x, y, 0.4)


@kernel
def step(w: World) -> None:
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
    goal="Reach the cheese.",
    controls="The arrows move one cell.",
    rewards="+10 for the cheese.",
    modes={
        "easy": Mode(15, 15, timeout=500),
        "hard": Mode(25, 25, timeout=500),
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

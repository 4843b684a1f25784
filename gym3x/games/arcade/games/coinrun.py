"""Run right, over steps and pits, past saws and walkers, to the coin."""

from gym3x.compiling.jit import helper, kernel
from gym3x.games.arcade.art import creatures, items, terrain
from gym3x.games.arcade.art.sprite import Sprite, Tile
from gym3x.games.arcade.game import Game, Hints, Mode, Symbols
from gym3x.games.arcade.rules import bodies, chance, grid, motion
from gym3x.games.arcade.rules.bodies import entities, set_of
from gym3x.games.arcade.rules.fields import parameter
from gym3x.games.arcade.rules.world import (
    EMPTY,
    HAZARD,
    OWN_KIND,
    PLATFORM,
    PLAYER,
    TURF,
    WALL,
    Entity,
    World,
    by_mode,
)
from gym3x.types_np import Array

COIN, SAW, WALKER = range(OWN_KIND, OWN_KIND + 3)
LETHAL = set_of(SAW, WALKER)
GRIP, JUMP = 0.2, 1.5
START_LENGTH, START_FLOOR, LOWEST_FLOOR, END_LENGTH = 5, 5, 2, 3
PIT_DEPTH, WIDEST_PIT, WIDEST_LEAP = 3, 7, 4


class Course(World):
    least_difficulty: int = parameter("Of a level, at least", 1, 1, 3, up_to="most_difficulty")
    most_difficulty: int = parameter(
        "Of a level, at most. It sets the length and the steps.", 3, 1, 3
    )
    saw_chance: float = parameter("Of a saw on a flat, times the difficulty", 0.2, 0, 1)
    walker_chance: float = parameter("The same, of a walker", by_mode(0.0, 0.1), 0, 1)
    pit_chance: float = parameter("Of a pit in a long, high flat at difficulty 3", 0.85, 0, 1)
    walker_speed: float = parameter("Of walkers", 0.15, 0.05, 0.3)
    coin_anywhere: float = parameter("The chance that the coin lies anywhere on the way", 0.0, 0, 1)


@kernel
def generate(w: Course) -> None:
    difficulty = chance.whole(w, w.least_difficulty, w.most_difficulty)
    x, floor = START_LENGTH, START_FLOOR
    grid.fill(w, 0, 0, x, floor, WALL)
    floors = grid.new_cell_list()  # of each column
    for _ in range(chance.whole(w, difficulty, 2 * difficulty - 1)):
        rise, length = chance.whole(w, 1, 2 + difficulty), chance.whole(w, 3, 9)
        floor += rise if floor - rise < LOWEST_FLOOR or chance.happens(w, 0.6) else -rise
        grid.fill(w, x, 0, length, floor, WALL)
        for column in range(x, x + length + END_LENGTH):
            floors[column] = floor
        if difficulty == 3 and length > 6 and floor > PIT_DEPTH and chance.happens(w, w.pit_chance):
            _dig_pit(w, x, floor, length)
        else:
            _furnish(w, x, floor, length, difficulty)
        x += length
    grid.fill(w, x, 0, END_LENGTH, floor, WALL)
    grid.fill(w, x + END_LENGTH, 0, w.width, w.height, WALL)
    grid.grow_turf(w)
    coin = bodies.spawn_in_cell(w, COIN, x + END_LENGTH - 1, floor, 0.5)
    if w.coin_anywhere > 0 and chance.happens(w, w.coin_anywhere):
        _move_coin(w, coin, floors, x + END_LENGTH - 1)
    motion.stand_player(w, 2.5, START_FLOOR)


@helper
def _move_coin(w: World, coin: Entity, floors: Array, last_column: int) -> None:
    """Onto any ground after the start, but not over a pit or into a saw."""
    while True:
        x = chance.whole(w, START_LENGTH, last_column)
        coin.x, coin.y = x + 0.5, floors[x] + 0.5
        if grid.is_solid(w, x, floors[x] - 1) and not bodies.touches(w, coin, 1 << SAW):
            return


@helper
def _dig_pit(w: Course, x: int, floor: int, length: int) -> None:
    width, bottom = chance.whole(w, 2, min(length - 3, WIDEST_PIT)), floor - PIT_DEPTH
    left, filling = x + 2, chance.whole(w, 0, 2)
    grid.fill(w, left, bottom, width, PIT_DEPTH, EMPTY)
    for column in range(left, left + width):
        if filling == 0:
            w.tiles[bottom, column] = HAZARD
        elif filling == 1:
            _add_enemy(w, SAW, column, bottom)
        elif (column - left) % 2 == 0:
            _add_enemy(w, WALKER, column, bottom)
    if width > WIDEST_LEAP:
        grid.fill(w, left + width // 2 - 1, floor - 1, 2, 1, WALL)


@helper
def _furnish(w: Course, x: int, floor: int, length: int, difficulty: int) -> None:
    saw_column = -1
    if length > 3 and chance.happens(w, w.saw_chance * difficulty):
        saw_column = x + chance.whole(w, 1, length - 2)
        _add_enemy(w, SAW, saw_column, floor)
    if length > 3 and w.walker_chance > 0 and chance.happens(w, w.walker_chance * difficulty):
        _add_enemy(w, WALKER, x + chance.whole(w, 1, length - 2), floor)
    for _ in range(2):
        column = x + chance.whole(w, 0, length - 1)
        if column != saw_column and chance.happens(w, 0.5):
            grid.fill(w, column, floor, 1, chance.whole(w, 1, 3), PLATFORM)


@helper
def _add_enemy(w: Course, kind: int, x: int, y: int) -> None:
    enemy = bodies.spawn_in_cell(w, kind, x, y, 0.42)
    if kind == WALKER:
        enemy.vx, enemy.look = w.walker_speed * chance.either_way(w), chance.any_look(w)
        motion.face(enemy, enemy.vx)


@kernel
def step(w: Course) -> None:
    motion.run_and_jump(w, GRIP, JUMP if motion.pressed_y(w) > 0 else 0.0)
    for e in entities(w):
        if e.kind == WALKER:
            motion.pace(w, e)
        elif e.kind == SAW:
            e.pose = w.time % 2
    if bodies.touches(w, w.player, LETHAL) or grid.touches_tile(w, w.player, HAZARD):
        bodies.lose(w)
    if bodies.collect(w, 1 << COIN):
        bodies.win(w)


GAME = Game(
    "coinrun",
    generate,
    step,
    world=Course,
    goal="Reach the coin at the far right. Saws, walkers and lava kill.",
    controls="Left and right run, up jumps, down drops through crates.",
    rewards="+10 for the coin.",
    modes={
        "easy": Mode(64, 64, view=13, one_look=True, baselines=(2.1, 10.0)),
        "hard": Mode(64, 64, view=13, baselines=(1.88, 10.0)),
    },
    exploration_level=1035,
    obeys_center_agent=True,
    backdrops="scenic",
    sprites={
        PLAYER: Sprite(creatures.explorer, 1.0, 1.15, looks=5, poses=3),
        COIN: Sprite(items.coin, 1.0, 1.0),
        SAW: Sprite(items.saw, 1.05, 1.05, poses=2),
        WALKER: Sprite(creatures.critter, 1.0, 1.0, looks=9, poses=2),
    },
    tiles={
        WALL: Tile(terrain.soil, terrain.LOOKS),
        TURF: Tile(terrain.turf, terrain.LOOKS),
        PLATFORM: Tile(terrain.crate),
        HAZARD: Tile(terrain.lava),
    },
    hints=Hints(entities=set_of(COIN)),
    symbols=Symbols({WALKER: "walker"}, {PLATFORM: "crate", HAZARD: "lava"}),
)

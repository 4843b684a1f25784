"""Eat every pellet in a maze while goblins hunt you."""

import math

from gym3x.compiling.jit import helper, kernel
from gym3x.games.arcade.art import creatures, items, terrain
from gym3x.games.arcade.art.sprite import Sprite, Tile
from gym3x.games.arcade.game import Game, Hints, Mode, Symbols
from gym3x.games.arcade.rules import bodies, chance, grid, mazes, motion
from gym3x.games.arcade.rules.bodies import entities, set_of
from gym3x.games.arcade.rules.fields import parameter
from gym3x.games.arcade.rules.motion import DOWN, LEFT, RIGHT, UP
from gym3x.games.arcade.rules.world import (
    EMPTY,
    OWN_KIND,
    OWN_TILE,
    PLAYER,
    WALL,
    Entity,
    World,
    by_mode,
)

GOBLIN, EGG, POWER_UP = range(OWN_KIND, OWN_KIND + 3)
PELLET = OWN_TILE
SPEED, RADIUS, PELLET_REWARD = 0.5, 0.4, 0.04  # at this speed all stop exactly mid-cell
NEAREST_EGG = 3


class Hunt(World):
    goblins: int = parameter("Goblins", by_mode(3, 3, 5), 0, by_mode(4, 5, 7))
    stars: int = parameter("Stars", by_mode(4, 3, 5), 0, 8)
    power_steps: int = parameter("Steps that a star lasts", 75, 25, 150)
    hatch_steps: int = parameter("Steps that an egg takes to hatch", 50, 20, 200)
    stray_chance: float = parameter("That a goblin turns at random", 0.5, 0.3, 1)


@kernel
def generate(w: Hunt) -> None:
    mazes.carve_maze(w, 0, 0, w.width)
    mazes.open_dead_ends(w)
    x, y = grid.pick_empty(w)
    bodies.place_player(w, x + 0.5, y + 0.5, RADIUS, RADIUS)
    w.tiles[y, x] = WALL  # for now, to keep pellets off the cells that are taken
    first_quadrant = chance.whole(w, 0, 3)
    for number in range(w.stars):
        _add_power_up(w, (first_quadrant + number) % 4)
    w.quota = grid.replace_tiles(w, EMPTY, PELLET)
    w.tiles[y, x] = EMPTY
    for e in entities(w):
        w.tiles[int(e.y), int(e.x)] = EMPTY
    for _ in range(w.goblins):
        _lay_egg(w)


@helper
def _add_power_up(w: World, quadrant: int) -> None:
    while True:
        x, y = grid.pick_empty(w)
        if 2 * x // w.width + 2 * (2 * y // w.height) == quadrant:
            bodies.spawn_in_cell(w, POWER_UP, x, y, RADIUS)
            w.tiles[y, x] = WALL
            return


@helper
def _lay_egg(w: Hunt) -> None:
    while True:
        x, y = chance.whole(w, 0, w.width - 1), chance.whole(w, 0, w.height - 1)
        distance = abs(x + 0.5 - w.player.x) + abs(y + 0.5 - w.player.y)
        if distance >= NEAREST_EGG and not grid.is_solid(w, x, y):
            bodies.spawn_in_cell(w, EGG, x, y, RADIUS).timer = w.hatch_steps
            return


@helper
def _is_mid_cell(e: Entity) -> bool:
    return e.x - math.floor(e.x) == 0.5 and e.y - math.floor(e.y) == 0.5


@helper
def _is_open(w: World, e: Entity, dx: float, dy: float) -> bool:
    return not grid.is_solid(w, math.floor(e.x + dx), math.floor(e.y + dy))


@helper
def _run(w: World) -> None:
    """Turn where a corridor allows, or about at any time; else run on until blocked."""
    p, dx, dy = w.player, motion.pressed_x(w), motion.pressed_y(w)
    if not _is_mid_cell(p):
        if dx * p.vx + dy * p.vy < 0:
            p.vx, p.vy = -p.vx, -p.vy
    else:
        can_go_x, can_go_y = dx != 0 and _is_open(w, p, dx, 0), dy != 0 and _is_open(w, p, 0, dy)
        if can_go_y and (p.vx != 0 or not can_go_x):
            p.vx, p.vy = 0.0, SPEED * dy
        elif can_go_x:
            p.vx, p.vy = SPEED * dx, 0.0
        elif not _is_open(w, p, p.vx / SPEED, p.vy / SPEED):
            p.vx = p.vy = 0.0
    p.x, p.y, p.pose = p.x + p.vx, p.y + p.vy, w.time // 2 % 2
    motion.face(p, p.vx)


@helper
def _choose_way(w: Hunt, goblin: Entity) -> None:
    """Never back. Sometimes at random, and else towards the player, or away if frightened."""
    is_frightened, is_random = w.timer > 0, chance.happens(w, w.stray_chance)
    best, way_x, way_y = -math.inf, 0, 0
    for dx, dy in grid.SIDES:
        if _is_open(w, goblin, dx, dy) and dx * goblin.vx + dy * goblin.vy >= 0:
            distance = abs(goblin.x + dx - w.player.x) + abs(goblin.y + dy - w.player.y)
            appeal = 0.0 if is_random else distance if is_frightened else -distance
            appeal += chance.uniform(w, 0, 0.1)
            if appeal > best:
                best, way_x, way_y = appeal, dx, dy
    speed = SPEED / 2 if is_frightened else SPEED
    goblin.vx, goblin.vy = speed * way_x, speed * way_y


@kernel
def step(w: Hunt) -> None:
    p = w.player
    _run(w)
    if bodies.collect(w, 1 << POWER_UP):
        w.timer = w.power_steps
        w.reward += PELLET_REWARD
    for e in entities(w):
        if e.kind == EGG and e.timer == 0:
            e.kind, e.look = GOBLIN, chance.any_look(w)
        if e.kind == GOBLIN:
            e.pose = w.timer > 0
            if _is_mid_cell(e):
                _choose_way(w, e)
            if bodies.overlap(p, e) and w.timer == 0:
                bodies.lose(w)
            elif bodies.overlap(p, e):
                bodies.explode(e)
                _lay_egg(w)
    if _is_mid_cell(p) and grid.tile_under(w, p) == PELLET:
        w.tiles[int(p.y), int(p.x)] = EMPTY
        bodies.score(w, PELLET_REWARD)


GAME = Game(
    "chaser",
    generate,
    step,
    world=Hunt,
    goal="Eat every pellet. Goblins kill, unless a star has turned them blue; eggs are harmless.",
    controls="The arrows choose the way, and you run on until blocked.",
    rewards="+0.04 a pellet or star, and +10 for the last pellet.",
    modes={
        "easy": Mode(11, 11, baselines=(0.6, 13.2)),
        "hard": Mode(13, 13, baselines=(0.58, 14.3)),
        "extreme": Mode(19, 19),
    },
    shows_velocity=False,
    backdrops="ground",
    sprites={
        PLAYER: Sprite(creatures.sprinter, 1.0, 1.0, poses=2),
        GOBLIN: Sprite(creatures.goblin, 1.0, 1.0, looks=3, poses=2, pose_matters=True),
        EGG: Sprite(creatures.egg, 0.9, 0.9),
        POWER_UP: Sprite(items.power_up, 1.0, 1.0),
    },
    tiles={WALL: Tile(terrain.bricks, terrain.LOOKS), PELLET: Tile(terrain.pellet, 2)},
    hints=Hints((LEFT, RIGHT, UP, DOWN), tiles=set_of(PELLET)),
    symbols=Symbols({GOBLIN: ("goblin", "blue goblin"), POWER_UP: "star"}),
)

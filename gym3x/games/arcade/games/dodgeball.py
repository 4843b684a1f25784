"""Hit every enemy with a ball, in a room of burning walls, then leave by the door."""

import numpy as np

from gym3x.compiling.jit import helper, kernel
from gym3x.compiling.scratch import scratch
from gym3x.games.arcade.art import creatures, items, terrain
from gym3x.games.arcade.art.sprite import Sprite, Tile
from gym3x.games.arcade.game import Game, Hints, Mode, Symbols
from gym3x.games.arcade.rules import bodies, chance, grid, motion
from gym3x.games.arcade.rules.bodies import entities, set_of
from gym3x.games.arcade.rules.fields import parameter
from gym3x.games.arcade.rules.motion import FIRE, MOVES, TURNS
from gym3x.games.arcade.rules.world import (
    EMPTY,
    HAZARD,
    OWN_KIND,
    PLAYER,
    WALL,
    Entity,
    World,
    by_mode,
)
from gym3x.types_np import Array

DOOR, ENEMY, BALL, ENEMY_BALL = range(OWN_KIND, OWN_KIND + 4)
LETHAL = set_of(ENEMY, ENEMY_BALL)
MOST_SPLITS = by_mode(easy=3, hard=6, extreme=10, memory=20)
WIDTH = by_mode(easy=2.0, hard=1.5, extreme=0.8)
SPEED = by_mode(easy=0.61, hard=0.41, extreme=0.2)
BALL_SPEED = by_mode(easy=0.5, hard=0.38, extreme=0.25)
THROW_EVERY, FIRST_THROW, HIT_REWARD = 7, 10, 2.0
SMALLEST_ROOM, START_CLEARANCE, ENEMY_CLEARANCE = 4, 2, 4
DOOR_AT = 0  # among the entities, which keep their order

_new_rooms = scratch((MOST_SPLITS.max() + 1, 4), np.int64)


class Court(World):
    walls: int = parameter("Burning walls", by_mode(2, 4, 8, 16), 0, MOST_SPLITS)
    least_enemies: int = parameter(
        "In a level, as room allows", 3, 1, by_mode(8, 10, memory=24), up_to="most_enemies"
    )
    most_enemies: int = parameter(
        "In a level", by_mode(6, 6, memory=19), 1, by_mode(8, 10, memory=24)
    )
    enemy_speed: float = parameter("Of enemies", 0.05, 0, 0.1)
    enemy_reload: int = parameter("Steps between an enemy's throws", 50, 25, 1000)


@kernel
def generate(w: Court) -> None:
    reachable, x, y = grid.new_grid(), -1, -1
    door_x = door_y = -1
    while door_x < 0:
        _build_walls(w)
        x, y = grid.pick_empty(w)
        near = START_CLEARANCE
        around = grid.tiles_in(w, x - near, y - near, x + near + 1, y + near + 1)
        if not around >> HAZARD & 1 and grid.flood(w, reachable, x, y) > w.width * w.height // 3:
            grid.rule_out(w, reachable, x, y, ENEMY_CLEARANCE)
            for along in range(w.width):  # no enemy may start with a shot lined up
                grid.rule_out(w, reachable, along, y, 1)
                grid.rule_out(w, reachable, x, along, 1)
            door_x, door_y = _pick_edge(w, reachable)
    radius = WIDTH[w.mode] / 2
    bodies.place_player(w, x + 0.5, y + 0.5, radius, radius)
    motion.move_within(w.player, 0, 0, w.width, w.height)
    motion.move_within(bodies.spawn_in_cell(w, DOOR, door_x, door_y, 0.9), 0, 0, w.width, w.height)
    for _ in range(chance.whole(w, w.least_enemies, w.most_enemies)):
        x, y = grid.pick_cell(w, reachable, 0, grid.FARTHEST)
        if x >= 0:
            grid.rule_out(w, reachable, x, y, 1)
            enemy = bodies.spawn_in_cell(w, ENEMY, x, y, radius)
            motion.move_within(enemy, 0, 0, w.width, w.height)
            enemy.reload = FIRST_THROW
            w.quota += 1
    grid.replace_tiles(w, WALL, EMPTY)


@helper
def _build_walls(w: Court) -> None:
    """Split the largest room each time. For now, `WALL` marks the cells too near a wall to pass."""
    grid.fill(w, 0, 0, w.width, w.height, EMPTY)
    rooms = _new_rooms()  # x, y, width, height
    rooms[0, 0], rooms[0, 1], rooms[0, 2], rooms[0, 3] = 0, 0, w.width, w.height
    for count in range(1, w.walls + 1):
        room = rooms[0]
        for other in rooms[1:count]:
            if other[2] * other[3] > room[2] * room[3]:
                room = other
        _split(w, room, rooms[count])
    for y in range(w.height):
        for x in range(w.width):
            if (
                w.tiles[y, x] == EMPTY
                and grid.tiles_in(w, x - 1, y - 1, x + 2, y + 2) >> HAZARD & 1
            ):
                w.tiles[y, x] = WALL


@helper
def _split(w: World, room: Array, other: Array) -> None:
    """Cut across a room's longer side, with a wall along part of the cut."""
    cut_axis = int(room[3] + chance.uniform(w, -0.5, 0.5) > room[2])
    side, span = room[2 + cut_axis], room[3 - cut_axis]
    least = min(SMALLEST_ROOM, (side - 1) // 2)
    cut, length = (
        chance.whole(w, least, side - 1 - least),
        int(span * chance.uniform(w, 0.25, 0.75)),
    )
    start = room[1 - cut_axis] + (span - length) * chance.whole(w, 0, 1)
    if cut_axis == 0:
        grid.fill(w, room[0] + cut, start, 1, length, HAZARD)
    else:
        grid.fill(w, start, room[1] + cut, length, 1, HAZARD)
    for field in range(4):
        other[field] = room[field]
    room[2 + cut_axis], other[2 + cut_axis] = cut, side - cut - 1
    other[cut_axis] += cut + 1


@helper
def _pick_edge(w: World, reachable: Array) -> tuple[int, int]:
    """A random cell on the border, or negative numbers if it cannot be reached."""
    along, edge = chance.whole(w, 1, w.width - 2), (w.width - 1) * chance.whole(w, 0, 1)
    x, y = (along, edge) if chance.happens(w, 0.5) else (edge, along)
    return (x, y) if reachable[y, x] > 0 else (-1, -1)


@helper
def _throw(w: World, kind: int, thrower: Entity, heading: int) -> None:
    motion.head(bodies.launch(w, kind, thrower, thrower.rx / 3, 0, 0), heading, BALL_SPEED[w.mode])


@helper
def _play_enemy(w: Court, e: Entity) -> None:
    if grid.touches_tile(w, e, HAZARD) or motion.is_in_wall(w, e):
        motion.turn_back(e)
    if e.timer == 0:
        e.timer = chance.whole(w, 25, 75)
        motion.head(e, TURNS // 4 * chance.whole(w, 0, 3), w.enemy_speed)
    dx, dy = w.player.x - e.x, w.player.y - e.y
    if e.reload == 0 and min(abs(dx), abs(dy)) < 1:
        e.reload = w.enemy_reload
        heading = motion.heading_of(dx, 0) if abs(dy) < abs(dx) else motion.heading_of(0, dy)
        _throw(w, ENEMY_BALL, e, heading)


@kernel
def step(w: Court) -> None:
    p, dx, dy = w.player, motion.pressed_x(w), motion.pressed_y(w)
    motion.glide(w, SPEED[w.mode])
    if dx or dy:
        p.pose = motion.heading_of(dx, dy)
    for e in entities(w):
        if e.kind == ENEMY:
            _play_enemy(w, e)
        elif e.kind in (BALL, ENEMY_BALL) and grid.tile_under(w, e) != EMPTY:
            bodies.remove(e)
        elif e.kind == BALL and bodies.strike(w, e, 1 << ENEMY):
            w.reward, w.progress = w.reward + HIT_REWARD, w.progress + 1
    if motion.fires(w, THROW_EVERY):
        _throw(w, BALL, p, p.pose)
    if bodies.touches(w, p, LETHAL) or grid.touches_tile(w, p, HAZARD):
        bodies.lose(w)
    door = w.entities[DOOR_AT]
    door.pose = w.progress == w.quota
    if door.pose and bodies.overlap(p, door):
        bodies.win(w)


GAME = Game(
    "dodgeball",
    generate,
    step,
    world=Court,
    goal="Hit every enemy, then reach the door. Walls, enemies and their balls kill.",
    controls="The arrows move, and D throws the way that you last moved.",
    rewards="+2 an enemy, and +10 for the door.",
    modes={
        "easy": Mode(20, 20, baselines=(0.63, 19.0)),
        "hard": Mode(20, 20, baselines=(0.61, 18.9)),
        "extreme": Mode(20, 20),
        "memory": Mode(40, 40, view=16),
    },
    backdrops="ground",
    sprites={
        PLAYER: Sprite(creatures.runner, 1.1 * WIDTH, 1.1 * WIDTH, looks=3, turns=TURNS),
        DOOR: Sprite(items.door, 1.8, 1.8, poses=2, pose_matters=True),
        ENEMY: Sprite(creatures.critter, 1.1 * WIDTH, 1.1 * WIDTH, looks=9),
        BALL: Sprite(items.own_ball, 0.3 + WIDTH / 4, 0.3 + WIDTH / 4),
        ENEMY_BALL: Sprite(items.enemy_ball, 0.3 + WIDTH / 4, 0.3 + WIDTH / 4),
    },
    tiles={WALL: Tile(terrain.bricks, 4), HAZARD: Tile(terrain.lava)},
    hints=Hints((*MOVES, FIRE), set_of(ENEMY), then_entities=set_of(DOOR), avoids=set_of(HAZARD)),
    symbols=Symbols(
        {DOOR: ("shut door", "open door"), ENEMY: "enemy"},
        {HAZARD: "burning wall"},
        minor=set_of(BALL),
    ),
)

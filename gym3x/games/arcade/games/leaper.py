"""Hop across a road and a river to the finish line."""

import math

from gym3x.compiling.jit import helper, kernel
from gym3x.games.arcade.art import craft, creatures, items, terrain
from gym3x.games.arcade.art.sprite import Sprite, Tile
from gym3x.games.arcade.game import Game, Hints, Mode
from gym3x.games.arcade.rules import bodies, chance, grid, motion
from gym3x.games.arcade.rules.bodies import NOBODY, entities, set_of
from gym3x.games.arcade.rules.fields import PLAYERS_OWN, parameter
from gym3x.games.arcade.rules.motion import DOWN, IDLE, LEFT, RIGHT, TURNS, UP
from gym3x.games.arcade.rules.world import EASY, EMPTY, OWN_KIND, OWN_TILE, PLAYER, World, by_mode

CAR, LOG = range(OWN_KIND, OWN_KIND + 2)
ROAD, WATER, FINISH = range(OWN_TILE, OWN_TILE + 3)
HOP_STEPS, RADIUS, CAR_RX = 5, 0.35, 0.8
MOST_LANES = by_mode(easy=3, hard=5, extreme=6)
SLOWEST_CAR, SLOWEST_LOG = by_mode(0.03, 0.05, 0.1), by_mode(0.025, 0.05, 0.1)
OFFSTAGE = 1.0  # traffic goes round in a loop that reaches this far beyond each side


class Crossing(World):
    least_lanes: int = parameter("Of road, and of river", 0, 0, MOST_LANES, up_to="most_lanes")
    most_lanes: int = parameter(
        "Of road, and of river; one may get another", by_mode(3, 4), 0, MOST_LANES
    )
    fastest_car: float = parameter(
        "Top speed of a car", by_mode(0.12, 0.2, 0.3), SLOWEST_CAR, by_mode(0.2, 0.3, 0.35)
    )
    fastest_log: float = parameter(
        "Top speed of a log", by_mode(0.075, 0.1, 0.2), SLOWEST_LOG, by_mode(0.12, 0.15, 0.2)
    )
    car_spacing: float = parameter("Roughly, from one car to the next", 6.0, 5, 11)
    log_spacing: float = parameter("Roughly, from one log to the next", 3.0, 2.5, 4)

    hop_steps: int = PLAYERS_OWN  # that are left of a hop


@kernel
def generate(w: Crossing) -> None:
    roads = rivers = chance.whole(w, w.least_lanes, w.most_lanes)
    if roads == 0 or (w.mode != EASY and chance.happens(w, 0.5)):
        extra_road = chance.whole(w, 0, 1)
        roads, rivers = roads + extra_road, rivers + 1 - extra_road
    row = 1 + chance.whole(w, 0, min(1, w.height - 3 - roads - rivers))
    for _ in range(roads):
        speed = chance.uniform(w, SLOWEST_CAR[w.mode], w.fastest_car)
        _add_lane(w, row, CAR, speed * chance.either_way(w))
        row += 1
    row, way = row + (roads > 0 and rivers > 0), chance.either_way(w)
    for _ in range(rivers):
        _add_lane(w, row, LOG, way * chance.uniform(w, SLOWEST_LOG[w.mode], w.fastest_log))
        row, way = row + 1, -way
    grid.fill(w, 0, row, w.width, 1, FINISH)
    bodies.place_player(w, chance.whole(w, 0, w.width - 1) + 0.5, 0.5, RADIUS, RADIUS)
    w.player.pose = TURNS // 4


@helper
def _add_lane(w: Crossing, row: int, kind: int, speed: float) -> None:
    grid.fill(w, 0, row, w.width, 1, ROAD if kind == CAR else WATER)
    loop, shift = w.width + 2 * OFFSTAGE, chance.uniform(w, 0, 1)
    count = round(loop / (w.car_spacing if kind == CAR else w.log_spacing))
    for number in range(count):
        x = (number + shift + chance.uniform(w, 0, 0.5)) * loop / count % loop - OFFSTAGE
        e = bodies.spawn(w, kind, x, row + 0.5, CAR_RX if kind == CAR else 0.5, 0.4)
        e.vx, e.flipped, e.look = speed, speed < 0, chance.any_look(w)


@helper
def _hop(w: Crossing) -> None:
    p = w.player
    if w.hop_steps == 0:
        dx, dy = motion.pressed_way(w)
        p.vx, p.vy = dx / HOP_STEPS, dy / HOP_STEPS
        if dx or dy:
            w.hop_steps, p.pose = HOP_STEPS, motion.heading_of(dx, dy)
    w.hop_steps = max(w.hop_steps - 1, 0)


@kernel
def step(w: Crossing) -> None:
    p = w.player
    for e in entities(w):
        if abs(e.x - w.width / 2) > w.width / 2 + OFFSTAGE:
            e.x -= math.copysign(w.width + 2 * OFFSTAGE, e.vx)
    _hop(w)
    if p.vx == p.vy == 0:
        log = bodies.find_touching(w, p, 1 << LOG)
        p.vx = 0.0 if log == NOBODY else w.entities[log].vx
    margin = RADIUS - 0.5  # which keeps the frog in the middle of its row
    motion.move_within(p, 0, -margin, w.width, w.height + margin)
    ground = grid.tile_under(w, p) if w.hop_steps == 0 else EMPTY
    if bodies.touches(w, p, 1 << CAR) or (ground == WATER and not bodies.touches(w, p, 1 << LOG)):
        bodies.lose(w)
    if ground == FINISH:
        bodies.win(w)


GAME = Game(
    "leaper",
    generate,
    step,
    world=Crossing,
    goal="Land on the finish line. Cars kill, and so does open water; logs carry you.",
    controls="The arrows hop one cell, which takes five steps.",
    rewards="+10 for the finish.",
    modes={
        "easy": Mode(9, 9, timeout=500, baselines=(0.38, 10.0)),
        "hard": Mode(15, 15, timeout=500, baselines=(0.24, 10.0)),
        "extreme": Mode(20, 20, timeout=500),
    },
    exploration_level=1015,
    backdrops="ground",
    sprites={
        PLAYER: Sprite(creatures.frog, 1.0, 1.0, turns=TURNS),
        CAR: Sprite(craft.car, 2 * CAR_RX + 0.1, 0.9, looks=6, is_outlined=False),
        LOG: Sprite(items.log, 1.15, 0.85, looks=3, is_outlined=False),
    },
    tiles={
        ROAD: Tile(terrain.road, 4),
        WATER: Tile(terrain.water, 4),
        FINISH: Tile(terrain.finish),
    },
    hints=Hints((LEFT, RIGHT, UP, DOWN, IDLE), tiles=set_of(FINISH)),
)

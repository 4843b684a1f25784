"""Double-jump through a cave to the carrot, guided by a dial."""

import math

from gym3x.compiling.jit import helper, kernel
from gym3x.games.arcade.art import creatures, effects, items, terrain
from gym3x.games.arcade.art.effects import BAR_STEPS
from gym3x.games.arcade.art.pen import YELLOW
from gym3x.games.arcade.art.sprite import Sprite, Tile
from gym3x.games.arcade.game import Game, Hints, Mode, Symbols
from gym3x.games.arcade.rules import bodies, caves, chance, grid, mazes, motion
from gym3x.games.arcade.rules.bodies import entities, set_of
from gym3x.games.arcade.rules.fields import PLAYERS_OWN, parameter
from gym3x.games.arcade.rules.motion import TURNS
from gym3x.games.arcade.rules.world import (
    EMPTY,
    HAZARD,
    MEMORY,
    OWN_KIND,
    PLATFORM,
    PLAYER,
    TURF,
    WALL,
    World,
    by_mode,
)
from gym3x.types_np import Array

CARROT, DIAL, RANGE_BAR = range(OWN_KIND, OWN_KIND + 3)
JUMP, GRAVITY, JUMP_EVERY = 1.0, 0.15, 4
COARSE = 3  # cells to a cell of the maze that the cave grows from
LONGEST_CLIMB, SPIKE_HEIGHT, SAFE_REACH, HEADROOM = 4, 0.6, 2, 3


class Warren(World):
    nearest_carrot: int = parameter(
        "The shortest way to the carrot, in cells", 6, 6, by_mode(20, 50)
    )
    cave_reach: int = parameter(
        "How far the cave reaches from the way to the carrot",
        by_mode(4, 4, memory=grid.FARTHEST),
        3,
        grid.FARTHEST,
    )
    spike_chance: float = parameter(
        "Of spikes on a fit piece of floor",
        by_mode(0.3, 0.3, memory=0),
        0,
        by_mode(0.6, 0.6, memory=0),
    )
    jumps: int = parameter("Between landings", 2, 2, 5)

    jumps_left: int = PLAYERS_OWN
    carrot_x: float
    carrot_y: float


@kernel
def generate(w: Warren) -> None:
    distances, off_route = grid.new_grid(), grid.new_grid()
    x = y = goal_x = goal_y = -1
    while goal_x < 0:
        _dig_cave(w)
        x, y = _floor_under(w, *grid.pick_empty(w))
        grid.flood(w, distances, x, y)
        goal_x, goal_y = grid.pick_cell(w, distances, w.nearest_carrot, grid.FARTHEST)
        if goal_x >= 0:
            goal_x, goal_y = _floor_under(w, goal_x, goal_y)
            if distances[goal_y, goal_x] < w.nearest_carrot:
                goal_x = -1
    caves.measure_from_route(w, off_route, distances, goal_x, goal_y)
    caves.cut_back(w, off_route, w.cave_reach)
    _add_footholds(w, off_route)
    bodies.spawn_in_cell(w, CARROT, goal_x, goal_y, 0.5)
    motion.stand_player(w, x + 0.5, y)
    w.jumps_left, w.carrot_x, w.carrot_y = w.jumps, goal_x + 0.5, goal_y + 0.5
    if w.mode != MEMORY:
        grid.rule_out(w, off_route, x, y, SAFE_REACH)
        grid.rule_out(w, off_route, goal_x, goal_y, 1)
        _add_spikes(w, off_route)
        bodies.pin(w, DIAL, 0.87, 0.87)
        bodies.pin(w, RANGE_BAR, 0.87, 0.72)
        _point_the_way(w)
    grid.grow_turf(w)


@helper
def _dig_cave(w: World) -> None:
    side, plan = (w.width - 2) // COARSE | 1, grid.new_grid()
    mazes.carve_maze(w, 0, 0, side)
    for y in range(side):
        for x in range(side):
            plan[y, x] = w.tiles[y, x]
    for y in range(w.height):
        for x in range(w.width):
            is_wall = plan[y * side // w.height, x * side // w.width] == WALL
            w.tiles[y, x] = WALL if chance.happens(w, 0.8 if is_wall else 0.15) else EMPTY
    caves.smooth(w, 2)


@helper
def _floor_under(w: World, x: int, y: int) -> tuple[int, int]:
    while not grid.is_solid(w, x, y - 1):
        y -= 1
    return x, y


@helper
def _add_footholds(w: World, off_route: Array) -> None:
    """Put a ledge, which can be jumped through, wherever the route is high above the floor."""
    for x in range(w.width):
        height = 0
        for y in range(w.height):
            height = 0 if grid.is_solid(w, x, y) else height + 1
            if off_route[y, x] == 0 and height > LONGEST_CLIMB:
                w.tiles[y - 1, x], height = PLATFORM, 1


@helper
def _add_spikes(w: Warren, allowed: Array) -> None:
    """Only where there is floor on both sides, and room above to jump over."""
    for y in range(w.height):
        for x in range(w.width):
            if allowed[y, x] == grid.UNREACHED or not grid.is_solid(w, x, y - 1):
                continue
            is_fit = grid.is_solid(w, x - 1, y - 1) and grid.is_solid(w, x + 1, y - 1)
            is_fit &= grid.tiles_in(w, x - 1, y, x + 2, y + HEADROOM) == 1 << EMPTY
            if is_fit and chance.happens(w, w.spike_chance):
                w.tiles[y, x] = HAZARD


@helper
def _point_the_way(w: Warren) -> None:
    dx, dy = w.carrot_x - w.player.x, w.carrot_y - w.player.y
    for e in entities(w):
        if e.kind == DIAL:
            e.pose = motion.heading_of(dx, dy)
        elif e.kind == RANGE_BAR:
            e.pose = min(math.ceil(BAR_STEPS * math.sqrt(dx * dx + dy * dy) / w.width), BAR_STEPS)


@kernel
def step(w: Warren) -> None:
    p, jump = w.player, 0.0
    if motion.pressed_y(w) > 0 and w.jumps_left and w.cooldown == 0:
        jump, w.jumps_left, w.cooldown = JUMP, w.jumps_left - 1, JUMP_EVERY
    motion.run_and_fall(w, 1.0, GRAVITY, jump)
    if w.grounded:
        w.jumps_left = w.jumps
    # Spikes are low and narrow, so only a thin line through the feet is tested.
    feet = p.y - p.ry + 1 - SPIKE_HEIGHT
    if grid.tiles_in(w, p.x - p.rx / 2, feet, p.x + p.rx / 2, feet + 0.01) >> HAZARD & 1:
        bodies.lose(w)
    if bodies.collect(w, 1 << CARROT):
        bodies.win(w)
    _point_the_way(w)


GAME = Game(
    "jumper",
    generate,
    step,
    world=Warren,
    goal="Find the carrot; the dial points to it and the bar shows how far. Spikes kill.",
    controls="Left and right run. Up jumps, and again in the air. Down drops through ledges.",
    rewards="+10 for the carrot.",
    modes={
        "easy": Mode(20, 20, view=12, baselines=(3.08, 10.0)),
        "hard": Mode(40, 40, view=16, baselines=(1.01, 10.0)),
        "memory": Mode(45, 45, view=16, timeout=2000),
    },
    exploration_level=1048,
    obeys_center_agent=True,
    backdrops="scenic",
    sprites={
        PLAYER: Sprite(creatures.rabbit, 1.0, 1.15, poses=3),
        CARROT: Sprite(items.carrot, 1.15, 1.15),
        DIAL: Sprite(effects.dial, 0.22, 0.22, turns=TURNS, is_gauge=True),
        RANGE_BAR: effects.bar(YELLOW, 0.22),
    },
    tiles={
        WALL: Tile(terrain.soil, terrain.LOOKS),
        TURF: Tile(terrain.turf, terrain.LOOKS),
        PLATFORM: Tile(terrain.ledge),
        HAZARD: Tile(terrain.spikes),
    },
    hints=Hints(entities=set_of(CARROT)),
    symbols=Symbols(
        {DIAL: "way to carrot", RANGE_BAR: "distance to carrot"},
        {PLATFORM: "ledge", HAZARD: "spikes"},
    ),
)

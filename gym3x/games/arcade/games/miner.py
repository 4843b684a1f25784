"""Dig for diamonds under falling boulders, then leave by the door."""

from gym3x.compiling.jit import helper, kernel
from gym3x.games.arcade.art import creatures, items, terrain
from gym3x.games.arcade.art.sprite import Sprite, Tile
from gym3x.games.arcade.game import Game, Hints, Mode, Symbols
from gym3x.games.arcade.rules import bodies, grid, motion
from gym3x.games.arcade.rules.bodies import entities, set_of
from gym3x.games.arcade.rules.fields import parameter
from gym3x.games.arcade.rules.motion import DOWN, IDLE, LEFT, RIGHT, UP
from gym3x.games.arcade.rules.world import (
    EMPTY,
    GONE,
    OWN_KIND,
    OWN_TILE,
    PLAYER,
    WALL,
    World,
    by_mode,
)

DOOR, DIAMOND = range(OWN_KIND, OWN_KIND + 2)
DIRT, BOULDER, FALLING_BOULDER = range(OWN_TILE, OWN_TILE + 3)
BOULDERS = set_of(BOULDER, FALLING_BOULDER)
LEAST_SAFE_SHARE, RADIUS = 0.4, 0.4


class Mine(World):
    diamonds: int = parameter(
        "Diamonds, as room allows", by_mode(3, 12, memory=36), 1, by_mode(6, 24, memory=45)
    )
    boulder_share: float = parameter("Of the cells", 0.2, 0, 0.23)

    disturbed_rows: int  # a bit for each row in which a boulder might move, to spare looking at all


@kernel
def generate(w: Mine) -> None:
    """Diamonds and the door go only where one can dig without disturbing any boulder."""
    cells, safe = w.width * w.height, grid.new_grid()
    x = y = reached = 0
    while reached < LEAST_SAFE_SHARE * cells:
        grid.fill(w, 0, 0, w.width, w.height, EMPTY)
        for _ in range(int(w.boulder_share * cells)):
            x, y = grid.pick_empty(w)
            w.tiles[y, x] = BOULDER
        x, y = grid.pick_empty(w)
        grid.fill(w, x - 1, y - 1, 3, 4, EMPTY)
        _wall_off_danger(w)
        w.solid |= BOULDERS
        reached = grid.flood(w, safe, x, y)
    bodies.place_player(w, x + 0.5, y + 0.5, RADIUS, RADIUS)
    for number in range(w.diamonds + 1):
        column, row = grid.pick_cell(w, safe, 2, grid.FARTHEST)
        if column >= 0:
            grid.rule_out(w, safe, column, row, 1)
            bodies.spawn_in_cell(w, DIAMOND if number else DOOR, column, row, RADIUS)
            w.quota = number
    grid.replace_tiles(w, WALL, DIRT)
    grid.replace_tiles(w, EMPTY, DIRT)
    w.tiles[y, x] = EMPTY
    for e in entities(w):
        w.tiles[int(e.y), int(e.x)] = EMPTY


@helper
def _wall_off_danger(w: World) -> None:
    """Mark the cells that a boulder would fall or roll into."""
    for y in range(w.height):
        for x in range(w.width):
            is_risky = grid.tile(w, x, y + 1) == BOULDER
            for side in (x - 1, x + 1):
                is_risky |= grid.tile(w, side, y) == grid.tile(w, side, y - 1) == BOULDER
            if is_risky and w.tiles[y, x] == EMPTY:
                w.tiles[y, x] = WALL


@helper
def _thing_at(w: World, x: int, y: int) -> int:
    """The kind of entity in a cell, or `GONE`."""
    for e in entities(w):
        if int(e.x) == x and int(e.y) == y and e.kind != GONE:
            return e.kind
    return PLAYER if int(w.player.x) == x and int(w.player.y) == y else GONE


@helper
def _is_free(w: World, x: int, y: int) -> bool:
    return grid.tile(w, x, y) == EMPTY and _thing_at(w, x, y) == GONE


@helper
def _disturb(w: Mine, row: int) -> None:
    w.disturbed_rows |= 0b111 << row >> 1


@helper
def _dig(w: Mine) -> None:
    p = w.player
    dx, dy = motion.pressed_way(w)
    motion.face(p, dx)
    x, y = int(p.x) + dx, int(p.y) + dy
    if dx and grid.tile(w, x, y) == BOULDER and _is_free(w, x + dx, y):
        w.tiles[y, x], w.tiles[y, x + dx] = EMPTY, BOULDER
    if (dx or dy) and not grid.is_solid(w, x, y):
        _disturb(w, int(p.y))
        p.x, p.y, w.tiles[y, x] = x + 0.5, y + 0.5, EMPTY


@helper
def _tumble(w: Mine, x: int, y: int, is_falling: bool) -> tuple[int, int]:
    """The move of a loose thing in this step. One that is falling kills the player under it."""
    below = grid.tile(w, x, y - 1)
    if below in (DIRT, WALL):
        return 0, 0
    thing = _thing_at(w, x, y - 1)
    if below == EMPTY and thing == GONE:
        _disturb(w, y)
        return 0, -1
    if is_falling and int(w.player.x) == x and int(w.player.y) == y - 1:
        bodies.lose(w)
    if below != EMPTY or thing == DIAMOND:
        for dx in (-1, 1):
            if _is_free(w, x + dx, y) and _is_free(w, x + dx, y - 1):
                _disturb(w, y)
                return dx, 0
    return 0, 0


@helper
def _drop_boulders(w: Mine) -> None:
    disturbed, w.disturbed_rows = w.disturbed_rows, 0
    for y in range(w.height):
        if not (disturbed | w.disturbed_rows) >> y & 1:
            continue
        rolled_to = -1
        for x in range(w.width):
            if w.tiles[y, x] >= BOULDER and x != rolled_to:
                dx, dy = _tumble(w, x, y, w.tiles[y, x] == FALLING_BOULDER)
                w.tiles[y, x], rolled_to = EMPTY, x + dx
                w.tiles[y + dy, x + dx] = FALLING_BOULDER if dy else BOULDER


@kernel
def step(w: Mine) -> None:
    _dig(w)
    if bodies.collect(w, 1 << DIAMOND):
        w.reward, w.progress = w.reward + 1, w.progress + 1
    _drop_boulders(w)
    for e in entities(w):
        if e.kind == DIAMOND:
            dx, dy = _tumble(w, int(e.x), int(e.y), e.timer > 0)
            e.x, e.y, e.timer = e.x + dx, e.y + dy, 2 if dy else 0  # so 1 in the next step
        elif e.kind == DOOR:
            e.pose = w.progress == w.quota
    if w.progress == w.quota and bodies.touches(w, w.player, 1 << DOOR):
        bodies.win(w)


GAME = Game(
    "miner",
    generate,
    step,
    world=Mine,
    goal="Collect every diamond, then reach the door. Falling boulders and diamonds kill.",
    controls="The arrows dig one cell, or push a boulder sideways.",
    rewards="+1 a diamond, and +10 for the door.",
    modes={
        "easy": Mode(10, 10, baselines=(1.58, 13.0)),
        "hard": Mode(20, 20, baselines=(1.52, 22.0)),
        "memory": Mode(35, 35, view=8),
    },
    shows_velocity=False,
    backdrops="ground",
    sprites={
        PLAYER: Sprite(creatures.digger, 1.0, 1.05),
        DOOR: Sprite(items.door, 1.0, 1.0, poses=2, pose_matters=True),
        DIAMOND: Sprite(items.diamond, 1.0, 1.0),
    },
    tiles={
        WALL: Tile(terrain.bricks, 4),
        DIRT: Tile(terrain.dirt, terrain.DIRT_LOOKS),
        BOULDER: Tile(terrain.boulder),
        FALLING_BOULDER: Tile(terrain.boulder),
    },
    hints=Hints((LEFT, RIGHT, UP, DOWN, IDLE), set_of(DIAMOND), then_entities=set_of(DOOR)),
    symbols=Symbols({DOOR: ("shut door", "open door")}, {FALLING_BOULDER: "falling boulder"}),
)

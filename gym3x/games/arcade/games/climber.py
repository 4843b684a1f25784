"""Climb a shaft of ledges and collect every gem, dodging the wasps."""

from gym3x.compiling.jit import helper, kernel
from gym3x.games.arcade.art import creatures, items, terrain
from gym3x.games.arcade.art.sprite import Sprite, Tile
from gym3x.games.arcade.game import Game, Hints, Mode
from gym3x.games.arcade.rules import bodies, chance, grid, motion
from gym3x.games.arcade.rules.bodies import entities, set_of
from gym3x.games.arcade.rules.fields import parameter
from gym3x.games.arcade.rules.world import EMPTY, OWN_KIND, PLAYER, TURF, WALL, World, by_mode

GEM, WASP = range(OWN_KIND, OWN_KIND + 2)
GRIP, JUMP, LOWEST_RISE = 0.5, 1.5, 3
WASP_SPEED, WASP_LEG = 0.15, 53  # the steps that it takes to fly 8 cells, and then turn
MOST_LEDGES = (2, 5, 10)  # by difficulty
RUN_UP = 2  # cells of a ledge that the next one leaves open to the sky


class Shaft(World):
    least_difficulty: int = parameter("Of a level, at least", 1, 1, 3, up_to="most_difficulty")
    most_difficulty: int = parameter("Of a level, at most. It sets the number of ledges.", 3, 1, 3)
    wasp_chance: float = parameter("Of a wasp over a ledge", by_mode(0.2, 0.5), 0, 1)
    gem_chance: float = parameter("Of a gem on a ledge; the top one always has one", 0.5, 0, 1)
    highest_rise: int = parameter("From one ledge to the next", 5, LOWEST_RISE, 5)
    longest_ledge: int = parameter("In cells", 11, 4, 14)


@kernel
def generate(w: Shaft) -> None:
    grid.fill(w, 0, 0, w.width, w.height, WALL)
    grid.fill(w, 1, 1, w.width - 2, w.height - 1, EMPTY)
    tier = chance.whole(w, w.least_difficulty, w.most_difficulty) - 1
    ledges = chance.whole(w, MOST_LEDGES[tier] // 2, MOST_LEDGES[tier])
    left, right, floor = 1, w.width - 1, 1
    for number in range(ledges):
        floor += chance.whole(w, LOWEST_RISE, w.highest_rise)
        left, right = _next_ledge(w, left, right)
        grid.fill(w, left, floor - 1, right - left, 1, WALL)
        if number == ledges - 1 or chance.happens(w, w.gem_chance):
            bodies.spawn_in_cell(w, GEM, chance.whole(w, left, right - 1), floor, 0.4)
            w.quota += 1
        if chance.happens(w, w.wasp_chance):
            _add_wasp(w, (left + right) / 2, floor + 1.5)
    grid.grow_turf(w)
    motion.stand_player(w, 1.5, 1)


@helper
def _next_ledge(w: Shaft, left: int, right: int) -> tuple[int, int]:
    """It starts over the last one, and leaves room beside it to jump from."""
    while True:
        length, spare = chance.whole(w, 2, w.longest_ledge), min(RUN_UP, right - left - 1)
        if chance.happens(w, 0.5):
            start = chance.whole(w, left + spare, right - 1)
            ends = start, min(start + length, w.width - 1)
        else:
            start = chance.whole(w, left + 1, right - spare)
            ends = max(start - length, 1), start
        if ends[1] - ends[0] >= 2:
            return ends


@helper
def _add_wasp(w: World, middle: float, y: float) -> None:
    reach = WASP_LEG * WASP_SPEED / 2
    middle = min(max(middle, 1.5 + reach), w.width - 1.5 - reach)
    way, flown = chance.either_way(w), chance.whole(w, 0, WASP_LEG - 1)
    wasp = bodies.spawn(w, WASP, middle + way * (flown * WASP_SPEED - reach), y, 0.4, 0.35)
    wasp.vx, wasp.timer, wasp.flipped = way * WASP_SPEED, WASP_LEG - flown, way < 0


@kernel
def step(w: Shaft) -> None:
    motion.run_and_jump(w, GRIP, JUMP if motion.pressed_y(w) > 0 else 0.0)
    for e in entities(w):
        if e.kind == WASP:
            e.pose = w.time // 2 % 2
            if e.timer == 0:
                e.vx, e.timer, e.flipped = -e.vx, WASP_LEG, not e.flipped
    if bodies.touches(w, w.player, 1 << WASP):
        bodies.lose(w)
    elif bodies.collect(w, 1 << GEM):
        bodies.score(w, 1)


GAME = Game(
    "climber",
    generate,
    step,
    world=Shaft,
    goal="Collect every gem. Wasps kill, but a fall does no harm.",
    controls="Left and right run, and up jumps.",
    rewards="+1 a gem, and +10 for the last.",
    modes={
        "easy": Mode(16, 64, baselines=(2.11, 12.5)),
        "hard": Mode(20, 64, baselines=(1.27, 12.6)),
    },
    exploration_level=1035,
    obeys_center_agent=True,
    backdrops="scenic",
    sprites={
        PLAYER: Sprite(creatures.explorer, 1.1, 1.2, looks=5, poses=3),
        GEM: Sprite(items.gem, 1.0, 0.95),
        WASP: Sprite(creatures.wasp, 1.2, 1.1, looks=4, poses=2),
    },
    tiles={WALL: Tile(terrain.soil, terrain.LOOKS), TURF: Tile(terrain.turf, terrain.LOOKS)},
    hints=Hints(entities=set_of(GEM)),
)

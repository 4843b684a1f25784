"""Steer a rising robot through gaps in live fences, taking fruit and leaving snacks."""

from gym3x.compiling.jit import helper, kernel
from gym3x.games.arcade.art import creatures, items, terrain
from gym3x.games.arcade.art.sprite import Sprite, Tile
from gym3x.games.arcade.game import Game, Hints, Mode, Symbols
from gym3x.games.arcade.rules import bodies, chance, grid, motion
from gym3x.games.arcade.rules.bodies import NOBODY, entities, set_of
from gym3x.games.arcade.rules.fields import parameter
from gym3x.games.arcade.rules.motion import FIRE, IDLE, LEFT, RIGHT
from gym3x.games.arcade.rules.world import (
    EMPTY,
    GONE,
    HAZARD,
    OWN_KIND,
    OWN_TILE,
    PLAYER,
    WALL,
    Entity,
    World,
    by_mode,
)

FRUIT, SNACK, SWITCH, KEY = range(OWN_KIND, OWN_KIND + 4)
FOODS = set_of(FRUIT, SNACK)
GATE, FINISH = range(OWN_TILE, OWN_TILE + 2)
RISE, SPEED, FRUIT_REWARD, SNACK_REWARD = 0.14, 0.7, 1.0, -4.0
KEY_SPEED, KEY_STEPS, THROW_EVERY = 0.5, 8, 8
FENCE_SPACING = 4
GATE_STEPS, SPARE_SPEED = 6, 0.8  # allowed for a gate; the share of top speed that a level needs
FOOD_LOOKS = by_mode(easy=2, hard=6)


class Orchard(World):
    fences: int = parameter("Fences", by_mode(5, 10), 0, 12)
    narrowest_gap: int = parameter("In a fence", 2, 2, 8, up_to="widest_gap")
    widest_gap: int = parameter("In a fence", by_mode(4, 6), 2, 8)
    gate_chance: float = parameter("Of a gate in a gap", by_mode(0.0, 0.125), 0, 1)
    least_food: int = parameter("Of fruit, and of snacks", 10, 0, 30, up_to="most_food")
    most_food: int = parameter("Of fruit, and of snacks", 19, 0, 30)


@kernel
def generate(w: Orchard) -> None:
    bodies.place_player(w, chance.uniform(w, 1, w.width - 1), 0.5, 0.45, 0.45)
    grid.fill(w, 0, w.height - 1, w.width, 1, FINISH)
    row, gap_x = 0, w.player.x
    slack = w.height - 3 - w.fences * FENCE_SPACING
    for left_to_place in range(w.fences, 0, -1):
        extra = chance.whole(w, 0, min(slack, 2 * slack // (left_to_place + 1) + 1))
        row, slack = row + FENCE_SPACING + extra, slack - extra
        gap_x = _add_fence(w, row, gap_x, FENCE_SPACING + extra)
    for kind in (FRUIT, SNACK):
        for _ in range(chance.whole(w, w.least_food, w.most_food)):
            _add_food(w, kind)


@helper
def _add_fence(w: Orchard, row: int, last_gap_x: float, rows_between: int) -> float:
    """With a gap that there is time to reach from the last one. Returns the new gap's middle."""
    width = chance.whole(w, w.narrowest_gap, w.widest_gap)
    has_gate = chance.happens(w, w.gate_chance)
    steps = (rows_between - 2) / RISE - (GATE_STEPS if has_gate else 0)
    reach = int(SPARE_SPEED * SPEED * steps)
    rightmost = w.width - 1 - width
    ahead = min(max(round(last_gap_x - width / 2), 1), rightmost)
    left = chance.whole(w, max(ahead - reach, 1), min(ahead + reach, rightmost))
    grid.fill(w, 0, row, w.width, 1, HAZARD)
    grid.fill(w, left, row, width, 1, GATE if has_gate else EMPTY)
    if has_gate:
        nearer_end = left - 1 if last_gap_x < left + width / 2 else left + width
        bodies.spawn_in_cell(w, SWITCH, nearer_end, row, 0.6)
    return left + width / 2


@helper
def _add_food(w: World, kind: int) -> None:
    food = bodies.spawn(w, GONE, 0, 0, 0.5, 0.5)
    while food.kind == GONE:
        x, y = grid.pick_empty(w)
        food.x, food.y = x + 0.5, y + 0.5
        if y > 1 and w.tiles[y, 0] == EMPTY and not bodies.touches(w, food, FOODS):
            food.kind, food.look = kind, chance.any_look(w) % FOOD_LOOKS[w.mode]


@helper
def _fly_key(w: World, key: Entity) -> None:
    index = bodies.find_touching(w, key, 1 << SWITCH)
    if index != NOBODY:
        row = int(w.entities[index].y)
        for x in range(w.width):
            if w.tiles[row, x] == GATE:
                w.tiles[row, x] = EMPTY
        bodies.explode(w.entities[index])
        w.progress += 1
    if index != NOBODY or grid.tile_under(w, key) != EMPTY:
        bodies.remove(key)


@kernel
def step(w: Orchard) -> None:
    p = w.player
    motion.steer(p, SPEED * motion.pressed_x(w), RISE)
    p.vy = RISE
    motion.move_within(p, 0, 0, w.width, w.height)
    for e in entities(w):
        if e.kind == KEY:
            _fly_key(w, e)
        elif e.kind in (FRUIT, SNACK) and bodies.overlap(p, e):
            w.reward += FRUIT_REWARD if e.kind == FRUIT else SNACK_REWARD
            bodies.remove(e)
    if motion.fires(w, THROW_EVERY):
        bodies.launch(w, KEY, p, 0.3, 0, KEY_SPEED).life = KEY_STEPS + 1
    if grid.touches_tile(w, p, HAZARD) or grid.touches_tile(w, p, GATE):
        bodies.lose(w)
    if grid.tile_under(w, p) == FINISH:
        bodies.win(w)


GAME = Game(
    "fruitbot",
    generate,
    step,
    world=Orchard,
    goal="Reach the top. Fences and blue gates kill; a key that hits its switch opens a gate.",
    controls="Left and right steer, and D throws a key.",
    rewards="+1 a fruit, -4 a snack, and +10 for the top.",
    modes={
        "easy": Mode(10, 60, baselines=(-2.64, 18.6)),
        "hard": Mode(20, 60, baselines=(-0.71, 15.0)),
    },
    obeys_center_agent=True,
    backdrops="ground",
    sprites={
        PLAYER: Sprite(creatures.robot, 1.1, 1.2, looks=3),
        FRUIT: Sprite(items.fruit, 1.15, 1.15, looks=6),
        SNACK: Sprite(items.snack, 1.15, 1.15, looks=6),
        SWITCH: Sprite(items.switch, 1.2, 1.2),
        KEY: Sprite(items.key, 0.8, 0.7),
    },
    tiles={
        WALL: Tile(terrain.bricks),
        HAZARD: Tile(terrain.fence, 6),
        GATE: Tile(terrain.gate),
        FINISH: Tile(terrain.finish),
    },
    hints=Hints(
        (LEFT, IDLE, RIGHT, FIRE), set_of(SWITCH), set_of(FINISH), avoids=set_of(HAZARD, GATE)
    ),
    symbols=Symbols(tiles={HAZARD: "fence"}, minor=set_of(KEY)),
)

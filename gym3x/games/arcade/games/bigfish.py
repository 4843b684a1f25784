"""Eat smaller fish to grow, and keep clear of wider ones."""

from gym3x.compiling.jit import helper, kernel
from gym3x.games.arcade.art import creatures
from gym3x.games.arcade.art.sprite import Sprite
from gym3x.games.arcade.game import Game, Hints, Mode, Symbols
from gym3x.games.arcade.rules import bodies, chance, motion
from gym3x.games.arcade.rules.bodies import entities, set_of
from gym3x.games.arcade.rules.fields import parameter
from gym3x.games.arcade.rules.world import OWN_KIND, PLAYER, PLAYING, Entity, World, by_mode

FISH = OWN_KIND
SPEED, SLOWEST_FISH = 0.41, 0.15
NARROWEST, WIDEST, SHAPE = 0.5, 4.0, 0.62  # the last is height over width
WIDTH_STEP = 0.125  # between the sizes that are drawn
WIDTHS = tuple(
    NARROWEST + n * WIDTH_STEP for n in range(int((WIDEST - NARROWEST) / WIDTH_STEP) + 1)
)


class Pond(World):
    meals: int = parameter("Fish to eat", 30, 1, 60)
    start_width: float = parameter("The player's first width", by_mode(2.0, 1.0), 0.75, WIDEST)
    arrival_chance: float = parameter("Of a new fish, each step", 0.1, 0.05, 0.25)
    fastest_fish: float = parameter("Top speed of a fish", 0.4, SLOWEST_FISH, 0.6)


@helper
def resize(fish: Entity, width: float) -> None:
    fish.rx, fish.ry = width / 2, SHAPE * width / 2
    fish.pose = round((width - NARROWEST) / WIDTH_STEP)


@kernel
def generate(w: Pond) -> None:
    w.quota = w.meals
    bodies.place_player(w, chance.uniform(w, 6, w.width - 6), 2.5, 0, 0)
    resize(w.player, w.start_width)


@kernel
def step(w: Pond) -> None:
    p = w.player
    motion.glide(w, SPEED)
    motion.face(p, motion.pressed_x(w))
    for fish in entities(w):
        if fish.kind == FISH and w.status == PLAYING and bodies.overlap(p, fish):
            if fish.rx > p.rx:
                bodies.lose(w)
            else:
                bodies.remove(fish)
                bodies.score(w, 1)
                resize(p, w.start_width + (WIDEST - w.start_width) * w.progress / w.meals)
    if chance.happens(w, w.arrival_chance):
        _add_fish(w)


@helper
def _add_fish(w: Pond) -> None:
    share = chance.uniform(w, 0, 1)
    width = NARROWEST + (WIDEST - NARROWEST) * share * (1 + share) / 2  # small ones are commoner
    y = chance.uniform(w, SHAPE * width / 2, w.height - SHAPE * width / 2)
    speed = chance.uniform(w, SLOWEST_FISH, w.fastest_fish) * chance.either_way(w)
    fish = bodies.spawn_at_side(w, FISH, y, width / 2, 0, speed)
    fish.look = chance.any_look(w)
    resize(fish, width)


GAME = Game(
    "bigfish",
    generate,
    step,
    world=Pond,
    goal="Eat 30 fish. Touching one that is wider than you kills.",
    controls="The arrows swim.",
    rewards="+1 a fish, and +10 for the last.",
    modes={
        "easy": Mode(20, 20, timeout=6000, baselines=(0.99, 40.0)),
        "hard": Mode(20, 20, timeout=6000, baselines=(0.19, 40.0)),
    },
    backdrops="underwater",
    sprites={
        PLAYER: Sprite(creatures.own_fish, 1.0, SHAPE, scales=WIDTHS),
        FISH: Sprite(creatures.fish, 1.0, SHAPE, looks=5, scales=WIDTHS),
    },
    hints=Hints(entities=set_of(FISH)),
    symbols=Symbols({FISH: "fish"}),
)

"""A seventeenth arcade game, outside the package: a bee gathers flowers in the rain.

python demos/arcade_own_game.py --picture bee.png
gym3x play arcade_own_game:make_bee  # from this folder
"""

import argparse
from typing import Any

from PIL import Image

from gym3x.compiling.jit import kernel
from gym3x.games.arcade import ArcadeEnv
from gym3x.games.arcade.art import creatures, effects
from gym3x.games.arcade.art.pen import PINK, WHITE, YELLOW, Pen, pick
from gym3x.games.arcade.art.sprite import Sprite
from gym3x.games.arcade.baselines import play_levels
from gym3x.games.arcade.game import Game, Hints, Mode, Symbols
from gym3x.games.arcade.planner import plan
from gym3x.games.arcade.rules import bodies, chance, motion
from gym3x.games.arcade.rules.bodies import set_of
from gym3x.games.arcade.rules.fields import PLAYERS_OWN, parameter
from gym3x.games.arcade.rules.world import OWN_KIND, PLAYER, World, by_mode

FLOWER, RAINDROP = range(OWN_KIND, OWN_KIND + 2)
SPEED, RAIN_SPEED, POLLEN_DRAG = 0.5, 0.4, 0.03


class Meadow(World):
    flowers: int = parameter("Flowers to gather", 6, 1, 10)
    rain_chance: float = parameter("Of a new drop, each step", by_mode(easy=0.15, hard=0.4), 0, 0.6)

    pollen: int = PLAYERS_OWN  # which weighs the bee down


@kernel
def generate(w: Meadow) -> None:
    bodies.place_player(w, w.width / 2, 1.0, 0.5, 0.5)
    w.quota = w.flowers
    for _ in range(w.flowers):
        x, y = chance.whole(w, 0, w.width - 1), chance.whole(w, 4, w.height - 3)
        bodies.spawn_in_cell(w, FLOWER, x, y, 0.5).look = chance.any_look(w)


@kernel
def step(w: Meadow) -> None:
    motion.glide(w, SPEED - POLLEN_DRAG * w.pollen)
    motion.face(w.player, motion.pressed_x(w))
    if chance.happens(w, w.rain_chance):
        drop = bodies.spawn(w, RAINDROP, chance.uniform(w, 0, w.width), w.height + 0.5, 0.2, 0.4)
        drop.vy = -RAIN_SPEED
    if bodies.touches(w, w.player, 1 << RAINDROP):
        bodies.lose(w)
    elif bodies.collect(w, 1 << FLOWER):
        w.pollen += 1
        bodies.score(w, 1)


def flower(pen: Pen, look: int, pose: int) -> None:
    pen.star(pick((WHITE, PINK), look), 6, 50, 30)
    pen.ball(YELLOW, 50, 50, 20)


BEE = Game(
    "bee",
    generate,
    step,
    world=Meadow,
    modes={"easy": Mode(16, 16), "hard": Mode(16, 16)},
    backdrops="scenic",
    sprites={
        PLAYER: Sprite(creatures.wasp, 1.3, 1.2, looks=3),
        FLOWER: Sprite(flower, 1.2, 1.2, looks=2),
        RAINDROP: Sprite(effects.own_shot, 0.5, 0.9),
    },
    hints=Hints(entities=set_of(FLOWER)),
    symbols=Symbols({RAINDROP: "raindrop"}),
)


def make_bee(num: int = 1, **options: Any) -> ArcadeEnv:
    return ArcadeEnv(num, BEE, **options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--levels", type=int, default=20)
    parser.add_argument("--picture", help="where to save a picture")
    arguments = parser.parse_args()
    wins = sum(plan(BEE, "hard", level) is not None for level in range(arguments.levels))
    print(f"The planner wins {wins} of {arguments.levels} levels.")
    print(f"Chance earns {play_levels(BEE, 'hard', arguments.levels).returns.mean():.1f} of 16.")
    if arguments.picture:
        with make_bee(seed=0) as env:
            for _ in range(25):
                env.act([motion.IDLE])
            Image.fromarray(env.render()).save(arguments.picture)


if __name__ == "__main__":
    main()

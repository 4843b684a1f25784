"""Random numbers from the level's own stream, so that a level seed fixes everything in it."""

import numpy as np

from gym3x.compiling.jit import helper
from gym3x.games.arcade.rules.world import World
from gym3x.kit.streams import random_bits

_LOOKS = 27720  # every count of looks up to 12 divides it
_LOOK_STREAM = 2**40  # draws, far beyond those of play


@helper
def _draw(w: World, number: int) -> float:
    return float(random_bits(w.key, np.uint64(number)) >> np.uint64(11)) / 2.0**53


@helper
def uniform(w: World, low: float, high: float) -> float:
    w.draws += 1
    return low + (high - low) * _draw(w, w.draws)


@helper
def whole(w: World, least: int, most: int) -> int:
    """A whole number, with both ends included."""
    return least + int(uniform(w, 0.0, most - least + 1))


@helper
def happens(w: World, probability: float) -> bool:
    return uniform(w, 0.0, 1.0) < probability


@helper
def either_way(w: World) -> int:
    """-1 or 1."""
    return 2 * whole(w, 0, 1) - 1


@helper
def any_look(w: World) -> int:
    """A new random look, which takes nothing from the stream that play draws on."""
    w.look_draws += 1
    return int(_LOOKS * _draw(w, _LOOK_STREAM + w.look_draws))


@helper
def level_look(w: World, kind: int) -> int:
    """The look that entities of one kind share throughout a level."""
    return int(_LOOKS * _draw(w, _LOOK_STREAM - kind))

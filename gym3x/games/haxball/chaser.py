"""A ball-chasing policy for benchmarks, since random actions almost never reach the ball."""

import numpy as np

from gym3x.games.haxball.actions import DIRECTIONS
from gym3x.types_np import Array

_DIRECTION_AT = np.zeros((3, 3), np.int64)
for _number, (_x, _y) in enumerate(DIRECTIONS):
    _DIRECTION_AT[_x, _y] = _number
_CLOSE_ENOUGH, _KICKING_RANGE = 0.01, 0.085  # in observation units: 4 and 36 pixels on Classic


def chase_ball(ob: Array, rng: np.random.Generator) -> Array:
    """Actions that run at the ball and kick when near it; one in five is random."""
    to_ball = ob[:, 4:6] - ob[:, 0:2]
    x, y = (np.sign(to_ball) * (np.abs(to_ball) > _CLOSE_ENOUGH)).astype(np.int64).T
    actions = _DIRECTION_AT[x, y] + len(DIRECTIONS) * (np.hypot(*to_ball.T) < _KICKING_RANGE)
    at_random = rng.integers(2 * len(DIRECTIONS), size=len(ob))
    return np.where(rng.random(len(ob)) < 0.2, at_random, actions)

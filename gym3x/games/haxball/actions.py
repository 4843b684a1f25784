"""What each action presses."""

import math

import numpy as np

from gym3x.games.haxball.layout import INPUT
from gym3x.types_np import Array

UP, DOWN, LEFT, RIGHT, KICK = 1, 2, 4, 8, 16
DIRECTIONS = ((0, 0), (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1))
"""The (x, y) of each "move_kick" direction: still, then clockwise from up. Add 9 to kick."""
ACTION_SETS = ("move_kick", "keys")


def input_table(actions: str) -> Array:
    """INPUT [team, action]."""
    if actions == "keys":
        table = [[_from_keys(keys) for keys in range(32)]] * 2
    else:
        table = [
            [_input(mirror * x, y, kick) for kick in (False, True) for x, y in DIRECTIONS]
            for mirror in (1, -1)
        ]
    return np.array(table, INPUT)


def _from_keys(keys: int) -> tuple[float, float, bool]:
    up, down, left, right, kick = (bool(keys & key) for key in (UP, DOWN, LEFT, RIGHT, KICK))
    return _input(right - left, down - up, kick)


def _input(x: int, y: int, kick: bool) -> tuple[float, float, bool]:
    length = math.sqrt(2) if x and y else 1.0
    return x / length, y / length, kick

"""What each action presses."""

import math
from collections.abc import Collection

import numpy as np

from gym3x.games.haxball.kernel.layout import INPUT
from gym3x.types_np import Array

UP, DOWN, LEFT, RIGHT, KICK = 1, 2, 4, 8, 16
AFRESH = 32
"""With KICK: it counts as a new press, even if the key was already down."""
DIRECTIONS = ((0, 0), (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1))
"""The (x, y) of each direction in a player's own view: still, then clockwise from up."""
ACTION_SETS = ("move_kick", "simple", "keys", "presses")
KEYBOARD = {
    UP: ("UP", "W"),
    DOWN: ("DOWN", "S"),
    LEFT: ("LEFT", "A"),
    RIGHT: ("RIGHT", "D"),
    KICK: ("SPACE", "X", "LEFT_SHIFT", "ENTER", "RIGHT_SHIFT", "RIGHT_CONTROL"),
}


def press_table(actions: str, is_compact: bool) -> Array:
    """[team, action]: the keys that each action presses. Directions follow the team's view."""
    if actions in ("keys", "presses"):
        return np.tile(np.arange(AFRESH if actions == "keys" else 2 * AFRESH), (2, 1))
    table = []
    for turn_x, turn_y in ((-1, -1), (1, 1)) if is_compact else ((1, 1), (-1, 1)):
        moves = [_keys_towards(turn_x * x, turn_y * y) for x, y in DIRECTIONS]
        kicks = [move | KICK | AFRESH for move in moves]
        table.append(moves + (kicks if actions == "move_kick" else kicks[:1]))
    return np.array(table)


def input_table(presses: Array) -> Array:
    """A `press_table` as INPUT records."""
    return np.array([[_input(keys) for keys in row] for row in presses.tolist()], INPUT)


def action_for_keys(held: Collection[str], presses: Array) -> int:
    """Of one team's row of a `press_table`, the action nearest to these held keyboard keys."""
    keys = sum(bit for bit, names in KEYBOARD.items() if any(name in held for name in names))
    x, y, kick, _ = _input(keys)
    wanted = _keys_towards(x, y) | KICK * kick
    return int(np.argmin((presses & ~AFRESH) ^ wanted))  # the kick is the highest bit left


def _keys_towards(x: float, y: float) -> int:
    return LEFT * (x < 0) | RIGHT * (x > 0) | UP * (y < 0) | DOWN * (y > 0)


def _input(keys: int) -> tuple[float, float, bool, bool]:
    x, y = bool(keys & RIGHT) - bool(keys & LEFT), bool(keys & DOWN) - bool(keys & UP)
    length = math.sqrt(2) if x and y else 1.0
    return x / length, y / length, bool(keys & KICK), bool(keys & AFRESH)

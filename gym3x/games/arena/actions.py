"""The two action variants, their masks, and the keyboard."""

from collections.abc import Collection

import numpy as np

from gym3x.compiling.jit import inlined
from gym3x.games.arena.layout import FOCUSES, SLOTS, TARGETS, UNITS, ArenaArrays
from gym3x.kit.lanes import LANES, record
from gym3x.types import DictType, Real, TensorType, Tree, discrete_scalar
from gym3x.types_np import Array

STEERING, CHOICES = ("move", "rotate", "chase"), ("cast", "focus")

# A discrete action is one of these dict actions. What it leaves out is 0.
_DISCRETE: dict[str, dict[str, int]] = {
    "wait": {},
    "forward": {"move": 1},
    "backward": {"move": -1},
    "left": {"rotate": -1},
    "right": {"rotate": 1},
    "chase": {"chase": 1},
    **{f"cast{slot}": {"cast": slot} for slot in range(1, SLOTS + 1)},
    **{f"chase_{name}": {"focus": focus, "chase": 1} for focus, name in enumerate(TARGETS, 1)},
}
WAIT, FORWARD, BACKWARD, LEFT, RIGHT, CHASE, FIRST_CAST = range(7)
FIRST_FOCUS = FIRST_CAST + SLOTS
COMMANDS = np.array(
    [tuple(parts.get(name, 0) for name in STEERING + CHOICES) for parts in _DISCRETE.values()],
    record(*[(name, "f4") for name in STEERING], *[(name, "i8") for name in CHOICES]),
)

SPACES = {
    "dict": DictType(
        move=TensorType(Real(low=-1, high=1), ()),
        rotate=TensorType(Real(low=-1, high=1), ()),
        chase=TensorType(Real(low=0, high=1), ()),
        cast=discrete_scalar(1 + SLOTS),
        focus=discrete_scalar(FOCUSES),
    ),
    "discrete": discrete_scalar(len(COMMANDS)),
}
MASK_NAMES = {
    "dict": (
        *("cast_nothing", *(f"cast{slot}" for slot in range(1, SLOTS + 1))),
        *("keep_focus", *(f"focus_{name}" for name in TARGETS)),
    ),
    "discrete": tuple(_DISCRETE),
}

# The kernel sums up what a unit may do in one number: a bit for being alive, then one for each
# slot that it can cast, then one for each target that it can focus.
ALIVE_BIT = 1.0
CAST_BITS = 2.0 ** (1 + np.arange(SLOTS))
FOCUS_BITS = 2.0 ** (SLOTS + np.arange(FOCUSES))

_KEYS: dict[tuple[str, ...], str] = {  # a discrete action is the first that is held
    **{(str(focus),): f"chase_{name}" for focus, name in enumerate(TARGETS, 1)},
    ("Z", "J"): "cast1",
    ("X", "K"): "cast2",
    ("C", "L"): "cast3",
    ("LEFT", "A"): "left",
    ("RIGHT", "D"): "right",
    ("SPACE",): "chase",
    ("UP", "W"): "forward",
    ("DOWN", "S"): "backward",
}


def mask_table(variant: str) -> Array:
    """The action mask for each value of the kernel's bits."""
    count = 1 + SLOTS + len(TARGETS)
    bits = (np.arange(2**count)[:, np.newaxis] >> np.arange(count) & 1).astype(bool)
    alive, casts, focuses = np.split(bits, [1, 1 + SLOTS], axis=1)
    always = np.ones_like(alive)
    if variant == "dict":
        return np.hstack([always, casts, always, focuses])
    return np.hstack([always, alive.repeat(FIRST_CAST - 1, axis=1), casts, focuses])


def in_variant(variant: str, discrete: Array) -> Tree:
    """A batch of discrete actions as actions of either variant."""
    if variant == "discrete":
        return discrete
    return {name: COMMANDS[name][discrete] for name in STEERING + CHOICES}


def action_for_keys(variant: str, keys: Collection[str]) -> Tree:
    """A batch of one action. A dict action does all that the held keys ask."""
    if isinstance(keys, str) or not isinstance(keys, Collection):
        raise TypeError(f"keys_to_act needs a list of key names for each slot, not {keys!r}")
    held = [name for group, name in _KEYS.items() if any(key in keys for key in group)] or ["wait"]
    if variant == "discrete":
        return np.array([list(_DISCRETE).index(held[0])], np.int64)
    action = in_variant(variant, np.array([WAIT]))
    for name in reversed(held):
        for part, value in _DISCRETE[name].items():
            action[part][0] = value
    return action


@inlined
def read_actions(game: ArenaArrays, block: int, count: int) -> None:
    """Copy a block's actions into its lanes."""
    steering, choices = game.steering, game.choices
    for number in range(UNITS):
        unit, start = game.bodies[block, number], block * LANES * UNITS + number
        if game.rules[0].discrete:
            for lane in range(count):
                command = COMMANDS[choices[0, np.uint64(start + lane * UNITS)]]
                unit.move[lane], unit.rotate[lane] = command.move, command.rotate
                unit.chase[lane], unit.cast[lane] = command.chase, command.cast
                unit.new_focus[lane] = command.focus
        else:
            for lane in range(count):
                slot = np.uint64(start + lane * UNITS)
                unit.move[lane] = min(max(steering[0, slot], -1.0), 1.0)
                unit.rotate[lane] = min(max(steering[1, slot], -1.0), 1.0)
                unit.chase[lane] = min(max(steering[2, slot], 0.0), 1.0)
                unit.cast[lane], unit.new_focus[lane] = choices[0, slot], choices[1, slot]

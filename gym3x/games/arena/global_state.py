"""The `state` that a centralised critic sees: what all six units know of themselves."""

from typing import Any

import numpy as np

from gym3x.compiling.jit import inlined, kernel
from gym3x.compiling.memory import array_at
from gym3x.games.arena.layout import BODY_OF, TARGETS, TEAM, UNITS
from gym3x.games.arena.observations import NAMES, OWN_NAMES, SIZE
from gym3x.types_np import Array

_UNIT_NAMES = ("self", *(name for name in TARGETS if "statue" not in name))
_STATUE_NAMES = ("own_statue_health", "enemy_statue_health")
STATE_NAMES = (*(f"{unit}_{name}" for unit in _UNIT_NAMES for name in OWN_NAMES), *_STATUE_NAMES)

_SIZE, _OWN_SIZE = len(STATE_NAMES), len(OWN_NAMES)
_UNITS_SEEN = BODY_OF[BODY_OF < UNITS].reshape(UNITS, UNITS)
_STATUES = np.array([NAMES.index(name) for name in _STATUE_NAMES])
_HALF_TURN = [-1 if name in ("x", "y", "facing_x", "facing_y") else 1 for name in OWN_NAMES]
_SIGNS = np.array([[1] * _OWN_SIZE, _HALF_TURN], np.float32)
"""What brings a teammate's numbers, and an enemy's, into the viewer's frame."""


@kernel
def write_states(ob: Array, states: Array) -> None:
    """Fill in a state for each row of whole arenas' observations, in that row's team's frame."""
    for slot in range(len(ob)):
        write_state_at(slot, (0,), (np.int64(ob.ctypes.data), np.int64(states.ctypes.data)))


@inlined
def write_state_at(slot: int, nothing: tuple[int], addresses: Any) -> None:
    """One row of that, as a GPU's thread is given it."""
    viewer = slot % UNITS
    state = array_at(addresses[1] + 4 * slot * _SIZE, _SIZE, np.float32)
    own_statue = enemy_statue = np.float32(0.0)
    for place in range(UNITS):
        unit = _UNITS_SEEN[viewer, place]
        seen = array_at(addresses[0] + 4 * (slot - viewer + unit) * SIZE, SIZE, np.float32)
        is_enemy = int(TEAM[unit] != TEAM[viewer])
        part, signs = state[place * _OWN_SIZE :], _SIGNS[is_enemy]
        for column in range(_OWN_SIZE):
            part[column] = seen[column] * signs[column]
        # The dead see zeros, so take the statues from whoever is alive.
        own_statue = max(own_statue, seen[_STATUES[is_enemy]])
        enemy_statue = max(enemy_statue, seen[_STATUES[1 - is_enemy]])
    state[-2], state[-1] = own_statue, enemy_statue

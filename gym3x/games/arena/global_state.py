"""The `state` that a centralised critic sees: what all six units know of themselves."""

import numpy as np

from gym3x.games.arena.layout import BODY_OF, TARGETS, TEAM, TEAM_SIZE, UNITS
from gym3x.games.arena.observations import NAMES, OWN_NAMES
from gym3x.types_np import Array

_UNIT_NAMES = ("self", *(name for name in TARGETS if "statue" not in name))
_STATUE_NAMES = ("own_statue_health", "enemy_statue_health")
STATE_NAMES = (*(f"{unit}_{name}" for unit in _UNIT_NAMES for name in OWN_NAMES), *_STATUE_NAMES)

_UNITS_SEEN = BODY_OF[BODY_OF < UNITS].reshape(UNITS, UNITS)
_STATUES = [NAMES.index(name) for name in _STATUE_NAMES]
_HALF_TURN = [-1 if name in ("x", "y", "facing_x", "facing_y") else 1 for name in OWN_NAMES]
_TO_OWN_FRAME = np.array([[1] * len(OWN_NAMES)] * TEAM_SIZE + [_HALF_TURN] * TEAM_SIZE, np.float32)


def global_state(ob: Array) -> Array:
    """One state for each row of whole arenas' observations, in that row's team's frame."""
    arenas = ob.reshape(-1, UNITS, len(NAMES))
    units = arenas[:, _UNITS_SEEN, : len(OWN_NAMES)] * _TO_OWN_FRAME
    # The dead see zeros, so take the statues from whoever is alive.
    seen = arenas[:, :, _STATUES]
    statues = np.maximum(seen[:, :TEAM_SIZE], seen[:, TEAM_SIZE:, ::-1]).max(axis=1)
    by_team = np.stack([statues, statues[:, ::-1]], axis=1)
    parts = units.reshape(len(ob), UNITS * len(OWN_NAMES)), by_team[:, TEAM[:UNITS]].reshape(-1, 2)
    return np.concatenate(parts, axis=1)

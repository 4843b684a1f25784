"""The arrays that the kernel works on, a block of arenas at a time.

An arena has eight bodies: the home units, the away units, the home statue and the away statue.
Numbers and choices alike are float64, so that all of them can go in vector lanes.
"""

from typing import NamedTuple

import numpy as np

from gym3x.games.arena.balance import (
    EFFECTS,
    STATUE_HEALTH,
    STATUE_RADIUS,
    UNIT_HEALTH,
    UNIT_RADIUS,
)
from gym3x.kit.lanes import block_record, fields, record
from gym3x.types_np import Array

HOME, AWAY = 0, 1
TEAM_SIZE, UNITS, BODIES, SLOTS = 3, 6, 8, 3
RADIUS = np.array([UNIT_RADIUS] * UNITS + [STATUE_RADIUS] * 2)
FULL_HEALTH = np.array([UNIT_HEALTH] * UNITS + [STATUE_HEALTH] * 2)
TEAM = np.array([HOME] * TEAM_SIZE + [AWAY] * TEAM_SIZE + [HOME, AWAY])
FORWARD = np.where(TEAM == HOME, 1.0, -1.0)
"""[body]: multiply x and y by it to see the world as that body's team does."""

TARGETS = ("own_statue", "mate1", "mate2", "enemy_statue", "enemy1", "enemy2", "enemy3")
NO_FOCUS, OWN_STATUE, MATE1, MATE2, ENEMY_STATUE, ENEMY1 = range(6)
FOCUSES = 1 + len(TARGETS)


def _as_seen_by(unit: int) -> list[int]:
    team = unit // TEAM_SIZE
    mates = [other for other in range(UNITS) if TEAM[other] == team and other != unit]
    enemies = [other for other in range(UNITS) if TEAM[other] != team]
    return [unit, UNITS + team, *mates, UNITS + 1 - team, *enemies]


BODY_OF = np.array([_as_seen_by(unit) for unit in range(UNITS)])
"""[unit, focus]: the body that a focus means. No focus is the unit itself."""
FOCUS_ON = np.argsort(BODY_OF)
"""[unit, body]: the reverse."""

REWARD_KEYS = (
    "killEnemyStatue", "killEnemyUnit", "damageEnemyStatue", "damageEnemyUnit", "friendlyFire",
    "healFriendlyStatue", "healTeammate1", "healTeammate2", "healEnemy",
    "damageTaken", "fallDamageTaken", "statueDamageTaken",
    "timeSpentHomeBase", "timeSpentHomeTerritory", "timeSpentAwayTerritory", "timeSpentAwayBase",
    "victory", "loss", "tie", "teamSpirit", "timeScaling",
)  # fmt: skip
NEVER = 1e15  # a tick that no battle reaches
RANDOM_ITEM = -1


BODY = block_record(
    [
        *fields("f8", "x y z facing_x facing_y health focus"),
        *fields("f8", "vx vy vz"),  # from knocks, leaps and falls; running has no inertia
        *fields("f8", "move rotate chase cast new_focus"),  # this step's action
        *fields("f8", "stride_x stride_y fall_damage"),  # for this tick
        *fields("f8", "cast_lands"),  # the tick, or NEVER if no cast is under way
        *fields("f8", "until", len(EFFECTS)),  # the tick when each effect ends
        *fields("f8", "items ready_at reach", SLOTS),
        *fields("f8", "earned legal"),  # this step's reward, and the bits of the action mask
        *fields("f8", "episode_reward shield pusher died_at"),
        *fields("f8", "cast_item cast_target landed_at"),  # of the cast under way, or the last one
        *fields("f8", "colors", 2),
        *fields("f8", "weights", len(REWARD_KEYS)),
    ]
)
ARENA = block_record(
    fields("f8", "tick") + fields("u8", "key draws draws_at_start"),
    *("present", "first", "to_restart", "waiting"),
)

RECRUIT = record(
    ("items", "i8", (SLOTS,)), ("colors", "f8", (2,)), ("weights", "f8", (len(REWARD_KEYS),))
)
"""What a unit starts its next episode with."""

NO_ENDING, STATUE_FELL, WIPED_OUT, TIME_LIMIT = range(4)
ENDING = record(
    ("cause", "i8"),
    ("ticks", "i8"),
    ("home_outcome", "i8"),
    ("rewards", "f8", (UNITS,)),
    ("ticks_alive", "f8", (UNITS,)),
    ("hitpoints", "f8", (2,)),
)
RULES = record(("arenas", "i8"), ("ticks_per_step", "i8"), ("max_ticks", "f8"), ("discrete", "i8"))


class ArenaArrays(NamedTuple):
    """All that the kernel reads and writes."""

    rules: Array
    """RULES [1]"""
    bodies: Array
    """BODY [blocks, BODIES]"""
    arenas: Array
    """ARENA [blocks]"""
    recruits: Array
    """RECRUIT [slots]"""
    steering: Array
    """float32 [3, slots]: move, rotate and chase"""
    choices: Array
    """uint8 [2, slots]: cast and focus; or, in the first row, the discrete action"""
    rew: Array
    first: Array
    legal: Array
    """[2, slots]: the bits of the action masks, now and in the final observations"""
    endings: Array
    """ENDING [arenas], current where `first` is"""
    final_ob: Array

"""What units are paid. Each has its own weights, one for each of `REWARD_KEYS`."""

from types import MappingProxyType

import numpy as np

from gym3x.compiling.jit import inlined
from gym3x.games.arena.balance import BASE_X, SECOND
from gym3x.games.arena.layout import (
    FOCUS_ON,
    FORWARD,
    REWARD_KEYS,
    TEAM,
    TEAM_SIZE,
    UNITS,
    ArenaArrays,
)
from gym3x.kit.lanes import LANES, packs, where
from gym3x.types_np import Array

DEFAULT_REWARDS = MappingProxyType(
    dict.fromkeys(REWARD_KEYS, 0.0)
    | {"killEnemyStatue": 4.0, "killEnemyUnit": 1.0, "timeScaling": 1.0}
)

_key = REWARD_KEYS.index
_KILL_STATUE, _KILL_UNIT = _key("killEnemyStatue"), _key("killEnemyUnit")
_DAMAGE_STATUE, _DAMAGE_UNIT = _key("damageEnemyStatue"), _key("damageEnemyUnit")
_FRIENDLY_FIRE, _DAMAGE_TAKEN = _key("friendlyFire"), _key("damageTaken")
_FALL_TAKEN, _STATUE_TAKEN = _key("fallDamageTaken"), _key("statueDamageTaken")
_HOME_BASE, _HOME_TERRITORY = _key("timeSpentHomeBase"), _key("timeSpentHomeTerritory")
_AWAY_BASE, _AWAY_TERRITORY = _key("timeSpentAwayBase"), _key("timeSpentAwayTerritory")
_TEAM_SPIRIT, _TIME_SCALING = _key("teamSpirit"), _key("timeScaling")
_BY_OUTCOME = np.array([_key("loss"), _key("tie"), _key("victory")])
_HEALING_BY_TARGET = np.array(
    [_key("healFriendlyStatue"), _key("healTeammate1"), _key("healTeammate2")]
    + [_key("healEnemy")] * (1 + TEAM_SIZE)
)


@inlined
def pay_for_harm(bodies: Array, lane: int, culprit: int, victim: int, lost: float) -> None:
    """`victim` has just lost hit points. A unit that fell by itself is its own culprit."""
    is_statue = victim >= UNITS
    if is_statue:
        for number in range(TEAM[victim] * TEAM_SIZE, (TEAM[victim] + 1) * TEAM_SIZE):
            bodies[number].earned[lane] += lost * bodies[number].weights[_STATUE_TAKEN, lane]
    else:
        bodies[victim].earned[lane] += lost * bodies[victim].weights[_DAMAGE_TAKEN, lane]
    unit = bodies[culprit]
    if TEAM[culprit] != TEAM[victim]:
        unit.earned[lane] += (
            lost * unit.weights[_DAMAGE_STATUE if is_statue else _DAMAGE_UNIT, lane]
        )
        if bodies[victim].health[lane] <= 0.0:
            unit.earned[lane] += unit.weights[_KILL_STATUE if is_statue else _KILL_UNIT, lane]
    elif culprit != victim:
        unit.earned[lane] += lost * unit.weights[_FRIENDLY_FIRE, lane]


@inlined
def pay_for_fall(bodies: Array, lane: int, number: int, lost: float) -> None:
    bodies[number].earned[lane] += lost * bodies[number].weights[_FALL_TAKEN, lane]


@inlined
def pay_for_healing(bodies: Array, lane: int, healer: int, patient: int, gained: float) -> None:
    key = _HEALING_BY_TARGET[FOCUS_ON[healer, patient] - 1]
    bodies[healer].earned[lane] += gained * bodies[healer].weights[key, lane]


@inlined
def pay_for_outcome(bodies: Array, lane: int, home_outcome: int) -> None:
    for number in range(UNITS):
        key = _BY_OUTCOME[1 + home_outcome * int(FORWARD[number])]
        bodies[number].earned[lane] += bodies[number].weights[key, lane]


@inlined
def settle(game: ArenaArrays, block: int, count: int) -> None:
    """Add the pay for time in zones, share and scale the step's earnings, and hand them out."""
    rules, bodies = game.rules[0], game.bodies[block]
    seconds = rules.ticks_per_step / SECOND
    for at in packs(count):
        for number in range(UNITS):
            unit = bodies[number]
            x, weights = unit.x[at] * FORWARD[number], unit.weights
            at_home = where(x < -BASE_X, weights[_HOME_BASE][at], weights[_HOME_TERRITORY][at])
            away = where(x > BASE_X, weights[_AWAY_BASE][at], weights[_AWAY_TERRITORY][at])
            wage = where(x > 0.0, away, at_home) * seconds
            unit.earned[at] += where(unit.health[at] > 0.0, wage, 0.0)
        progress = np.minimum(game.arenas[block].tick[at] / rules.max_ticks, 1.0)
        for start in range(0, UNITS, TEAM_SIZE):
            team = bodies[start : start + TEAM_SIZE]
            mean = (team[0].earned[at] + team[1].earned[at] + team[2].earned[at]) / TEAM_SIZE
            for number in range(TEAM_SIZE):
                unit = team[number]
                own = unit.earned[at]
                shared = own + unit.weights[_TEAM_SPIRIT][at] * (mean - own)
                paid = shared * (1.0 + progress * (unit.weights[_TIME_SCALING][at] - 1.0))
                unit.earned[at] = paid
                unit.episode_reward[at] += paid
    for number in range(UNITS):
        earned, start = bodies[number].earned, block * LANES * UNITS + number
        for lane in range(count):
            game.rew[np.uint64(start + lane * UNITS)] = earned[lane]

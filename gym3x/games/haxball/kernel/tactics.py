"""How the bot chooses, for a pack of observations at a time. The opponents' goal is on the right.

The player nearest the ball gets behind it, and pushes or kicks it towards the goal. Its team-mates
keep between the ball and their own goal, or offer themselves up the pitch.
"""

import math

import numpy as np

from gym3x.compiling.jit import Record, inlined
from gym3x.compiling.scratch import scratch
from gym3x.games.haxball.kernel.observations import SPEED_SCALE
from gym3x.games.haxball.kernel.physics import KICK_REACH
from gym3x.kit.lanes import LANES, Floats, Pack, clip, fields, one_if, packs, record, where
from gym3x.kit.passes import compiled_pass
from gym3x.kit.streams import random_bits
from gym3x.types_np import Array

FACTS = record(
    *fields("f8", "scale goal_x goal_y mouth contact top_speed"),
    ("mates", "i8"),
    ("their_kickoff", "i8"),  # its column
)
KICK = 9  # what kicking adds to an action
_LOOK_AHEAD = 25.0  # ticks, at most, for guessing where the ball will be
_BRAKING = 14.0  # ticks to close the last of a gap
_LINED_UP = 0.75  # the cosine between the run at the ball and the shot
_WOBBLE = 0.15  # pixels a tick, in its steering
_HALF_AN_OCTANT = math.tan(math.pi / 8)

# The rows of a table with a lane for each observation. A vector takes two: x, then y.
_ME, _MY_SPEED, _BALL, _BALL_SPEED, _WOBBLES = range(0, 10, 2)
_RANK, _BEHIND, _WAITS, _ACTION = range(10, 14)
_new_table = scratch((14, LANES), np.float64)
Vector = tuple[Floats, Floats]


@compiled_pass
def decide(block: int, rows: Array, words: Array, keys: Array, facts: Array, out: Array) -> None:
    """`words` is the bits of `rows`, from which the wobble is drawn."""
    table, start = _new_table(), block * LANES
    count, actions = min(LANES, len(rows) - start), out[start:]
    for lane in range(LANES):
        index = np.uint64(start + min(lane, count - 1))
        _read(facts[0], rows[index], table, lane)
        _wobble(words[index], keys[index], table, lane)
    for at in packs(count):
        table[_ACTION][at] = _choose(facts[0], table, at)
    for lane in range(count):
        actions[lane] = np.int32(table[_ACTION, lane])


@inlined
def _read(facts: Record, row: Array, table: Array, lane: int) -> None:
    for column in range(8):
        table[column, lane] = row[column]
    gap, rank, behind = _squared_gap_to_ball(row, 0), 0, 0
    for mate in range(8, 8 + 4 * facts.mates, 4):
        is_present = (
            row[mate] != 0 or row[mate + 1] != 0 or row[mate + 2] != 0 or row[mate + 3] != 0
        )
        rank += is_present & (_squared_gap_to_ball(row, mate) < gap)
        behind += is_present & (row[mate] < row[0])
    table[_RANK, lane], table[_BEHIND, lane] = rank, behind
    table[_WAITS, lane] = row[facts.their_kickoff]


@inlined
def _squared_gap_to_ball(row: Array, player: int) -> Floats:
    x, y = np.float64(row[_BALL]) - row[player], np.float64(row[_BALL + 1]) - row[player + 1]
    return x * x + y * y


@inlined
def _wobble(words: Array, key: int, table: Array, lane: int) -> None:
    total = np.uint64(0)
    for column in range(len(words)):
        total += np.uint64(words[column])
    bits = random_bits(key, total)
    table[_WOBBLES, lane] = np.int32(bits)
    table[_WOBBLES + 1, lane] = np.int32(bits >> np.uint64(32))


@inlined
def _vector(table: Array, row: int, unit: float, at: Pack) -> Vector:
    return table[row][at] * unit, table[row + 1][at] * unit


@inlined
def _length(x: Floats, y: Floats) -> Floats:
    return np.sqrt(x * x + y * y) + 1e-9


@inlined
def _choose(facts: Record, table: Array, at: Pack) -> Floats:
    """Lengths are in pixels, and times in ticks."""
    x, y = _vector(table, _ME, facts.scale, at)
    vx, vy = _vector(table, _MY_SPEED, 1 / SPEED_SCALE, at)
    ball_x, ball_y = _vector(table, _BALL, facts.scale, at)
    ball_vx, ball_vy = _vector(table, _BALL_SPEED, 1 / SPEED_SCALE, at)
    gap, rank = _length(ball_x - x, ball_y - y), table[_RANK][at]
    ahead = clip((gap - facts.contact) * (1 / (facts.top_speed + 1e-9)), 0.0, _LOOK_AHEAD)
    soon_x, soon_y = ball_x + ball_vx * ahead, ball_y + ball_vy * ahead

    supports = (rank != 0) | (table[_WAITS][at] != 0)
    post_x, post_y = _supporting_place(facts, y, soon_x, soon_y, rank, table[_BEHIND][at])
    run_x, run_y = _run_at_ball(facts, x, y, soon_x, soon_y)
    wanted_x = where(supports, (post_x - x) * (1 / _BRAKING), run_x)
    wanted_y = where(supports, (post_y - y) * (1 / _BRAKING), run_y)
    share = np.minimum(1.3 * facts.top_speed / _length(wanted_x, wanted_y), 1.0)
    wobble_x, wobble_y = _vector(table, _WOBBLES, _WOBBLE / 2**31, at)

    in_reach = gap < facts.contact + KICK_REACH + 2 * _length(vx - ball_vx, vy - ball_vy)
    kicks = in_reach & _is_good_kick(facts, ball_x, ball_y, ball_x - x, ball_y - y)
    push_x, push_y = wanted_x * share + wobble_x - vx, wanted_y * share + wobble_y - vy
    return _direction(push_x, push_y) + KICK * one_if(kicks)


@inlined
def _supporting_place(
    facts: Record, y: Floats, ball_x: Floats, ball_y: Floats, rank: Floats, behind: Floats
) -> Vector:
    """The nearest waits out a kick-off, the hindmost keeps goal, and the rest take a wing."""
    guards, share = (rank == 0) | (behind == 0), where(rank == 0, 0.6, 0.25)
    guard_x = (ball_x + facts.goal_x) * share - facts.goal_x
    guard_y = (ball_y - facts.goal_y) * share + facts.goal_y
    wing_x = 0.7 * ball_x - 0.1 * rank * facts.goal_x
    wing_y = where(y < 0, -facts.mouth, facts.mouth) * (1 + rank / 8)
    return where(guards, guard_x, wing_x), where(guards, guard_y, wing_y)


@inlined
def _run_at_ball(facts: Record, x: Floats, y: Floats, ball_x: Floats, ball_y: Floats) -> Vector:
    """The velocity to have: through the ball if lined up, else to behind it, or round it."""
    aim_x, aim_y = facts.goal_x - ball_x, facts.goal_y - ball_y
    unit = 1 / _length(aim_x, aim_y)
    aim_x, aim_y, x, y = aim_x * unit, aim_y * unit, x - ball_x, y - ball_y
    along, beside = x * aim_x + y * aim_y, y * aim_x - x * aim_y  # the shot
    is_lined_up, is_behind = -along > _LINED_UP * _length(x, y), along < -0.3 * facts.contact
    back = facts.contact * where(is_lined_up, 0.8, where(is_behind, 1.5, 1.0))
    aside = facts.contact * where(is_lined_up | is_behind, 0.0, where(beside < 0, -1.4, 1.4))
    pace = facts.top_speed * where(is_lined_up, 0.3, where(is_behind, 0.0, -0.3))
    to_x, to_y = -aim_x * back - aim_y * aside - x, -aim_y * back + aim_x * aside - y
    return to_x * (1 / _BRAKING) + aim_x * pace, to_y * (1 / _BRAKING) + aim_y * pace


@inlined
def _is_good_kick(facts: Record, ball_x: Floats, ball_y: Floats, x: Floats, y: Floats) -> Floats:
    """Whether a kick towards (x, y) is on target; or, in the own half, anywhere forward."""
    miss = ball_y + y * (facts.goal_x - ball_x) / x - facts.goal_y
    return (x > 0) & ((abs(miss) < 0.9 * facts.mouth) | (ball_x < -0.2 * facts.goal_x))


@inlined
def _direction(x: Floats, y: Floats) -> Floats:
    """The nearest of the eight, numbered clockwise from 1 for up; or 0 for a slight push."""
    steep = one_if(abs(y) > _HALF_AN_OCTANT * abs(x)) + one_if(abs(x) < _HALF_AN_OCTANT * abs(y))
    turn = where(y > 0, steep, -steep)
    number = where(x > 0, 3 + turn, 7 - turn)
    return where(x * x + y * y > 0.01, where(number > 8, 1.0, number), 0.0)

"""Running, turning, jostling, cliffs and falls.

Every unit chooses its stride before any of them moves, so neither side sees the other's first.
"""

from typing import Any

import numpy as np

from gym3x.compiling.jit import Record, inlined
from gym3x.games.arena import balance as b
from gym3x.games.arena.layout import BODY_OF, FOCUSES, NEVER, RADIUS, UNITS
from gym3x.kit.lanes import Floats, Pack, clip, lane_set, one_if, packs, where
from gym3x.types_np import Array

TINY = 1e-9  # keeps a division by a distance finite
NO_GAP = 1e3  # the gap of a unit with no focus, so that only items used on itself are in range
_TOUCHING = (2 * b.UNIT_RADIUS) ** 2
_STATUE_CLEARANCE = b.STATUE_RADIUS + b.UNIT_RADIUS
_MOST_X, _MOST_Y = b.HALF_LENGTH - b.UNIT_RADIUS, b.HALF_WIDTH - b.UNIT_RADIUS


@inlined
def _is_over_gully(y: Floats) -> Any:
    return abs(abs(y) - b.GULLY_Y) < b.GULLY_HALF_WIDTH


@inlined
def ground_height(x: Floats, y: Floats) -> Floats:
    floor = (abs(x) - b.GULLY_HALF_LENGTH) * (b.GULLY_DEPTH / b.RAMP_LENGTH)
    return where(_is_over_gully(y), clip(floor, -b.GULLY_DEPTH, 0.0), 0.0)


@inlined
def to_focus(bodies: Array, number: int, at: Pack) -> tuple[Floats, Floats, Floats]:
    """The x and y from a unit to its focus, and the gap between their bodies."""
    unit = bodies[number]
    focus, x, y, z = unit.focus[at], unit.x[at], unit.y[at], unit.z[at]
    radius = where(focus == 0.0, -NO_GAP, 0.0)
    for choice in range(1, FOCUSES):
        body = BODY_OF[number, choice]
        other, is_it = bodies[body], focus == choice
        x, y = where(is_it, other.x[at], x), where(is_it, other.y[at], y)
        z, radius = where(is_it, other.z[at], z), where(is_it, RADIUS[body], radius)
    dx, dy, dz = x - unit.x[at], y - unit.y[at], z - unit.z[at]
    return dx, dy, np.sqrt(dx * dx + dy * dy + dz * dz) - radius - b.UNIT_RADIUS


@inlined
def steer(bodies: Array, number: int, tick: Floats, at: Pack) -> None:
    """Turn a unit, and choose its stride."""
    unit = bodies[number]
    facing_x, facing_y = unit.facing_x[at], unit.facing_y[at]
    dx, dy, gap = to_focus(bodies, number, at)
    ahead, right = dx * facing_x + dy * facing_y, dy * facing_x - dx * facing_y
    nearness = 1.0 / (abs(ahead) + abs(right) + TINY)
    turn_round = where(right < 0.0, -1.0, 1.0)
    turn_to_focus = clip(right * nearness * (1 / b.TURN_SPEED), -1.0, 1.0)
    chase_rotate = where(ahead < 0.0, turn_round, turn_to_focus)
    chase_move = where(gap > b.CHASE_GAP, clip(2.0 * ahead * nearness, 0.0, 1.0), 0.0)

    chase = where(unit.focus[at] > 0.0, unit.chase[at], 0.0)
    move = unit.move[at] + chase * (chase_move - unit.move[at])
    rotate = unit.rotate[at] + chase * (chase_rotate - unit.rotate[at])
    is_able = (unit.health[at] > 0.0) & (unit.until[b.DAZED][at] < tick)

    turn = where(is_able, rotate * b.TURN_SPEED, 0.0)
    cos = 1.0 - 0.5 * turn * turn  # the angle is small, so its sine is `turn`
    facing_x, facing_y = cos * facing_x - turn * facing_y, cos * facing_y + turn * facing_x
    # Close to 1 / length while the length is close to 1, and cheaper than a square root.
    to_length_one = 1.5 - 0.5 * (facing_x * facing_x + facing_y * facing_y)
    unit.facing_x[at], unit.facing_y[at] = facing_x * to_length_one, facing_y * to_length_one

    speed = where(is_able, move * b.RUN_SPEED, 0.0)
    speed = where(move < 0.0, speed * b.BACKWARD_PACE, speed)
    speed = where(unit.cast_lands[at] < NEVER, speed * b.CASTING_PACE, speed)
    speed = where(unit.until[b.SLOWED][at] < tick, speed, speed * b.SLOWED_PACE)
    unit.stride_x[at] = speed * facing_x + unit.vx[at]
    unit.stride_y[at] = speed * facing_y + unit.vy[at]
    unit.vx[at], unit.vy[at] = _dragged(unit.vx[at]), _dragged(unit.vy[at])


@inlined
def _dragged(speed: Floats) -> Floats:
    """A tiny speed becomes 0, since arithmetic on ever smaller floats would become slow."""
    return where(abs(speed) > TINY, speed * b.DRAG, 0.0)


@inlined
def jostle(bodies: Array, count: int) -> None:
    """Add to the strides of living units that overlap, so that they part."""
    for first in range(UNITS):
        for second in range(first + 1, UNITS):
            one, other = bodies[first], bodies[second]
            for at in packs(count):
                dx, dy = other.x[at] - one.x[at], other.y[at] - one.y[at]
                dz = other.z[at] - one.z[at]
                overlap = 1.0 - (dx * dx + dy * dy + dz * dz) * (1 / _TOUCHING)
                both_live = one_if((one.health[at] > 0.0) & (other.health[at] > 0.0))
                push = np.maximum(overlap, 0.0) * b.JOSTLE * both_live
                one.stride_x[at] -= push * dx
                one.stride_y[at] -= push * dy
                other.stride_x[at] += push * dx
                other.stride_y[at] += push * dy


@inlined
def advance(unit: Record, tick: Floats, at: Pack) -> int:
    """Take the stride, and return the lanes in which the unit has `fall_damage` to take."""
    old_y, z = unit.y[at], unit.z[at]
    x = clip(unit.x[at] + unit.stride_x[at], -_MOST_X, _MOST_X)
    y = clip(old_y + unit.stride_y[at], -_MOST_Y, _MOST_Y)
    y = where((z < -b.STEP_HEIGHT) & ~_is_over_gully(y), old_y, y)  # a cliff is in the way

    statue_x = where(x < 0.0, -b.STATUE_X, b.STATUE_X)
    squared = (x - statue_x) * (x - statue_x) + y * y
    is_inside = squared < _STATUE_CLEARANCE**2
    if lane_set(is_inside, at):
        outward = _STATUE_CLEARANCE / (np.sqrt(squared) + TINY)
        x = where(is_inside, statue_x + (x - statue_x) * outward, x)
        y = where(is_inside, y * outward, y)
    unit.x[at], unit.y[at] = x, y

    lift_left, old_vz = unit.until[b.LIFTED][at] - tick, unit.vz[at]
    vz = old_vz - b.GRAVITY
    vz = where(lift_left < 0.0, vz, np.maximum(vz, -b.FLOAT_SPEED))
    hover = clip(b.HOVER_HEIGHT - z, -b.FLOAT_SPEED, b.FLOAT_SPEED)
    vz = where(lift_left > b.SINKING_TICKS, hover, vz)
    ground = ground_height(x, y)
    was_standing = (old_vz == 0.0) & (vz < 0.0)
    stands = z + vz <= where(was_standing, ground + b.STEP_HEIGHT, ground)
    unit.z[at], unit.vz[at] = where(stands, ground, z + vz), where(stands, 0.0, vz)

    drop = vz * vz * (0.5 / b.GRAVITY)
    hurt = lane_set(stands & (vz < 0.0) & (drop > b.SAFE_FALL), at)
    if hurt:
        unit.fall_damage[at] = (drop - b.SAFE_FALL) * b.DAMAGE_A_METRE
    return hurt

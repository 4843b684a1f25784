"""Contacts and joints, computed operation for operation as the game does, so replays are exact."""

import numpy as np

from gym3x.compiling.jit import Record, inlined
from gym3x.games.haxball.kernel.obstacles import PLANE, ROUND, SHORT_ARC, STRAIGHT
from gym3x.kit.lanes import Floats, Pack, where


@inlined
def collide_discs(a: Record, b: Record, pair: Record, lane: int) -> bool:
    """Part two overlapping discs if their centres differ, and bounce them if they are closing."""
    ax, ay, bx, by = a.x[lane], a.y[lane], b.x[lane], b.y[lane]
    sx, sy = ax - bx, ay - by
    squared = sx * sx + sy * sy
    if not squared > 0:
        return False
    length, share = np.sqrt(squared), pair.share
    nx, ny, depth = sx / length, sy / length, pair.reach - length
    shift = depth * share
    avx, avy, bvx, bvy = a.vx[lane], a.vy[lane], b.vx[lane], b.vy[lane]
    closing = nx * (avx - bvx) + ny * (avy - bvy)
    # A choice of numbers is quicker than a branch, which the processor would often guess wrong.
    impulse = closing * pair.rebound
    impulse = impulse if closing < 0 else 0.0
    own = share * impulse
    a.x[lane], a.y[lane] = ax + nx * shift, ay + ny * shift
    b.x[lane], b.y[lane] = bx - nx * (depth - shift), by - ny * (depth - shift)
    a.vx[lane], a.vy[lane] = avx - nx * own, avy - ny * own
    b.vx[lane], b.vy[lane] = bvx + nx * (impulse - own), bvy + ny * (impulse - own)
    return True


@inlined
def collide_obstacle(disc: Record, body: Record, shape: Record, lane: int) -> bool:
    """Push a disc out of an obstacle, if they touch."""
    touches, nx, ny, depth = _contact(shape, disc.x[lane], disc.y[lane], body.radius)
    if touches:
        disc.x[lane] += nx * depth
        disc.y[lane] += ny * depth
        closing = nx * disc.vx[lane] + ny * disc.vy[lane]
        if closing < 0:
            impulse = closing * (body.bounce * shape.bounce + 1)
            disc.vx[lane] -= nx * impulse
            disc.vy[lane] -= ny * impulse
    return touches


@inlined
def _contact(shape: Record, x: float, y: float, radius: float) -> tuple[bool, float, float, float]:
    """Whether a disc at (x, y) touches the shape; if so, the outward normal and the depth."""
    apart = (False, 0.0, 0.0, 0.0)
    if shape.kind == PLANE:
        depth = (shape.dist - (shape.nx * x + shape.ny * y)) + radius
        return depth > 0, shape.nx, shape.ny, depth
    sx, sy = x - shape.x, y - shape.y
    if shape.kind == ROUND:
        squared, reach = sx * sx + sy * sy, radius + shape.radius
        if not 0 < squared <= reach * reach:
            return apart
        length = np.sqrt(squared)
        return True, sx / length, sy / length, reach - length
    if shape.kind == STRAIGHT:
        ex, ey = x - shape.end_x, y - shape.end_y
        if sx * shape.tx + sy * shape.ty <= 0 or ex * shape.tx + ey * shape.ty >= 0:
            return apart
        nx, ny, distance = shape.nx, shape.ny, shape.nx * ex + shape.ny * ey
    else:
        between = shape.nx * sx + shape.ny * sy > 0 and shape.tx * sx + shape.ty * sy > 0
        length = np.sqrt(sx * sx + sy * sy)
        if between != (shape.kind == SHORT_ARC) or length == 0:
            return apart
        nx, ny, distance = sx / length, sy / length, length - shape.radius
    if shape.bias < 0 or (shape.bias == 0 and distance < 0):
        nx, ny, distance = -nx, -ny, -distance
    return -abs(shape.bias) <= distance < radius, nx, ny, radius - distance


@inlined
def pull_joint(
    joint: Record, a: Record, b: Record, body_a: Record, body_b: Record, at: Pack
) -> None:
    """Joints work at every tick in every match, so they run on whole packs."""
    sx, sy = a.x[at] - b.x[at], a.y[at] - b.y[at]
    length = np.sqrt(sx * sx + sy * sy)
    nx, ny = sx / length, sy / length
    too_short, too_long = length <= joint.shortest, length >= joint.longest
    is_rod = joint.shortest >= joint.longest
    if is_rod:
        taut, gap = ~(length <= 0), joint.shortest - length
    else:
        taut = ~(length <= 0) & (too_short | too_long)
        gap = where(too_short, joint.shortest, joint.longest) - length

    if np.isfinite(joint.strength):
        force = (joint.strength * gap) * 0.5
        fx, fy = nx * force, ny * force
        _speed_up(a, at, taut, fx * body_a.inv_mass, fy * body_a.inv_mass)
        _speed_up(b, at, taut, -(fx * body_b.inv_mass), -(fy * body_b.inv_mass))
        return
    share = body_a.inv_mass / (body_a.inv_mass + body_b.inv_mass)
    if np.isnan(share):
        share = 0.5
    shift = gap * share
    _shift(a, at, taut, (nx * shift) * 0.5, (ny * shift) * 0.5)
    _shift(b, at, taut, -((nx * (gap - shift)) * 0.5), -((ny * (gap - shift)) * 0.5))
    closing = nx * (a.vx[at] - b.vx[at]) + ny * (a.vy[at] - b.vy[at])
    worsening = closing * 0.0 if is_rod else where(too_short, closing, -closing)
    stops, own = taut & (worsening <= 0), share * closing
    _speed_up(a, at, stops, -(nx * own), -(ny * own))
    _speed_up(b, at, stops, nx * (closing - own), ny * (closing - own))


@inlined
def _shift(disc: Record, at: Pack, chosen: Floats, dx: Floats, dy: Floats) -> None:
    disc.x[at] += where(chosen, dx, 0.0)
    disc.y[at] += where(chosen, dy, 0.0)


@inlined
def _speed_up(disc: Record, at: Pack, chosen: Floats, dx: Floats, dy: Floats) -> None:
    disc.vx[at] += where(chosen, dx, 0.0)
    disc.vy[at] += where(chosen, dy, 0.0)

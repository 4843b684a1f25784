"""One tick of physics for a block of matches.

What every match does at every tick runs on packs of lanes. Kicks and contacts are rarer: packs
find the lanes that have one, and plain code resolves them. `live` is the lane set of the matches
still being played, and `count` the number of lanes in use.
"""

import numpy as np

from gym3x.compiling.jit import Record, inlined
from gym3x.games.haxball.kernel.contacts import collide_discs, collide_obstacle, pull_joint
from gym3x.games.haxball.kernel.layout import AWAKE_TICKS, Pitch
from gym3x.kit.lanes import (
    Floats,
    Pack,
    has,
    lane_set,
    lanes,
    only,
    only_if,
    packs,
    where,
    with_lane,
    within,
)
from gym3x.types_np import Array

KICK_REACH = 4.0  # between the rims
_RED_BARRIER = 8  # the redKO flag; blueKO is the next bit


@inlined
def play_tick(
    rules: Record, pitch: Pitch, match: Record, discs: Array, players: Array, live: int, count: int
) -> None:
    _kick_and_run(rules, pitch, match, discs, players, live, count)
    _note_where_scoring_discs_are(pitch, discs, count)
    all_asleep = _move_discs(pitch, discs, count)
    _collide(rules, pitch, match, discs, players, all_asleep, live, count)
    _pull_joints(pitch, discs, count)


@inlined
def _kick_and_run(
    rules: Record, pitch: Pitch, match: Record, discs: Array, players: Array, live: int, count: int
) -> None:
    first_player = len(discs) - len(players)
    for number in range(len(players)):
        player, index = players[number], first_player + number
        if player.armed & live:
            near = _near_a_kickable(pitch, discs, index, count)
            for lane in lanes(near & player.armed & live):
                if _try_kick(rules, pitch, discs, index, player, match.tick[lane], lane):
                    _note_touch(match, player, number >= rules.red, lane)
        _accelerate(rules, discs[index], player, count)


@inlined
def _note_where_scoring_discs_are(pitch: Pitch, discs: Array, count: int) -> None:
    """The referee looks for a goal line between there and where they end the tick."""
    for index in pitch.scoring:
        disc = discs[index]
        for at in packs(count):
            disc.old_x[at], disc.old_y[at] = disc.x[at], disc.y[at]


@inlined
def _move_discs(pitch: Pitch, discs: Array, count: int) -> bool:
    """Move the discs that are awake. Returns whether all that can sleep were asleep.

    A disc falls asleep once it has been still and untouched in every lane for a whole tick.
    """
    all_asleep = True
    for index in range(len(discs)):
        disc, body = discs[index], pitch.bodies[index]
        if body.can_sleep and disc.awake_ticks:
            disc.awake_ticks = AWAKE_TICKS if _is_moving(disc, count) else disc.awake_ticks - 1
            all_asleep, disc.outside_box = False, 0
        if disc.awake_ticks:
            _move(disc, body, count)
    return all_asleep


@inlined
def _collide(
    rules: Record,
    pitch: Pitch,
    match: Record,
    discs: Array,
    players: Array,
    all_asleep: bool,
    live: int,
    count: int,
) -> None:
    """Go through the contact tests in order. Two sleeping discs cannot have come to touch."""
    first_player, place = len(discs) - len(players), np.uint64(0)
    while place < np.uint64(len(pitch.contact_tests)):
        test = pitch.contact_tests[place]
        disc, body = discs[test.disc], pitch.bodies[test.disc]
        if test.other == test.disc:
            for lane in lanes(disc.outside_box & live):
                _collide_with_obstacles(rules, pitch, disc, body, test, _barrier(match, lane), lane)
        elif disc.awake_ticks | discs[test.other].awake_ticks:
            collided = _collide_pair(pitch, match, discs, test, live, count)
            number = int(np.int64(test.other)) - first_player
            all_asleep &= not collided
            if collided and test.disc == 0 and number >= 0:  # the ball and a player
                for lane in lanes(collided):
                    _note_touch(match, players[number], number >= rules.red, lane)
        place = test.next_if_asleep if all_asleep else place + np.uint64(1)


@inlined
def _pull_joints(pitch: Pitch, discs: Array, count: int) -> None:
    for _ in range(2):  # as the game does
        for joint in pitch.joints:
            a, b = discs[joint.d0], discs[joint.d1]
            for at in packs(count):
                pull_joint(joint, a, b, pitch.bodies[joint.d0], pitch.bodies[joint.d1], at)


@inlined
def forget_safe_box(disc: Record, lane: int) -> None:
    """Have a disc tested against the obstacles at the next tick, wherever it is."""
    disc.left[lane], disc.awake_ticks = np.inf, AWAKE_TICKS


@inlined
def _is_moving(disc: Record, count: int) -> bool:
    moving = 0
    for at in packs(count):
        moving |= lane_set(abs(disc.vx[at]) + abs(disc.vy[at]) != 0, at)
    return moving != 0


@inlined
def _note_touch(match: Record, player: Record, is_blue: bool, lane: int) -> None:
    player.touched |= only(lane)
    match.red_ball = with_lane(match.red_ball, lane, not is_blue)
    match.blue_ball = with_lane(match.blue_ball, lane, is_blue)


@inlined
def _squared_distance(a: Record, b: Record, at: Pack) -> Floats:
    sx, sy = a.x[at] - b.x[at], a.y[at] - b.y[at]
    return sx * sx + sy * sy


@inlined
def _near_a_kickable(pitch: Pitch, discs: Array, index: int, count: int) -> int:
    """The lanes in which a kick might connect; a little generous, to be safe from rounding."""
    near = 0
    for target in pitch.kickable:
        reach = abs(pitch.bodies[target].radius) + pitch.bodies[index].radius + KICK_REACH
        limit = reach * reach * 1.000001
        for at in packs(count):
            near |= lane_set(_squared_distance(discs[target], discs[index], at) <= limit, at)
    return near


@inlined
def _try_kick(
    rules: Record, pitch: Pitch, discs: Array, index: int, player: Record, tick: float, lane: int
) -> bool:
    """Returns whether the ball was among the discs kicked."""
    credit = min(tick - player.credit_is_zero[lane], rules.most_credit)
    if tick < player.cooldown_ends[lane] or credit < 0:
        return False
    foot, body, hit_ball = discs[index], pitch.bodies[index], False
    for target in pitch.kickable:
        disc = discs[target]
        sx, sy = disc.x[lane] - foot.x[lane], disc.y[lane] - foot.y[lane]
        length = np.sqrt(sx * sx + sy * sy)
        in_reach = (length - pitch.bodies[target].radius) - body.radius < KICK_REACH
        if in_reach and np.int64(target) != index:
            nx, ny = sx / length, sy / length
            disc.vx[lane] += (nx * rules.kick_strength) * pitch.bodies[target].inv_mass
            disc.vy[lane] += (ny * rules.kick_strength) * pitch.bodies[target].inv_mass
            foot.vx[lane] += (nx * -rules.kickback) * body.inv_mass
            foot.vy[lane] += (ny * -rules.kickback) * body.inv_mass
            player.armed &= ~only(lane)
            player.cooldown_ends[lane] = tick + rules.kick_cooldown
            player.credit_is_zero[lane] = tick - (credit - rules.kick_cost)
            disc.awake_ticks = AWAKE_TICKS
            hit_ball |= target == 0
    return hit_ball


@inlined
def _accelerate(rules: Record, disc: Record, player: Record, count: int) -> None:
    for at in packs(count):
        armed = within(player.armed, at)
        acceleration = where(armed, rules.kicking_acceleration, rules.acceleration)
        disc.vx[at] += player.dx[at] * acceleration
        disc.vy[at] += player.dy[at] * acceleration
        disc.damping[at] = where(armed, rules.kicking_damping, rules.damping)


@inlined
def _is_outside_box(disc: Record, at: Pack, x: Floats, y: Floats) -> Floats:
    return (x < disc.left[at]) | (x > disc.right[at]) | (y < disc.top[at]) | (y > disc.bottom[at])


@inlined
def _move(disc: Record, body: Record, count: int) -> None:
    gravity_x, gravity_y, outside_box = body.gravity_x, body.gravity_y, 0
    for at in packs(count):
        vx, vy, damping = disc.vx[at], disc.vy[at], disc.damping[at]
        x, y = disc.x[at] + vx, disc.y[at] + vy
        disc.x[at], disc.y[at] = x, y
        disc.vx[at], disc.vy[at] = damping * (vx + gravity_x), damping * (vy + gravity_y)
        outside_box |= lane_set(_is_outside_box(disc, at, x, y), at)
    disc.outside_box = outside_box


@inlined
def _barrier(match: Record, lane: int) -> int:
    """0 in open play, 1 while red's kick-off holds players back, and 2 while blue's does."""
    return has(match.barrier, lane) * (1 + has(match.blue_kicks_off, lane))


@inlined
def _collide_pair(
    pitch: Pitch, match: Record, discs: Array, test: Record, live: int, count: int
) -> int:
    """Returns the lanes in which the two collided."""
    a, b = discs[test.disc], discs[test.other]
    body_a, body_b = pitch.bodies[test.disc], pitch.bodies[test.other]
    reach, touching, collided = body_a.radius + body_b.radius, 0, 0
    for at in packs(count):
        touching |= lane_set(_squared_distance(a, b, at) <= reach * reach, at)
    for lane in lanes(touching & live):
        barrier = _barrier(match, lane) * _RED_BARRIER
        mask_a = body_a.mask | barrier * body_a.is_player
        mask_b = body_b.mask | barrier * body_b.is_player
        if mask_a & body_b.group and mask_b & body_a.group and _squared_distance(a, b, lane) > 0:
            collide_discs(a, b, body_a, body_b, lane)
            a.outside_box |= only_if(_is_outside_box(a, lane, a.x[lane], a.y[lane]), lane)
            b.outside_box |= only_if(_is_outside_box(b, lane, b.x[lane], b.y[lane]), lane)
            a.awake_ticks = b.awake_ticks = AWAKE_TICKS
            collided |= only(lane)
    return collided


@inlined
def _collide_with_obstacles(
    rules: Record,
    pitch: Pitch,
    disc: Record,
    body: Record,
    test: Record,
    barrier: int,
    lane: int,
) -> None:
    """Push a disc out of each of the test's obstacles that its cell lists, in order."""
    cells = pitch.cells[body.grids[barrier]]
    one, start = np.uint64(1), test.start
    while True:
        cell = _cell_at(rules, cells, disc.x[lane], disc.y[lane])
        entry, pushed = np.uint64(cell.start), False
        while not pushed and pitch.nearby[entry] < test.stop:
            shape = np.uint64(pitch.nearby[entry])
            entry += one
            if shape >= start:
                pushed = collide_obstacle(disc, body, pitch.obstacles[shape], lane)
                start = shape + one
        if not pushed:
            break
        disc.awake_ticks = AWAKE_TICKS  # the push may have moved it to another cell, so look again
    if test.stop > np.uint64(len(pitch.obstacles)):  # its last test this tick renews the safe box
        disc.left[lane], disc.right[lane] = cell.left, cell.right
        disc.top[lane], disc.bottom[lane] = cell.top, cell.bottom


@inlined
def _cell_at(rules: Record, cells: Array, x: float, y: float) -> Record:
    row = _clamped_index((y - rules.grid_top) * rules.cells_a_pixel, cells.shape[0])
    return cells[row, _clamped_index((x - rules.grid_left) * rules.cells_a_pixel, cells.shape[1])]


@inlined
def _clamped_index(position: float, length: int) -> np.uint64:
    position = position if position > 0.0 else 0.0  # unlike max, this turns NaN into 0
    return np.uint64(np.int64(position if position < length - 1.0 else length - 1.0))

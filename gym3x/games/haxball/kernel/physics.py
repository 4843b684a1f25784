"""One tick of physics for a block of matches.

What every match does at every tick runs on packs of lanes. Kicks and contacts are rarer: packs
find the lanes that have one, and plain code resolves them. `live` is the lane set of the matches
still being played, and `count` the number of lanes in use.
"""

from typing import Any

import numpy as np

from gym3x.compiling.jit import Record, inlined
from gym3x.games.haxball.kernel.contacts import collide_discs, collide_obstacle, pull_joint
from gym3x.games.haxball.kernel.crowd import follow, next_marked, squared_distance
from gym3x.games.haxball.kernel.layout import AWAKE_TICKS, MatchArrays, Pitch
from gym3x.kit.lanes import (
    Floats,
    Pack,
    has,
    lane_set,
    lanes,
    only,
    packs,
    where,
    with_lanes,
    within,
)
from gym3x.types_np import Array

KICK_REACH = 4.0  # between the rims


@inlined
def play_tick(game: MatchArrays, block: int, live: int, count: int) -> None:
    rules, pitch, match = game.rules[0], game.pitch, game.matches[block]
    discs, players, crowd = game.discs[block], game.players[block], game.crowd[block]
    _kick_and_run(rules, pitch, match, discs, players, live, count)
    _note_where_scoring_discs_are(pitch, discs, count)
    all_asleep = _move_discs(pitch, discs, count)
    for index in range(len(discs) if len(crowd) else 0):
        if discs[index].awake_ticks:
            follow(rules, pitch, discs, crowd, index, live, count)
    _collide(rules, pitch, match, discs, players, crowd, all_asleep, live, count)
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
                    _note_touches(match, player, number >= rules.red, only(lane))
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
    crowd: Array,
    all_asleep: bool,
    live: int,
    count: int,
) -> None:
    """Go through the contact tests in order. Two sleeping discs cannot have come to touch."""
    first_player, place = len(discs) - len(players), np.uint64(0)
    while place < np.uint64(len(pitch.contact_tests)):
        test = pitch.contact_tests[place]
        disc, other, moved = discs[test.disc], discs[test.other], 0
        if test.other == test.disc:
            if disc.outside_box | disc.pushed:
                body, moved = pitch.bodies[test.disc], _outside_box(disc, count) & live
                for lane in lanes(moved):
                    barrier = _barrier(match, lane)
                    _collide_with_obstacles(rules, pitch, disc, body, test, barrier, lane)
        elif disc.awake_ticks | other.awake_ticks:
            moved = _collide_pair(match, disc, other, test, live, count)
            if moved:
                all_asleep, number = False, int(np.int64(test.other)) - first_player
                if test.disc == 0 and number >= 0:  # the ball and a player
                    _note_touches(match, players[number], number >= rules.red, moved)
        place = test.next_if_asleep if all_asleep else place + np.uint64(1)
        if len(crowd):
            if moved:
                follow(rules, pitch, discs, crowd, test.disc, moved, count)
                follow(rules, pitch, discs, crowd, test.other, moved, count)
            place = next_marked(crowd, place)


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
def _note_touches(match: Record, player: Record, is_blue: bool, touched: int) -> None:
    player.touched |= touched
    match.red_ball = with_lanes(match.red_ball, touched, 0 if is_blue else touched)
    match.blue_ball = with_lanes(match.blue_ball, touched, touched if is_blue else 0)


@inlined
def _near_a_kickable(pitch: Pitch, discs: Array, index: int, count: int) -> int:
    """The lanes in which a kick might connect; a little generous, to be safe from rounding."""
    near = 0
    for target in pitch.kickable:
        reach = abs(pitch.bodies[target].radius) + pitch.bodies[index].radius + KICK_REACH
        limit = reach * reach * 1.000001
        for at in packs(count):
            near |= lane_set(squared_distance(discs[target], discs[index], at) <= limit, at)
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
def _outside_box(disc: Record, count: int) -> int:
    if disc.pushed:
        outside_box = 0
        for at in packs(count):
            outside_box |= lane_set(_is_outside_box(disc, at, disc.x[at], disc.y[at]), at)
        disc.outside_box, disc.pushed = outside_box, 0
    return int(disc.outside_box)


@inlined
def _barrier(match: Record, lane: int) -> int:
    """0 in open play, 1 while red's kick-off holds players back, and 2 while blue's does."""
    return has(match.barrier, lane) * (1 + has(match.blue_kicks_off, lane))


@inlined
def _collide_pair(match: Record, a: Record, b: Record, test: Record, live: int, count: int) -> int:
    """Returns the lanes in which the two collided."""
    limit, touching = test.reach * test.reach, 0
    for at in packs(count):
        touching |= lane_set(squared_distance(a, b, at) <= limit, at)
    if not touching & live:
        return 0
    behind = with_lanes(test.meets_behind_red, match.blue_kicks_off, test.meets_behind_blue)
    collided = touching & live & with_lanes(test.meets, match.barrier, behind)
    for lane in lanes(collided):
        if not collide_discs(a, b, test, lane):
            collided &= ~only(lane)
    if collided:
        a.awake_ticks = b.awake_ticks = AWAKE_TICKS
        a.pushed |= collided
        b.pushed |= collided
    return int(collided)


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
    cells, regions = pitch.cells[body.grids[barrier]], pitch.regions[body.grids[barrier]]
    one, start = np.uint64(1), test.start
    while True:
        region = regions[_cell_at(rules, cells, disc.x[lane], disc.y[lane])]
        entry, pushed = np.uint64(region.start), False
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
        disc.left[lane], disc.right[lane] = region.left, region.right
        disc.top[lane], disc.bottom[lane] = region.top, region.bottom


@inlined
def _cell_at(rules: Record, cells: Array, x: float, y: float) -> Any:
    row = _clamped_index((y - rules.grid_top) * rules.cells_a_pixel, cells.shape[0])
    return cells[row, _clamped_index((x - rules.grid_left) * rules.cells_a_pixel, cells.shape[1])]


@inlined
def _clamped_index(position: float, length: int) -> np.uint64:
    position = position if position > 0.0 else 0.0  # unlike max, this turns NaN into 0
    return np.uint64(np.int64(position if position < length - 1.0 else length - 1.0))

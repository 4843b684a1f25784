"""The rules that follow each tick: kick-offs, goals, celebrations and the ways a match ends.

A match ends when a goal or a forfeited kick-off decides it; at full time, if the scores differ; at
`max_ticks`; or as void, if a stadium's physics sends the ball or a player to infinity or NaN.
"""

import numpy as np

from gym3x.compiling.jit import Record, inlined
from gym3x.games.haxball.kernel.layout import (
    FORFEIT,
    FULL_TIME,
    GOAL,
    TIME_LIMIT,
    VOID,
    MatchArrays,
)
from gym3x.games.haxball.kernel.observations import one_within
from gym3x.games.haxball.kernel.physics import forget_safe_box
from gym3x.games.haxball.kernel.placing import line_up
from gym3x.games.haxball.kernel.rewards import pay_goal
from gym3x.kit.lanes import LANES, Floats, has, lane_set, lanes, only, packs, with_lane
from gym3x.types_np import Array


@inlined
def referee(game: MatchArrays, block: int, live: int, count: int, at_step_end: int) -> int:
    """Returns the lanes whose match this tick ended."""
    rules, match, discs = game.rules[0], game.matches[block], game.discs[block]
    first_player = len(discs) - game.players.shape[1]
    kicking_off, playing, ended = live & match.kickoff, live & ~match.kickoff, 0

    # As in the game, the kick-off barrier goes up and comes down one tick after the phase changes.
    switched = live & (match.barrier ^ match.kickoff)
    for lane in lanes(switched):
        for index in range(first_player, len(discs)):
            forget_safe_box(discs[index], lane)
    match.barrier ^= switched

    if rules.is_full_match:
        playing &= ~match.celebrating
        for at in packs(count):
            match.clock[at] += one_within(playing, at)
    if playing:
        ended |= _check_goals(game, block, playing, count)
    if kicking_off:
        ended |= _check_kickoffs(game, block, kicking_off, count)
    if rules.is_full_match:
        ended |= _check_full_time(game, block, playing & ~ended & ~match.celebrating, count)
        over = live & match.celebrating & _phase_is_over(match, count)
        if over:
            line_up(game, block, over, rules.resets_all_discs != 0)
    if at_step_end:
        for lane in lanes(at_step_end & ~ended & _void_lanes(discs, first_player, count)):
            ended |= _end(game, block, lane, VOID)
    out_of_time = 0
    for at in packs(count):
        out_of_time |= lane_set(match.tick[at] >= rules.max_ticks, at)
    for lane in lanes(live & ~ended & out_of_time):
        ended |= _end(game, block, lane, TIME_LIMIT)
    return ended


@inlined
def _phase_is_over(match: Record, count: int) -> int:
    over = 0
    for at in packs(count):
        over |= lane_set(match.tick[at] >= match.phase_ends[at], at)
    return over


@inlined
def _check_kickoffs(game: MatchArrays, block: int, kicking_off: int, count: int) -> int:
    match, ball = game.matches[block], game.discs[block][0]
    taken, ended = 0, 0
    for at in packs(count):
        taken |= lane_set(ball.vx[at] * ball.vx[at] + ball.vy[at] * ball.vy[at] > 0, at)
    match.kickoff &= ~(kicking_off & taken)
    for lane in lanes(kicking_off & ~taken & _phase_is_over(match, count)):
        ended |= _concede(game, block, lane, FORFEIT, int(has(match.blue_kicks_off, lane)))
    return ended


@inlined
def _cross(ax: Floats, ay: Floats, bx: Floats, by: Floats) -> Floats:
    return ax * by - ay * bx


@inlined
def _check_goals(game: MatchArrays, block: int, playing: int, count: int) -> int:
    ended = 0
    for index in game.pitch.scoring:
        disc = game.discs[block][index]
        for goal in game.pitch.goals:
            x0, y0, tx, ty, crossed = goal.x0, goal.y0, goal.x1 - goal.x0, goal.y1 - goal.y0, 0
            for at in packs(count):
                now = _cross(disc.x[at] - x0, disc.y[at] - y0, tx, ty) > 0
                before = _cross(disc.old_x[at] - x0, disc.old_y[at] - y0, tx, ty) > 0
                crossed |= lane_set(now != before, at)
            for lane in lanes(crossed & playing):
                if _went_between_posts(goal, disc, lane):
                    ended |= _concede(game, block, lane, GOAL, goal.team)
                    playing &= ~only(lane)
    return ended


@inlined
def _went_between_posts(goal: Record, disc: Record, lane: int) -> bool:
    x, y = disc.x[lane], disc.y[lane]
    mx, my = disc.old_x[lane] - x, disc.old_y[lane] - y
    first_side = _cross(goal.x0 - x, goal.y0 - y, mx, my) > 0
    return bool(first_side != (_cross(goal.x1 - x, goal.y1 - y, mx, my) > 0))


@inlined
def _concede(game: MatchArrays, block: int, lane: int, cause: int, team: int) -> int:
    """Count a goal against `team`. Returns its lane as a set if that decides the match."""
    rules, match = game.rules[0], game.matches[block]
    match.red_score[lane] += team
    match.blue_score[lane] += 1 - team
    pay_goal(game, block, lane, team)
    red, blue = match.red_score[lane], match.blue_score[lane]
    is_time_up = match.clock[lane] >= rules.clock_limit
    if max(red, blue) >= rules.score_limit or (is_time_up and red != blue):
        return _end(game, block, lane, cause)
    match.kickoff &= ~only(lane)
    match.celebrating |= only(lane)
    match.phase_ends[lane] = match.tick[lane] + rules.celebration_ticks
    match.blue_kicks_off = with_lane(match.blue_kicks_off, lane, team)
    return 0


@inlined
def _check_full_time(game: MatchArrays, block: int, playing: int, count: int) -> int:
    match, decided = game.matches[block], 0
    for at in packs(count):
        has_leader = abs(match.red_score[at] - match.blue_score[at]) > 0
        decided |= lane_set(has_leader & (match.clock[at] >= game.rules[0].clock_limit), at)
    for lane in lanes(decided & playing):
        _end(game, block, lane, FULL_TIME)
    return decided & playing


@inlined
def _void_lanes(discs: Array, first_player: int, count: int) -> int:
    """The lanes in which the ball or a player has a number that is infinite or NaN."""
    void = 0
    for at in packs(count):
        total = (discs[0].x[at] + discs[0].y[at]) + (discs[0].vx[at] + discs[0].vy[at])
        for index in range(first_player, len(discs)):
            disc = discs[index]
            total += (disc.x[at] + disc.y[at]) + (disc.vx[at] + disc.vy[at])
        void |= lane_set(~(abs(total) < np.inf), at)
    return void


@inlined
def _end(game: MatchArrays, block: int, lane: int, cause: int) -> int:
    """Record how a match ended, and return its lane as a set."""
    match, ending = game.matches[block], game.endings[block * LANES + lane]
    ending.cause, ending.tick, ending.clock = cause, match.tick[lane], match.clock[lane]
    ending.red_score, ending.blue_score = match.red_score[lane], match.blue_score[lane]
    ending.kickoff = has(match.kickoff, lane)
    ending.blue_kicks_off = has(match.blue_kicks_off, lane)
    ending.red_ball, ending.blue_ball = has(match.red_ball, lane), has(match.blue_ball, lane)
    ending.wins[0] += ending.red_score > ending.blue_score
    ending.wins[1] += ending.blue_score > ending.red_score
    return only(lane)

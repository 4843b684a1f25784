"""A reward is the sum of each weight times its quantity, in the units of the observations."""

import numpy as np

from gym3x.compiling.jit import Record, inlined
from gym3x.games.haxball.kernel.layout import TIME_LIMIT, MatchArrays
from gym3x.games.haxball.kernel.observations import LIMIT, SPEED_SCALE, one_within
from gym3x.kit.lanes import LANES, Floats, Pack, lanes, only, only_if, packs, where, within


@inlined
def pay_goal(game: MatchArrays, block: int, lane: int, conceding_team: int) -> None:
    rules, players = game.rules[0], game.players.shape[1]
    for number in range(players):
        has_conceded = int(number >= rules.red) == conceding_team
        slot = (block * LANES + lane) * players + number
        game.rew[slot] += rules.concede if has_conceded else rules.goal
    game.matches[block].paid |= only(lane)


@inlined
def note_potential(game: MatchArrays, block: int, count: int) -> None:
    if game.rules[0].progress:
        for at in packs(count):
            game.matches[block].potential[at] = _potential(game.rules[0], game.discs[block][0], at)


@inlined
def pay_shaping(game: MatchArrays, block: int, chosen: int, ended: int, count: int) -> None:
    """Add everything but goals to the rewards of the `chosen` lanes, whose step is over."""
    rules, match, players = game.rules[0], game.matches[block], game.players[block]
    terminated = 0  # ended, and not merely cut off
    for lane in lanes(ended):
        terminated |= only_if(game.endings[block * LANES + lane].cause < TIME_LIMIT, lane)
    for at in packs(count):
        zero_sum = _for_red(game, block, terminated, at)
        _shape_team(game, block, range(rules.red), zero_sum, False, at)
        _shape_team(game, block, range(rules.red, len(players)), -zero_sum, True, at)
    for number in range(len(players)):
        rew = game.rew[block * LANES * len(players) + number :]
        for lane in lanes(chosen):
            rew[np.uint64(lane * len(players))] += players[number].shaping[lane]
    match.paid |= chosen


@inlined
def _for_red(game: MatchArrays, block: int, terminated: int, at: Pack) -> Floats:
    """The terms that cost blue what they pay red."""
    rules, match = game.rules[0], game.matches[block]
    total = rules.possession * (one_within(match.red_ball, at) - one_within(match.blue_ball, at))
    if rules.progress:
        # Shaping keeps the best policy only if a finished match has a potential of 0.
        after = where(within(terminated, at), 0.0, _potential(rules, game.discs[block][0], at))
        total += rules.progress * (rules.progress_gamma * after - match.potential[at])
    return total


@inlined
def _shape_team(
    game: MatchArrays, block: int, members: range, shared: Floats, is_blue: bool, at: Pack
) -> None:
    rules, discs, players = game.rules[0], game.discs[block], game.players[block]
    ball, total = discs[0], one_within(0, at)  # a pack of zeros
    if rules.ball_to_goal:
        x = (rules.red_goal_x if is_blue else rules.blue_goal_x) - ball.x[at]
        y = (rules.red_goal_y if is_blue else rules.blue_goal_y) - ball.y[at]
        speed = (ball.vx[at] * x + ball.vy[at] * y) / np.sqrt(x * x + y * y)
        shared = shared + rules.ball_to_goal * _bounded(speed * SPEED_SCALE)
    for number in members:
        own = rules.touch * one_within(players[number].touched, at)
        if rules.ball_distance:
            disc = discs[len(discs) - len(players) + number]
            own += rules.ball_distance * _distance(rules, ball, disc.x[at], disc.y[at], at)
        players[number].shaping[at] = (1.0 - rules.team_sharing) * own
        total += own
    for number in members:
        players[number].shaping[at] += shared + total * (rules.team_sharing / len(members))


@inlined
def _potential(rules: Record, ball: Record, at: Pack) -> Floats:
    """Red's: half of how much nearer the ball is to blue's goal than to red's."""
    from_red = _distance(rules, ball, rules.red_goal_x, rules.red_goal_y, at)
    return 0.5 * (from_red - _distance(rules, ball, rules.blue_goal_x, rules.blue_goal_y, at))


@inlined
def _distance(rules: Record, ball: Record, x: Floats, y: Floats, at: Pack) -> Floats:
    sx, sy = ball.x[at] - x, ball.y[at] - y
    return _bounded(np.sqrt(sx * sx + sy * sy) * rules.position_scale)


@inlined
def _bounded(value: Floats) -> Floats:
    """Within the observations' limit, and 0 for NaN, so that no stadium can spoil a reward."""
    beyond = where(value > 0, LIMIT, where(value < 0, -LIMIT, 0.0))
    return where(abs(value) < LIMIT, value, beyond)

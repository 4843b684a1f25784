"""What a player sees, mirrored left to right for blue, so that everyone attacks towards +x.

An observation is x, y, vx, vy for the player itself, the ball, its team-mates and its opponents,
then the four values of `STATUS`, and in a full match those of `SCOREBOARD`. If the teams differ in
size, absent players are zeros. The state is the same kind of row for a whole team: the ball, its
players, then the others.
"""

from typing import Any

import numpy as np

from gym3x.compiling.jit import Record, inlined, outlined
from gym3x.games.haxball.kernel.layout import MOTION, MatchArrays
from gym3x.kit.lanes import LANES, Floats, Pack, as_rows, one_if, packs, put_rows, within
from gym3x.types_np import Array

LIMIT = 10.0
SPEED_SCALE = 0.2  # a standing kick leaves at 5 pixels a tick
STATUS = ("our_kickoff", "their_kickoff", "clock", "kick_spent")
SCOREBOARD = ("our_score", "their_score", "time_used", "celebrating")
SCORE_SCALE = 0.2
COMPACT_LIMIT = 1e6
Block = tuple[Record, Record, Array, Array]
"""The rules, and one block's match, discs and players. `world` is that of its first lane."""


def _motion_names(discs: list[str]) -> tuple[str, ...]:
    return tuple(f"{disc}_{part}" for disc in discs for part in MOTION)


COMPACT_NAMES = (*_motion_names(["self", "opponent", "ball"]), "ball_distance", "blocked")


def observation_names(red: int, blue: int, is_full_match: bool) -> tuple[str, ...]:
    side = max(red, blue)
    discs = ["self", "ball", *(f"mate{n}" for n in range(side - 1))]
    discs += [f"opponent{n}" for n in range(side)]
    return (*_motion_names(discs), *STATUS, *SCOREBOARD * is_full_match)


def state_names(red: int, blue: int, is_full_match: bool) -> tuple[str, ...]:
    discs = ["ball", *(f"red{n}" for n in range(red)), *(f"blue{n}" for n in range(blue))]
    status = ("red_kickoff", "blue_kickoff", "clock", "red_possession")
    scoreboard = ("red_score", "blue_score", *SCOREBOARD[2:])
    return (*_motion_names(discs), *status, *scoreboard * is_full_match)


def observation_columns(red: int, blue: int) -> Array:
    """`[viewer, disc]`: where the ball (disc 0) and each player start in a viewer's observation."""
    teams = range(red), range(red, red + blue)
    columns = np.full((red + blue, 1 + red + blue), 4)
    for own, other in (teams, teams[::-1]):
        for viewer in own:
            mates = [mate for mate in own if mate != viewer]
            places = {viewer: 0, **{mate: 2 + n for n, mate in enumerate(mates)}}
            places |= {rival: 1 + max(red, blue) + n for n, rival in enumerate(other)}
            for player, place in places.items():
                columns[viewer, 1 + player] = 4 * place
    return columns


@inlined
def observe(game: MatchArrays, block: int, chosen: int, count: int, out: Array) -> None:
    """Write the observations of a block's `chosen` lanes into the whole batch's flat `out`."""
    own = game.rules[0], game.matches[block], game.discs[block], game.players[block]
    _observe(own, game.columns, block * LANES, chosen, count, out)


@outlined
def _observe(own: Block, columns: Array, world: int, chosen: int, count: int, out: Array) -> None:
    rules = own[0]
    if rules.is_compact:
        _observe_compact(own, world, chosen, count, out)
    else:
        _observe_full(own, columns, world, chosen, count, out)
    if rules.state_size:
        _observe_state(own, world, chosen, count, out)


@inlined
def one_within(members: int, at: Pack) -> Floats:
    """1.0 in the lanes of a lane set, and 0.0 in the others."""
    return one_if(within(members, at))


@inlined
def _scoreboard(rules: Record, match: Record, is_blue: bool, at: Pack) -> Any:
    red, blue = match.red_score[at] * SCORE_SCALE, match.blue_score[at] * SCORE_SCALE
    used, celebrating = match.clock[at] / rules.clock_limit, one_within(match.celebrating, at)
    return as_rows(blue if is_blue else red, red if is_blue else blue, used, celebrating, LIMIT)


@inlined
def _observe_full(
    own: Block, columns: Array, world: int, chosen: int, count: int, out: Array
) -> None:
    rules, match, discs, players = own
    size, first_player = rules.ob_size, len(discs) - len(players)
    stride, status = len(players) * size, size - 4 - 4 * rules.is_full_match
    start = world * stride
    position_scale, clock_scale = rules.position_scale, 1.0 / rules.max_ticks
    for team in range(2):
        viewers = range(rules.red, len(players)) if team else range(rules.red)
        mirror = -1.0 if team else 1.0
        ours = match.blue_kicks_off if team else ~match.blue_kicks_off
        lead = len(players) - 2 * rules.red if team else 2 * rules.red - len(players)
        absent = 4 * (1 + (len(players) if lead > 0 else len(viewers)))  # the first one's column
        for at in packs(count):
            for column in range(absent, absent + 4 * abs(lead), 4):
                rows = as_rows(0.0, 0.0, 0.0, 0.0, LIMIT)
                for viewer in viewers:
                    put_rows(out, rows, at, chosen, start + viewer * size + column, stride)
            for seen in range(1 + len(players)):
                disc = discs[first_player + seen - 1 if seen else 0]
                x, y = disc.x[at] * (mirror * position_scale), disc.y[at] * position_scale
                vx, vy = disc.vx[at] * (mirror * SPEED_SCALE), disc.vy[at] * SPEED_SCALE
                rows = as_rows(x, y, vx, vy, LIMIT)
                for viewer in viewers:
                    column = viewer * size + columns[viewer, seen]
                    put_rows(out, rows, at, chosen, start + column, stride)
            our_kickoff = one_within(match.kickoff & ours, at)
            their_kickoff = one_within(match.kickoff & ~ours, at)
            for viewer in viewers:
                spent = one_within(players[viewer].kick_held & ~players[viewer].armed, at)
                rows = as_rows(
                    our_kickoff, their_kickoff, match.tick[at] * clock_scale, spent, LIMIT
                )
                put_rows(out, rows, at, chosen, start + viewer * size + status, stride)
                if rules.is_full_match:
                    rows = _scoreboard(rules, match, team == 1, at)
                    put_rows(out, rows, at, chosen, start + viewer * size + status + 4, stride)


@inlined
def _observe_compact(own: Block, world: int, chosen: int, count: int, out: Array) -> None:
    """One against one, unscaled. Red's view is turned half round, so both attack towards -x."""
    rules, match, discs, _ = own
    ball, size = discs[0], rules.ob_size
    for team in range(2):
        viewer, turn = len(discs) - 2 + team, 1.0 if team else -1.0
        theirs = ~match.blue_kicks_off if team else match.blue_kicks_off
        start = (world * 2 + team) * size
        for at in packs(count):
            for place in range(3):
                disc = discs[(viewer, len(discs) - 1 - team, 0)[place]]
                x, y = disc.x[at] * turn, disc.y[at] * turn
                rows = as_rows(x, y, disc.vx[at] * turn, disc.vy[at] * turn, COMPACT_LIMIT)
                put_rows(out, rows, at, chosen, start + 4 * place, 2 * size)
            sx, sy = ball.x[at] - discs[viewer].x[at], ball.y[at] - discs[viewer].y[at]
            distance, blocked = np.sqrt(sx * sx + sy * sy), one_within(match.kickoff & theirs, at)
            # Rows hold four values, so the last repeats the ball's velocity.
            rows = as_rows(ball.vx[at] * turn, ball.vy[at] * turn, distance, blocked, COMPACT_LIMIT)
            put_rows(out, rows, at, chosen, start + size - 4, 2 * size)


@inlined
def _observe_state(own: Block, world: int, chosen: int, count: int, out: Array) -> None:
    rules, match, discs, _ = own
    players, size, scale = len(own[3]), rules.state_size, rules.position_scale
    start = (rules.matches * rules.ob_size + world * size) * players
    for team in range(2):
        viewers = range(rules.red, players) if team else range(rules.red)
        mirror, ours = (-1.0, match.blue_kicks_off) if team else (1.0, ~match.blue_kicks_off)
        for at in packs(count):
            for place in range(size // 4):
                if place <= players:
                    player = (place - 1 + team * rules.red) % players
                    disc = discs[len(discs) - players + player if place else 0]
                    x, y = disc.x[at] * (mirror * scale), disc.y[at] * scale
                    vx, vy = disc.vx[at] * (mirror * SPEED_SCALE), disc.vy[at] * SPEED_SCALE
                    rows = as_rows(x, y, vx, vy, LIMIT)
                elif place == players + 1:
                    kickoffs = (
                        one_within(match.kickoff & ours, at),
                        one_within(match.kickoff & ~ours, at),
                    )
                    possession = (
                        one_within(match.red_ball, at) - one_within(match.blue_ball, at)
                    ) * mirror
                    clock = match.tick[at] / rules.max_ticks
                    rows = as_rows(kickoffs[0], kickoffs[1], clock, possession, LIMIT)
                else:
                    rows = _scoreboard(rules, match, team == 1, at)
                for viewer in viewers:
                    column = viewer * size + 4 * place
                    put_rows(out, rows, at, chosen, start + column, players * size)

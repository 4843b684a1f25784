"""What a player sees, mirrored left to right for blue, so that everyone attacks towards +x.

An observation is x, y, vx, vy for the player itself, the ball, its team-mates and its opponents,
then the four values of `STATUS`. If the teams differ in size, absent players are zeros.
"""

import numpy as np

from gym3x.compiling.jit import inlined
from gym3x.games.haxball.layout import Game
from gym3x.games.kit.lanes import LANES, as_rows, packs, put_rows, where, within
from gym3x.types_np import Array

LIMIT = 10.0
SPEED_SCALE = 0.2  # a standing kick leaves at 5 pixels a tick
STATUS = ("our_kickoff", "their_kickoff", "clock", "kick_spent")


def observation_names(red: int, blue: int) -> tuple[str, ...]:
    side = max(red, blue)
    discs = ["self", "ball", *(f"mate{n}" for n in range(side - 1))]
    discs += [f"opponent{n}" for n in range(side)]
    return (*(f"{disc}_{part}" for disc in discs for part in ("x", "y", "vx", "vy")), *STATUS)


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
def observe(game: Game, block: int, chosen: int, count: int, out: Array) -> None:
    """Write the observations of a block's `chosen` lanes into the whole batch's flat `out`."""
    rules, match = game.rules[0], game.matches[block]
    discs, players = game.discs[block], game.players[block]
    size, first_player = rules.ob_size, len(discs) - len(players)
    stride = len(players) * size
    start = block * LANES * stride
    position_scale, clock_scale = rules.position_scale, 1.0 / rules.max_ticks
    for team in range(2):
        viewers = range(rules.red, len(players)) if team else range(rules.red)
        mirror = -1.0 if team else 1.0
        ours = match.blue_kicks_off if team else ~match.blue_kicks_off
        for at in packs(count):
            for seen in range(1 + len(players)):
                disc = discs[first_player + seen - 1 if seen else 0]
                x, y = disc.x[at] * (mirror * position_scale), disc.y[at] * position_scale
                vx, vy = disc.vx[at] * (mirror * SPEED_SCALE), disc.vy[at] * SPEED_SCALE
                rows = as_rows(x, y, vx, vy, LIMIT)
                for viewer in viewers:
                    column = viewer * size + game.columns[viewer, seen]
                    put_rows(out, rows, at, chosen, start + column, stride)
            our_kickoff = where(within(match.kickoff & ours, at), 1.0, 0.0)
            their_kickoff = where(within(match.kickoff & ~ours, at), 1.0, 0.0)
            for viewer in viewers:
                spent = where(
                    within(players[viewer].kick_held & ~players[viewer].armed, at), 1.0, 0.0
                )
                rows = as_rows(
                    our_kickoff, their_kickoff, match.tick[at] * clock_scale, spent, LIMIT
                )
                put_rows(out, rows, at, chosen, start + (viewer + 1) * size - 4, stride)

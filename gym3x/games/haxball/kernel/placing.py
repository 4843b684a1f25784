"""Put the discs in place: for a kick-off, at random, or as the user gave them."""

from gym3x.compiling.jit import Record, inlined
from gym3x.games.haxball.kernel.layout import AS_GIVEN, AT_KICKOFF, MatchArrays
from gym3x.games.haxball.kernel.physics import forget_safe_box
from gym3x.kit.lanes import LANES, lanes, only_if, with_lanes
from gym3x.kit.streams import uniform
from gym3x.types_np import Array

_TRIES = 50  # to find a clear spot; failing that, the first tick pushes the discs apart


@inlined
def start_matches(game: MatchArrays, block: int) -> None:
    """Start a new match in the lanes marked `to_restart`."""
    rules, match, players = game.rules[0], game.matches[block], game.players[block]
    chosen = match.to_restart
    for number in range(len(players)):
        player = players[number]
        player.held_at_ending = with_lanes(player.held_at_ending, chosen, player.kick_held)
        player.kick_held &= ~chosen
        for lane in lanes(chosen):
            player.cooldown_ends[lane] = player.credit_is_zero[lane] = 0.0
            game.first[(block * LANES + lane) * len(players) + number] = True
    match.blue_kicks_off &= ~chosen
    in_play = 0
    for lane in lanes(chosen):
        start = game.starts[block * LANES + lane]
        match.tick[lane] = 0.0 if rules.is_full_match else start.clock
        match.clock[lane] = start.clock if rules.is_full_match else 0.0
        match.red_score[lane], match.blue_score[lane] = start.red_score, start.blue_score
        is_blue = uniform(match.key, match.draws, lane) < rules.blue_kickoff_chance
        match.blue_kicks_off |= only_if(is_blue, lane)
        in_play |= only_if(start.placing != AT_KICKOFF, lane)
    line_up(game, block, chosen, True)
    for lane in lanes(in_play):
        if game.starts[block * LANES + lane].placing == AS_GIVEN:
            _place_as_given(game, block, lane)
        else:
            _place_at_random(game, block, lane)
    match.kickoff &= ~in_play
    match.first |= chosen
    match.to_restart = 0


@inlined
def line_up(game: MatchArrays, block: int, chosen: int, resets_all_discs: bool) -> None:
    """Prepare a kick-off."""
    match, discs, players = game.matches[block], game.discs[block], game.players[block]
    for index in range(len(discs)):
        disc, body = discs[index], game.pitch.bodies[index]
        if resets_all_discs or index == 0 or body.is_player:
            for lane in lanes(chosen):
                disc.x[lane], disc.y[lane], disc.damping[lane] = body.x, body.y, body.damping
                disc.vx[lane], disc.vy[lane] = body.vx, body.vy
                forget_safe_box(disc, lane)
    for number in range(len(players)):
        player = players[number]  # a kick key that is still down counts as a new press
        player.armed = with_lanes(player.armed, chosen, player.kick_held)
    for lane in lanes(chosen):
        match.phase_ends[lane] = match.tick[lane] + game.rules[0].forfeit_ticks
    match.kickoff |= chosen
    match.barrier &= ~chosen
    match.celebrating &= ~chosen
    match.red_ball &= ~chosen
    match.blue_ball &= ~chosen


@inlined
def _index_of(game: MatchArrays, number: int) -> int:
    """Where the ball (0) or a player (from 1) is among the simulated discs."""
    return int(game.discs.shape[1] - game.players.shape[1] + number - 1) if number else 0


@inlined
def _place_as_given(game: MatchArrays, block: int, lane: int) -> None:
    given = game.start_discs[block * LANES + lane]
    for number in range(len(given)):
        disc = game.discs[block][_index_of(game, number)]
        disc.x[lane], disc.y[lane] = given[number, 0], given[number, 1]
        disc.vx[lane], disc.vy[lane] = given[number, 2], given[number, 3]


@inlined
def _place_at_random(game: MatchArrays, block: int, lane: int) -> None:
    rules, match, edges = game.rules[0], game.matches[block], game.pitch.spot_edges
    for number in range(1 + game.players.shape[1]):
        run = 0 if number == 0 else 1 + int(number > rules.red)
        spots = game.pitch.spots[edges[run] : edges[run + 1]]
        for _ in range(_TRIES):
            _put_on_a_spot(game, match, game.discs[block][_index_of(game, number)], spots, lane)
            if _is_clear(game, block, number, lane):
                break


@inlined
def _put_on_a_spot(game: MatchArrays, match: Record, disc: Record, spots: Array, lane: int) -> None:
    rules, columns = game.rules[0], game.pitch.cells.shape[2]
    cell = int(spots[int(len(spots) * uniform(match.key, match.draws, lane))])
    across = cell % columns + uniform(match.key, match.draws, lane)
    down = cell // columns + uniform(match.key, match.draws, lane)
    disc.x[lane] = rules.grid_left + across / rules.cells_a_pixel
    disc.y[lane] = rules.grid_top + down / rules.cells_a_pixel


@inlined
def _is_clear(game: MatchArrays, block: int, number: int, lane: int) -> bool:
    """Whether a disc touches none that was placed before it."""
    discs, bodies, index = game.discs[block], game.pitch.bodies, _index_of(game, number)
    for other in range(index):
        sx = discs[index].x[lane] - discs[other].x[lane]
        sy = discs[index].y[lane] - discs[other].y[lane]
        reach = bodies[index].radius + bodies[other].radius
        if sx * sx + sy * sy <= reach * reach and bodies[index].mask & bodies[other].group:
            return False
    return True

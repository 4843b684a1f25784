"""A match from kick-off to its end, and the kernel that plays every block of them.

A match ends with a goal; with a forfeit, if its kick-off is not taken in time; at the time limit;
or as void, if a stadium's physics sends the ball or a player to infinity or NaN.
"""

import numpy as np

from gym3x.compiling.jit import Record, inlined, kernel
from gym3x.games.haxball.layout import FORFEIT, GOAL, NO_ENDING, TIME_LIMIT, VOID, Game
from gym3x.games.haxball.observations import observe
from gym3x.games.haxball.physics import forget_safe_box, play_tick
from gym3x.games.kit.board import NO_BLOCK, next_block, post, posted_output, posted_task
from gym3x.games.kit.lanes import LANES, Floats, lane_set, lanes, packs
from gym3x.games.kit.streams import uniform
from gym3x.types_np import Array

STEP, RESTART, OBSERVE = 1, 2, 4  # tasks, which combine
_NOBODY = -1


@kernel
def run(board: Array, worker: int, task: int, out: Array, game: Game) -> None:
    post(board, worker, task, out)
    block = next_block(board, worker, NO_BLOCK)
    while block != NO_BLOCK:
        task, match = posted_task(board), game.matches[block]
        count = min(LANES, game.rules[0].matches - block * LANES)
        if task & RESTART:
            _clear_results(game, block, match.to_restart)
        if task & STEP:
            _step(game, block, count)
        if match.to_restart:
            _kick_off(game, block)
        if task & OBSERVE:
            observe(game, block, match.present, count, posted_output(board, out))
        block = next_block(board, worker, block)


@inlined
def _step(game: Game, block: int, count: int) -> None:
    rules, match = game.rules[0], game.matches[block]
    _clear_results(game, block, match.first)
    _read_inputs(game, block, count)
    live = match.present
    for ticks_left in range(rules.ticks_per_step - 1, -1, -1):
        for at in packs(count):
            match.tick[at] += 1.0
        play_tick(rules, game.pitch, match, game.discs[block], game.players[block], live, count)
        ended = _referee(game, block, live, count, ticks_left == 0)
        if ended:  # these lanes drift on, unheeded, until the step is over
            observe(game, block, ended, count, game.final_ob)
            live &= ~ended
            if not live:
                break
    match.to_restart = match.present & ~live


@inlined
def _read_inputs(game: Game, block: int, count: int) -> None:
    rules, players = game.rules[0], game.players[block]
    for number in range(len(players)):
        player, inputs = players[number], game.inputs[int(number >= rules.red)]
        actions = game.actions[block * LANES * len(players) + number :]
        kick = 0
        for lane in range(count):
            pressed = inputs[actions[np.uint64(lane * len(players))]]
            player.dx[lane], player.dy[lane] = pressed.dx, pressed.dy
            kick |= pressed.kick << lane
        player.armed = kick if rules.presses_afresh else kick & (player.armed | ~player.kick_held)
        player.kick_held = kick


@inlined
def _referee(game: Game, block: int, live: int, count: int, is_last_tick: bool) -> int:
    """Apply the rules after a tick, and return the lanes whose match it ended."""
    rules, match, discs = game.rules[0], game.matches[block], game.discs[block]
    first_player, ball = len(discs) - game.players.shape[1], discs[0]
    playing, ended = live & ~match.kickoff, 0

    # The barrier follows the phase one tick late, as the game's masks do.
    for lane in lanes(live & (match.barrier ^ match.kickoff)):
        for index in range(first_player, len(discs)):
            forget_safe_box(discs[index], lane)
    match.barrier = match.kickoff

    if playing:
        ended |= _check_goals(game, block, playing, count)
    if live & match.kickoff:
        taken, late = 0, 0
        for at in packs(count):
            taken |= lane_set(ball.vx[at] * ball.vx[at] + ball.vy[at] * ball.vy[at] > 0, at)
            late |= lane_set(match.tick[at] >= rules.forfeit_ticks, at)
        match.kickoff &= ~taken
        ended |= live & late & match.kickoff
        for lane in lanes(live & late & match.kickoff):
            _record_result(game, block, lane, FORFEIT, match.blue_kicks_off >> lane & 1)
    if is_last_tick:
        for lane in lanes(live & ~ended & _void_lanes(discs, first_player, count)):
            _record_result(game, block, lane, VOID, _NOBODY)
            ended |= 1 << lane
    out_of_time = 0
    for at in packs(count):
        out_of_time |= lane_set(match.tick[at] >= rules.max_ticks, at)
    for lane in lanes(live & ~ended & out_of_time):
        _record_result(game, block, lane, TIME_LIMIT, _NOBODY)
    return int(ended | live & out_of_time)


@inlined
def _cross(ax: Floats, ay: Floats, bx: Floats, by: Floats) -> Floats:
    return ax * by - ay * bx


@inlined
def _check_goals(game: Game, block: int, playing: int, count: int) -> int:
    scored = 0
    for index in game.pitch.scoring:
        disc = game.discs[block][index]
        for goal in game.pitch.goals:
            x0, y0, tx, ty, crossed = goal.x0, goal.y0, goal.x1 - goal.x0, goal.y1 - goal.y0, 0
            for at in packs(count):
                now = _cross(disc.x[at] - x0, disc.y[at] - y0, tx, ty) > 0
                before = _cross(disc.old_x[at] - x0, disc.old_y[at] - y0, tx, ty) > 0
                crossed |= lane_set(now ^ before, at)
            for lane in lanes(crossed & playing & ~scored):
                if _went_between_posts(goal, disc, lane):
                    _record_result(game, block, lane, GOAL, goal.team)
                    scored |= 1 << lane
    return scored


@inlined
def _went_between_posts(goal: Record, disc: Record, lane: int) -> bool:
    x, y = disc.x[lane], disc.y[lane]
    mx, my = disc.old_x[lane] - x, disc.old_y[lane] - y
    first_side = _cross(goal.x0 - x, goal.y0 - y, mx, my) > 0
    return bool(first_side != (_cross(goal.x1 - x, goal.y1 - y, mx, my) > 0))


@inlined
def _void_lanes(discs: Array, first_player: int, count: int) -> int:
    void = 0
    for at in packs(count):
        total = (discs[0].x[at] + discs[0].y[at]) + (discs[0].vx[at] + discs[0].vy[at])
        for index in range(first_player, len(discs)):
            disc = discs[index]
            total += (disc.x[at] + disc.y[at]) + (disc.vx[at] + disc.vy[at])
        void |= lane_set(~(abs(total) < np.inf), at)
    return void


@inlined
def _record_result(game: Game, block: int, lane: int, cause: int, loser: int) -> None:
    world, players = block * LANES + lane, game.players.shape[1]
    game.endings[world].cause, game.endings[world].ticks = cause, game.matches[block].tick[lane]
    if loser != _NOBODY:
        for number in range(players):
            team = int(number >= game.rules[0].red)
            game.rew[world * players + number] = -1.0 if team == loser else 1.0


@inlined
def _clear_results(game: Game, block: int, chosen: int) -> None:
    players = game.players.shape[1]
    for lane in lanes(chosen):
        world = block * LANES + lane
        game.endings[world].cause = NO_ENDING
        for slot in range(world * players, (world + 1) * players):
            game.rew[slot], game.first[slot] = 0.0, False
    game.matches[block].first &= ~chosen


@inlined
def _kick_off(game: Game, block: int) -> None:
    """Start a new match in the lanes marked `to_restart`."""
    match, discs, players = game.matches[block], game.discs[block], game.players[block]
    chosen = match.to_restart
    for index in range(len(discs)):
        disc, body = discs[index], game.pitch.bodies[index]
        for lane in lanes(chosen):
            disc.x[lane], disc.y[lane], disc.damping[lane] = body.x, body.y, body.damping
            disc.vx[lane], disc.vy[lane] = body.vx, body.vy
            forget_safe_box(disc, lane)
    for number in range(len(players)):
        player = players[number]
        player.kick_held &= ~chosen
        player.armed &= ~chosen
        for lane in lanes(chosen):
            player.cooldown_ends[lane] = player.credit_is_zero[lane] = 0.0
            game.first[(block * LANES + lane) * len(players) + number] = True
    match.blue_kicks_off &= ~chosen
    for lane in lanes(chosen):
        match.tick[lane] = 0.0
        is_blue = uniform(match.key, match.draws, lane) < game.rules[0].blue_kickoff_chance
        match.blue_kicks_off |= int(is_blue) << lane
    match.kickoff |= chosen
    match.barrier &= ~chosen
    match.first |= chosen
    match.to_restart = 0

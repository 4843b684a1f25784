"""The kernel that plays a step of every block of matches."""

import numpy as np

from gym3x.compiling.jit import inlined
from gym3x.games.haxball.kernel.crowd import unmark_far_pairs
from gym3x.games.haxball.kernel.layout import AWAKE_TICKS, NO_ENDING, MatchArrays
from gym3x.games.haxball.kernel.observations import observe, one_within
from gym3x.games.haxball.kernel.physics import play_tick
from gym3x.games.haxball.kernel.placing import start_matches
from gym3x.games.haxball.kernel.referee import referee
from gym3x.games.haxball.kernel.rewards import note_potential, pay_shaping
from gym3x.kit.board import OBSERVE, RESTART, STEP, shared_out
from gym3x.kit.lanes import LANES, lane_set, lanes, packs, where, within
from gym3x.kit.memory import fetch_ahead, outgrows_cache
from gym3x.kit.streams import uniform
from gym3x.types_np import Array


@inlined
def work(game: MatchArrays, block: int, task: int, out: Array) -> None:
    match, count = game.matches[block], min(LANES, game.rules[0].matches - block * LANES)
    shown = match.present
    if task & RESTART:
        shown = match.to_restart
        _clear_results(game, block, shown)
    if task & STEP:
        _step(game, block, count, out)
    if match.to_restart:
        start_matches(game, block)
    if task & OBSERVE and shown:
        observe(game, block, shown, count, out)


run = shared_out(work, "haxball")


@inlined
def _step(game: MatchArrays, block: int, count: int, out: Array) -> None:
    """Play one step of a block.

    Vectors move every lane at every tick, even one that waits, has ended or has a shorter step.
    Such a lane leaves `live`, and its discs are copied to `kept`, from where they are put back.
    """
    rules, match = game.rules[0], game.matches[block]
    _clear_results(game, block, match.first | match.paid)
    _read_inputs(game, block, count)
    if rules.is_shaped:
        note_potential(game, block, count)
    if rules.fewest_ticks < rules.most_ticks:
        _draw_step_lengths(game, block)
    live, paused, is_big = match.present & ~match.waiting, match.waiting, outgrows_cache(game.discs)
    if paused:
        _hold_back(game, block, count)
    if game.crowd.shape[1]:
        unmark_far_pairs(game.pitch, game.crowd[block], count)
    rows = LANES * game.players.shape[1] * rules.ob_size
    for tick in range(1, rules.most_ticks + 1):
        if is_big:
            fetch_ahead(game.discs[block + 1 : block + 2], tick - 1, rules.most_ticks)
            fetch_ahead(game.players[block + 1 : block + 2], tick - 1, rules.most_ticks)
        for at in packs(count):
            match.tick[at] += one_within(live, at)
        play_tick(game, block, live, count)
        if is_big:
            fetch_ahead(game.matches[block + 1 : block + 2], tick - 1, rules.most_ticks)
            fetch_ahead(out[block * rows : (block + 1) * rows], tick - 1, rules.most_ticks)
        last = live if tick == rules.most_ticks else 0
        if rules.fewest_ticks <= tick < rules.most_ticks:
            for at in packs(count):
                last |= live & lane_set(match.step_ticks[at] <= tick, at)
        ended = referee(game, block, live, count, last)
        if not ended | last:
            continue
        if rules.is_shaped:
            pay_shaping(game, block, ended | last, ended, count)
        if ended:
            observe(game, block, ended, count, game.final_ob)
        early = last & ~ended if tick < rules.most_ticks else 0
        if ended | early:
            _copy_lanes(game.discs[block], game.kept[block], ended | early, count)
        match.to_restart |= ended
        paused |= early
        live &= ~(ended | last)
        if not live:
            break
    if paused:
        _copy_lanes(game.kept[block], game.discs[block], paused, count)
        for index in range(game.discs.shape[1]):
            game.discs[block][index].awake_ticks = AWAKE_TICKS


@inlined
def _hold_back(game: MatchArrays, block: int, count: int) -> None:
    """Leave the waiting lanes as they were when their matches began."""
    match, players = game.matches[block], game.players[block]
    _copy_lanes(game.discs[block], game.kept[block], match.waiting, count)
    for number in range(len(players)):
        players[number].armed &= ~match.waiting
        players[number].kick_held &= ~match.waiting
        for lane in lanes(match.waiting):
            game.first[(block * LANES + lane) * len(players) + number] = True
    match.first |= match.waiting
    match.waiting = 0


@inlined
def _read_inputs(game: MatchArrays, block: int, count: int) -> None:
    rules, players = game.rules[0], game.players[block]
    for number in range(len(players)):
        player, inputs = players[number], game.inputs[int(number >= rules.red)]
        actions = game.actions[block * LANES * len(players) + number :]
        kick, afresh = 0, 0
        for lane in range(count):
            pressed = inputs[actions[np.uint64(lane * len(players))]]
            player.dx[lane], player.dy[lane] = pressed.dx, pressed.dy
            kick |= pressed.kick << lane  # `only_if`, but quicker for a number that is 0 or 1
            afresh |= pressed.afresh << lane
        # A key that is down arms the player if it has just been pressed, or is yet to kick.
        player.armed = kick & (player.armed | ~player.kick_held | afresh)
        player.kick_held, player.touched = kick, 0


@inlined
def _draw_step_lengths(game: MatchArrays, block: int) -> None:
    rules, match = game.rules[0], game.matches[block]
    choices = rules.most_ticks - rules.fewest_ticks + 1
    for lane in lanes(match.present & ~match.waiting):
        extra = int(choices * uniform(match.key, match.draws, lane))
        match.step_ticks[lane] = rules.fewest_ticks + extra


@inlined
def _copy_lanes(sources: Array, targets: Array, chosen: int, count: int) -> None:
    for index in range(len(sources)):
        source, target = sources[index], targets[index]
        for at in packs(count):
            is_chosen = within(chosen, at)
            target.x[at] = where(is_chosen, source.x[at], target.x[at])
            target.y[at] = where(is_chosen, source.y[at], target.y[at])
            target.vx[at] = where(is_chosen, source.vx[at], target.vx[at])
            target.vy[at] = where(is_chosen, source.vy[at], target.vy[at])


@inlined
def _clear_results(game: MatchArrays, block: int, chosen: int) -> None:
    match, players = game.matches[block], game.players.shape[1]
    for lane in lanes(chosen):
        start = (block * LANES + lane) * players
        for slot in range(start, start + players):
            game.rew[np.uint64(slot)] = 0.0
    for lane in lanes(chosen & match.first):
        world = block * LANES + lane
        game.endings[world].cause = NO_ENDING
        for slot in range(world * players, (world + 1) * players):
            game.first[slot] = False
    for number in range(players):
        game.players[block][number].touched &= ~chosen
    match.first &= ~chosen
    match.paid &= ~chosen

"""A battle from its start to its end, and the kernel that plays every block of them.

It is judged after each step. A side loses when its statue or its last unit falls, and if both do it
is a tie. At the time limit, the side with more hit points left wins.
"""

import math

import numpy as np

from gym3x.compiling.jit import Record, inlined
from gym3x.games.arena import balance as b
from gym3x.games.arena import combat, movement, rewards
from gym3x.games.arena.actions import read_actions
from gym3x.games.arena.layout import (
    AWAY,
    BODIES,
    FORWARD,
    FULL_HEALTH,
    HOME,
    NEVER,
    NO_ENDING,
    RANDOM_ITEM,
    SLOTS,
    STATUE_FELL,
    TEAM,
    TEAM_SIZE,
    TIME_LIMIT,
    UNITS,
    WIPED_OUT,
    ArenaArrays,
)
from gym3x.games.arena.observations import SIZE, observe
from gym3x.kit.board import OBSERVE, RESTART, STEP, shared_out
from gym3x.kit.lanes import LANES, has, lane_set, lanes, packs
from gym3x.kit.memory import fetch_ahead, outgrows_cache
from gym3x.kit.streams import uniform
from gym3x.types_np import Array

NOW, FINAL = 0, 1  # the rows of `ArenaArrays.legal`
_DRAWS_A_START = np.uint64(UNITS * (3 + SLOTS))  # those of `_spawn` and `_equip`
LEVEL = 1e-6  # hit points: a smaller lead is only rounding


@inlined
def work(game: ArenaArrays, block: int, task: int, out: Array) -> None:
    arena, count = game.arenas[block], min(LANES, game.rules[0].arenas - block * LANES)
    _forget_results(game, block, arena.first if task & STEP else arena.to_restart)
    if task & STEP:
        for lane in lanes(arena.waiting):
            arena.draws_at_start[lane] = arena.draws[lane] - _DRAWS_A_START
        _play(game, block, count, out)
        arena.to_restart = _judge(game, block, count)
        rewards.settle(game, block, count)
        for lane in lanes(arena.to_restart):
            _record_statistics(game, block, lane)
        # Vectors play every lane, so a waiting one is started again from the same draws.
        for lane in lanes(arena.waiting):
            arena.draws[lane] = arena.draws_at_start[lane]
    # A loop, because `observe` is inlined and a second call would compile it a second time.
    for view in (FINAL, NOW):
        if view == FINAL:
            chosen = arena.to_restart if task & STEP else 0
        else:
            shown = arena.to_restart if task & RESTART else arena.present
            _forget_results(game, block, arena.waiting)
            _start_battles(game, block)
            chosen = shown if task & OBSERVE else 0
        if chosen:
            destination = game.final_ob if view == FINAL else out
            observe(game, block, chosen, count, destination, game.legal[view])


run = shared_out(work, "arena")


@inlined
def _play(game: ArenaArrays, block: int, count: int, out: Array) -> None:
    arena, bodies = game.arenas[block], game.bodies[block]
    read_actions(game, block, count)
    for number in range(UNITS):
        for at in packs(count):
            bodies[number].earned[at] = 0.0
        combat.obey(arena, bodies, number, count)
    ticks, is_big = game.rules[0].ticks_per_step, outgrows_cache(game.bodies)
    own_out = out[block * LANES * UNITS * SIZE :][: LANES * UNITS * SIZE]
    next_units = game.bodies[min(block + 1, len(game.bodies) - 1)][:UNITS]
    for tick in range(ticks):
        for at in packs(count):
            arena.tick[at] += 1.0
        for number in range(UNITS):
            if is_big:
                fetch_ahead(own_out, tick * UNITS + number, ticks * UNITS)
            for at in packs(count):
                movement.steer(bodies, number, arena.tick[at], at)
        movement.jostle(bodies, count)
        for number in range(UNITS):
            if is_big:
                fetch_ahead(next_units, tick * UNITS + number, ticks * UNITS)
            fallen = 0
            for at in packs(count):
                fallen |= movement.advance(bodies[number], arena.tick[at], at)
            for lane in lanes(fallen):
                combat.take_fall(bodies, lane, number, arena.tick[lane])
        combat.land_casts(arena, bodies, count)


@inlined
def _judge(game: ArenaArrays, block: int, count: int) -> int:
    """Record and pay for the result of each battle that is over, and return their lanes."""
    arena, bodies = game.arenas[block], game.bodies[block]
    home_lost, away_lost = _beaten(bodies, TEAM[0], count), _beaten(bodies, TEAM[-1], count)
    over = home_lost | away_lost
    for at in packs(count):
        over |= lane_set(arena.tick[at] >= game.rules[0].max_ticks, at)
    over &= arena.present & ~arena.waiting
    for lane in lanes(over):
        ending = game.endings[block * LANES + lane]
        ending.hitpoints[HOME] = ending.hitpoints[AWAY] = 0.0
        for number in range(BODIES):
            ending.hitpoints[TEAM[number]] += bodies[number].health[lane]
        if has(home_lost | away_lost, lane):
            stand = min(bodies[UNITS + HOME].health[lane], bodies[UNITS + AWAY].health[lane]) > 0.0
            ending.cause = WIPED_OUT if stand else STATUE_FELL
            ending.home_outcome = int(has(away_lost, lane)) - int(has(home_lost, lane))
        else:
            lead = ending.hitpoints[HOME] - ending.hitpoints[AWAY]
            ending.cause, ending.home_outcome = TIME_LIMIT, int(lead > LEVEL) - int(lead < -LEVEL)
        rewards.pay_for_outcome(bodies, lane, ending.home_outcome)
    return int(over)


@inlined
def _beaten(bodies: Array, team: int, count: int) -> int:
    beaten, units, statue = 0, bodies[team * TEAM_SIZE :], bodies[UNITS + team]
    for at in packs(count):
        health = units[0].health[at] + units[1].health[at] + units[2].health[at]
        beaten |= lane_set((health <= 0.0) | (statue.health[at] <= 0.0), at)
    return beaten


@inlined
def _record_statistics(game: ArenaArrays, block: int, lane: int) -> None:
    ending, tick = game.endings[block * LANES + lane], game.arenas[block].tick[lane]
    ending.ticks = int(tick)
    for number in range(UNITS):
        unit = game.bodies[block, number]
        ending.rewards[number] = unit.episode_reward[lane]
        ending.ticks_alive[number] = min(unit.died_at[lane], tick)


@inlined
def _forget_results(game: ArenaArrays, block: int, chosen: int) -> None:
    game.arenas[block].first &= ~chosen
    for lane in lanes(chosen):
        world = block * LANES + lane
        game.endings[world].cause = NO_ENDING
        for number in range(UNITS):
            game.rew[world * UNITS + number], game.first[world * UNITS + number] = 0.0, False


@inlined
def _start_battles(game: ArenaArrays, block: int) -> None:
    """Start anew in the lanes marked `to_restart` or `waiting`."""
    arena = game.arenas[block]
    for lane in lanes(arena.to_restart | arena.waiting):
        arena.tick[lane] = 0.0
        for number in range(BODIES):
            body = game.bodies[block, number]
            body.health[lane] = FULL_HEALTH[number]
            if number >= UNITS:
                body.x[lane] = -b.STATUE_X * FORWARD[number]
                continue
            slot = (block * LANES + lane) * UNITS + number
            game.first[slot] = True
            _spawn(arena, body, number, lane)
            _equip(arena, body, game.recruits[slot], lane)
    arena.first |= arena.to_restart | arena.waiting
    arena.to_restart = arena.waiting = 0


@inlined
def _spawn(arena: Record, unit: Record, number: int, lane: int) -> None:
    forward, place = FORWARD[number], number % TEAM_SIZE - 1
    unit.x[lane] = forward * (_spread(arena, lane) * b.SPAWN_SPREAD - b.SPAWN_X)
    unit.y[lane] = forward * (_spread(arena, lane) * b.SPAWN_SPREAD + place * b.SPAWN_SPACING)
    sideways = _spread(arena, lane) / 2
    unit.facing_x[lane] = forward * math.sqrt(1.0 - sideways * sideways)
    unit.facing_y[lane] = forward * sideways
    unit.z[lane] = unit.vx[lane] = unit.vy[lane] = unit.vz[lane] = 0.0
    unit.focus[lane] = unit.shield[lane] = unit.episode_reward[lane] = unit.cast_item[lane] = 0.0
    unit.pusher[lane] = unit.cast_target[lane] = number
    unit.cast_lands[lane] = unit.died_at[lane] = NEVER
    unit.landed_at[lane] = -NEVER
    for effect in range(len(unit.until)):
        unit.until[effect, lane] = 0.0


@inlined
def _spread(arena: Record, lane: int) -> float:
    return 2.0 * uniform(arena.key, arena.draws, lane) - 1.0


@inlined
def _equip(arena: Record, unit: Record, recruit: Record, lane: int) -> None:
    keeps_its_own = has(arena.waiting, lane)  # the recruit may have changed since it began
    for slot in range(SLOTS):
        item, draw = recruit.items[slot], uniform(arena.key, arena.draws, lane)
        if keeps_its_own:
            item = int(unit.items[slot, lane])
        elif item == RANDOM_ITEM:
            item = b.KIND_SPANS[slot, 0] + int(draw * b.KIND_SPANS[slot, 1])
        unit.items[slot, lane], unit.reach[slot, lane] = item, b.ITEM_TABLE[item].range
        unit.ready_at[slot, lane] = NEVER if item == b.NO_ITEM else 0.0
    if keeps_its_own:
        return
    for key in range(len(recruit.weights)):
        unit.weights[key, lane] = recruit.weights[key]
    unit.colors[0, lane], unit.colors[1, lane] = recruit.colors[0], recruit.colors[1]

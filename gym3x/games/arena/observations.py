"""What a unit sees, in its team's frame: its own statue is at -x, whichever side it plays.

Every number is from -1 to 1. A dead unit sees zeros, and is zeros to the others.
"""

from typing import Any

import numpy as np

from gym3x.compiling.jit import Record, inlined
from gym3x.games.arena import balance as b
from gym3x.games.arena.actions import ALIVE_BIT, CAST_BITS, FOCUS_BITS
from gym3x.games.arena.combat import can_cast, can_focus
from gym3x.games.arena.layout import (
    BODY_OF,
    FOCUSES,
    FORWARD,
    FULL_HEALTH,
    NEVER,
    SLOTS,
    TARGETS,
    UNITS,
    ArenaArrays,
)
from gym3x.games.arena.movement import TINY, ground_height, to_focus
from gym3x.kit.lanes import (
    LANES,
    Floats,
    Pack,
    as_rows,
    lanes,
    one_if,
    packs,
    put_rows,
    where,
)
from gym3x.types_np import Array

# The amounts that an observation shows as 1
DISTANCE_SCALE, GAP_SCALE, HEIGHT_SCALE = 40.0, 10.0, 8.0  # metres
WAIT_SCALE = 2.0 * b.SECOND
PROBE_DISTANCE = 1.5  # to where the ground is sampled
ITEM_BITS = 4

_SLOT_NUMBERS = range(1, SLOTS + 1)
_STATUS = ("dazed", "slowed", "protected", "taunted")
OWN_NAMES = (
    *("health", "x", "y", "height"),
    *("facing_x", "facing_y", "focus", "clock"),
    *(*(f"ready{slot}" for slot in _SLOT_NUMBERS), "casting"),
    *_STATUS,
    *(f"item{slot}_bit{bit}" for slot in _SLOT_NUMBERS for bit in range(ITEM_BITS)),
)
NAMES = (
    *OWN_NAMES,
    *("ground_below", "ground_ahead", "ground_left", "ground_right"),
    *(f"{name}_{part}" for name in TARGETS for part in ("distance", "ahead", "right", "health")),
    *("focus_health", "focus_facing_ahead", "focus_facing_right", "focus_gap"),
    *(f"focus_{status}" for status in _STATUS),
    *(*(f"focus_item{slot}" for slot in _SLOT_NUMBERS), "focus_height"),
)
SIZE = len(NAMES)
_BODY, _HEADING, _READINESS = map(NAMES.index, ("health", "facing_x", "ready1"))
_OWN_STATUS, _ITEMS, _GROUND = map(NAMES.index, ("dazed", "item1_bit0", "ground_below"))
_TARGETS, _FOCUS = map(NAMES.index, ("own_statue_distance", "focus_health"))
_PER_HEALTH, _PER_ITEM = 1 / FULL_HEALTH, 1 / len(b.ITEMS)

Four = tuple[Floats, Floats, Floats, Floats]
Destination = tuple[Array, Pack, int, int, Any]
"""Where a pack's observations go: the output, the pack, the lanes wanted, the index of lane 0's
observation, and in which lanes the viewer is alive."""


@inlined
def observe(
    game: ArenaArrays, block: int, chosen: int, count: int, out: Array, legal: Array
) -> None:
    """Write the observations and mask bits of a block's `chosen` lanes into the whole batch's."""
    bodies, per_tick = game.bodies[block], 1.0 / game.rules[0].max_ticks
    first_slot = block * LANES * UNITS
    for at in packs(count):
        tick = game.arenas[block].tick[at]
        for number in range(UNITS):
            unit = bodies[number]
            to = out, at, chosen, (first_slot + number) * SIZE, unit.health[at] > 0.0
            gap = to_focus(bodies, number, at)[2]
            _see_self(to, unit, FORWARD[number], tick, per_tick, at)
            _see_ground(to, unit, at)
            _see_others(to, bodies, number, at)
            _see_focus(to, bodies, number, gap, tick, at)
            unit.legal[at] = _legal_bits(bodies, number, gap, tick, at)
    for lane in lanes(chosen):
        for number in range(UNITS):
            legal[np.uint64(first_slot + lane * UNITS + number)] = bodies[number].legal[lane]


@inlined
def _put(to: Destination, column: int, values: Four) -> None:
    out, at, chosen, start, is_alive = to
    first, second = where(is_alive, values[0], 0.0), where(is_alive, values[1], 0.0)
    third, fourth = where(is_alive, values[2], 0.0), where(is_alive, values[3], 0.0)
    rows = as_rows(first, second, third, fourth, 1.0)
    put_rows(out, rows, at, chosen, start + column, UNITS * SIZE)


@inlined
def _see_self(
    to: Destination, unit: Record, forward: float, tick: Floats, per_tick: float, at: Pack
) -> None:
    x, y = unit.x[at] * (forward / b.HALF_LENGTH), unit.y[at] * (forward / b.HALF_WIDTH)
    _put(to, _BODY, (unit.health[at] * (1 / b.UNIT_HEALTH), x, y, unit.z[at] / HEIGHT_SCALE))
    facing_x, facing_y = unit.facing_x[at] * forward, unit.facing_y[at] * forward
    focus = unit.focus[at] * (1 / (FOCUSES - 1))
    _put(to, _HEADING, (facing_x, facing_y, focus, tick * per_tick))
    first, second = _readiness(unit.ready_at[0][at], tick), _readiness(unit.ready_at[1][at], tick)
    third, casting = _readiness(unit.ready_at[2][at], tick), one_if(unit.cast_lands[at] < NEVER)
    _put(to, _READINESS, (first, second, third, casting))
    _put(to, _OWN_STATUS, _status(unit, tick, at))
    for slot in range(SLOTS):
        _put(to, _ITEMS + ITEM_BITS * slot, _bits(unit.items[slot][at]))


@inlined
def _readiness(ready_at: Floats, tick: Floats) -> Floats:
    return np.maximum(1.0 - (ready_at - tick) * (1 / WAIT_SCALE), 0.0)


@inlined
def _status(body: Record, tick: Floats, at: Pack) -> Four:
    until = body.until
    dazed, slowed = until[b.DAZED][at] > tick, until[b.SLOWED][at] > tick
    protected = (until[b.SHIELDED][at] > tick) | (until[b.ARMOURED][at] > tick)
    return one_if(dazed), one_if(slowed), one_if(protected), one_if(until[b.TAUNTED][at] > tick)


@inlined
def _bits(number: Floats) -> Four:
    """A number below 16 in binary, lowest bit first."""
    eights = one_if(number >= 8.0)
    number = number - 8.0 * eights
    fours = one_if(number >= 4.0)
    number = number - 4.0 * fours
    twos = one_if(number >= 2.0)
    return number - 2.0 * twos, twos, fours, eights


@inlined
def _see_ground(to: Destination, unit: Record, at: Pack) -> None:
    x, y, z = unit.x[at], unit.y[at], unit.z[at]
    dx, dy = unit.facing_x[at] * PROBE_DISTANCE, unit.facing_y[at] * PROBE_DISTANCE
    below = (ground_height(x, y) - z) / HEIGHT_SCALE
    ahead = (ground_height(x + dx, y + dy) - z) / HEIGHT_SCALE
    left = (ground_height(x + dy, y - dx) - z) / HEIGHT_SCALE
    right = (ground_height(x - dy, y + dx) - z) / HEIGHT_SCALE
    _put(to, _GROUND, (below, ahead, left, right))


@inlined
def _see_others(to: Destination, bodies: Array, number: int, at: Pack) -> None:
    unit = bodies[number]
    facing_x, facing_y = unit.facing_x[at], unit.facing_y[at]
    for choice in range(1, FOCUSES):
        body = BODY_OF[number, choice]
        other = bodies[body]
        is_there = other.health[at] > 0.0
        dx = where(is_there, other.x[at] - unit.x[at], 0.0)
        dy = where(is_there, other.y[at] - unit.y[at], 0.0)
        distance = np.sqrt(dx * dx + dy * dy)
        nearness = 1.0 / (distance + TINY)
        ahead = (dx * facing_x + dy * facing_y) * nearness
        right = (dy * facing_x - dx * facing_y) * nearness
        seen = distance * (1 / DISTANCE_SCALE), ahead, right, other.health[at] * _PER_HEALTH[body]
        _put(to, _TARGETS + 4 * (choice - 1), seen)


@inlined
def _see_focus(
    to: Destination, bodies: Array, number: int, gap: Floats, tick: Floats, at: Pack
) -> None:
    unit, zero = bodies[number], 0.0 * tick
    pose = status = items = zero, zero, zero, zero
    for choice in range(1, FOCUSES):
        body = BODY_OF[number, choice]
        other, is_it = bodies[body], unit.focus[at] == choice
        health = other.health[at] * _PER_HEALTH[body]
        if body >= UNITS:
            pose = _choose(is_it, (health, zero, zero, zero), pose)
            continue
        pose = _choose(is_it, (health, other.facing_x[at], other.facing_y[at], other.z[at]), pose)
        status = _choose(is_it, _status(other, tick, at), status)
        held = other.items
        items = _choose(is_it, (held[0][at], held[1][at], held[2][at], zero), items)
    health, facing_x, facing_y, z = pose
    ahead = facing_x * unit.facing_x[at] + facing_y * unit.facing_y[at]
    right = facing_y * unit.facing_x[at] - facing_x * unit.facing_y[at]
    _put(to, _FOCUS, (health, ahead, right, gap * (1 / GAP_SCALE)))
    _put(to, _FOCUS + 4, status)
    first, second, third = items[0] * _PER_ITEM, items[1] * _PER_ITEM, items[2] * _PER_ITEM
    _put(to, _FOCUS + 8, (first, second, third, z / HEIGHT_SCALE))


@inlined
def _choose(flags: Any, new: Four, old: Four) -> Four:
    return (
        where(flags, new[0], old[0]),
        where(flags, new[1], old[1]),
        where(flags, new[2], old[2]),
        where(flags, new[3], old[3]),
    )


@inlined
def _legal_bits(bodies: Array, number: int, gap: Floats, tick: Floats, at: Pack) -> Floats:
    unit = bodies[number]
    bits = where(unit.health[at] > 0.0, ALIVE_BIT, 0.0)
    for slot in range(SLOTS):
        bits += where(can_cast(unit, slot, gap, tick, at), CAST_BITS[slot], 0.0)
    for choice in range(1, FOCUSES):
        is_allowed = can_focus(unit, bodies[BODY_OF[number, choice]], tick, at)
        bits += where(is_allowed, FOCUS_BITS[choice], 0.0)
    return bits

"""Focus, casts and what items do.

A cast starts with a step, if its item is ready and the focus is in range, and lands on that target
after the cast time. The cooldown follows, even if the cast missed or was cut short.
"""

import math
from typing import Any

from gym3x.compiling.jit import Record, inlined
from gym3x.games.arena import balance as b
from gym3x.games.arena import rewards
from gym3x.games.arena.layout import (
    BODY_OF,
    FOCUS_ON,
    FOCUSES,
    FULL_HEALTH,
    NEVER,
    NO_FOCUS,
    RADIUS,
    SLOTS,
    TEAM,
    UNITS,
)
from gym3x.games.arena.movement import TINY, to_focus
from gym3x.kit.lanes import Floats, Pack, has, lane_set, lanes, packs, where
from gym3x.kit.streams import uniform
from gym3x.types_np import Array


@inlined
def can_focus(unit: Record, target: Record, tick: Floats, at: Pack) -> Any:
    is_free = (unit.health[at] > 0.0) & (unit.until[b.TAUNTED][at] <= tick)
    return is_free & (target.health[at] > 0.0)


@inlined
def can_cast(unit: Record, slot: int, gap: Floats, tick: Floats, at: Pack) -> Any:
    is_able = (unit.health[at] > 0.0) & (unit.until[b.DAZED][at] <= tick)
    is_ready = (unit.cast_lands[at] == NEVER) & (unit.ready_at[slot][at] <= tick)
    return is_able & is_ready & (gap <= unit.reach[slot][at])


@inlined
def obey(arena: Record, bodies: Array, number: int, count: int) -> None:
    """Change a unit's focus, then start its cast, where the rules allow what it asked for."""
    unit, starting = bodies[number], 0
    for at in packs(count):
        tick, asked, focus = arena.tick[at], unit.new_focus[at], unit.focus[at]
        for choice in range(1, FOCUSES):
            is_allowed = can_focus(unit, bodies[BODY_OF[number, choice]], tick, at)
            focus = where((asked == choice) & is_allowed, asked, focus)
        unit.focus[at] = focus
        gap = to_focus(bodies, number, at)[2]
        for slot in range(SLOTS):
            is_asked = unit.cast[at] == slot + 1
            starting |= lane_set(is_asked & can_cast(unit, slot, gap, tick, at), at)
    for lane in lanes(starting):
        slot = int(unit.cast[lane]) - 1
        item = b.ITEM_TABLE[int(unit.items[slot, lane])]
        focus_now = NO_FOCUS if item.range == b.SELF else int(unit.focus[lane])
        unit.cast_item[lane] = unit.items[slot, lane]
        unit.cast_target[lane] = BODY_OF[number, focus_now]
        unit.cast_lands[lane] = arena.tick[lane] + item.cast_time
        unit.ready_at[slot, lane] = unit.cast_lands[lane] + item.cooldown
        unit.landed_at[lane] = -NEVER


@inlined
def land_casts(arena: Record, bodies: Array, count: int) -> None:
    """Land this tick's casts. Where there are several, a draw says which unit's is first."""
    due = contested = 0
    for number in range(UNITS):
        own = 0
        for at in packs(count):
            own |= lane_set(bodies[number].cast_lands[at] <= arena.tick[at], at)
        contested |= due & own
        due |= own
    for lane in lanes(due & arena.present):
        first = int(uniform(arena.key, arena.draws, lane) * UNITS) if has(contested, lane) else 0
        for turn in range(first, first + UNITS):
            if bodies[turn % UNITS].cast_lands[lane] <= arena.tick[lane]:
                _land(bodies, lane, turn % UNITS, arena.tick[lane])


@inlined
def _land(bodies: Array, lane: int, caster: int, tick: float) -> None:
    unit = bodies[caster]
    unit.cast_lands[lane] = NEVER
    item, target = b.ITEM_TABLE[int(unit.cast_item[lane])], int(unit.cast_target[lane])
    other = bodies[target]
    dx, dy = other.x[lane] - unit.x[lane], other.y[lane] - unit.y[lane]
    dz = other.z[lane] - unit.z[lane]
    gap = math.sqrt(dx * dx + dy * dy + dz * dz) - RADIUS[target] - b.UNIT_RADIUS
    if other.health[lane] <= 0.0 or gap > item.range + b.RANGE_LEEWAY:
        return
    unit.landed_at[lane] = tick
    if item.damage:
        dealt = _harm(bodies, lane, caster, target, item.damage, tick)
        _heal(bodies, lane, caster, dealt * item.drain)
    if item.heal:
        rewards.pay_for_healing(
            bodies, lane, caster, target, _heal(bodies, lane, target, item.heal)
        )
    if item.effect == b.TAUNTED:
        for enemy in range(UNITS):
            if TEAM[enemy] != TEAM[caster] and bodies[enemy].health[lane] > 0.0:
                bodies[enemy].focus[lane] = FOCUS_ON[enemy, caster]
                bodies[enemy].until[b.TAUNTED, lane] = tick + item.duration
    elif item.effect != b.NO_EFFECT and target < UNITS:
        other.until[item.effect, lane] = tick + item.duration
        if item.effect == b.KNOCKED:
            push = b.KNOCK_SPEED / (math.sqrt(dx * dx + dy * dy) + TINY)
            other.vx[lane], other.vy[lane], other.pusher[lane] = push * dx, push * dy, caster
        elif item.effect == b.DAZED:
            other.cast_lands[lane] = NEVER
        elif item.effect == b.LEAPING:
            unit.vx[lane] = b.LEAP_SPEED * unit.facing_x[lane]
            unit.vy[lane] = b.LEAP_SPEED * unit.facing_y[lane]
            unit.vz[lane] = b.LEAP_RISE
        elif item.effect == b.SHIELDED:
            unit.shield[lane] = b.SHIELD_HEALTH


@inlined
def take_fall(bodies: Array, lane: int, number: int, tick: float) -> None:
    """Hurt a unit that hit the ground hard, and credit whoever knocked it lately."""
    unit = bodies[number]
    if unit.health[lane] > 0.0:
        culprit = int(unit.pusher[lane]) if tick <= unit.until[b.KNOCKED, lane] else number
        lost = _harm(bodies, lane, culprit, number, unit.fall_damage[lane], tick)
        rewards.pay_for_fall(bodies, lane, number, lost)


@inlined
def _harm(bodies: Array, lane: int, culprit: int, victim: int, damage: float, tick: float) -> float:
    """Hurt a living body, and return the hit points that it lost."""
    body = bodies[victim]
    if tick <= body.until[b.ARMOURED, lane]:
        damage *= b.ARMOUR_LETS_THROUGH
    if tick <= body.until[b.SHIELDED, lane]:
        absorbed = min(damage, body.shield[lane])
        damage -= absorbed
        body.shield[lane] -= absorbed
        if body.shield[lane] <= 0.0:
            body.until[b.SHIELDED, lane] = 0.0
    lost: float = min(damage, body.health[lane])
    body.health[lane] -= lost
    rewards.pay_for_harm(bodies, lane, culprit, victim, lost)
    if body.health[lane] <= 0.0:
        body.died_at[lane], body.cast_lands[lane], body.focus[lane] = tick, NEVER, NO_FOCUS
        for number in range(UNITS):
            if bodies[number].focus[lane] == FOCUS_ON[number, victim]:
                bodies[number].focus[lane] = NO_FOCUS
                bodies[number].until[b.TAUNTED, lane] = 0.0
    return lost


@inlined
def _heal(bodies: Array, lane: int, patient: int, amount: float) -> float:
    """Heal a living body, and return the hit points that it gained."""
    before = bodies[patient].health[lane]
    after: float = min(before + amount, FULL_HEALTH[patient])
    bodies[patient].health[lane] = after
    return float(after - before)

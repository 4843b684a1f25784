"""A scripted player, which sees only what any other policy sees.

It goes for the nearest and weakest enemy, or for their statue when no enemy is near, and stops once
its weapon is in range. It heals teammates, guards itself when enemies close in, and turns away from
cliffs. It has no memory and draws no random numbers.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gym3x.compiling.jit import Record, inlined, kernel
from gym3x.games.arena import actions
from gym3x.games.arena import balance as b
from gym3x.games.arena.layout import ENEMY1, ENEMY_STATUE, FOCUSES, MATE1, MATE2, NO_FOCUS, SLOTS
from gym3x.games.arena.observations import (
    DISTANCE_SCALE,
    GAP_SCALE,
    HEIGHT_SCALE,
    ITEM_BITS,
    NAMES,
    SIZE,
)
from gym3x.types import Tree
from gym3x.types_np import Array

_HEALTH, _FOCUS, _READY, _CASTING = map(NAMES.index, ("health", "focus", "ready1", "casting"))
_DAZED, _TAUNTED, _ITEMS = map(NAMES.index, ("dazed", "taunted", "item1_bit0"))
_BELOW, _GROUND_AHEAD, _GAP = map(NAMES.index, ("ground_below", "ground_ahead", "focus_gap"))
_FACING_X, _FACING_Y, _FOCUS_DAZED = map(NAMES.index, ("facing_x", "facing_y", "focus_dazed"))
# Add 4 times a focus to these.
_DISTANCE_OF, _AHEAD_OF, _HEALTH_OF = (
    NAMES.index(f"own_statue_{part}") - 4 for part in ("distance", "ahead", "health")
)

# In metres
_STATUE_APPEAL = 12.0  # an enemy that scores worse than this is left alone
_WEAKNESS_APPEAL = 4.0  # how much further it goes for an enemy that is all but dead
_LOYALTY = 1.5  # how much better another target must be than the focus
_DANGER, _MELEE_DANGER, _LEAP_GAP = 7.0, 3.0, 3.0
_CLIFF = 1.6
_MARGIN = 0.01  # for the rounding of observations

_WORTH_HEALING, _STURDY = 0.75, 0.6  # shares of full health
_STRAIGHT = 0.9  # the cosine of a bearing


@dataclass(frozen=True)
class Bot:
    """`bot(ob, first)` gives an action for each row of observations, from any slots."""

    variant: str

    def __call__(self, ob: Tree, _first: Array | None = None) -> Tree:
        rows = np.require(ob["ob"] if isinstance(ob, Mapping) else ob, np.float32, ["C", "W"])
        if rows.ndim != 2 or rows.shape[1] != SIZE:
            raise ValueError(f"the bot needs observations of shape (n, {SIZE}), not {rows.shape}")
        chosen = np.empty(len(rows), np.int64)
        _choose_all(rows, chosen)
        return actions.in_variant(self.variant, chosen)


def workload(ob: Tree, rng: np.random.Generator) -> Tree:
    """The bot as a policy for `gym3x bench`, since random actions start few fights."""
    is_discrete = ob["action_mask"].shape[1] == len(actions.COMMANDS)
    return Bot("discrete" if is_discrete else "dict")(ob)


@kernel
def _choose_all(rows: Array, chosen: Array) -> None:
    for index in range(len(rows)):
        ob = rows[index]
        chosen[index] = _choose(ob) if ob[_HEALTH] > 0.0 else actions.WAIT


@inlined
def _choose(ob: Array) -> int:
    focus = NO_FOCUS
    for choice in range(1, FOCUSES):
        if ob[_FOCUS] * (FOCUSES - 1) > choice - 0.5:
            focus = choice
    target = focus if ob[_TAUNTED] else _best_target(ob, focus)
    if target != focus:
        return actions.FIRST_FOCUS + target - 1

    gap, wanted_gap = ob[_GAP] * GAP_SCALE + _MARGIN, b.SELF
    for slot in range(SLOTS):
        item = _item_in(ob, slot)
        if item.damage:
            wanted_gap = min(wanted_gap, item.range)
    if not (ob[_CASTING] or ob[_DAZED]):
        for slot in range(SLOTS - 1, -1, -1):  # a weapon, usually first, is ready again soonest
            item = _item_in(ob, slot)
            is_usable = ob[_READY + slot] >= 1.0 and gap <= item.range
            if is_usable and _is_worth_casting(ob, item, focus, gap - wanted_gap):
                return actions.FIRST_CAST + slot
    if gap <= wanted_gap:
        return actions.WAIT
    if abs(ob[_GROUND_AHEAD] - ob[_BELOW]) * HEIGHT_SCALE > _CLIFF:
        # Cliffs run along x, so turn whichever way brings that nearer.
        return actions.LEFT if ob[_FACING_X] * ob[_FACING_Y] > 0.0 else actions.RIGHT
    return actions.CHASE


@inlined
def _item_in(ob: Array, slot: int) -> Record:
    number = 0
    for bit in range(ITEM_BITS):
        number |= int(ob[_ITEMS + ITEM_BITS * slot + bit] > 0.5) << bit
    return b.ITEM_TABLE[number]


@inlined
def _best_target(ob: Array, focus: int) -> int:
    for slot in range(SLOTS):
        item = _item_in(ob, slot)
        if item.heal and ob[_READY + slot] >= 1.0:
            for mate in range(MATE1, MATE2 + 1):
                is_near = ob[_DISTANCE_OF + 4 * mate] * DISTANCE_SCALE < item.range
                if is_near and 0.0 < ob[_HEALTH_OF + 4 * mate] < _WORTH_HEALING:
                    return mate
    target = ENEMY_STATUE
    best = min(ob[_DISTANCE_OF + 4 * target] * DISTANCE_SCALE, _STATUE_APPEAL) + _WEAKNESS_APPEAL
    for enemy in range(ENEMY1, FOCUSES):
        health = ob[_HEALTH_OF + 4 * enemy]
        score = ob[_DISTANCE_OF + 4 * enemy] * DISTANCE_SCALE + health * _WEAKNESS_APPEAL
        score -= _LOYALTY if enemy == focus else 0.0
        if health > 0.0 and score < best:
            target, best = enemy, score
    return target


@inlined
def _is_worth_casting(ob: Array, item: Record, focus: int, way_to_go: float) -> bool:
    if item.heal:
        return focus < ENEMY_STATUE
    if item.damage:
        return focus >= ENEMY_STATUE
    if item.effect == b.DAZED:
        return focus >= ENEMY1 and not ob[_FOCUS_DAZED]
    nearest = DISTANCE_SCALE
    for enemy in range(ENEMY1, FOCUSES):
        if ob[_HEALTH_OF + 4 * enemy] > 0.0:
            nearest = min(nearest, ob[_DISTANCE_OF + 4 * enemy] * DISTANCE_SCALE)
    # Getting out of claws' reach only suits a unit that can shoot.
    should_escape = nearest < _MELEE_DANGER and way_to_go < -_MELEE_DANGER / 2
    if item.effect == b.LIFTED:
        return should_escape
    if item.effect == b.LEAPING:
        can_pounce = way_to_go > _LEAP_GAP and ob[_AHEAD_OF + 4 * focus] > _STRAIGHT
        is_lined_up = abs(ob[_FACING_X]) > _STRAIGHT  # along the cliffs, not off them
        return bool(is_lined_up and (should_escape or (can_pounce and ob[_HEALTH] < 1.0)))
    if item.effect == b.TAUNTED:  # draw fire away from a weaker teammate
        weakest = ob[_HEALTH]
        for mate in range(MATE1, MATE2 + 1):
            if ob[_HEALTH_OF + 4 * mate] > 0.0:
                weakest = min(weakest, ob[_HEALTH_OF + 4 * mate])
        return bool(nearest < _DANGER and weakest < _STURDY < ob[_HEALTH])
    return bool(nearest < _DANGER and ob[_HEALTH] < 1.0)

"""Hashes of what levels hold, without their looks, to tell which levels are the same."""

import numpy as np

from gym3x.compiling.jit import Record, helper, kernel
from gym3x.games.arcade.engine.layout import Stage
from gym3x.games.arcade.engine.play import advance, begin
from gym3x.games.arcade.engine.symbolic import symbol_of
from gym3x.games.arcade.rules.bodies import entities
from gym3x.games.arcade.rules.motion import IDLE
from gym3x.games.arcade.rules.world import ENTITY_KINDS, PLAYING, Entity, World
from gym3x.kit.streams import random_bits
from gym3x.types_np import Array

_IDLE_STEPS = 100  # which bring out what arrives by chance, in games that start almost empty


@kernel
def fingerprint(slot: Record, stage: Stage, levels: Array, out: Array) -> None:
    for index in range(len(levels)):
        begin(slot, stage, levels[index], slot.next_parameters)
        w = slot.world
        total = _mix_world(0, w, stage)
        while w.status == PLAYING and w.time < _IDLE_STEPS:
            advance(w, stage, IDLE)
        out[index] = _mix_world(total, w, stage)


@helper
def _mix(total: int, number: int) -> int:
    return int(random_bits(np.uint64(total), np.uint64(number & 2**63 - 1)) >> np.uint64(1))


@helper
def _mix_world(total: int, w: World, stage: Stage) -> int:
    for y in range(w.height):
        for x in range(0, w.width, 8):
            eight = 0
            for tile in w.tiles[y, x : x + 8]:
                eight = eight << 4 | int(tile)
            total = _mix(total, eight)
    for word in w.own_words:
        total = _mix(total, int(word))
    for number in (w.solid, w.quota, w.timer):
        total = _mix(total, int(number))
    for e in entities(w):
        total = _mix_entity(total, e, stage)
    return _mix_entity(total, w.player, stage)


@helper
def _mix_entity(total: int, e: Entity, stage: Stage) -> int:
    for length in (e.x, e.y, e.vx, e.vy, e.rx, e.ry):
        total = _mix(total, int(length * 2**20))
    for number in (e.kind, e.pose, e.health, e.timer):
        total = _mix(total, int(number))
    return _mix(total, symbol_of(e, stage.symbols[e.kind & (ENTITY_KINDS - 1)]))

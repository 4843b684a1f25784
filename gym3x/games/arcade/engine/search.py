"""The planner's kernels: try every action in a set of worlds, and rate what comes of it."""

import math
from typing import NamedTuple

import numpy as np

from gym3x.compiling.jit import Record, helper, kernel
from gym3x.games.arcade.engine.layout import Stage
from gym3x.games.arcade.engine.play import advance, begin
from gym3x.games.arcade.rules import grid
from gym3x.games.arcade.rules.bodies import entities
from gym3x.games.arcade.rules.world import GONE, PINNED, World
from gym3x.kit.lanes import record
from gym3x.types_np import Array

OUTCOME = record(("distance", "f8"), ("situation", "i8"))
"""Steps to the nearest target, and a number that worlds share if the player is alike in them."""
_LOST_WAY = 200.0
_HASH, _HASH_BITS = 1_000_003, 2**40 - 1


class Targets(NamedTuple):
    entities: int
    tiles: int
    then_entities: int
    avoids: int


@kernel
def start(slot: Record, stage: Stage, level: int) -> None:
    begin(slot, stage, level, slot.next_parameters)


@kernel
def expand(
    worlds: Array,
    parents: Array,
    actions: Array,
    children: Array,
    outcomes: Array,
    stage: Stage,
    targets: Targets,
    distances: Array,
    mapped: Array,
) -> None:
    """`distances` is a map kept between calls, and `mapped` says which targets it is for."""
    child = 0
    for parent in parents:
        w = worlds[parent]
        solid, w.solid = w.solid, w.solid | targets.avoids
        _map_targets(w, targets.entities, targets.tiles, distances, mapped)
        if targets.then_entities and _distance(w, distances) == _LOST_WAY:
            _map_targets(w, targets.then_entities, 0, distances, mapped)
        w.solid = solid
        for action in actions:
            children[child] = worlds[parent]
            advance(children[child], stage, action)
            outcomes[child].distance = _distance(children[child], distances)
            outcomes[child].situation = _situation(children[child])
            child += 1


@helper
def _mix(total: int, number: float) -> int:
    return (total * _HASH + math.floor(number)) & _HASH_BITS


@helper
def _situation(w: World) -> int:
    p, total = w.player, 0
    for number in (2.5 * p.x, 2.5 * p.y, 4 * p.vx + 0.5, 4 * p.vy + 0.5):
        total = _mix(total, number)
    return _mix(_mix(_mix(total, w.progress), p.pose), w.cooldown > 0)


@helper
def _is_target(w: World, e: Record, kinds: int) -> bool:
    is_wanted = e.kind != GONE and e.layer != PINNED and kinds >> int(e.kind) & 1 == 1
    return bool(is_wanted) and grid.is_inside(w, math.floor(e.x), math.floor(e.y))


@helper
def _map_targets(w: World, kinds: int, tiles: int, distances: Array, mapped: Array) -> None:
    signature = _mix(_mix(kinds, w.progress), w.solid)
    for e in entities(w):
        if _is_target(w, e, kinds):
            signature = _mix(_mix(signature, e.x), e.y)
    if tiles:
        for y in range(w.height):
            for x in range(w.width):
                signature += int(w.tiles[y, x]) * (x + 67 * y + 1) ** 2
    if signature == mapped[0]:
        return
    mapped[0] = signature
    for y in range(w.height):
        for x in range(w.width):
            distances[y, x] = 0 if tiles >> int(w.tiles[y, x]) & 1 else grid.UNREACHED
    for e in entities(w):
        if _is_target(w, e, kinds):
            distances[int(e.y), int(e.x)] = 0
    grid.spread(w, distances)


@helper
def _distance(w: World, distances: Array) -> float:
    """Through the best of the cells next to the player, so that it falls smoothly."""
    p, best = w.player, _LOST_WAY
    for dx, dy in ((0, 0), (1, 0), (0, 1), (-1, 0), (0, -1)):
        x, y = math.floor(p.x) + dx, math.floor(p.y) + dy
        if grid.is_inside(w, x, y) and distances[y, x] != grid.UNREACHED:
            way = np.float64(distances[y, x]) + 0.9 * (abs(x + 0.5 - p.x) + abs(y + 0.5 - p.y))
            best = min(best, float(way))
    return best

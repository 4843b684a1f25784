"""One world's life: beginning a level, and all that a step does around the game's own rules."""

import numpy as np

from gym3x.compiling.calls_by_address import call_at
from gym3x.compiling.jit import Record, helper, inlined
from gym3x.compiling.memory import array_at
from gym3x.compiling.scratch import scratch
from gym3x.games.arcade.engine.layout import Stage
from gym3x.games.arcade.rules.bodies import BLAST_STEPS, entities, remove, set_of
from gym3x.games.arcade.rules.chance import any_look
from gym3x.games.arcade.rules.grid import touches_tile
from gym3x.games.arcade.rules.world import (
    BLAST,
    ENTITY_KINDS,
    GONE,
    HAZARD,
    LOST,
    MOST_PARAMETERS,
    PLAYING,
    TIMED_OUT,
    TURF,
    WALL,
    WORLD,
    Entity,
    World,
)
from gym3x.kit.streams import random_bits
from gym3x.types_np import Array

_BLANK = np.zeros(1, WORLD)
_SOLID = set_of(WALL, TURF)
_LEVEL_STREAMS = np.uint64(0xA5CADE)
_MARGIN = 1.0  # an entity this far out of the world, and not heading in, is gone
_WORDS, _TILES_AT = WORLD.itemsize // 8, dict(WORLD.fields or {})["tiles"][1]
_new_world_words = scratch((_WORDS,), np.int64)


class UnseenDangerError(ValueError):
    """A game has killed the player with something that it does not draw."""


@helper
def begin(home: Record, stage: Stage, level: int, parameters: Array) -> None:
    """Generate a level in `home.world`."""
    home.world = _BLANK[0]
    w = home.world
    w.mode, w.width, w.height, w.solid = stage.mode, stage.width, stage.height, _SOLID
    w.level, w.key = level, random_bits(_LEVEL_STREAMS, np.uint64(level))
    w.backdrop, w.terrain = any_look(w), any_look(w)
    copy_parameters(w.parameter_words, parameters)
    call_at(stage.generate, w)


@inlined
def copy_parameters(target: Array, source: Array) -> None:
    for index in range(MOST_PARAMETERS):
        target[index] = source[index]


@helper
def advance(w: World, stage: Stage, action: int) -> None:
    w.action, w.reward = action, 0.0
    w.time += 1
    w.cooldown, w.timer = max(w.cooldown - 1, 0), max(w.timer - 1, 0)
    if _drift(w) & ~stage.drawn_kinds:
        _step_beside_unseen(w, stage)
    else:
        call_at(stage.step, w)
    if (
        w.status == LOST
        and not stage.drawn_tiles >> HAZARD & 1
        and touches_tile(w, w.player, HAZARD)
    ):
        raise UnseenDangerError("the player died on a HAZARD tile, which has no Tile to draw it")
    _sweep(w, w.entities)
    if w.status == PLAYING and w.time >= stage.timeout:
        w.status = TIMED_OUT


@helper
def _step_beside_unseen(w: World, stage: Stage) -> None:
    """If the player dies, play the step again without the entities that have no sprite."""
    # Copied word by word, or LLVM would spend minutes taking a record on the stack apart.
    copy, words = (
        _new_world_words(),
        array_at(int(np.int64(w.tiles.ctypes.data)) - _TILES_AT, _WORDS, np.int64),
    )
    for index in range(_WORDS):
        copy[index] = words[index]
    twin = array_at(copy.ctypes.data, 1, WORLD)[0]
    call_at(stage.step, w)
    if w.status == LOST:
        for e in entities(twin):
            if not stage.drawn_kinds & _bit_of(e):
                remove(e)
        call_at(stage.step, twin)
        if twin.status != LOST and twin.draws >= w.draws:  # with fewer, it had other luck
            raise UnseenDangerError("the player was killed by an entity that has no Sprite")


@inlined
def _bit_of(e: Entity) -> int:
    return 1 << (int(e.kind) & (ENTITY_KINDS - 1))


@helper
def _drift(w: World) -> int:
    """Returns the `set_of` kinds that there were."""
    kinds = 0
    for e in entities(w):
        kinds |= _bit_of(e)
        e.x += e.vx
        e.y += e.vy
        e.timer, e.reload = max(e.timer - 1, 0), max(e.reload - 1, 0)
        if e.life:
            e.life -= 1
            if e.kind == BLAST:
                e.pose = BLAST_STEPS - e.life
            if e.life == 0:
                remove(e)
        if _has_left(e.x, e.vx, e.rx, w.width) | _has_left(e.y, e.vy, e.ry, w.height):
            remove(e)
    return kinds


@helper
def _has_left(place: float, speed: float, radius: float, side: int) -> bool:
    reach = radius + _MARGIN
    return ((place < -reach) & (speed < 0)) | ((place > side + reach) & (speed > 0))


@helper
def _sweep(w: World, rows: Record) -> None:
    """Close up the entities that remain, in order."""
    kept = 0
    for index in range(w.count):
        if rows[index].kind != GONE:
            if kept != index:
                rows[kept] = rows[index]
            kept += 1
    w.count = kept

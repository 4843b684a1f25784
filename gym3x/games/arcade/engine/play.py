"""One world's life: beginning a level, and all that a step does around the game's own rules."""

import numpy as np

from gym3x.compiling.calls_by_address import call_at
from gym3x.compiling.jit import Record, helper
from gym3x.games.arcade.engine.layout import Stage
from gym3x.games.arcade.rules.bodies import BLAST_STEPS, entities, remove, set_of
from gym3x.games.arcade.rules.chance import any_look
from gym3x.games.arcade.rules.world import (
    BLAST,
    GONE,
    PLAYING,
    TIMED_OUT,
    TURF,
    WALL,
    WORLD,
    World,
)
from gym3x.kit.streams import random_bits

_BLANK = np.zeros(1, WORLD)
_SOLID = set_of(WALL, TURF)
_LEVEL_STREAMS = np.uint64(0xA5CADE)
_MARGIN = 1.0  # an entity this far out of the world, and not heading in, is gone


@helper
def begin(home: Record, stage: Stage, level: int) -> None:
    """Generate a level in `home.world`."""
    home.world = _BLANK[0]
    w = home.world
    w.mode, w.width, w.height, w.solid = stage.mode, stage.width, stage.height, _SOLID
    w.level, w.key = level, random_bits(_LEVEL_STREAMS, np.uint64(level))
    w.backdrop, w.terrain = any_look(w), any_look(w)
    call_at(stage.generate, w)


@helper
def advance(w: World, stage: Stage, action: int) -> None:
    w.action, w.reward = action, 0.0
    w.time += 1
    w.cooldown, w.timer = max(w.cooldown - 1, 0), max(w.timer - 1, 0)
    _drift(w)
    call_at(stage.step, w)
    _sweep(w, w.entities)
    if w.status == PLAYING and w.time >= stage.timeout:
        w.status = TIMED_OUT


@helper
def _drift(w: World) -> None:
    for e in entities(w):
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

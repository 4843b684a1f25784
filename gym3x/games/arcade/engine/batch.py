"""The kernel that steps, restarts and draws every slot. All games share it."""

from collections.abc import Callable

import numpy as np

from gym3x.compiling.jit import Record, helper, inlined
from gym3x.games.arcade.engine.layout import (
    FRAME_BYTES,
    SEQUENTIAL_STRIDE,
    Batch,
    Levels,
    Slot,
    Stage,
)
from gym3x.games.arcade.engine.play import advance, begin, copy_parameters
from gym3x.games.arcade.engine.renderer import draw_observation
from gym3x.games.arcade.engine.symbolic import write_observation
from gym3x.games.arcade.rules.world import PLAYING, WON
from gym3x.kit.board import OBSERVE, RESTART, STEP, shared_out
from gym3x.kit.memory import fetch_ahead, outgrows_cache
from gym3x.kit.streams import random_bits
from gym3x.procgen_interface import LEVELS
from gym3x.system.buffers import CACHE_LINE
from gym3x.types_np import Array

BLOCK = 4  # slots that a thread claims at once
_CACHED_BYTES = 10**7  # a step's frames beyond this would be out of the cache before they are read


def _runner(observe: Callable[[Array, int, Batch, Stage, bool], None]) -> Callable[..., None]:
    """A kernel for each kind of observation, so that an env compiles only its own."""

    @inlined
    def work(batch: Batch, block: int, task: int, out: Array) -> None:
        is_big = outgrows_cache(batch.slots)
        streams = len(out) > _CACHED_BYTES and out.ctypes.data % CACHE_LINE == 0
        for index in range(block * BLOCK, min((block + 1) * BLOCK, len(batch.slots))):
            slot, stage = batch.slots[index], batch.stages[index % len(batch.stages)]
            if task & STEP and slot.waits:
                _show_start(batch, index, slot)
            elif task & STEP:
                if is_big:  # a slot's numbers and its first entities
                    fetch_ahead(batch.slots[index + 1 : index + 2], 0, 8)
                if _step(batch, index, slot, stage):
                    observe(batch.final_ob, index, batch, stage, False)
                    _begin_episode(slot, stage, batch.levels[0])
            if task & RESTART:
                if not slot.to_restart:
                    continue
                _begin_episode(slot, stage, batch.levels[0])
                _show_start(batch, index, slot)
            if task & OBSERVE:
                observe(out, index, batch, stage, streams)

    return shared_out(work, "arcade")


@inlined
def _draw(out: Array, index: int, batch: Batch, stage: Stage, streams: bool) -> None:
    frame, w = out[index * FRAME_BYTES :], batch.slots[index].world
    draw_observation(frame, w, stage, batch.stamps, batch.pixels, streams)


@inlined
def _describe(out: Array, index: int, batch: Batch, stage: Stage, streams: bool) -> None:
    write_observation(out, index, len(batch.slots), batch.slots[index].world, stage)


run_with_pictures, run_with_symbols = _runner(_draw), _runner(_describe)


@inlined
def _show_start(batch: Batch, index: int, slot: Record) -> None:
    slot.previous_level, slot.previous_won = slot.world.level, False
    slot.ending, slot.to_restart, slot.waits = PLAYING, False, False
    batch.rew[index], batch.first[index] = 0.0, True


@inlined
def _step(batch: Batch, index: int, slot: Record, stage: Stage) -> bool:
    """Says whether the episode ended."""
    w, levels = slot.world, batch.levels[0]
    advance(w, stage, batch.actions[index])
    slot.previous_level, slot.previous_won = w.level, w.status == WON
    carries_on = w.status == WON and levels.are_sequential
    slot.ending = PLAYING if carries_on else w.status
    batch.rew[index], batch.first[index] = w.reward, slot.ending != PLAYING
    if w.status != PLAYING:
        copy_parameters(slot.last_parameters, w.parameter_words)
    if carries_on:
        begin(slot, stage, (w.level + SEQUENTIAL_STRIDE) % LEVELS, slot.last_parameters)
    return bool(slot.ending != PLAYING)


@inlined
def _begin_episode(slot: Record, stage: Stage, levels: Levels) -> None:
    begin(slot, stage, _next_level(slot, levels), slot.next_parameters)


@helper
def _next_level(slot: Slot, levels: Levels) -> int:
    if slot.queued:
        slot.queued -= 1
        return int(slot.queue[slot.queued])
    slot.draws += 1
    bits = random_bits(slot.key, np.uint64(slot.draws))
    return levels.start + int(np.int64(bits % np.uint64(levels.count)))

"""The kernel around a declared game's three functions: episodes, time limits and waiting."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gym3x.compiling.jit import Record, digest_of, inlined
from gym3x.compiling.records import clear_record, copy_record
from gym3x.compiling.users_code import compiler_of_plain_code
from gym3x.kit.board import OBSERVE, RESTART, STEP, Work, shared_out
from gym3x.kit.lanes import LANES, fields, record
from gym3x.kit.streams import random_bits
from gym3x.types_np import Array

NO_ENDING, DONE, TIME_LIMIT = range(3)
MARKS = record(*fields("u1", "waiting to_restart cause"))
_POSITIVE = 2**31 - 1  # a mask that spares every index a test for being negative
_kernels: dict[str | None, Callable[..., None]] = {}


class WorldArrays(NamedTuple):
    worlds: Array
    endings: Array
    """Each world as it last ended."""
    options: Array
    """For each world's next episode. They are a world's first fields."""
    marks: Array
    actions: Array
    rew: Array
    first: Array
    final_ob: Array
    max_steps: int


def work_for(reset: Any, step: Any, observe: Any, agents: int | None) -> Work:
    """`agents` is None for a game whose functions are those of a single agent."""
    reset, step, observe = map(compiler_of_plain_code(), (reset, step, observe))
    group = agents or 1

    @inlined
    def step_one(game: WorldArrays, index: int) -> Any:
        game.rew[index], is_done = step(game.worlds[index], game.actions[index])
        return is_done

    @inlined
    def step_all(game: WorldArrays, index: int) -> Any:
        rewards = game.rew[index * group : (index + 1) * group]
        return step(game.worlds[index], game.actions[index], rewards)

    @inlined
    def observe_one(world: Record, agent: int, ob: Any) -> None:
        observe(world, ob)

    play, look = (step_all, observe) if agents else (step_one, observe_one)

    @inlined
    def show(world: Record, index: int, out: Array) -> None:
        """Any draws come from a stream of this instant's own, so that looking changes nothing."""
        key, draws = world._key, world._draws
        world._key = random_bits(key ^ ~np.uint64(world.steps), draws)
        for agent in range(group):
            world._draws = np.uint64(agent << 32)
            clear_record(out[index * group + agent])
            look(world, agent, out[index * group + agent].ob)
        world._key, world._draws = key, draws

    @inlined
    def begin(world: Record, options: Record) -> None:
        key, draws = world._key, world._draws
        clear_record(world)
        copy_record(world, options)
        world._key, world._draws = key, draws + np.uint64(1)
        reset(world)

    @inlined
    def advance(game: WorldArrays, index: int) -> None:
        world, marks = game.worlds[index], game.marks[index]
        for agent in range(group):
            game.rew[index * group + agent] = 0.0
        cause = NO_ENDING
        if not marks.waiting:
            is_done = bool(play(game, index))
            world.steps += 1
            cause = DONE if is_done else TIME_LIMIT if world.steps >= game.max_steps else NO_ENDING
        marks.cause = cause

    @inlined
    def settle(game: WorldArrays, index: int) -> None:
        """After a step, or for a restart."""
        world, marks = game.worlds[index], game.marks[index]
        cause, to_restart, waiting = marks.cause, marks.to_restart, marks.waiting
        for agent in range(group):
            game.first[index * group + agent] = cause | to_restart | waiting != 0
        if cause | to_restart | waiting:
            marks.waiting = marks.to_restart = 0
            if to_restart:
                marks.cause = NO_ENDING
                for agent in range(group):
                    game.rew[index * group + agent] = 0.0
            elif cause:
                copy_record(game.endings[index], world)
                show(world, index, game.final_ob)
            if cause | to_restart:
                begin(world, game.options[index])

    @inlined
    def work(game: WorldArrays, block: int, task: int, out: Array) -> None:
        start = (block & _POSITIVE) * LANES
        worlds = range(start, min(start + LANES, len(game.worlds)))
        # A loop of its own, short enough for the processor to work on several worlds at once.
        if task & STEP:
            for index in worlds:
                advance(game, index)
        for index in worlds:
            if task & RESTART and not game.marks[index].to_restart:
                continue
            if task & (STEP | RESTART):
                settle(game, index)
            if task & OBSERVE:
                show(game.worlds[index], index, out)

    return work


def kernel_for(work: Work, title: str) -> Callable[..., None]:
    """Games whose code and constants are equal share one."""
    if (digest := digest_of(work)) is None or digest not in _kernels:
        _kernels[digest] = shared_out(work, title)
    return _kernels[digest]

"""Compiled passes over a batch, shared out among the threads of the game that made it."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from gym3x.compiling.calls_by_address import bind
from gym3x.compiling.jit import inlined, kernel
from gym3x.kit.board import new_board, run_as_guest
from gym3x.system import latest_crew
from gym3x.types_np import Array

Pass = Callable[..., None]
_NO_BOARD = new_board(0, 0)


def shared_pass(work: Callable[..., None], title: str | None = None) -> Pass:
    """From a compiled `work(index, batch, *more)`, make `run(count, batch, *more)`.

    That calls it for each index below `count`, in any order and on any thread, so each call must
    write to a place of its own. What it raises is raised by `run`.
    """

    @inlined
    def work_on(start: int, stop: int, arguments: Any) -> None:
        for index in range(start, stop):
            work(index, *arguments)

    def run_all(board: Array, count: int, arguments: Any) -> None:
        run_as_guest(board, count, bind(work_on, arguments))

    compiled = kernel(run_all, title or f"{work.__module__}.{work.__name__}")

    @functools.wraps(work, updated=())
    def run(count: int, *arguments: Any) -> None:
        crew = latest_crew.find() if latest_crew.is_large(arguments[0]) else None
        if crew is None or not crew.host(compiled, count, arguments):
            compiled(_NO_BOARD, count, arguments)

    return run


def compiled_pass(work: Callable[..., None]) -> Pass:
    """`shared_pass`, as a decorator for our own unchecked code."""
    return shared_pass(inlined(work))


@compiled_pass
def copy_rows(index: int, out: Array, batch: Array, rows: Array) -> None:
    """`out = batch[rows]`"""
    if not 0 <= rows[index] < len(batch):
        raise IndexError("the batch has too few rows")
    source, target = batch[np.uint64(rows[index])], out[index]
    for place in range(len(target)):
        target[place] = source[place]

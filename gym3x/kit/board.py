"""How threads share out a batch's blocks without Python: a board of counters in memory.

Worker 0 is the caller's thread, and the others are helpers. Each has its own run of blocks, which
stay in its core's cache from step to step, and then takes blocks from the others' runs. So a helper
that is late, or absent, delays nothing. All of them run the kernel that `shared_out` makes.

Between steps, a *guest* may post a job of its own, such as a wrapper's pass over the observations.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from gym3x.compiling import atomics
from gym3x.compiling.calls_by_address import call_bound, try_bound
from gym3x.compiling.jit import inlined, kernel, merged
from gym3x.compiling.memory import array_at
from gym3x.system.buffers import aligned_zeros
from gym3x.types_np import Array

STEP, RESTART, OBSERVE = 1, 2, 4
"""Tasks, joined by |. RESTART | OBSERVE observes only the restarted."""
Work = Callable[[Any, int, int, Array], None]
"""`work(game, block, task, out)` does a task to one block of worlds. `out` is the batch's, flat."""
NO_BLOCK = -1
# A helper yields its core this often, looking for the next step, before it goes to sleep. That is
# a few tenths of a millisecond, and saves a wake-up of about 50 microseconds a step.
_PATIENCE = 600

# The board has a row for each worker and a last row for the job. A row is two cache lines, and
# _DONE has the second to itself, so that counting blocks does not slow down claiming them.
_NEXT, _START, _STOP, _DONE = 0, 1, 2, 8
_TASK, _OUT, _OUT_SIZE, _YIELD, _CODE, _DATA, _COUNT, _FAILED = range(8)
_GUEST = -1  # a task
_JOB = -1


def shared_out(work: Work, title: str) -> Callable[..., None]:
    """The kernel for a `Crew` that does `work` to every block."""

    def run(board: Array, worker: int, task: int, out: Array, game: Any) -> None:
        post(board, worker, task, out)
        block = next_block(board, worker, NO_BLOCK)
        while block != NO_BLOCK:
            work(game, block, posted_task(board), posted_output(board, out))
            block = next_block(board, worker, block)

    return kernel(run, title)


def new_board(workers: int, blocks: int) -> Array:
    board = aligned_zeros((workers + 1, 16), np.int64)
    edges = np.arange(workers + 1) * blocks // max(workers, 1)
    board[:workers, _START] = edges[:-1]
    board[:workers, _NEXT] = board[:workers, _STOP] = edges[1:]
    board[_JOB, _YIELD] = atomics.yield_function()
    return board


def abandon_block(board: Array, worker: int) -> None:
    """Count the block in which a helper failed as done, or the caller would wait for ever."""
    board[worker, _DONE] += 1


def withdraw_job(board: Array) -> None:
    """Leave no block to be claimed."""
    board[:_JOB, _NEXT] = board[:_JOB, _STOP]


@inlined
def post(board: Array, worker: int, task: int, out: Array) -> None:
    """On the caller's thread, open a job to all workers. On a helper's, do nothing."""
    if worker == 0:
        board[_JOB, _OUT] = out.ctypes.data
        board[_JOB, _OUT_SIZE] = out.size
        _open(board, task)


@inlined
def _open(board: Array, task: int) -> None:
    board[_JOB, _TASK] = task
    for other in range(len(board) - 1):
        board[other, _DONE] = 0
    for other in range(len(board) - 1):
        atomics.store(board[other], _NEXT, board[other, _START])


@inlined
def run_as_guest(board: Array, count: int, bound: tuple[int, int]) -> None:
    """Run a bound function over the indices below `count`, with any workers that the board has."""
    if len(board) > 1:
        job = board[_JOB]
        job[_CODE], job[_DATA], job[_COUNT], job[_FAILED] = bound[0], bound[1], count, False
        _open(board, _GUEST)
        next_block(board, 0, NO_BLOCK)
        if not job[_FAILED]:
            return
    call_bound(bound[0], bound[1], 0, count)  # after a failure, to raise it on this thread


@inlined
def next_block(board: Array, worker: int, finished: int) -> int:
    """Count the `finished` block as done, and claim another. A guest's blocks are done on the way.

    The caller gets NO_BLOCK once the job is done. A helper gets it when no new job has come soon.
    """
    job, blocks = board[_JOB], board[_JOB - 1, _STOP]
    while True:
        block = finished = _claim(board, worker, finished)
        if block == NO_BLOCK or job[_TASK] != _GUEST:
            return block
        start, stop = block * job[_COUNT] // blocks, (block + 1) * job[_COUNT] // blocks
        if not try_bound(job[_CODE], job[_DATA], start, stop):
            job[_FAILED] = True


@inlined
def _claim(board: Array, worker: int, finished: int) -> int:
    if finished != NO_BLOCK:
        atomics.add(board[worker], _DONE, 1)
    workers, waits = len(board) - 1, 0
    while waits < _PATIENCE or worker == 0:
        for turn in range(worker, worker + workers):
            run = board[turn if turn < workers else turn - workers]
            if atomics.load(run, _NEXT) < run[_STOP]:
                block = atomics.add(run, _NEXT, 1)
                if block < run[_STOP]:
                    return int(block)
        if worker == 0:
            done = 0
            for other in range(workers):
                done += atomics.load(board[other], _DONE)
            if done == board[workers - 1, _STOP]:
                break
        atomics.call(board[_JOB, _YIELD])
        waits += 1
    return NO_BLOCK


@inlined
def posted_task(board: Array) -> int:
    return int(board[_JOB, _TASK])


@merged
def posted_output(board: Array, like: Array) -> Any:
    """The array that the caller posted, flat. `like` has its dtype."""
    return array_at(board[_JOB, _OUT], board[_JOB, _OUT_SIZE], like.dtype)

"""An exception in a kernel reaches the caller, whichever thread it was on."""

import numpy as np
import pytest

from gym3x.compiling import atomics
from gym3x.compiling.jit import kernel
from gym3x.kit.board import NO_BLOCK, STEP, next_block, post
from gym3x.kit.crew import Crew

BLOCKS = 64
CULPRIT, HAS_FAILED = BLOCKS, BLOCKS + 1
NOBODY, EVERYBODY = -1, -2


@kernel
def count_visits(board, worker, task, out, counts):
    post(board, worker, task, out)
    block = next_block(board, worker, NO_BLOCK)
    while block != NO_BLOCK:
        if counts[CULPRIT] == worker or counts[CULPRIT] == EVERYBODY:
            atomics.store(counts, HAS_FAILED, 1)
            raise IndexError("offside")
        while counts[CULPRIT] != NOBODY and not atomics.load(counts, HAS_FAILED):
            pass  # leave a block for the culprit
        counts[block] += 1
        block = next_block(board, worker, block)


@pytest.mark.parametrize(("threads", "culprit"), [(1, 0), (3, 0), (3, 2), (3, EVERYBODY)])
def test_a_failure_is_raised_and_bars_further_steps_until_it_is_cleared(threads, culprit):
    counts = np.zeros(BLOCKS + 2, np.int64)
    crew = Crew(count_visits, counts, np.empty(0), BLOCKS, threads, threads)
    for _ in range(3):
        counts[CULPRIT], counts[HAS_FAILED] = culprit, 0
        with pytest.raises(IndexError, match="offside"):
            crew.run(STEP)
        counts[:BLOCKS], counts[CULPRIT] = 0, NOBODY
        with pytest.raises(RuntimeError, match="stopped in mid-step with IndexError"):
            crew.run(STEP)
        crew.failure = None
        crew.run(STEP)
        crew.rest()
        assert counts[:BLOCKS].tolist() == [1] * BLOCKS

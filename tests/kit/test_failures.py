"""An exception in a kernel reaches the caller, whichever thread it was on."""

import dataclasses

import numpy as np
import pytest
from support.helpers import assert_same, play, python

from gym3x.compiling import atomics
from gym3x.compiling.jit import kernel
from gym3x.games.arcade import ArcadeEnv
from gym3x.games.arcade.game import load_game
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


FOUL = 9  # an action, on an episode's first step


@kernel
def strict_step(w):
    if w.action == FOUL and w.time == 1:
        raise ValueError("foul")


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("way_out", ["restart", "set_state"])
def test_an_env_shows_nothing_of_a_broken_step_and_can_start_again(threads, way_out):
    game = dataclasses.replace(load_game("maze"), step=strict_step)
    env, twin = (ArcadeEnv(32, game, seed=0, threads=threads) for _ in range(2))
    calm = np.zeros(32, int)
    with pytest.raises(ValueError, match="foul"):
        env.act(np.where(np.arange(32) == 29, FOUL, calm))
    calls = env.observe, env.get_info, env.get_endings, env.get_state
    for call in (*calls, lambda: env.act_except(calm, [31]), lambda: env.restart([0])):
        with pytest.raises(RuntimeError, match="stopped in mid-step with ValueError"):
            call()
    if way_out == "restart":
        env.restart(seed=0)
    else:
        env.set_state(twin.get_state())
    for each in (env, twin):
        each.act(calm)
        each.restart([5])
        each.act(calm)
    assert_same(play(env, 5), play(twin, 5))


@pytest.mark.slow
def test_an_index_bug_is_an_index_error_with_bounds_checks():
    script = """
        import numpy as np, pytest
        from gym3x.compiling.jit import kernel
        from gym3x.kit.board import NO_BLOCK, STEP, next_block, post
        from gym3x.kit.crew import Crew

        @kernel
        def overrun(board, worker, task, out, short):
            post(board, worker, task, out)
            block = next_block(board, worker, NO_BLOCK)
            while block != NO_BLOCK:
                short[block] = 1
                block = next_block(board, worker, block)

        with pytest.raises(IndexError):
            Crew(overrun, np.zeros(10**6), np.empty(0), 2 * 10**6, 2, 2).run(STEP)
    """
    python(script, NUMBA_BOUNDSCHECK="1")

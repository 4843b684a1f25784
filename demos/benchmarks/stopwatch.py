"""The one timing loop that gym3x and every peer go through. It needs only the standard library."""

import itertools
import statistics
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

TAPE_STEPS = 400
WINDOWS = 5


def steps_per_second(
    step: Callable[[Any], object],
    tape: Sequence[Any],
    seconds: float,
    rewind: Callable[[], object] | None = None,
) -> float:
    """The median rate over several windows, after one to warm up.

    A recorded tape needs `rewind`, which puts the env back where the recording began.
    """
    loop, rates = itertools.cycle(tape), []
    for _ in range(1 + WINDOWS):
        started, steps = perf_counter(), 0
        while not steps or perf_counter() - started < seconds / WINDOWS:
            if rewind:
                rewind()
            run = tape if rewind else list(itertools.islice(loop, min(steps + 1, 50)))
            for action in run:
                step(action)
            steps += len(run)
        rates.append(steps / (perf_counter() - started))
    return statistics.median(rates[1:])

"""The first, brief part of a wait: yield the core and look again, which beats being woken."""

from time import perf_counter

from gym3x.runners.pool.system import yield_core

_OVERDUE_SECONDS = 1e-3  # a yield that long means that something else has the core
_SHORTEST_REST, _LONGEST_REST, _PROBATION = 8, 8192, 64  # in waits


class Watcher:
    """On a busy core, a yield loses a whole time slice, but a sleeper is woken at once.

    So after a long yield it stops watching for a while, and for longer each time that recurs.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds, self._rest = seconds, _SHORTEST_REST
        self._waits_since_rest = _PROBATION  # negative while it rests

    def sees(self, counters: memoryview, index: int, change_from: int) -> bool:
        """Whether the counter changes before it is time to sleep instead."""
        self._waits_since_rest += 1
        if self._waits_since_rest < 0:
            return False
        now = started = perf_counter()
        while counters[index] == change_from:
            if now - started > self._seconds:
                return False
            yield_core()
            before, now = now, perf_counter()
            if now - before > _OVERDUE_SECONDS:
                recurs = self._waits_since_rest < _PROBATION
                self._rest = min(4 * self._rest, _LONGEST_REST) if recurs else _SHORTEST_REST
                self._waits_since_rest = -self._rest
        return True

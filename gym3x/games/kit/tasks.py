"""What a game's kernel can be asked to do, and when its observations are made."""

from collections.abc import Callable

from gym3x.games.kit.crew import Crew
from gym3x.types_np import Array

STEP, RESTART, OBSERVE = 1, 2, 4  # they combine


class Stepper:
    """Observing is cheapest while a world is in cache, so a step does it if the last was seen.

    Hold the crew's lock around every call.
    """

    def __init__(self, crew: Crew, new_output: Callable[[], Array]) -> None:
        self._run, self._new_output = crew.run, new_output
        self._unseen: Array | None = None
        self._is_watched = True

    def step(self) -> None:
        self._unseen = self._new_output() if self._is_watched else None
        self._run(STEP | OBSERVE if self._is_watched else STEP, self._unseen)
        self._is_watched = False

    def observe(self) -> Array:
        """The present observations, in an array that is the caller's."""
        output, self._unseen, self._is_watched = self._unseen, None, True
        if output is None:
            self._run(OBSERVE, output := self._new_output())
        return output

    def restart(self) -> None:
        self.forget()
        self._run(RESTART)

    def forget(self) -> None:
        """Call this after changing the worlds by any other means."""
        self._unseen = None

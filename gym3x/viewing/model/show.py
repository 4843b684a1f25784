"""All that a display shows, and the settings that its buttons and keys change."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from time import perf_counter
from typing import Literal

from gym3x.core.guide import Guide
from gym3x.viewing.model.history import Episode, History

DEFAULT_GRID = 16
LINGER_SECONDS = 2.0
_LONG_EPISODE_SECONDS = 3.0  # stopping after shorter ones would be most of the show
_SLOWEST, _FASTEST = 1 / 64, 1024


@dataclass
class Show:
    """A display's thread writes the settings, and the env's loop follows them when it comes by."""

    kind: Literal["watch", "play", "replay", "frames"]
    """The last is only pictures as they come, with no steps and no controls."""
    guide: Guide
    pace: float
    num: int = 1
    group_size: int = 1
    history: History = field(default_factory=History)
    episodes: Sequence[Episode] = ()
    """Recent ones, even those whose steps were not kept."""

    slot: int = 0
    is_grid: bool = False
    can_tile: bool = False
    is_paused: bool = False
    is_fast: bool = False
    speed: float = 1.0
    steps_asked: int = 0
    awaits_key: bool = False
    is_dismissed: bool = False

    visited_at: float = field(default_factory=perf_counter)
    """When the loop last came by."""
    rate: float = 0.0
    _rate_since: tuple[float, int] = (-math.inf, 0)

    @property
    def step_seconds(self) -> float:
        return 1 / (self.pace * self.speed)

    def obey(self, command: str, value: int = 0) -> None:
        if command in ("pause", "step"):
            self.is_paused = command == "step" or bool(value)
            self.steps_asked += command == "step"
        elif command == "fast":
            self.is_fast = bool(value)
        elif command == "grid":
            self.is_grid = bool(value) and self.can_tile
        elif command == "choose":
            self.slot = value % self.num
        elif command == "speed":
            self.speed = min(max(self.speed * (2 if value > 0 else 0.5), _SLOWEST), _FASTEST)
        elif command == "close":
            self.is_dismissed = True

    def note_visit(self, acts: int) -> None:
        self.visited_at = now = perf_counter()
        if now - self._rate_since[0] > 0.5:
            self.rate = (acts - self._rate_since[1]) / (now - self._rate_since[0])
            self._rate_since = now, acts

    def is_long(self, steps: int) -> bool:
        """Whether an episode took long enough to stop on its result."""
        return steps * self.step_seconds >= _LONG_EPISODE_SECONDS

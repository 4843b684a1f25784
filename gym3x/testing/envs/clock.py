"""Episodes whose length is known beforehand, as the test envs have."""

from collections.abc import Sequence

import numpy as np

from gym3x.core.checkpoints import Part
from gym3x.core.options import whole_number
from gym3x.types_np import Array


class EpisodeClock(Part):
    """Where each slot is in its episode. Slots keep one shared count until some are restarted."""

    not_saved = ("_none", "_all")

    def __init__(self, num: int, episode_len: int) -> None:
        self.num = num
        self.episode_len = whole_number("episode_len", episode_len, 1, 2**63 - 1)
        self._lengths: int | Array = self.episode_len
        self.time: int | Array = 0
        """Steps taken in the episode: one int while all slots agree, else one a slot."""
        self._none, self._all = np.zeros(num, bool), np.ones(num, bool)
        self._stepped = self._none

    def advance(self, waiting: Array | None) -> None:
        self.time = (self.time + 1) % self._lengths
        self._stepped = self._all
        if waiting is not None:
            self.restart(waiting)

    def advance_alone(self, slot: int) -> bool:
        """Step one slot and leave the others as they are. Returns whether its episode ended."""
        self.time = time = np.full(self.num, self.time)
        length = self._lengths if isinstance(self._lengths, int) else self._lengths[slot]
        time[slot] = (time[slot] + 1) % length
        self._stepped = self._stepped.copy()
        self._stepped[slot] = True
        return not time[slot]

    def set_lengths(self, slots: Sequence[int], lengths: Sequence[int]) -> None:
        """For the episodes that these slots are just beginning."""
        self._lengths = np.full(self.num, self._lengths)
        self._lengths[list(slots)] = lengths

    def stepped(self) -> Array:
        return self._stepped.nonzero()[0]

    def first(self) -> Array:
        if isinstance(self.time, int):
            return (self._none if self.time else self._all).copy()
        return np.equal(self.time, 0)

    def ended(self) -> Array:
        """The slots whose episode the last step ended."""
        return np.flatnonzero(self.first() & self._stepped)

    def restart(self, slots: Array) -> None:
        time = np.full(self.num, self.time)
        time[slots] = 0
        self.time = int(time[0]) if (time == time[0]).all() else time
        self._stepped = self._stepped.copy()
        self._stepped[slots] = False

"""Every slot's step and return, counted at little cost to a loop that nobody watches."""

import numpy as np

from gym3x.compiling.jit import helper, kernel
from gym3x.types_np import Array
from gym3x.viewing.model.history import Episode

_LISTED_EPISODES, _CHUNK = 20, 64
# The counts are one float64 array, since each argument adds to the cost of a kernel's call. It has
# a header, a ring of the last episodes, and then three numbers for each slot, in columns.
_ACTS, _FOLLOWED, _LISTED, _RING = range(4)
_SLOTS = _RING + 4 * _LISTED_EPISODES


class Tally:
    """Call `count(tally.counts, rew, first)` after every step."""

    def __init__(self, num: int) -> None:
        self.counts = np.zeros(_SLOTS + 3 * num)
        self._totals, self._began_at, self._endings = self.counts[_SLOTS:].reshape(3, num)
        count(self.counts.copy(), np.zeros(num, np.float32), np.zeros(num, bool))  # loads it now

    @property
    def acts(self) -> int:
        return int(self.counts[_ACTS])

    def follow(self, slot: int) -> None:
        """Choose whose episodes are listed from now on."""
        self.counts[_FOLLOWED] = slot

    @property
    def recent(self) -> list[Episode]:
        listed, ring = int(self.counts[_LISTED]), self.counts[_RING:_SLOTS].reshape(-1, 4).tolist()
        rows = (ring[index % _LISTED_EPISODES] for index in range(listed)[-_LISTED_EPISODES:])
        return [Episode(int(slot), int(n), int(steps), total) for slot, n, steps, total in rows]

    def begin_anew(self, slots: Array) -> None:
        """These slots are at the start of an episode, whether or not one has ended."""
        self._totals[slots], self._began_at[slots] = 0, self.counts[_ACTS]

    def standing(self, slot: int) -> tuple[int, int, float]:
        """The slot's episode, from 1, and the steps and return of that so far."""
        steps = self.acts - int(self._began_at[slot])
        return int(self._endings[slot]) + 1, steps, float(self._totals[slot])


@kernel
def count(counts: Array, rew: Array, first: Array) -> None:
    num = (len(counts) - _SLOTS) // 3
    if len(rew) != num or len(first) != num:
        raise ValueError("an env's rewards and firsts must have one entry a slot")
    totals, began_at, endings = counts[_SLOTS:], counts[_SLOTS + num :], counts[_SLOTS + 2 * num :]
    counts[_ACTS] += 1
    for slot in range(num):
        totals[slot] += rew[slot]
    followed = int(counts[_FOLLOWED])
    if first[followed]:
        row = counts[_RING + 4 * (int(counts[_LISTED]) % _LISTED_EPISODES) :]
        row[0], row[1] = followed, endings[followed] + 1
        row[2], row[3] = counts[_ACTS] - began_at[followed], totals[followed]
        counts[_LISTED] += 1
    for start in range(0, num, _CHUNK):
        if _has_any(first[start : start + _CHUNK]):
            for slot in range(start, min(start + _CHUNK, num)):
                if first[slot]:
                    totals[slot], began_at[slot] = 0.0, counts[_ACTS]
                    endings[slot] += 1


@helper
def _has_any(flags: Array) -> bool:
    """With no early exit, so that it runs on vectors."""
    found = False
    for index in range(len(flags)):
        found |= flags[index] != 0
    return found

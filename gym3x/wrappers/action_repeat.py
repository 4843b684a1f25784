"""Hold each action for several steps."""

from typing import Any

import numpy as np

from gym3x.core.asking import pace_of
from gym3x.core.options import whole_number
from gym3x.core.slots import NO_SLOTS
from gym3x.types import Tree
from gym3x.wrappers.base.restarting import RestartingWrapper


class ActionRepeatWrapper(RestartingWrapper):
    """Takes `n` inner steps for each action, and pays the sum of their rewards.

    A slot whose episode ends part-way keeps that ending. It waits out the rest of the inner steps,
    so that its next episode is seen from the beginning.

    >>> import gym3x
    >>> env = ActionRepeatWrapper(gym3x.make("identity", episode_len=10), 4)
    """

    keeps_additions = gives_arrays_away = True
    must_match = ("n",)

    def __init__(self, env: Any, n: int) -> None:
        super().__init__(env)
        self.n = whole_number("n", n, least=1)
        self.steps_per_second = pace_of(self._inner) / self.n

    def act(self, ac: Tree) -> None:
        total, has_ended, ended = np.zeros(self.num, np.float32), np.zeros(self.num, bool), NO_SLOTS
        playing = self.num - (0 if self.waiting is None else len(self.waiting))
        for repeat in range(self.n):
            self._unseen = None
            self._inner._act_except(ac, ended)
            if repeat == 0:  # only now, since a refused action must change nothing
                self._kept = None
            rew, _, first = step = self._inner.observe()
            np.add(total, rew, out=total, where=~has_ended)
            if np.count_nonzero(first) > len(ended):
                has_ended |= first
                if len(ended := has_ended.nonzero()[0]) == playing:
                    break
                if repeat < self.n - 1:
                    self._keep(self._inner.get_endings())
        self._rew, self._unseen = total, self._as_shown(step)
        if len(ended):
            self.clear_slots(ended)

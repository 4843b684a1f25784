"""Hold each action for several steps."""

from typing import Any

import numpy as np

from gym3x.core.options import whole_number
from gym3x.types import Tree
from gym3x.wrappers.base.restarting import RestartingWrapper


class ActionRepeatWrapper(RestartingWrapper):
    """Takes `n` inner steps for each action, and pays the sum of their rewards.

    A slot whose episode ends part-way keeps that ending. The rest of its inner steps are thrown
    away, and it is restarted, so that its next episode is seen from the beginning.

    >>> import gym3x
    >>> env = ActionRepeatWrapper(gym3x.make("identity", episode_len=10), 4)
    """

    keeps_additions = True

    def __init__(self, env: Any, n: int) -> None:
        super().__init__(env)
        self.n = whole_number("n", n, least=1)

    def act(self, ac: Tree) -> None:
        total, ended = np.zeros(self.num, np.float32), np.zeros(self.num, bool)
        for repeat in range(self.n):
            self._inner.act(ac)
            if repeat == 0:  # only now, since a refused action must change nothing
                self._forget_kept()
            self._unseen = rew, _, first = self._inner.observe()
            np.add(total, rew, out=total, where=~ended)
            overran = ended
            if (first & ~ended).any():
                endings = self._inner.get_endings()
                self._keep(endings.take(~ended[endings.slots]))
                ended = ended | first
        self._rew = total
        if overran.any():
            self._restart_inner(np.flatnonzero(overran))
        if ended.any():
            self.clear_slots(np.flatnonzero(ended))

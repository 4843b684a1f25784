"""Cut episodes off."""

from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.core.endings import Endings
from gym3x.core.options import whole_number
from gym3x.types import Tree
from gym3x.types_np import Array
from gym3x.wrappers.base.restarting import RestartingWrapper


class TimeLimitWrapper(RestartingWrapper):
    """Truncates an episode after `max_steps` steps, unless it really ends on that step.

    In a game with a winner, the outcome of a cut is the score as it stands.

    >>> import gym3x
    >>> env = TimeLimitWrapper(gym3x.make("identity", episode_len=10), 1)
    >>> env.act([0])
    >>> env.get_endings().truncated
    array([ True])
    """

    must_match = ("max_steps",)

    def __init__(self, env: Any, max_steps: int) -> None:
        super().__init__(env)
        self.max_steps = whole_number("max_steps", max_steps, 1, 2**62)
        self._age = np.zeros(self.num, np.int64)

    def clear_slots(self, slots: Array) -> None:
        self._age[slots] = 0

    def after_step(self, rew: Array, ob: Tree, first: Array) -> None:
        self._rew = self._kept = None
        self._age += 1
        if self.waiting is not None:
            self._age[self.waiting] = 0
        late = np.flatnonzero((self._age >= self.max_steps) & ~first)
        if len(late):
            final_ob, outcome = types_np.take(ob, late), self._inner.get_outcomes()[late]
            self._keep(Endings.of(late, final_ob, True, True, outcome, self._inner_infos(late)))
            self._rew, self._unseen = rew.copy(), None
            self._inner.restart(late)
            self.clear_slots(late)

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

    >>> import gym3x
    >>> env = TimeLimitWrapper(gym3x.make("identity", episode_len=10), 1)
    >>> env.act([0])
    >>> env.get_endings().truncated
    array([ True])
    """

    keeps_additions = True

    def __init__(self, env: Any, max_steps: int) -> None:
        super().__init__(env)
        self.max_steps = whole_number("max_steps", max_steps, 1, 2**62)
        self._age = np.zeros(self.num, np.int64)

    def clear_slots(self, slots: Array) -> None:
        self._age[slots] = 0

    def after_step(self, rew: Array, ob: Tree, first: Array) -> None:
        self._forget_kept()
        self._age += 1
        late = np.flatnonzero((self._age >= self.max_steps) & ~first)
        if len(late):
            outcome = 0 if len(set(self.teams)) > 1 else np.nan  # between teams, a draw
            cut = Endings.of(late, types_np.take(ob, late), truncated=True, outcome=outcome)
            self._keep(Endings.join([self._inner.get_endings(), cut], [0, 0]))
            self._rew = rew.copy()
            self._restart_inner(late)
            self.clear_slots(late)

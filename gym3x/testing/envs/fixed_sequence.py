"""An env that can be solved only by remembering how far into the episode it is."""

import numpy as np
from numpy.typing import ArrayLike

from gym3x.core.actions import action_checker
from gym3x.core.endings import Endings
from gym3x.core.env import Env, Step
from gym3x.core.options import whole_number
from gym3x.core.slots import chosen_slots
from gym3x.testing.envs.clock import EpisodeClock
from gym3x.types import Tree, discrete_scalar
from gym3x.types_np import Array


class FixedSequenceEnv(Env):
    """Pays 1 when action t of an episode is `sequence[t]`. The observation is always 0."""

    waits_natively = True
    must_match = ("episode_len",)

    def __init__(self, n_actions: int = 10, episode_len: int = 100, num: int = 1) -> None:
        n_actions = whole_number("n_actions", n_actions, least=1)
        super().__init__(discrete_scalar(1), discrete_scalar(n_actions), num)
        self._clock = EpisodeClock(self.num, episode_len)
        self._check_action = action_checker(self.ac_space, self.num)
        self._rew = np.zeros(self.num, np.float32)
        self.episode_len = self._clock.episode_len
        self.sequence = np.random.RandomState(0).randint(0, n_actions, self.episode_len)
        self.actions: Array = np.zeros(self.num, np.int64)
        """The last actions taken."""

    @property
    def time(self) -> int | Array:
        """Steps taken in this episode: one number a slot if a restart has staggered them."""
        return self._clock.time

    def observe(self) -> Step:
        return self._rew.copy(), np.zeros(self.num, np.int64), self._clock.first()

    def act(self, ac: Tree) -> None:
        self.actions = self._check_action(ac).copy()
        self._rew = (self.actions == self.sequence[self.time]).astype(np.float32)
        self._clock.advance(self.waiting)
        if self.waiting is not None:
            self._rew[self.waiting] = 0

    def get_endings(self) -> Endings:
        slots = self._clock.ended()
        return Endings.of(slots, np.zeros(len(slots), np.int64))

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        chosen = chosen_slots(self, slots)
        self._clock.restart(chosen)
        self._rew[chosen] = 0

"""An env that costs nothing, to time what is around it."""

import time

import numpy as np
from numpy.typing import ArrayLike

from gym3x import types_np
from gym3x.core.endings import Endings
from gym3x.core.env import Env, Step, chosen_slots
from gym3x.core.options import finite_number
from gym3x.testing.clock import EpisodeClock
from gym3x.types import Discrete, TensorType, Tree, ValType, discrete_scalar, multimap
from gym3x.types_np import Array

_FRAMES = TensorType(Discrete(256, "uint8"), (64, 64, 3))
_TWO_CHOICES = discrete_scalar(2)


class TimingEnv(Env):
    """Shows the same read-only zeros, pays nothing and ignores its actions.

    Each `act` sleeps for `delay_seconds`. Episodes are cut off after `episode_len` steps.
    """

    ignores_actions = True

    def __init__(
        self,
        ob_space: ValType = _FRAMES,
        ac_space: ValType = _TWO_CHOICES,
        num: int = 1,
        episode_len: int = 1000,
        delay_seconds: float = 0.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(ob_space, ac_space, num)
        self._delay_seconds = finite_number("delay_seconds", delay_seconds)
        self._clock = EpisodeClock(self.num, episode_len)
        self._rew = np.zeros(self.num, np.float32)
        self._ob = multimap(self._blank, self.ob_space)

    def _blank(self, space: TensorType) -> Array:
        blank: Array = types_np.zeros(space, (self.num,))
        if np.any(space.eltype.low > 0) or np.any(space.eltype.high < 0):
            blank[...] = np.clip(0, space.eltype.low, space.eltype.high)
        blank.flags.writeable = False
        return blank

    def observe(self) -> Step:
        ob = self._ob
        if type(ob) is dict:
            ob = multimap(lambda array: array, ob)  # the caller may edit the dict itself
        return self._rew.copy(), ob, self._clock.first()

    def act(self, ac: Tree) -> None:
        if self._delay_seconds:
            time.sleep(self._delay_seconds)
        self._clock.advance()

    def get_endings(self) -> Endings:
        slots = self._clock.ended()
        return Endings.of(slots, types_np.take(self._ob, slice(len(slots))), truncated=True)

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        self._clock.restart(chosen_slots(self, slots))

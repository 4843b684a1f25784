"""An env that costs nothing, or just what you say, to time what is around it."""

import time

import numpy as np
from numpy.typing import ArrayLike

from gym3x import types_np
from gym3x.core.endings import Endings
from gym3x.core.env import Env, Step
from gym3x.core.options import finite_number
from gym3x.core.seeding import seed_or_random
from gym3x.core.slots import chosen_slots
from gym3x.system.spinning import spin
from gym3x.testing.envs.clock import EpisodeClock
from gym3x.types import Discrete, TensorType, Tree, ValType, discrete_scalar, multimap
from gym3x.types_np import Array

_FRAMES = TensorType(Discrete(256, "uint8"), (64, 64, 3))
_TWO_CHOICES = discrete_scalar(2)


class TimingEnv(Env):
    """Shows the same read-only zeros, pays nothing and ignores its actions.

    Args:
        episode_len: steps until an episode is cut off.
        delay_seconds: how long each `act` sleeps, as if waiting for a device or a server.
        cpu_seconds: how long each `act` computes for each slot, as a simulator does.
        reset_seconds: how long it computes for each episode that it starts.
        jitter: the standard deviation of a random factor, with mean 1, on each step's costs.
        seed: for the jitter.
    """

    waits_natively = ignores_actions = True
    not_saved = ("_ob",)

    def __init__(
        self,
        ob_space: ValType = _FRAMES,
        ac_space: ValType = _TWO_CHOICES,
        num: int = 1,
        episode_len: int = 1000,
        delay_seconds: float = 0.0,
        cpu_seconds: float = 0.0,
        reset_seconds: float = 0.0,
        jitter: float = 0.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(ob_space, ac_space, num)
        self._delay_seconds = finite_number("delay_seconds", delay_seconds)
        self._cpu_seconds = finite_number("cpu_seconds", cpu_seconds)
        self._reset_seconds = finite_number("reset_seconds", reset_seconds)
        self._variance = finite_number("jitter", jitter) ** 2
        self._has_cost = bool(delay_seconds or cpu_seconds or reset_seconds)
        self._rng = np.random.default_rng(seed_or_random(seed))
        self._clock = EpisodeClock(self.num, episode_len)
        self._rew = np.zeros(self.num, np.float32)
        self._ob = multimap(self._blank, self.ob_space)

    def _blank(self, space: TensorType) -> Array:
        blank: Array = types_np.nearest_zeros(space, (self.num,))
        blank.flags.writeable = False
        return blank

    def observe(self) -> Step:
        ob = self._ob
        if type(ob) is dict:
            ob = multimap(lambda array: array, ob)  # the caller may edit the dict itself
        return self._rew.copy(), ob, self._clock.first()

    def act(self, ac: Tree) -> None:
        self._clock.advance(self.waiting)
        if self._has_cost:
            factor = self._rng.gamma(1 / self._variance, self._variance) if self._variance else 1.0
            resets = len(self._clock.ended()) if self._reset_seconds else 0
            playing = self.num - (0 if self.waiting is None else len(self.waiting))
            spin(factor * (self._cpu_seconds * playing + self._reset_seconds * resets))
            if self._delay_seconds:
                time.sleep(factor * self._delay_seconds)

    def get_endings(self) -> Endings:
        slots = self._clock.ended()
        return Endings.of(slots, types_np.take(self._ob, slice(len(slots))), truncated=True)

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        chosen = chosen_slots(self, slots)
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self._clock.restart(chosen)
        spin(self._reset_seconds * len(chosen))

"""Rewards on a steady scale."""

from typing import Any

import numpy as np

from gym3x.core.env import Step
from gym3x.core.options import finite_number
from gym3x.types import Tree
from gym3x.types_np import Array
from gym3x.wrappers.base.statistics import Moments, NormalizingWrapper


class NormalizeRewardWrapper(NormalizingWrapper):
    """Divides rewards by the running deviation of each episode's discounted sum so far.

    >>> import gym3x
    >>> env = NormalizeRewardWrapper(gym3x.make("identity", 8), gamma=0.99, clip=10)
    """

    keeps_additions = gives_arrays_away = True
    must_match = ("gamma",)

    def __init__(
        self,
        env: Any,
        gamma: float = 0.99,
        epsilon: float = 1e-8,
        clip: float | None = None,
        frozen: bool = False,
    ) -> None:
        super().__init__(env, epsilon, clip, frozen)
        self.gamma = finite_number("gamma", gamma, 0, 1)
        self._sums = np.zeros(self.num)
        self._scale = Moments((), self._epsilon, self.num)

    @property
    def _moments(self) -> dict[str, Moments]:
        return {"return": self._scale}

    def after_step(self, rew: Array, ob: Tree, first: Array) -> None:
        sums = self._sums * self.gamma
        sums += rew
        if not self.frozen:
            self._scale.propose(sums, "the discounted reward", self.waiting)
            self._scale.accept()
        self._sums = sums

    def clear_slots(self, slots: Array) -> None:
        self._sums[slots] = 0

    def observe(self) -> Step:
        rew, ob, first = super().observe()
        scaled = rew / np.float32(self._scale.deviation[0])
        if self._clip is not None:
            scaled.clip(-self._clip, self._clip, out=scaled)
        return scaled, ob, first

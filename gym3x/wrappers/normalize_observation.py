"""Observations with mean 0 and variance 1."""

import dataclasses
from typing import Any

import numpy as np

from gym3x.core.endings import Endings
from gym3x.core.env import Step
from gym3x.types import Discrete, Real, TensorType, Tree
from gym3x.types_np import Array
from gym3x.wrappers.base.parts import Parts
from gym3x.wrappers.base.statistics import Moments, NormalizingWrapper


class NormalizeObservationWrapper(NormalizingWrapper):
    """Shifts and scales each element by its running statistics, to float32, clipped to ±`clip`.

    Choices are left alone; uint8 arrays count as pixels, not as choices.

    >>> import gym3x
    >>> training = NormalizeObservationWrapper(gym3x.make("haxball"))
    >>> evaluation = NormalizeObservationWrapper(gym3x.make("haxball"), frozen=True)
    >>> evaluation.set_statistics(training.get_statistics())
    """

    keeps_additions = True

    def __init__(
        self, env: Any, epsilon: float = 1e-8, clip: float | None = None, frozen: bool = False
    ) -> None:
        super().__init__(env, epsilon, clip, frozen)
        scaled = Real() if clip is None else Real(low=-clip, high=clip)

        def build(space: TensorType) -> _Element | None:
            is_pixels = space.shape and space.eltype.dtype == np.uint8
            if isinstance(space.eltype, Discrete) and not is_pixels:
                return None
            return _Element(TensorType(scaled, space.shape), Moments(space.shape, epsilon))

        self._parts = Parts(self.ob_space, build)
        if not self._parts:
            raise ValueError(f"{self.ob_space} has only choices, so there is nothing to normalise")
        self.ob_space = self._parts.space
        self._moments = {name: part.moments for name, part in self._parts.items()}
        self.after_step(*self.peek())

    def after_step(self, rew: Array, ob: Tree, first: Array) -> None:
        if not self.frozen:
            self._parts.map(lambda part, batch: part.moments.update(batch), ob)

    def _normalize(self, part: "_Element", batch: Array) -> Array:
        return self._clipped(part.moments.standardized(batch))

    def observe(self) -> Step:
        rew, ob, first = super().observe()
        return rew, self._parts.map(self._normalize, ob), first

    def change_endings(self, endings: Endings) -> Endings:
        final_ob = self._parts.map(self._normalize, endings.final_ob)
        return dataclasses.replace(endings, final_ob=final_ob)


@dataclasses.dataclass
class _Element:
    space: TensorType
    moments: Moments

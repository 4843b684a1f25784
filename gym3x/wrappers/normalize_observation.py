"""Observations with mean 0 and variance 1."""

import dataclasses
from typing import Any

import numpy as np

from gym3x.core.checkpoints import Part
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

    keeps_additions = gives_arrays_away = True
    not_saved = ("_elements",)

    def __init__(
        self, env: Any, epsilon: float = 1e-8, clip: float | None = None, frozen: bool = False
    ) -> None:
        super().__init__(env, epsilon, clip, frozen)
        scaled = Real() if clip is None else Real(low=-clip, high=clip)

        def build(space: TensorType) -> _Element | None:
            is_pixels = space.shape and space.eltype.dtype == np.uint8
            if isinstance(space.eltype, Discrete) and not is_pixels:
                return None
            moments = Moments(space.shape, self._epsilon, self.num)
            return _Element(TensorType(scaled, space.shape), moments)

        self._parts = Parts(self.ob_space, build)
        if not self._parts:
            raise ValueError(f"{self.ob_space} has only choices, so there is nothing to normalise")
        self.ob_space = self._parts.space
        for name, part in self._parts.items():
            part.name = name
        self._elements = [part for _, part in self._parts.items()]
        self.after_step(*self.peek())

    @property
    def _moments(self) -> dict[str, Moments]:
        return {part.name: part.moments for part in self._elements}

    def after_step(self, rew: Array, ob: Tree, first: Array) -> None:
        if not self.frozen:
            self._parts.map(self._propose, ob)
            for part in self._elements:
                part.moments.accept()

    def _propose(self, part: "_Element", batch: Array) -> None:
        part.moments.propose(batch, part.name, self.waiting)

    def _normalize(self, part: "_Element", batch: Array) -> Array:
        return part.moments.standardized(batch, np.inf if self._clip is None else self._clip)

    def observe(self) -> Step:
        rew, ob, first = super().observe()
        return rew, self._parts.map(self._normalize, ob), first

    def change_endings(self, endings: Endings) -> Endings:
        final_ob = self._parts.map(self._normalize, endings.final_ob)
        return dataclasses.replace(endings, final_ob=final_ob)


@dataclasses.dataclass
class _Element(Part):
    not_saved = ("space", "name")

    space: TensorType
    moments: Moments
    name: str = ""

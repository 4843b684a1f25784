"""Real actions on a range of your choice."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym3x.types import Real, TensorType, Tree
from gym3x.types_np import Array
from gym3x.wrappers.base.parts import Parts
from gym3x.wrappers.base.simple import ActionWrapper


class RescaleActionWrapper(ActionWrapper):
    """Takes Reals from `low` to `high`, and stretches them over the inner env's bounds."""

    def __init__(self, env: Any, low: ArrayLike = -1.0, high: ArrayLike = 1.0) -> None:
        super().__init__(env)

        def build(inner: TensorType) -> _Rescale | None:
            if not isinstance(inner.eltype, Real):
                return None
            return _Rescale(
                TensorType(Real(inner.eltype.dtype_name, low, high), inner.shape), inner
            )

        self._parts = Parts(self.ac_space, build)
        if not self._parts:
            raise ValueError(f"RescaleActionWrapper needs Real actions, not {self.ac_space}")
        self.ac_space = self._parts.space

    def action(self, ac: Tree) -> Tree:
        return self._parts.map(_Rescale.apply, ac)


class _Rescale:
    def __init__(self, outer: TensorType, inner: TensorType) -> None:
        self.space = outer
        given, wanted = (space.eltype.high - space.eltype.low for space in (outer, inner))
        if not (np.isfinite(given + wanted).all() and np.all(given > 0)):
            raise ValueError(f"cannot rescale {outer} to {inner}: both need finite ranges")
        self._scale = np.asarray(wanted / given, np.float64)
        self._shift = inner.eltype.low - outer.eltype.low * self._scale

    def apply(self, batch: Array) -> Array:
        rescaled: Array = np.multiply(batch, self._scale, dtype=np.float64) + self._shift
        return rescaled

"""Keep Real actions within their bounds."""

from typing import Any

import numpy as np

from gym3x.types import Real, TensorType, Tree
from gym3x.types_np import Array
from gym3x.wrappers.base.parts import Parts
from gym3x.wrappers.base.simple import ActionWrapper


class ClipActionWrapper(ActionWrapper):
    """Takes unbounded Reals, and clips them to the inner env's bounds."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._parts = Parts(
            self.ac_space, lambda space: _Clip(space) if isinstance(space.eltype, Real) else None
        )
        if not self._parts:
            raise ValueError(f"ClipActionWrapper needs Real actions, not {self.ac_space}")
        self.ac_space = self._parts.space

    def action(self, ac: Tree) -> Tree:
        return self._parts.map(_Clip.apply, ac)


class _Clip:
    def __init__(self, inner: TensorType) -> None:
        eltype = inner.eltype
        self.space = TensorType(Real(eltype.dtype_name), inner.shape)
        self._low, self._high = (np.asarray(b, eltype.dtype) for b in (eltype.low, eltype.high))

    def apply(self, batch: Array) -> Array:
        return batch.clip(self._low, self._high)

"""ALF's TimeStep and specs, in the parts that code outside ALF needs."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gym3x import types_np
from gym3x.system.extras import needs_extra
from gym3x.types import Discrete, Real, TensorType
from gym3x.types_np import Array


class StepType:
    FIRST, MID, LAST = 0, 1, 2


class TimeStep(NamedTuple):
    """One step of a batch. `discount` is 0 after a termination, and 1 after a truncation."""

    step_type: Any
    reward: Any
    discount: Any
    observation: Any
    prev_action: Any
    env_id: Any
    untransformed: Any = ()
    env_info: Any = ()

    def is_first(self) -> Any:
        return self.step_type == StepType.FIRST

    def is_mid(self) -> Any:
        return self.step_type == StepType.MID

    def is_last(self) -> Any:
        return self.step_type == StepType.LAST


@dataclass(frozen=True)
class TensorSpec:
    """One slot's part of an array: NumPy's if `device` is None, else torch's on that device."""

    space: TensorType
    device: Any = None

    @property
    def shape(self) -> tuple[int, ...]:
        return self.space.shape

    @property
    def dtype(self) -> Any:
        dtype = self.space.eltype.dtype
        return dtype if self.device is None else self.zeros((0,)).dtype

    @property
    def ndim(self) -> int:
        return self.space.ndim

    @property
    def numel(self) -> int:
        return self.space.size

    @property
    def is_continuous(self) -> bool:
        return isinstance(self.space.eltype, Real)

    @property
    def is_discrete(self) -> bool:
        return not self.is_continuous

    @property
    def minimum(self) -> Array:
        return self._outside(self.space.eltype.low)

    @property
    def maximum(self) -> Array:
        return self._outside(self.space.eltype.high)

    def zeros(self, outer_dims: Sequence[int] | None = None) -> Any:
        return on_device(types_np.zeros(self.space, tuple(outer_dims or ())), self.device)

    def sample(self, outer_dims: Sequence[int] | None = None, rng: Any = None) -> Any:
        """Random values with these leading axes, drawn as `types_np.sample` draws them."""
        values = types_np.sample(self.space, tuple(outer_dims or ()), rng)
        return on_device(self._outside(values), self.device)

    def _outside(self, values: Any) -> Array:
        eltype = self.space.eltype
        shifted = values + eltype.start if isinstance(eltype, Discrete) else values
        return np.asarray(shifted, eltype.dtype)


def alf_classes() -> Any:
    """The `alf` package if the program has imported it, for ALF takes only its own classes."""
    return sys.modules["alf"] if "alf.tensor_specs" in sys.modules else None


def as_alf_spec(alf: Any, space: TensorType, low: Array, high: Array) -> Any:
    if isinstance(space.eltype, Real) and not space.eltype.bounded:
        return alf.TensorSpec(space.shape, space.eltype.dtype_name)
    return alf.BoundedTensorSpec(space.shape, space.eltype.dtype_name, low, high)


def on_device(nest: Any, device: Any) -> Any:
    """Dicts and tuples of arrays as they are, or as tensors if there is a `device`."""
    if device is None:
        return nest
    with needs_extra("torch"):
        import torch

    # torch cannot share a read-only array.
    return map_nest(lambda a: torch.from_numpy(np.require(a, requirements="W")).to(device), nest)


def off_device(nest: Any) -> Any:
    """Dicts and tuples of tensors, on any device, as NumPy arrays. Anything else is left alone."""
    return map_nest(lambda x: x.detach().cpu().numpy() if hasattr(x, "detach") else x, nest)


def map_nest(f: Any, nest: Any) -> Any:
    if isinstance(nest, dict):
        return {key: map_nest(f, part) for key, part in nest.items()}
    return tuple(map_nest(f, part) for part in nest) if isinstance(nest, tuple) else f(nest)

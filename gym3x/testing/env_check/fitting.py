"""Whether what an env returns fits the protocol and its spaces."""

from typing import Any

import numpy as np

from gym3x.core.actions import first_outside
from gym3x.types import DictType, Real, TensorType, ValType


class ProtocolError(AssertionError, ValueError):
    """An env broke the protocol or one of its rules."""


def require(holds: Any, reason: str) -> None:
    if not holds:
        raise ProtocolError(reason)


def require_array(name: str, value: Any, dtype: Any, shape: tuple[int, ...]) -> None:
    if not isinstance(value, np.ndarray):
        raise ProtocolError(f"{name} must be an ndarray, not {type(value).__name__}")
    if value.shape != shape:
        raise ProtocolError(f"{name} must have the shape {shape}, not {value.shape}")
    if value.dtype != dtype:
        raise ProtocolError(f"{name} must have the dtype {np.dtype(dtype)}, not {value.dtype}")


def require_batch(
    name: str, value: Any, space: ValType, num: int, real_bounds: bool = True
) -> None:
    """`value` must be exactly `num` values of `space`."""
    if isinstance(space, DictType):
        require(isinstance(value, dict), f"{name} must be a dict, not {type(value).__name__}")
        require(
            value.keys() == space.keys(), f"{name} must have the keys {[*space]}, not {[*value]}"
        )
        for key, part in space.items():
            require_batch(f"{name}[{key!r}]", value[key], part, num, real_bounds)
        return
    assert isinstance(space, TensorType)
    eltype = space.eltype
    require_array(name, value, eltype.dtype, (num, *space.shape))
    if isinstance(eltype, Real):
        require(not np.isnan(value).any(), f"{name} holds NaN")
        if not (real_bounds and eltype.bounded):
            return
        rounded = (np.asarray(bound, eltype.dtype) for bound in (eltype.low, eltype.high))
        space = TensorType(Real(eltype.dtype_name, *rounded), space.shape)
    if outside := first_outside(space, value):
        raise ProtocolError(f"{name} for slot {outside[0]} {outside[1]}")


def require_step(step: Any, ob_space: ValType, num: int) -> None:
    """`step` must be what `observe` promises."""
    require(isinstance(step, tuple) and len(step) == 3, "observe must return (rew, ob, first)")
    rew, ob, first = step
    require_array("rew", rew, np.float32, (num,))
    require(np.isfinite(rew).all(), "rew holds NaN or infinity")
    require_batch("ob", ob, ob_space, num)
    require_array("first", first, bool, (num,))


def require_infos(infos: Any, num: int) -> None:
    require(
        isinstance(infos, list) and len(infos) == num and all(isinstance(i, dict) for i in infos),
        f"get_info must return a list of {num} dicts, one a slot",
    )

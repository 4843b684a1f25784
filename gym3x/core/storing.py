"""Copy what an env returned into arrays of its declared space, refusing what does not fit."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from gym3x.core.actions import first_outside
from gym3x.types import DictType, Discrete, TensorType, Tree, ValType
from gym3x.types_np import Array

if TYPE_CHECKING:
    from gym3x.core.env import Env


def observe_into(env: Env, rew: Array, ob: Tree, first: Array) -> None:
    """`env.observe()`, into these arrays."""
    step = env.observe()
    store_array(rew, step[0], "reward")
    store(ob, step[1], env.ob_space)
    store_array(first, step[2], "first")


def store(out: Tree, value: Any, space: ValType, path: str = "observation") -> None:
    """Fill the batch `out` from the batch `value`. Dtypes may differ if no whole number changes."""
    if isinstance(space, TensorType):
        store_array(out, value, path)
        require_choices(out, space, path)
        return
    assert isinstance(space, DictType)
    require_keys(value, space, path)
    for key, part in space.items():
        store(out[key], value[key], part, f"{path}[{key!r}]")


def store_array(out: Array, value: Any, path: str) -> None:
    value = np.asarray(value)
    if value.shape != out.shape or value.dtype.kind not in "biuf":
        raise ValueError(
            f"{path} does not fit its space: expected {out.dtype} of shape {out.shape}, "
            f"but got {value.dtype} of shape {value.shape}"
        )
    if value.dtype == out.dtype or out.dtype.kind == "f":
        out[...] = value
        return
    with np.errstate(invalid="ignore"):
        out[...] = value
    if not np.array_equal(out, value):
        raise ValueError(f"{path} does not fit its space: it has values that are not {out.dtype}")


def require_keys(value: Any, space: DictType, path: str) -> None:
    if not isinstance(value, Mapping) or value.keys() != space.keys():
        found = list(value) if isinstance(value, Mapping) else type(value).__name__
        raise ValueError(
            f"{path} does not fit its space: expected the keys {[*space]}, not {found}"
        )


def require_choices(batch: Array, space: TensorType, path: str) -> None:
    """A Discrete out of range is an error. Simulators often stray past other bounds, harmlessly."""
    eltype = space.eltype
    if type(eltype) is not Discrete or (
        eltype.dtype_name == "uint8" and type(eltype.n) is int and eltype.n == 256
    ):
        return
    if outside := first_outside(space, batch):
        raise ValueError(f"{path} does not fit its space: a value {outside[1]}")

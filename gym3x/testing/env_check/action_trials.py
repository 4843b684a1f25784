"""Rule 2: the actions that an env must refuse, and the spellings that it must accept."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.core.env import Env
from gym3x.testing.env_check.fitting import ProtocolError
from gym3x.testing.env_check.snapshots import look, require_same, snapshot
from gym3x.types import DictType, Real, TensorType, Tree, ValType, multimap
from gym3x.types_np import Array


def try_bad_actions(env: Env, good: Tree) -> None:
    """Every way of spoiling `good` must raise, and leave the env as it was."""
    before = snapshot(env)
    for what, action in _spoil(env.ac_space, good, "action"):
        try:
            env.act(action)
            env.observe()  # an env that works in the background may raise only now
        except (ValueError, TypeError):
            require_same(before, look(env), f"rule 2: a refused {what} still changed the env")
        except Exception as error:
            raise ProtocolError(
                f"rule 2: an {what} must raise ValueError or TypeError, not {error!r}"
            ) from error
        else:
            raise ProtocolError(f"rule 2: an {what} was accepted, but must raise")


def spellings(env: Env, good: Tree) -> Iterator[tuple[str, Tree]]:
    """Other ways to write the action `good`."""
    yield "a list", multimap(lambda array: array.tolist() if _is_listable(array) else array, good)
    yield "another dtype", multimap(_in_another_dtype, good)
    if env.num == 1:
        yield "an unbatched action", types_np.take(good, 0)


def beyond_bounds(space: ValType, good: Tree) -> Tree:
    """`good` with every bounded Real moved outside its bounds, which is no error."""

    def move(tensor: TensorType, array: Array) -> Array:
        if not isinstance(tensor.eltype, Real):
            return array
        high = tensor.eltype.high
        limit = np.finfo(array.dtype).max
        return np.where(np.abs(high) < limit / 2, high + 1.0, array).astype(array.dtype)

    return multimap(move, space, good)


def _is_listable(array: Array) -> bool:
    return array.size > 0 and array.dtype != np.uint64  # NumPy reads huge ints as floats


def _in_another_dtype(array: Array) -> Array:
    other = array.astype(np.float64 if array.dtype.kind == "f" else np.int32)
    return other if (other == array).all() else array


def _spoil(space: ValType, good: Tree, path: str) -> Iterator[tuple[str, Tree]]:
    if isinstance(space, DictType):
        for key, part in space.items():
            yield f"{path} without the key {key!r}", {k: v for k, v in good.items() if k != key}
            for what, spoiled in _spoil(part, good[key], f"{path}[{key!r}]"):
                yield what, {**good, key: spoiled}
        return
    assert isinstance(space, TensorType)
    yield f"{path} with one slot too many", np.concatenate([good, good[:1]])
    yield f"{path} of the wrong shape", np.stack([good, good], axis=-1)
    if good.size == 0:
        return
    if isinstance(space.eltype, Real):
        yield f"{path} holding NaN", _ending_in(good, np.nan)
        return
    yield f"{path} of floats for {space}", good.astype(np.float32)
    low, high = (int(np.ravel(bound)[-1]) for bound in (space.eltype.low, space.eltype.high))
    if low > -(2**63) and high < 2**63 - 1:
        for value in (high + 1, low - 1):
            yield f"{path} out of range ({value})", _ending_in(good.astype(np.int64), value)


def _ending_in(array: Array, value: Any) -> Array:
    """Spoil only the last slot, which exposes an env that moves slots as it checks them."""
    spoiled = array.copy()
    spoiled.flat[-1] = value
    return spoiled

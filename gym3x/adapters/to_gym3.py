"""Our envs as instances of the real gym3's classes."""

from typing import Any

import numpy as np

from gym3x.core.env import Step
from gym3x.core.foreign import as_env
from gym3x.system.extras import needs_extra
from gym3x.types import DictType, Real, TensorType, Tree, ValType, leaves, multimap
from gym3x.types_np import Array

with needs_extra("gym3"):
    import gym3


class ToGym3Env(gym3.Env):  # type: ignore[misc]
    """A real `gym3.Env` with real gym3 spaces, for code that tests `isinstance`.

    gym3's spaces say less than ours. A Real loses its bounds. Observed whole numbers become the
    smallest Discrete that holds them (uint8 for bools), or float64 if they may be negative. Whole
    actions must all count from 0 to one limit, since a wider space would offer invalid ones.

    The caller may write into what `observe` returns. The additions stay on `env`.
    """

    def __init__(self, env: Any) -> None:
        self.env, self._inner = env, as_env(env)
        for path, tensor in leaves(self._inner.ac_space, "ac_space"):
            _require_even(path, tensor)
        ob_space, ac_space = _to_gym3(self._inner.ob_space), _to_gym3(self._inner.ac_space)
        super().__init__(ob_space, ac_space, self._inner.num)
        self._ob_dtypes = multimap(lambda tensor: np.dtype(tensor.eltype.dtype_name), ob_space)

    def observe(self) -> Step:
        rew, ob, first = self._inner.observe()
        return np.array(rew), multimap(_copy_as, self._ob_dtypes, ob), np.array(first)

    def act(self, ac: Tree) -> None:
        self._inner.act(ac)

    def get_info(self) -> list[dict[str, Any]]:
        return self._inner.get_info()

    def callmethod(self, method: str, *args: Any, **kwargs: Any) -> Any:
        return self._inner.callmethod(method, *args, **kwargs)

    def close(self) -> None:
        self._inner.close()

    def __enter__(self) -> "ToGym3Env":
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"ToGym3Env({self._inner!r})"


def _copy_as(dtype: np.dtype[Any], array: Array) -> Array:
    return np.array(array, dtype)


def _require_even(path: str, tensor: TensorType) -> None:
    eltype = tensor.eltype
    if not isinstance(eltype, Real) and (np.any(eltype.low) or np.ndim(eltype.high)):
        raise ValueError(
            f"gym3 has no space for {path}, {tensor}: its whole actions run from 0 to one limit"
        )


def _to_gym3(space: ValType) -> Any:
    if isinstance(space, DictType):
        for key in space:
            if not isinstance(key, str) or key == "self":
                raise ValueError(f"gym3's DictType cannot have the key {key!r}")
        return gym3.types.DictType(**{key: _to_gym3(part) for key, part in space.items()})
    assert isinstance(space, TensorType)
    eltype = space.eltype
    if isinstance(eltype, Real):
        scalar = gym3.types.Real(eltype.dtype_name)
    elif np.min(eltype.low) < 0:
        scalar = gym3.types.Real("float64")
    else:
        dtype_name = "uint8" if eltype.dtype_name == "bool" else eltype.dtype_name
        scalar = gym3.types.Discrete(int(np.max(eltype.high)) + 1, dtype_name)
    return gym3.types.TensorType(scalar, space.shape)

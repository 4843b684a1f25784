"""The attributes of the layers behind a slot, wherever those layers live."""

import functools
import inspect
from typing import Any

import numpy as np

from gym3x.core.env import Env
from gym3x.core.wrapper import Wrapper
from gym3x.types import discrete_scalar
from gym3x.types_np import Array

_PLAIN = Env(discrete_scalar(1), discrete_scalar(1), 1)  # for its defaults
_FIRST_SLOT = np.zeros(1, np.int64)


def innermost_attribute(env: Env, name: str) -> Any:
    """One that `Env` declares, of the env inside all wrappers and runners."""

    def read(layer: Any, is_innermost: bool) -> tuple[Any] | None:
        return (
            (getattr(layer if isinstance(layer, Env) else _PLAIN, name),) if is_innermost else None
        )

    return env._ask_layers(read, _FIRST_SLOT)[0][0]


def get_attribute(env: Env, name: str, slots: Array) -> list[Any]:
    """For each of these ascending slots, from the outermost layer that has it."""

    def read(layer: Any, is_innermost: bool) -> tuple[Any] | None:
        return (getattr(layer, name),) if _holds(layer, name, is_innermost) else None

    answers = env._ask_layers(read, slots)
    if any(answer is None for answer in answers):
        raise AttributeError(f"no layer of {env!r} has an attribute {name!r}", name=name)
    return [value for (value,) in answers]


def has_attribute(env: Env, name: str) -> bool:
    def find(layer: Any, is_innermost: bool) -> bool | None:
        return _holds(layer, name, is_innermost) or None

    return all(env._ask_layers(find, np.arange(env.num)))


def set_attribute(env: Env, name: str, value: Any, slots: Array) -> None:
    """On the outermost layer that has it, or else on the innermost."""

    def is_shared(layer: Any) -> bool:
        return isinstance(layer, Env) and layer.num > 1

    def write(layer: Any) -> bool:
        setattr(layer, name, value)
        return True

    def on_holder(do: Any, layer: Any, is_innermost: bool) -> Any:
        return do(layer) if is_innermost or _holds(layer, name, is_innermost) else None

    if len(slots) < env.num and any(
        env._ask_layers(functools.partial(on_holder, is_shared), slots)
    ):
        raise ValueError(f"cannot set {name} for only some slots: one env object holds several")
    env._ask_layers(functools.partial(on_holder, write), slots)


def _holds(layer: Any, name: str, is_innermost: bool) -> bool:
    """A wrapper that only forwards it, or has it as a default of `Env`'s, does not count."""
    if is_innermost:
        return hasattr(layer, name)
    if isinstance(layer, Wrapper) and hasattr(Wrapper, name):
        return name in vars(layer)
    return inspect.getattr_static(layer, name, _holds) is not _holds

"""The attributes of the layers behind a slot, wherever those layers live."""

import functools
import inspect
from typing import Any

import numpy as np

from gym3x.core.env import Env, Question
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


def agent_names(env: Env) -> list[Any]:
    """The env's own, if they fit its worlds, or else "agent_0", "agent_1", ..."""
    names = innermost_attribute(env, "agent_names")
    if names is None or len(names) != env.group_size:
        return [f"agent_{agent}" for agent in range(env.group_size)]
    return list(names)


def get_attribute(env: Env, name: str, slots: Array) -> list[Any]:
    """For each of these slots, from the outermost layer that has it."""

    def read(layer: Any, is_innermost: bool) -> tuple[Any] | None:
        return (getattr(layer, name),) if _holds(layer, name, is_innermost) else None

    answers = _ask(env, read, slots)
    if any(answer is None for answer in answers):
        raise AttributeError(f"no layer of {env!r} has an attribute {name!r}", name=name)
    return [value for (value,) in answers]


def has_attribute(env: Env, name: str) -> bool:
    def find(layer: Any, is_innermost: bool) -> bool | None:
        return _holds(layer, name, is_innermost) or None

    return all(env._ask_layers(find, np.arange(env.num)))


def set_attribute(env: Env, name: str, value: Any, slots: Array) -> None:
    """On the outermost layer that has it, or else on the innermost."""
    slots = np.unique(slots)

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


def call_each(env: Env, name: str, slots: Array, /, *args: Any, **kwargs: Any) -> list[Any] | None:
    """Call a method of these slots' own outside envs, or give None if any slot lacks one."""

    def is_own(layer: Any, is_innermost: bool) -> bool | None:
        return not isinstance(layer, Env) if is_innermost else None

    def call(layer: Any, is_innermost: bool) -> tuple[Any] | None:
        if isinstance(layer, Env) or not (is_innermost or _holds(layer, name, is_innermost)):
            return None
        return (getattr(layer, name)(*args, **kwargs),)

    if not all(_ask(env, is_own, slots)):
        return None
    return [result for (result,) in _ask(env, call, slots)]


def is_wrapped(env: Env, kind: type, slots: Array) -> list[bool]:
    """For each of these slots, whether a wrapper of that class is around its env."""

    def find(layer: Any, is_innermost: bool) -> bool | None:
        return (isinstance(layer, kind) and not is_innermost) or None

    return [bool(answer) for answer in _ask(env, find, slots)]


def _ask(env: Env, question: Question, slots: Array) -> list[Any]:
    """`_ask_layers` for slots in any order."""
    ascending, order = np.unique(slots, return_inverse=True)
    answers = env._ask_layers(question, ascending)
    return [answers[index] for index in order.tolist()]


def _holds(layer: Any, name: str, is_innermost: bool) -> bool:
    """A wrapper that only forwards it, or has it as a default of `Env`'s, does not count."""
    if is_innermost:
        return hasattr(layer, name)
    if isinstance(layer, Wrapper) and hasattr(Wrapper, name):
        return name in vars(layer)
    return inspect.getattr_static(layer, name, _holds) is not _holds

"""Envs that follow gym3's protocol without being ours, such as real Procgen."""

import copy
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.core.actions import action_checker
from gym3x.core.checkpoints import Progress
from gym3x.core.env import Env, Question, Step
from gym3x.types import Tree, gym3_class_names
from gym3x.types_np import Array

_PROTOCOL = ("ob_space", "ac_space", "num", "observe", "act")


class ForeignEnv(Env):
    """Gives a real gym3 env the default additions, checked actions and outputs of its own."""

    def __init__(self, env: Any) -> None:
        if missing := [name for name in _PROTOCOL if not hasattr(env, name)]:
            hint = "; FromGymEnv takes a Gymnasium env" * hasattr(env, "observation_space")
            raise TypeError(
                f"expected a gym3-style env, but {env!r} has no {', '.join(missing)}{hint}"
            )
        super().__init__(env.ob_space, env.ac_space, env.num)
        self.env = env
        self._check_action = action_checker(self.ac_space, self.num)

    def observe(self) -> Step:
        rew, ob, first = self.env.observe()
        return np.array(rew, np.float32), types_np.copy(ob), np.array(first, bool)

    def act(self, ac: Tree) -> None:
        self.env.act(types_np.copy(self._check_action(ac)))

    def get_info(self) -> list[dict[str, Any]]:
        if not hasattr(self.env, "get_info"):
            return super().get_info()
        return [copy.deepcopy(info) for info in self.env.get_info()]

    def _call_inside(self, method: str, *args: Any, **kwargs: Any) -> Any:
        return self.env.callmethod(method, *args, **kwargs)

    def _ask_layers(self, question: Question, slots: Array) -> list[Any]:
        return [ask_inward(question, self.env)] * len(slots)

    def get_progress(self) -> Progress:
        return {"states": self.get_state()}

    def set_progress(self, progress: Progress) -> None:
        self.set_state(progress["states"])

    def close(self) -> None:
        layer = self.env
        while not hasattr(layer, "close") and "Wrapper" in gym3_class_names(layer):
            layer = layer.env  # gym3's wrappers do not pass close inward
        if hasattr(layer, "close"):
            layer.close()

    def __repr__(self) -> str:
        return f"{type(self.env).__name__}(num={self.num})"


def ask_inward(question: Question, layer: Any) -> Any:
    """`Env._ask_layers` for another library's env, whose wrappers hold the next as `env`."""
    inner = vars(layer).get("env")
    answer = question(layer, inner is None)
    return ask_inward(question, inner) if answer is None and inner is not None else answer


def as_maker(env: Any) -> Callable[..., Any] | None:
    """For an argument that is an env or a function that makes one: the function, or None."""
    if isinstance(env, str):
        raise TypeError(f"expected an env or a function that makes one, such as make({env!r})")
    return env if inspect.isclass(env) or (callable(env) and not hasattr(env, "act")) else None


def as_env(env: Any, may_be_on_gpu: bool = False) -> Env:
    """`env` itself, or a `ForeignEnv` around anything else that follows gym3's protocol."""
    if not isinstance(env, Env):
        return ForeignEnv(env)
    if env.on_gpu and not may_be_on_gpu:
        raise TypeError(
            f"this works on NumPy arrays, but {env!r} keeps its arrays on a GPU. Use the device "
            '"cpu", or wrap the env in gym3x.ToHostWrapper, which copies every step to the host.'
        )
    return env

"""What is asked of a stack for people's sake, through wrappers and runners."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gym3x.core.env import BySlots, Env
from gym3x.core.guide import Guide
from gym3x.types_np import Array

USUAL_PACE = 15.0
_FIRST_SLOT = np.zeros(1, np.int64)


def guides_of(env: Env, slots: Array = _FIRST_SLOT) -> list[Guide]:
    """For each slot, the outermost layer's, or else one with only the innermost env's name."""

    def read(layer: Any, is_innermost: bool) -> Guide | None:
        if isinstance(layer, Env) and isinstance(layer.guide, Guide):
            return layer.guide
        if is_innermost and not isinstance(layer, Env):  # such as Gymnasium's, with its `spec`
            return Guide(
                name=str(getattr(getattr(layer, "spec", None), "id", type(layer).__name__))
            )
        return Guide(name=type(layer).__name__) if is_innermost else None

    return env._ask_layers(read, slots)


def pace_of(env: Env) -> float:
    """The outermost `steps_per_second`, or Gymnasium's `render_fps`, or else 15."""

    def read(layer: Any, is_innermost: bool) -> float | None:
        if isinstance(layer, Env):
            return layer.steps_per_second or None
        return (getattr(layer, "metadata", None) or {}).get("render_fps") or None

    return float(env._ask_layers(read, _FIRST_SLOT)[0] or USUAL_PACE)


def ask_games(env: Env, slots: Array, ask: Callable[[Env, Array], Any]) -> list[tuple[int, Any]]:
    """`ask(game, its own numbers for them)` for each innermost env behind these ascending slots.

    Each answer comes with the count of slots that it is for. Another library's env gives None.
    """

    def question(layer: Any, is_innermost: bool) -> BySlots | None:
        if isinstance(layer, Env) and type(layer)._ask_layers is Env._ask_layers:
            return BySlots(lambda own: (len(own), ask(layer, own)))
        return None

    answers, parts, done = env._ask_layers(question, slots), [], 0
    while done < len(answers):
        parts.append(answers[done] or (1, None))
        done += parts[-1][0]
    return parts

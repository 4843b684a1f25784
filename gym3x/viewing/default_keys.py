"""Keys for an env that has no `keys_to_act` of its own."""

import dataclasses
import string
from collections.abc import Collection

import numpy as np

from gym3x import types_np
from gym3x.core.guide import Guide
from gym3x.types import Real, TensorType, Tree, ValType, leaves, multimap
from gym3x.types_np import Array

_CHOICES = string.digits + string.ascii_uppercase[:14]  # O and P are the viewer's
_AXES = (("LEFT", "RIGHT"), ("DOWN", "UP"), ("A", "D"), ("S", "W"))


def default_action(space: ValType, keys: Collection[str]) -> Tree:
    """A batch of one action, or None if no key means anything.

    0 to 9, then A to N, make that choice; left and right make the first and the last. For Reals,
    the arrows and WASD push the first four elements to their bounds, or to 1 from 0.
    """
    meant = False

    def fill(tensor: TensorType) -> Array:
        nonlocal meant
        action: Array = types_np.nearest_zeros(tensor, (1,))
        low, high = (
            np.full(tensor.shape, getattr(tensor.eltype, side)) for side in ("low", "high")
        )
        flat, low, high = action.reshape(-1), low.ravel(), high.ravel()
        if isinstance(tensor.eltype, Real):
            for index, (down, up) in enumerate(_AXES[: tensor.size]):
                if push := (up in keys) - (down in keys):
                    bound = (high if push > 0 else low)[index]
                    flat[index], meant = bound if np.isfinite(bound) else flat[index] + push, True
            return action
        choices = {"LEFT": low, "RIGHT": high}
        choices |= {key: low + n for n, key in enumerate(_CHOICES) if np.any(low + n <= high)}
        for key in choices.keys() & set(keys):
            flat[:], meant = np.minimum(choices[key], high), True
        return action

    action = multimap(fill, space)
    return action if meant else None


def with_default_keys(guide: Guide, space: ValType) -> Guide:
    """The guide, with controls and buttons that say what `default_action` does."""
    buttons: dict[str, str] = {}
    controls = {}
    for _, tensor in leaves(space):
        if isinstance(tensor.eltype, Real):
            axes = _AXES[: tensor.size]
            buttons |= {key: "" for pair in axes for key in pair}
            pairs = ", ".join(f"{down}/{up}".title() for down, up in axes)
            controls["reals"] = f"{pairs}: push the action's numbers down and up."
        else:
            keys = _CHOICES[: int(np.max(tensor.eltype.high)) - int(np.min(tensor.eltype.low)) + 1]
            buttons |= dict.fromkeys(keys, "") | dict(zip(keys, guide.action_names.get("", ())))
            controls["choices"] = (
                f"{keys[0]} to {keys[-1]} choose an action. Left is the first, and right the last."
            )
    return dataclasses.replace(guide, controls=" ".join(controls.values()), buttons=buttons)

"""Users' policies. The arguments that one requires say what it remembers:

| Policy | Is given |
|---|---|
| `policy(ob)` | Any rows, since it remembers nothing |
| `policy(ob, first)` | The same slots at every step, so that it may keep a row of memory for each |
| `policy(ob, first, slots)` | Any rows, with the slot that each belongs to |

It returns a batch of actions, or `(actions, values)`.
"""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.core.seeding import seed_or_random
from gym3x.types import Tree, ValType, leaves
from gym3x.types_np import Array

Policy = Callable[..., Any]
_ROLES = ("first", "slots")
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


class Player:
    """Calls a policy of any of the three forms."""

    def __init__(self, policy: Policy, name: str = "") -> None:
        self.policy = policy
        self.name = name or str(getattr(policy, "__name__", type(policy).__name__))
        if not callable(policy):
            raise TypeError(
                f"a policy must be a function such as policy(ob, first), not {policy!r}"
            )
        signature = inspect.signature(getattr(policy, "forward", policy))
        parameters = [*signature.parameters.values()]
        self._in_order: list[str] = []
        self._by_name: dict[str, str] = {}
        unnamed = [role for role in _ROLES if role not in signature.parameters]
        for parameter in parameters[1:]:
            is_needed = parameter.default is parameter.empty and parameter.kind not in _VARIADIC
            if parameter.name not in _ROLES and not is_needed:
                continue
            if parameter.name not in _ROLES and not unnamed:
                raise TypeError(f"{self.name} must take (ob), (ob, first) or (ob, first, slots)")
            role = parameter.name if parameter.name in _ROLES else unnamed.pop(0)
            if parameter.kind is parameter.POSITIONAL_ONLY:
                self._in_order.append(role)
            else:
                self._by_name[parameter.name] = role
        if parameters and parameters[0].kind is parameters[0].VAR_POSITIONAL:
            self._in_order = ["first"]
        self.needs_fixed_rows = [*self._in_order, *self._by_name.values()] == ["first"]

    def __call__(self, ob: Tree, first: Array, slots: Array | None = None) -> Tree:
        result = self.answer(ob, first, slots)
        return result[0] if isinstance(result, tuple) else result

    def answer(self, ob: Tree, first: Array, slots: Array | None = None) -> Any:
        """All that the policy returns, values too."""
        given = {"first": first, "slots": np.arange(len(first)) if slots is None else slots}
        named = {name: given[role] for name, role in self._by_name.items()}
        return self.policy(ob, *(given[role] for role in self._in_order), **named)


def random_policy(ac_space: ValType, seed: int | None = None) -> Policy:
    """Uniform actions; among the legal ones, if the observation has an `action_mask` for them."""
    rng = np.random.default_rng(seed_or_random(seed))

    def random(ob: Tree) -> Tree:
        rows = len(next(leaves(ob))[1])
        actions = types_np.sample(ac_space, (rows,), rng)
        mask = ob.get("action_mask") if isinstance(ob, dict) else None
        if isinstance(mask, np.ndarray) and isinstance(actions, np.ndarray) and actions.ndim == 1:
            return (mask.astype(bool) + rng.random(mask.shape)).argmax(axis=1)
        return actions

    return random

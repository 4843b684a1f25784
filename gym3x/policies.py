"""Users' policies. The arguments that one requires say what it remembers:

| Policy | Is given |
|---|---|
| `policy(ob)` | Any rows, since it remembers nothing |
| `policy(ob, first)` | The same slots at every step, so that it may keep a row of memory for each |
| `policy(ob, first, slots)` | Any rows, with the slot that each belongs to |

It returns a batch of actions, or `(actions, values)`. For the viewer, `values` may be a dict of
named numbers, such as `{"value": ..., "probabilities": ...}`.
"""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.core.asking import ask_games
from gym3x.core.env import Env
from gym3x.core.options import describe_unknown
from gym3x.core.seeding import keys_of, seed_or_random
from gym3x.system.functions import find_func
from gym3x.types import Tree, ValType, leaves
from gym3x.types_np import Array

Policy = Callable[..., Any]
POLICY_NAMES = "random, bot, package.module:function or file.py:function"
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

    def explain(self, ob: Tree, first: Array) -> tuple[Tree, Mapping[str, Any]]:
        """The actions, and by name whatever else the policy returns."""
        result = self.answer(ob, first)
        actions, notes, *_ = (*result, None) if isinstance(result, tuple) else (result, None)
        if isinstance(notes, Mapping):
            return actions, notes
        return actions, {} if notes is None else {"value": notes}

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


class NoBotError(ValueError):
    """No scripted player fits this env."""


def bot_of(env: Env) -> Policy:
    """The game's own bot. Inside wrappers it looks at the game, not at what they show."""
    if _has_bot(env):
        return env.bot()
    for _, space in ask_games(env, np.arange(env.num), _bots_space):
        if space is None:
            raise NoBotError(f"{env!r} has no bot of its own")
        if space != env.ac_space:
            raise NoBotError(f"the bot's actions are {space}, but {env!r} takes {env.ac_space}")

    def bot(ob: Tree, first: Array, slots: Array) -> Tree:
        return types_np.concat([actions for _, actions in ask_games(env, slots, _bots_actions)])

    return bot


def _has_bot(env: Env) -> bool:
    return type(env).bot is not Env.bot


def _bots_space(game: Env, slots: Array) -> ValType | None:
    return game.ac_space if _has_bot(game) else None


def _bots_actions(game: Env, slots: Array) -> Tree:
    _, ob, first = game.observe()
    return Player(game.bot())(types_np.take(ob, slots), first[slots], slots)


def own_policy(policy: str | Policy) -> Policy | None:
    """The function that is given or named, or None for "random" and "bot", which need an env."""
    if not isinstance(policy, str):
        return policy
    if policy in ("random", "bot"):
        return None
    if ":" not in policy:
        raise ValueError(describe_unknown("policy", policy, POLICY_NAMES.split(", ")))
    return find_func(policy)


def policy_for(env: Env, policy: str | Policy, purpose: int = 0) -> Policy:
    """A function as it is, or the one that a name means.

    Random actions follow the env's seed, and differ for each `purpose`.
    """
    if (own := own_policy(policy)) is not None:
        return own
    if policy == "bot":
        return bot_of(env)
    return random_policy(env.ac_space, int(keys_of(env.get_seeds()[:1], purpose)[0]))

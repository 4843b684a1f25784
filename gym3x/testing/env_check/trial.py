"""What all the checks of one `check_env` call share."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.core.env import Env, Step
from gym3x.core.foreign import ForeignEnv
from gym3x.testing.env_check.action_trials import spellings
from gym3x.testing.env_check.rollout_check import own_layers
from gym3x.types import Tree

_WORLDS = 3


@dataclass
class CheckReport:
    """What `check_env` saw of an env that passed."""

    steps: int = 0
    endings: int = 0
    unchecked: list[str] = field(default_factory=list)
    """What could not be checked, each with the reason."""
    advice: list[str] = field(default_factory=list)
    """What the env gets away with, but would better do otherwise."""

    def __str__(self) -> str:
        head = f"check_env passed: {self.steps} steps, {self.endings} endings."
        lines = [*(f"Could not check {what}" for what in self.unchecked), *self.advice]
        return "\n".join([head, *(f"  {line}." for line in lines)])


class UnguardedEnv(ForeignEnv):
    """A real gym3 env with the default additions, but with its own outputs on show."""

    def observe(self) -> Step:
        return self.env.observe()  # type: ignore[no-any-return]

    def get_info(self) -> list[dict[str, Any]]:
        return self.env.get_info() if hasattr(self.env, "get_info") else super().get_info()


def unguarded(env: Any) -> Env:
    return env if isinstance(env, Env) else UnguardedEnv(env)


class Trial:
    """How to make the env, which actions may be tried on it, and the report so far."""

    def __init__(self, maker: Callable[..., Any] | None, seed: int) -> None:
        self._maker, self.seed = maker, seed
        self.parameters = inspect.signature(maker).parameters if maker else {}
        self.rng = np.random.default_rng(seed)
        self.report = CheckReport()

    def skip(self, what: str, reason: str) -> None:
        self.report.unchecked.append(f"{what}: {reason}")

    def make(self, seed: int) -> Env:
        assert self._maker
        return unguarded(self._maker(**({"seed": seed} if "seed" in self.parameters else {})))

    def make_several_worlds(self) -> Env:
        """Many faults need more than one to show. Later calls of `make` give as many."""
        num = self.parameters.get("num")
        if self._maker and num and "num" not in getattr(self._maker, "keywords", {}):
            if num.default is num.empty:
                self._maker = functools.partial(self._maker, num=_WORLDS)
            elif (env := self.make(self.seed)).num > env.group_size:
                return env
            else:
                env.close()
                self._maker = functools.partial(self._maker, num=_WORLDS * env.num)
        return self.make(self.seed)

    def sample(self, env: Env) -> Tree:
        return types_np.sample(env.ac_space, (env.num,), self.rng)

    def choose_action_trials(self, env: Env) -> None:
        self.tries_bad_actions = self.tries_spellings = False
        if isinstance(env, UnguardedEnv):
            self.skip("rule 2", "a bad action can crash a gym3 env; any gym3x wrapper guards it")
        elif any(layer.ignores_actions for layer in own_layers(env)):
            self.skip("rule 2", "the env ignores its actions")
        else:
            self.tries_bad_actions = True
            self.tries_spellings = not any(layer.needs_exact_actions for layer in own_layers(env))
            if not self.tries_spellings:
                self.skip("lists and other dtypes as actions", "AssertSpacesWrapper refuses them")

    def forms_of(self, env: Env, action: Tree) -> list[tuple[str, Tree]]:
        return [("an array", action), *(spellings(env, action) if self.tries_spellings else [])]

"""The env and the policy that a command's words name."""

import sys
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

from gym3x.core.env import Env
from gym3x.core.options import whole_number
from gym3x.policies import NoBotError, Policy, own_policy, policy_for
from gym3x.registry import find_entry, make
from gym3x.selfplay.opponent import OpponentWrapper


class EnvAndPolicy:
    """A context manager that closes the env.

    Args:
        policy: None is the env's bot, or else random actions.
        opponent: plays every team but the first, which alone is in `env`.
        worlds: how many there are, unless `num` says.
    """

    def __init__(
        self,
        name: str,
        policy: str | None,
        options: dict[str, Any],
        seed: int | None,
        num: int | None = None,
        worlds: int = 1,
        opponent: str | None = None,
    ) -> None:
        self.options = with_policies_options(options, filter(None, [policy, opponent]))
        self.env = self._make(name, None, seed)
        with ExitStack() as on_failure:
            on_failure.callback(lambda: self.env.close())
            size, teams = self.env.num, self.env.teams
            if num is not None and opponent:  # it counts the policy's slots
                worlds = -(-whole_number("--num", num, 1) // teams.count(min(teams)))
            if num is None or opponent:
                num = whole_number("--grid", worlds, 1) * size
            if num != size:
                self.env.close()
                self.env = self._make(name, num, seed)
            if opponent:
                self.env = OpponentWrapper(self.env, opponent, team=0)
            self.policy = self._policy(policy)
            on_failure.pop_all()

    def _policy(self, name: str | None) -> Policy:
        try:
            return policy_for(self.env, name or "bot")
        except NoBotError as error:
            if name:
                raise
            if self.env.num > 1:
                print(f"gym3x: any other agent plays at random, since {error}", file=sys.stderr)
            return policy_for(self.env, "random")

    def _make(self, name: str, num: int | None, seed: int | None) -> Env:
        if wanted := find_entry(name).picture_options:
            with ExitStack() as stack:
                try:
                    env = stack.enter_context(make(name, num, seed, **{**wanted, **self.options}))
                    env.render()
                except Exception as error:  # a fault that is not about pictures comes again
                    env = make(name, num, seed, **self.options)
                    print(f"gym3x: {name} gives no picture: {error}", file=sys.stderr)
                else:
                    stack.pop_all()
            return env
        return make(name, num, seed, **self.options)

    def __enter__(self) -> "EnvAndPolicy":
        return self

    def __exit__(self, *error: object) -> None:
        self.env.close()


def with_policies_options(options: dict[str, Any], policies: Iterable[str]) -> dict[str, Any]:
    """The env's options, with the defaults that the policies give as their `env_options`."""
    wanted: dict[str, Any] = {}
    for name in policies:
        for option, value in getattr(own_policy(name), "env_options", {}).items():
            if option not in options and wanted.setdefault(option, value) != value:
                raise ValueError(
                    f"the policies want different values of {option}, {wanted[option]!r} and "
                    f"{value!r}; choose with --{option.replace('_', '-')}"
                )
    return wanted | options

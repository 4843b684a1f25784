"""The env and the policy that a command's words name."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from gym3x.core.env import Env
from gym3x.core.foreign import as_env
from gym3x.core.options import describe_unknown, whole_number
from gym3x.core.wrapper import unwrap
from gym3x.policies import Policy, random_policy
from gym3x.registry import ANY_FUNCTION, find_entry, make
from gym3x.system.functions import find_func

_USUAL_PACE = 15.0


class Subject:
    """A policy's attribute `env_options`, if it has one, gives defaults for the env's options."""

    steps: int | None = None

    def __init__(
        self,
        name: str,
        policy: str | None,
        options: dict[str, Any],
        seed: int | None,
        num: int | None = None,
        worlds: int = 1,
    ) -> None:
        if name.lower().endswith((".npz", ".pickle")):
            self._load(name, options)
            return
        if policy not in (None, "random", "bot") and ":" not in policy:
            raise ValueError(describe_unknown("policy", policy, ("random", "bot", ANY_FUNCTION)))
        own = find_func(policy) if policy and ":" in policy else None
        self.options = {**getattr(own, "env_options", {}), **options}
        self.env = self._make(name, num, seed)
        if num is None and whole_number("--grid", worlds, 1, 1024) > 1:
            self.env.close()
            self.env = self._make(name, worlds * self.env.num, seed)
        self.policy: Policy = own or random_policy(self.env.ac_space, seed)
        try:
            if policy in (None, "bot"):
                self.policy = self._bot(name)
        except ValueError as error:
            if policy == "bot":
                self.env.close()
                raise
            if self.env.num > 1:
                print(f"gym3x: any other agent plays at random, since {error}", file=sys.stderr)

    def _bot(self, name: str) -> Policy:
        # Not through wrappers, which may change what a bot must see and do.
        make_bot: Callable[..., Policy] | None = getattr(self.env, "bot", None)
        if make_bot is None:
            raise ValueError(f"{name} has no bot of its own; use random, {ANY_FUNCTION}")
        return make_bot()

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

    def _load(self, path: str, options: dict[str, Any]) -> None:
        from gym3x.viewing.recording.trajectory_files import load_trajectory
        from gym3x.viewing.replay import ReplayEnv

        if options:
            raise ValueError(f"a trajectory takes no env options, but was given {list(options)}")
        if path.lower().endswith(".pickle"):
            raise ValueError('opening a pickle can run any code, so record with format="npz"')
        replay = ReplayEnv(load_trajectory(path))
        self.env, self.policy, self.steps = replay, replay.recorded_action, replay.steps

    @property
    def steps_per_second(self) -> float:
        return float(as_env(unwrap(self.env)).steps_per_second or _USUAL_PACE)

    def __enter__(self) -> "Subject":
        return self

    def __exit__(self, *error: object) -> None:
        self.env.close()

"""The env and the policy that a command's words name."""

from contextlib import suppress
from typing import Any

from gym3x.core.call import find_func
from gym3x.core.env import Env
from gym3x.core.options import describe_unknown, whole_number
from gym3x.core.policies import Policy, random_policy
from gym3x.core.wrapper import unwrap
from gym3x.tools.registry import ANY_FUNCTION, find_entry, make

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
        bot = getattr(unwrap(self.env), "bot", None) if policy in (None, "bot") else None
        if policy == "bot" and bot is None:
            self.env.close()
            raise ValueError(f"{name} has no bot; use random or {ANY_FUNCTION}")
        self.policy: Policy = own or (bot() if bot else random_policy(self.env.ac_space, seed))

    def _make(self, name: str, num: int | None, seed: int | None) -> Env:
        if wanted := find_entry(name).picture_options:
            with suppress(Exception):  # if it cannot render, show bars; a real fault comes again
                return make(name, num, seed, **{**wanted, **self.options})
        return make(name, num, seed, **self.options)

    def _load(self, path: str, options: dict[str, Any]) -> None:
        from gym3x.viewing.replay import ReplayEnv
        from gym3x.viewing.trajectory_files import load_trajectory

        if options:
            raise ValueError(f"a trajectory takes no env options, but was given {list(options)}")
        if path.lower().endswith(".pickle"):
            raise ValueError('opening a pickle can run any code, so record with format="npz"')
        replay = ReplayEnv(load_trajectory(path))
        self.env, self.policy, self.steps = replay, replay.recorded_action, replay.steps

    @property
    def steps_per_second(self) -> float:
        return float(getattr(unwrap(self.env), "steps_per_second", _USUAL_PACE))

    def __enter__(self) -> "Subject":
        return self

    def __exit__(self, *error: object) -> None:
        self.env.close()

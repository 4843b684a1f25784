"""Several envs side by side, as one batch."""

from collections.abc import Iterable
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym3x import types_np
from gym3x.core.actions import action_checker
from gym3x.core.endings import Endings
from gym3x.core.env import Env, Step, chosen_slots
from gym3x.core.foreign import as_env
from gym3x.core.options import whole_number
from gym3x.types import Tree
from gym3x.types_np import Array


class ConcatEnv(Env):
    """The slots of `envs`, one after another. Their spaces and teams must be equal.

    >>> from gym3x.testing import IdentityEnv
    >>> ConcatEnv([IdentityEnv(num=2, seed=0), IdentityEnv(num=3, seed=2)]).num
    5
    """

    def __init__(self, envs: Iterable[Any]) -> None:
        self.envs = list(envs)
        parts = self._parts = [as_env(env) for env in self.envs]
        if not parts:
            raise ValueError("ConcatEnv needs at least one env")
        if len(set(map(id, self.envs))) < len(parts):
            raise ValueError("ConcatEnv was given one env twice, which would step it twice")
        for index, part in enumerate(parts):
            for name in ("ob_space", "ac_space", "group_size", "teams"):
                if getattr(part, name) != getattr(parts[0], name):
                    raise ValueError(
                        f"env {index} has the {name} {getattr(part, name)}, "
                        f"but env 0 has {getattr(parts[0], name)}"
                    )
        ends = np.cumsum([part.num for part in parts]).tolist()
        super().__init__(parts[0].ob_space, parts[0].ac_space, ends[-1])
        self.group_size, self.teams = parts[0].group_size, parts[0].teams
        self.can_restart = all(part.can_restart for part in parts)
        self._spans = [slice(end - part.num, end) for part, end in zip(parts, ends)]
        self._check_action = action_checker(self.ac_space, self.num)

    def observe(self) -> Step:
        rews, obs, firsts = zip(*[part.observe() for part in self._parts])
        return np.concatenate(rews), types_np.concat(obs), np.concatenate(firsts)

    def act(self, ac: Tree) -> None:
        ac = types_np.copy(self._check_action(ac))
        for part, span in zip(self._parts, self._spans):
            part.act(types_np.take(ac, span))

    def get_info(self) -> list[dict[str, Any]]:
        return [info for part in self._parts for info in part.get_info()]

    def callmethod(self, method: str, *args: Any, **kwargs: Any) -> list[Any]:
        for name, values in [*enumerate(args), *kwargs.items()]:
            if not hasattr(values, "__len__") or len(values) != self.num:
                raise ValueError(f"argument {name!r} of {method} must be a list of {self.num}")
        if method == "set_state":  # let every part refuse before any part changes
            for part, span in zip(self._parts, self._spans):
                with suppress(AttributeError):
                    _call_part(part, span, "check_state", args, kwargs)
        return [
            result
            for part, span in zip(self._parts, self._spans)
            for result in _call_part(part, span, method, args, kwargs)
        ]

    def get_endings(self) -> Endings:
        offsets = [span.start for span in self._spans]
        return Endings.join([part.get_endings() for part in self._parts], offsets)

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        for index, part in enumerate(self._parts):
            if not part.can_restart:
                raise NotImplementedError(f"ConcatEnv cannot restart: env {index}, {part}, cannot")
        chosen = chosen_slots(self, slots)
        for part, span in zip(self._parts, self._spans):
            own = chosen[(span.start <= chosen) & (chosen < span.stop)] - span.start
            if len(own):
                offset = span.start // self.group_size
                part.restart(own, None if seed is None else whole_number("seed", seed) + offset)

    def render(self, slot: int = 0) -> Array:
        slot = whole_number("slot", slot, 0, self.num - 1)
        index = next(index for index, span in enumerate(self._spans) if slot < span.stop)
        return self._parts[index].render(slot - self._spans[index].start)

    def close(self) -> None:
        with ExitStack() as stack:  # closes them all, even if one raises
            for part in self._parts:
                stack.callback(part.close)


def _call_part(part: Env, span: slice, method: str, args: Any, kwargs: Any) -> Any:
    result = part.callmethod(
        method, *[values[span] for values in args], **{k: v[span] for k, v in kwargs.items()}
    )
    return [None] * part.num if result is None else result

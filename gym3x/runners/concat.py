"""Several envs side by side, as one batch."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.core.env import Step
from gym3x.core.foreign import as_env
from gym3x.core.slots import NO_SLOTS, slots_within
from gym3x.runners.split import Call, Facts, SplitEnv
from gym3x.types import Tree


class ConcatEnv(SplitEnv):
    """The slots of `envs`, one after another. Their spaces and teams must be equal.

    >>> from gym3x.testing import IdentityEnv
    >>> ConcatEnv([IdentityEnv(num=2, seed=0), IdentityEnv(num=3, seed=1)]).num
    5
    """

    waits_natively = gives_arrays_away = True

    def __init__(self, envs: Iterable[Any]) -> None:
        self.envs = list(envs)
        self._parts = [as_env(env) for env in self.envs]
        if not self._parts:
            raise ValueError("ConcatEnv needs at least one env")
        if len(set(map(id, self.envs))) < len(self.envs):
            raise ValueError("one env was given twice, and would be stepped twice")
        super().__init__([Facts.of(part) for part in self._parts])

    def _ask(self, calls: Mapping[int, Call]) -> list[Any]:
        return [call.on(self._parts[index]) for index, call in calls.items()]

    def observe(self) -> Step:
        rews, obs, firsts = zip(*[part.observe() for part in self._parts])
        return np.concatenate(rews), types_np.concat(obs), np.concatenate(firsts)

    def act(self, ac: Tree) -> None:
        ac = types_np.copy(self._check_action(ac))
        for part, span in zip(self._parts, self._spans):
            waiting = NO_SLOTS if self.waiting is None else slots_within(self.waiting, span)
            part._act_except(types_np.take(ac, span), waiting)

    def close(self) -> None:
        with ExitStack() as stack:  # closes them all, even if one raises
            for part in self._parts:
                stack.callback(part.close)

"""Keep one key of a dict observation."""

import dataclasses
from typing import Any

from gym3x.core.endings import Endings
from gym3x.core.env import Step
from gym3x.core.options import describe_unknown
from gym3x.core.wrapper import Wrapper
from gym3x.types import DictType


class ExtractDictObWrapper(Wrapper):
    """Shows `ob[key]` in place of `ob`.

    >>> from gym3x import testing, types
    >>> env = testing.TimingEnv(ob_space=types.DictType(lives=types.discrete_scalar(4)))
    >>> ExtractDictObWrapper(env, "lives").ob_space
    <TensorType: D4[]>
    """

    keeps_additions = True

    def __init__(self, env: Any, key: str) -> None:
        super().__init__(env)
        if not isinstance(self.ob_space, DictType):
            raise TypeError(f"ExtractDictObWrapper needs a dict observation, not {self.ob_space}")
        if key not in self.ob_space:
            raise ValueError(describe_unknown("observation key", key, map(str, self.ob_space)))
        self.ob_space = self.ob_space[key]
        self._key = key

    def observe(self) -> Step:
        rew, ob, first = self._inner.observe()
        return rew, ob[self._key], first

    def change_endings(self, endings: Endings) -> Endings:
        return dataclasses.replace(endings, final_ob=endings.final_ob[self._key])

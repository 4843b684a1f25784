"""Keep one key of a dict observation."""

from typing import Any

from gym3x.core.options import describe_unknown
from gym3x.types import DictType, Tree
from gym3x.wrappers.base.simple import ObservationWrapper


class ExtractDictObWrapper(ObservationWrapper):
    """Shows `ob[key]` in place of `ob`.

    >>> from gym3x import testing, types
    >>> env = testing.TimingEnv(ob_space=types.DictType(lives=types.discrete_scalar(4)))
    >>> ExtractDictObWrapper(env, "lives").ob_space
    <TensorType: D4[]>
    """

    gives_arrays_away = True
    must_match = ("_key",)

    def __init__(self, env: Any, key: str) -> None:
        super().__init__(env)
        if not isinstance(self.ob_space, DictType):
            raise TypeError(f"ExtractDictObWrapper needs a dict observation, not {self.ob_space}")
        if key not in self.ob_space:
            raise ValueError(describe_unknown("observation key", key, map(str, self.ob_space)))
        self.ob_space = self.ob_space[key]
        self._key = key

    def observation(self, ob: Tree) -> Tree:
        return ob[self._key]

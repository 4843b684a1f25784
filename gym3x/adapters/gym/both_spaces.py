"""Procgen's spaces as instances of both Gymnasium's classes and gym's. This imports gym."""

from abc import ABCMeta
from typing import Any

import gym
import gymnasium


class _InTurn(ABCMeta):
    """The libraries order their own bases differently, so Python finds no order by itself."""

    def mro(cls) -> list[type]:
        bases = dict.fromkeys(base for parent in cls.__bases__ for base in parent.__mro__[:-1])
        return [cls, *bases, object]


class _EqualToEither(metaclass=_InTurn):
    def __eq__(self, other: Any) -> bool:
        parents: Any = type(self).__bases__[1:]
        return any(isinstance(other, p) and p.__eq__(self, other) for p in parents)


class Discrete(_EqualToEither, gymnasium.spaces.Discrete, gym.spaces.Discrete): ...  # type: ignore[misc]


class Box(_EqualToEither, gymnasium.spaces.Box, gym.spaces.Box): ...  # type: ignore[misc]


class Dict(_EqualToEither, gymnasium.spaces.Dict, gym.spaces.Dict): ...  # type: ignore[misc]

"""Bases that keep every addition right, so that a wrapper states only its own change."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym3x.core.actions import action_checker
from gym3x.core.endings import Endings
from gym3x.core.env import Step
from gym3x.core.slots import mask_of
from gym3x.core.wrapper import Wrapper
from gym3x.types import Tree, ValType
from gym3x.types_np import Array


class ObservationWrapper(Wrapper):
    """Define `observation`, and pass `ob_space` if it changes. It is applied to `final_ob` too.

    >>> class Halved(ObservationWrapper):
    ...     def observation(self, ob):
    ...         return ob / 2
    """

    keeps_additions = True
    gives_arrays_away = False  # `observation` may return an array that it keeps

    def observation(self, ob: Tree) -> Tree:
        """Change a batch of any length, even 0, without keeping state."""
        raise NotImplementedError(f"{type(self).__name__} must define observation")

    def observe(self) -> Step:
        rew, ob, first = self._inner.observe()
        return rew, self.observation(ob), first

    def change_endings(self, endings: Endings) -> Endings:
        return dataclasses.replace(endings, final_ob=self.observation(endings.final_ob))


class ActionWrapper(Wrapper):
    """Define `action`, and pass `ac_space` if it changes. Actions are checked against it first."""

    keeps_additions = gives_arrays_away = True
    not_saved = ("_checked_space",)

    def __init__(self, env: Any, ac_space: ValType | None = None) -> None:
        super().__init__(env, ac_space=ac_space)
        self._checked_space: ValType | None = None

    def action(self, ac: Tree) -> Tree:
        """The inner env's action for this one, which is the caller's and must not be edited."""
        raise NotImplementedError(f"{type(self).__name__} must define action")

    def act(self, ac: Tree) -> None:
        if self._checked_space is not self.ac_space:  # a subclass may set it after __init__
            self._checked_space = self.ac_space
            self._check_action = action_checker(self.ac_space, self.num)
        super().act(self.action(self._check_action(ac)))


class RewardWrapper(Wrapper):
    """Define `reward`. Slots that have only just been made or restarted, or waited, show 0."""

    keeps_additions = gives_arrays_away = True

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._unpaid: Array | None = np.ones(self.num, bool)

    def reward(self, rew: Array) -> ArrayLike:
        """Change one step's rewards, without keeping state."""
        raise NotImplementedError(f"{type(self).__name__} must define reward")

    def observe(self) -> Step:
        rew, ob, first = self._inner.observe()
        changed = np.array(self.reward(rew), np.float32)
        if self._unpaid is not None:
            changed[self._unpaid & first] = 0
        return changed, ob, first

    def act(self, ac: Tree) -> None:
        super().act(ac)
        self._unpaid = None

    def _begin_anew(self, slots: Array) -> None:
        self._unpaid = mask_of(slots, self.num) | (False if self._unpaid is None else self._unpaid)
        super()._begin_anew(slots)

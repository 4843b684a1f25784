"""A recorded trajectory as an env, so that the viewer and recorders can show it."""

from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.core.env import Env, Step
from gym3x.types import DictType, Discrete, Integer, Real, TensorType, Tree, ValType, multimap
from gym3x.viewing.recording.trajectory_files import Trajectory


class ReplayEnv(Env):
    """Plays the trajectory over and over, whatever the actions."""

    def __init__(self, trajectory: Trajectory) -> None:
        super().__init__(_space_of(trajectory["ob"]), _space_of(trajectory["act"]), 1)
        self._trajectory, self._step, self._has_acted = trajectory, 0, False
        self.steps = len(trajectory["reward"])

    def recorded_action(self, ob: Tree, first: Any) -> Tree:
        """A policy that repeats what was played."""
        return types_np.take(self._trajectory["act"], [self._step])

    def act(self, ac: Tree) -> None:
        self._step, self._has_acted = (self._step + 1) % self.steps, True

    def observe(self) -> Step:
        rew = self._trajectory["reward"][self._step - 1] if self._has_acted else 0
        ob = multimap(lambda steps: steps[[self._step]], self._trajectory["ob"])
        return np.array([rew], np.float32), ob, np.array([self._step == 0])

    def get_info(self) -> list[dict[str, Any]]:
        return [dict(self._trajectory["info"][self._step])]


def _space_of(steps: Tree) -> ValType:
    if isinstance(steps, dict):
        return DictType({key: _space_of(part) for key, part in steps.items()})
    dtype = steps.dtype
    if dtype.kind == "f":
        return TensorType(Real(dtype.name), steps.shape[1:])
    is_byte = dtype in (np.uint8, bool)
    return TensorType(Discrete(256, "uint8") if is_byte else Integer(dtype.name), steps.shape[1:])

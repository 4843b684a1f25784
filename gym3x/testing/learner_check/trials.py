"""What a learner did on a probe: while it trained, and then with its trained policy."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gym3x.core.actions import as_array
from gym3x.policies import Player
from gym3x.testing.envs.probe_env import ProbeEnv
from gym3x.types import TensorType, Tree
from gym3x.types_np import Array

_SAMPLES, _FEWEST_STEPS = 1500, 120


class WatchedProbe(ProbeEnv):
    """Keeps what is played, which shows faults that a trained, greedy policy hides."""

    def __init__(self, name: str, /, *args: Any, **options: Any) -> None:
        super().__init__(name, *args, **options)
        assert isinstance(self.ac_space, TensorType)
        self._states = [np.zeros(0, np.int64)]
        self._actions = [np.zeros((0, self.ac_space.size))]

    def act(self, ac: Tree) -> None:
        states = self.state_numbers
        super().act(ac)
        actions = np.array(as_array(ac), float).reshape(self.num, -1)
        if self.waiting is not None:
            states, actions = (np.delete(rows, self.waiting, 0) for rows in (states, actions))
        self._states.append(states)
        self._actions.append(actions)

    def play(self) -> "Play":
        return Play(np.concatenate(self._states), np.concatenate(self._actions))


@dataclass(frozen=True)
class Play:
    """A row for each step of each slot, oldest first."""

    states: Array
    actions: Array
    """[rows, numbers in an action]."""


@dataclass(frozen=True)
class Trial:
    env: ProbeEnv
    training: Play
    """Empty if the learner trained on a copy of its env."""
    trained: Play
    values: Array | None
    """One for each row of `trained`."""
    mean_return: float
    """Of the trained policy's whole episodes."""

    @classmethod
    def run(cls, policy: Callable[..., Any], training: Play, env: WatchedProbe) -> "Trial":
        if not callable(policy):
            raise TypeError(f"train must return policy(ob, first), but returned {policy!r}")
        player, values, outcomes = Player(policy), [], []
        for _ in range(max(_FEWEST_STEPS, _SAMPLES // env.num)):
            result = player.answer(*env.observe()[1:])
            if not (isinstance(result, (tuple, list)) and len(result) == 2):
                kind = type(result).__name__
                raise TypeError(f"a policy must return (action, value or None), not one {kind}")
            env.act(result[0])
            if result[1] is not None:
                values.append(_one_a_slot(result[1], env.num))
            outcomes.append(env.observe()[::2])
        rewards, ends = map(np.array, zip(*outcomes))
        is_whole = np.cumsum(ends[::-1], axis=0)[::-1] > 0
        mean_return = float(rewards[is_whole].sum(dtype=float) / ends.sum())
        all_values = np.ravel(values) if len(values) == len(outcomes) else None
        return cls(env, training, env.play(), all_values, mean_return)

    def in_state(self, name: str, array: Array) -> Array:
        """The rows of `array` in which the trained policy was in this state."""
        return np.asarray(array[self.trained.states == self.env.states.index(name)])

    @property
    def score(self) -> float:
        """The mean return, from 0 at chance to 1 at best."""
        best, chance = self.env.optimal_return, self.env.chance_return
        return (self.mean_return - chance) / (best - chance)


def _one_a_slot(values: Any, num: int) -> Array:
    array = np.array(values.detach().cpu().numpy() if hasattr(values, "detach") else values, float)
    if array.size != num:
        raise ValueError(f"a policy must return one value a slot, not the shape {array.shape}")
    return array.ravel()

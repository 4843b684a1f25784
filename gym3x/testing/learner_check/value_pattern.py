"""Which wrong formula gives the values that a learner learned, on all the probes at once?

On one probe, a missing discount and a bonus for entropy can give the same numbers. Over rewards of
both signs at several distances, they cannot.
"""

from collections.abc import Iterable

import numpy as np

from gym3x.testing.learner_check.judges import learned_values
from gym3x.testing.learner_check.trials import Trial
from gym3x.types_np import Array

_FARTHEST = 16  # steps from any state to its episode's end
_LEFT_OVER = 0.4  # of the learner's error: the most that a formula may leave unexplained


def value_pattern(trials: Iterable[Trial], gamma: float) -> str | None:
    """The name of the formula that fits best, if any fits well."""
    got, lengths, rewards, lasts = _futures(trials)
    if not (len(got) and np.isfinite(got).all()):
        return None
    steps = np.arange(_FARTHEST)
    discounts = gamma**steps
    exact, later_steps = rewards @ discounts, lasts[:, 1:] @ discounts[1:]

    def lagging(copies: float) -> Array:
        """Each copy to a target network carries a reward one step back, and a soft update is such
        a copy at a random time."""
        means = copies * lengths[:, np.newaxis] / lengths.min()  # longer training makes more
        exactly = np.exp(-means) * means**steps / np.cumprod(np.maximum(steps, 1.0))
        at_least = 1 - np.cumsum(exactly, axis=1) + exactly
        return np.asarray((rewards * at_least) @ discounts)

    bonuses = np.geomspace(0.01, 10, 100)[:, np.newaxis]
    # A state's value holds its own step's bonus, and an action's value only those that follow.
    per_step = np.concatenate([bonuses * later_steps, bonuses * (1 + later_steps)])
    untrained = np.linspace(-0.5, 0.5, 41)[:, np.newaxis] * lasts[:, 1]
    formulas = {
        "undiscounted": [rewards.sum(axis=1)],
        "overdiscounted": [rewards @ (g * gamma) ** steps for g in np.linspace(0.3, 0.99, 70)],
        "next reward only": rewards[:, 0] + untrained,
        "own reward for ever": [rewards[:, 0] / (1 - min(gamma, 0.99) * lasts[:, 1])],
        "lagging": [lagging(copies) for copies in np.geomspace(0.3, 20, 70)],
        "scaled": np.geomspace(0.05, 100, 400)[:, np.newaxis] * exact,
        "bonus": exact + per_step,
        "penalty": exact - per_step,
    }
    left = {name: np.linalg.norm(got - rows, axis=1).min() for name, rows in formulas.items()}
    best = min(left, key=left.__getitem__)
    return best if left[best] < _LEFT_OVER * np.linalg.norm(got - exact) else None


def _futures(trials: Iterable[Trial]) -> tuple[Array, Array, Array, Array]:
    """For each state: its learned value, its probe's length of training, each coming step's
    reward, and whether that step comes."""
    got, lengths, futures = [], [], []
    for trial in trials:
        if trial.env.name == "truncation":  # a second bug there must not hide the first
            continue
        for state, value in learned_values(trial).items():
            future, at = np.zeros((2, _FARTHEST)), state
            for step in range(_FARTHEST):
                move = trial.env.probe.nodes[at].moves[0]
                future[:, step] = move.pays, 1
                if move.goes is None:
                    break
                at = move.goes
            got.append(value)
            lengths.append(max(len(trial.training.states), 1))
            futures.append(future)
    rewards, lasts = np.reshape(futures, (-1, 2, _FARTHEST)).swapaxes(0, 1)
    return np.array(got), np.array(lengths), rewards, lasts

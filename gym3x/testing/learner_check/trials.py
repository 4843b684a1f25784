"""Run a trained policy on a probe, and judge what it shows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gym3x.policies import Player
from gym3x.testing.envs.probe_env import ProbeEnv
from gym3x.types_np import Array

PASS, FAIL, SKIPPED, ERROR = "pass", "FAIL", "skipped", "ERROR"
_SAMPLES, _FEWEST_STEPS = 1500, 120
_TOLERANCE = 0.15
_GOOD_ENOUGH = 0.8  # of the way from the chance return to the best


@dataclass(frozen=True)
class Finding:
    probe: str
    verdict: str
    expected: str = ""
    got: str = ""
    signs: tuple[str, ...] = ()
    """How it failed, in words that `diagnosis` knows."""
    traceback: str = field(default="", repr=False)


@dataclass(frozen=True)
class Trial:
    """[steps, slots] of each."""

    env: ProbeEnv
    states: Array
    actions: Array
    values: Array | None
    rewards: Array
    ends: Array

    @classmethod
    def run(cls, policy: Callable[..., Any], env: ProbeEnv) -> "Trial":
        if not callable(policy):
            raise TypeError(f"train must return policy(ob, first), but returned {policy!r}")
        rows, player = [], Player(policy)
        for _ in range(max(_FEWEST_STEPS, _SAMPLES // env.num)):
            states, result = env.state_numbers, player.answer(*env.observe()[1:])
            if not (isinstance(result, (tuple, list)) and len(result) == 2):
                kind = type(result).__name__
                raise TypeError(f"a policy must return (action, value or None), not one {kind}")
            env.act(result[0])
            action, value = (None if part is None else _column(part, env.num) for part in result)
            rows.append((states, action, value, *env.observe()[::2]))
        columns: list[Any] = [
            None if any(row is None for row in column) else np.array(column)
            for column in zip(*rows)
        ]
        return cls(env, *columns)

    def in_state(self, name: str, array: Array) -> Array:
        return np.asarray(array[self.states == self.env.states.index(name)])

    def score(self) -> tuple[float, float]:
        """The mean return of whole episodes; and the same, from 0 at chance to 1 at best."""
        is_whole = np.cumsum(self.ends[::-1], axis=0)[::-1] > 0
        mean = float(self.rewards[is_whole].sum(dtype=float) / self.ends.sum())
        best, chance = self.env.optimal_return, self.env.chance_return
        return mean, (mean - chance) / (best - chance)


def _column(part: Any, num: int) -> Array:
    array = np.array(part.detach().cpu().numpy() if hasattr(part, "detach") else part, float)
    if array.size != num:
        raise ValueError(f"a policy must return one value a slot, not the shape {array.shape}")
    return array.ravel()


def judge_return(trial: Trial) -> Finding:
    mean, score = trial.score()
    verdict = PASS if score >= _GOOD_ENOUGH else FAIL
    signs = ("worst",) * (score <= -_GOOD_ENOUGH)
    signs += ("one action",) * (len(np.unique(trial.actions > 0)) == 1)
    return Finding(
        trial.env.name, verdict, f"return {trial.env.optimal_return:.2f}", f"{mean:.2f}", signs
    )


def judge_values(trial: Trial, gamma: float) -> Finding:
    name, exact_values = trial.env.name, trial.env.values(gamma)
    exact_values.pop("A cut", None)  # the learner cannot tell it from A
    exact = np.array(list(exact_values.values()))
    shown = np.s_[:] if len(exact) <= 5 else [0, len(exact) // 2, -1]
    expected = f"values {_words(exact[shown])}"
    if trial.values is None:
        return Finding(name, SKIPPED, expected, "no values")
    with np.errstate(all="ignore"):
        got = np.array([trial.in_state(state, trial.values).mean() for state in exact_values])
        tolerance = _TOLERANCE
        if name == "discounting":  # it must tell this gamma from none at all, if it can
            tolerance = float(np.clip((1 - exact[0]) / 2, _TOLERANCE / 2, _TOLERANCE))
        if np.all(np.abs(got - exact) <= tolerance):
            if name == "discounting" and gamma < 1 and 1 - exact[0] < 1.5 * tolerance:
                return Finding(name, SKIPPED, expected, "gamma is too near 1 to tell")
            return Finding(name, PASS, expected, _words(got[shown]))
        return Finding(name, FAIL, expected, _words(got[shown]), _signs(name, got, exact, gamma))


def _signs(name: str, got: Array, exact: Array, gamma: float) -> tuple[str, ...]:
    if not np.isfinite(got).all():
        return ("not finite",)

    def near(values: Any, pattern: Any) -> bool:
        return bool(np.all(np.abs(values - np.array(pattern)) <= 0.25))

    signs = {"flat": len(got) > 1 and np.ptp(got) < 0.35 * np.ptp(exact)}
    if name == "constant_value":
        signs |= {"too high": got[0] > 1.5, "too low": got[0] < 1}
    elif name == "discounting":
        is_anchored = near(got[-1], 1)
        signs = {
            "undiscounted": is_anchored and got[0] > exact[0] and near(got.max(), 1),
            "overdiscounted": is_anchored and got[0] < exact[0],
        }
    elif name == "truncation" and near(got[1:], exact[1:]):
        signs = {"as ending": -0.2 * gamma <= got[0] < gamma, "as next": got[0] < -0.2 * gamma}
    elif name == "episode_boundary":
        signs |= {"leak": got[1] > 0.4 * gamma}
    elif name == "reward_timing":
        signs |= {"shifted": np.ptp(got) > 0.6 and got.argmin() != exact.argmin()}
    scale = got @ exact / (exact @ exact)
    signs["scaled"] = scale > 0.02 and np.all(np.abs(got / scale - exact) <= _TOLERANCE)
    return tuple(sign for sign, is_seen in signs.items() if is_seen)


def judge_forgetting(trial: Trial) -> Finding:
    """The two kinds of "after" state are the same episode, so only chance may part the outputs."""
    widest, differs = 0.0, False
    for outputs in (trial.actions, trial.values):
        if outputs is not None:
            a, b = (trial.in_state(f"after{cue}", outputs) for cue in range(2))
            gap = float(abs(a.mean() - b.mean()))
            differs |= not gap <= 1e-3 + 5 * np.sqrt(a.var() / len(a) + b.var() / len(b))
            widest = max(widest, gap)
    got = f"differ by {widest:.2g}" if differs else "the same"
    return Finding(trial.env.name, FAIL if differs else PASS, "the same outputs", got)


def _words(values: Array) -> str:
    return " ".join(
        f"{round(value, 2) + 0.0:.2f}" if abs(value) < 1e3 else f"{value:.2g}" for value in values
    )

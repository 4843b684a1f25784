"""From a trial to a verdict, with the signs that say how it went wrong."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gym3x.testing.envs.probe_env import ProbeEnv
from gym3x.testing.learner_check.trials import Trial
from gym3x.testing.probes import Move
from gym3x.types_np import Array

PASS, FAIL, SKIPPED, ERROR = "pass", "FAIL", "skipped", "ERROR"
NO_VALUES, GAMMA_NEAR_ONE = "no values", "gamma is too near 1 to tell"
_VALUE_TOLERANCE = 0.15
_GOOD_ENOUGH = 0.8  # of the way from the chance return to the best
_MOSTLY = 2 / 3  # a policy that samples may still make the other choice now and then
_CLEAR_GAP = 0.2  # the least difference between two actions' worths that a learner must see
_AIM_TOLERANCE = 0.25  # with the bounds at -1 and 1, as in the next two
_FAR_OUTSIDE, _NEAR_A_BOUND = 4.0, 0.99
_PILE = 0.15  # of the actions, against one bound; a uniform policy has 0.005 there
_FEW_ACTIONS = 16


@dataclass(frozen=True)
class Finding:
    probe: str
    verdict: str
    expected: str = ""
    got: str = ""
    signs: tuple[str, ...] = ()
    """How the learner behaved, in words that the known bugs use."""
    traceback: str = field(default="", repr=False)


def _finding(trial: Trial, passes: Any, expected: str, got: str, signs: dict[str, Any]) -> Finding:
    seen = tuple(sign for sign, is_seen in signs.items() if is_seen)
    return Finding(trial.env.name, PASS if passes else FAIL, expected, got, seen)


def _words(values: Array) -> str:
    return " ".join(
        f"{round(value, 2) + 0.0:.2f}" if abs(value) < 1e3 else f"{value:.2g}" for value in values
    )


def judge_return(trial: Trial) -> Finding:
    tries = np.zeros((len(trial.env.states), 2))
    np.add.at(tries, (trial.training.states, trial.env.choices(trial.training.actions)), 1)
    signs = {"worst": trial.score <= -_GOOD_ENOUGH, "unexplored": tries.min() < tries.mean() / 25}
    expected = f"return {trial.env.optimal_return:.2f}"
    return _finding(trial, trial.score >= _GOOD_ENOUGH, expected, f"{trial.mean_return:.2f}", signs)


def learned_values(trial: Trial) -> dict[str, float]:
    """Each state's mean value. The learner cannot tell "A cut" from "A", so it is left out."""
    assert trial.values is not None
    states = [state for state in trial.env.states if state != "A cut"]
    with np.errstate(all="ignore"):
        return {state: float(trial.in_state(state, trial.values).mean()) for state in states}


def judge_values(trial: Trial, gamma: float) -> Finding:
    name, learned = trial.env.name, learned_values(trial)
    got = np.array(list(learned.values()))
    exact = np.array([trial.env.values(gamma)[state] for state in learned])
    shown = np.s_[:] if len(exact) <= 5 else [0, len(exact) // 2, -1]
    expected, tolerance = f"values {_words(exact[shown])}", _VALUE_TOLERANCE
    if name == "discounting":  # it must tell this gamma from none at all, if it can
        tolerance = float(np.clip((1 - exact[0]) / 2, tolerance / 2, tolerance))
    passes = np.all(np.abs(got - exact) <= tolerance)
    if passes and name == "discounting" and gamma < 1 and 1 - exact[0] < 1.5 * tolerance:
        return Finding(name, SKIPPED, expected, GAMMA_NEAR_ONE)
    signs = {} if passes else _value_signs(name, got, exact, gamma)
    return _finding(trial, passes, expected, _words(got[shown]), signs)


def _value_signs(name: str, got: Array, exact: Array, gamma: float) -> dict[str, Any]:
    if not np.isfinite(got).all():
        return {"not finite": True}
    signs = {"flat": np.ptp(got) < 0.35 * np.ptp(exact) and abs(got.mean() - exact.mean()) < 0.6}
    if name == "constant_value":
        signs |= {"too high": got[0] > 1.4, "too low": got[0] < 1}
    elif name == "observed_value":
        signs |= {"stretched": got[0] > 1.4 and got[1] < -1.4}
    elif name == "truncation" and np.all(np.abs(got - exact)[1:] <= 0.25):
        signs |= {"as ending": -0.2 <= got[0] / gamma < 0.6, "as next": got[0] / gamma < -0.2}
    elif name == "episode_boundary":
        signs |= {"leak": got[1] > 0.4 * gamma}
    elif name == "reward_timing":
        signs |= {"shifted": np.ptp(got) > 0.6 and got.argmin() != exact.argmin()}
        signs |= {"late": got[-1] < -0.6}
    return signs


def _worths(env: ProbeEnv, gamma: float) -> Array:
    """[states, actions]: each action's exact discounted value, or minus infinity if illegal."""
    values = env.values(gamma)

    def worth(move: Move) -> float:
        later = gamma * values[move.goes] if move.goes else 0
        return move.pays + later if move.is_legal else -np.inf

    return np.array([[worth(move) for move in node.moves] for node in env.probe.nodes.values()])


def is_clear(env: ProbeEnv, gamma: float) -> bool:
    """Whether the better action of a two-way choice is better by enough to insist on it."""
    return bool(np.ptp(_worths(env, gamma), axis=1).max() >= _CLEAR_GAP)


def judge_choices(trial: Trial, gamma: float) -> Finding:
    """In every state, the action must be the one with the highest discounted value."""
    env, trained = trial.env, trial.trained
    worths = _worths(env, gamma)
    is_best = np.isclose(worths, worths.max(axis=1, keepdims=True))
    is_right = is_best[trained.states, env.choices(trained.actions)]
    wrong = {
        env.probe.nodes[state].shows: None
        for state in env.states
        if len(rows := trial.in_state(state, is_right)) and rows.mean() < _MOSTLY
    }
    signs = {f"only {next(iter(wrong))}": True} if len(wrong) == 1 else {"wrong": len(wrong)}
    got = f"wrong at {', '.join(wrong)}" if wrong else "the best"
    for when, play in (("in training", trial.training), ("after training", trained)):
        if illegal := np.count_nonzero(np.isinf(worths[play.states, env.choices(play.actions)])):
            return _finding(
                trial, False, "legal actions", f"{illegal} illegal {when}", {"illegal": True}
            )
    return _finding(trial, not wrong, "the best choices", got, signs)


def _second_half(trial: Trial) -> Array:
    """The continuous actions of the second half of training, rescaled."""
    return trial.env.rescaled(trial.training.actions[len(trial.training.actions) // 2 :])


def _narrowed(trial: Trial) -> bool:
    """Whether the noise in one state's actions shrank to nothing within half of training.

    A learner that never had any noise goes straight from its random warm-up to none.
    """
    actions = trial.env.rescaled(trial.training.actions[trial.training.states == 0])[:, 0]
    if len(actions) < 1000:
        return False
    noise = np.median(np.abs(np.diff(actions))[: (len(actions) - 1) // 32 * 32].reshape(-1, 32), 1)
    was_slight = np.any((noise > 1e-4) & (noise < 0.1))
    return bool(was_slight and np.quantile(noise[len(noise) // 2 :], 0.9) < 0.03)


def judge_aim(trial: Trial) -> Finding:
    """Every number of the action must come close to its best value."""
    env, played = trial.env, trial.env.rescaled(trial.training.actions)
    nodes = env.probe.nodes
    aims = np.array([node.aim for node in nodes.values()])
    low, high = np.transpose(env.probe.bounds)
    means = np.array([trial.in_state(state, trial.trained.actions).mean(0) for state in nodes])
    misses = np.abs(env.rescaled(means) - aims)
    shown = np.s_[:] if aims.shape[1] == 1 else misses.max(axis=1).argmax()
    expected = f"actions {_words(np.ravel((low + (aims + 1) / 2 * (high - low))[shown]))}"
    signs, late = {"narrowed": _narrowed(trial)}, _second_half(trial)
    if np.count_nonzero(np.abs(late) > _FAR_OUTSIDE) > late.size / 2:
        return _finding(trial, False, expected, "far outside the bounds in training", signs)
    passes = misses.max() <= _AIM_TOLERANCE
    if not passes and 1 < len(np.unique(played)) <= _FEW_ACTIONS * aims.shape[1]:
        # It picks from a coarse grid by design, so the best of that grid is all that it can find.
        nearest = np.abs(played - aims[:, np.newaxis]).min(axis=1)
        if nearest.max() > _AIM_TOLERANCE / 2 and np.abs(played).max() <= 1:
            return Finding(env.name, SKIPPED, expected, "it plays only a few fixed actions")
    return _finding(trial, passes, expected, _words(np.ravel(means[shown])), signs)


def judge_spread(trial: Trial) -> Finding:
    """Without tanh's correction a Gaussian's entropy has no limit, so it widens as far as it can.

    Its squashed tails then pile up just inside both bounds. Clipped tails lie exactly on them.
    """
    late, expected = _second_half(trial), "no pile at both bounds"
    if not len(late):
        return Finding(trial.env.name, SKIPPED, expected, "its training was not seen")
    shares = [np.mean((side > _NEAR_A_BOUND) & (side < 1)) for side in (-late, late)]
    is_piled = min(shares) > _PILE
    got = f"{shares[0]:.0%} and {shares[1]:.0%} there"
    return _finding(trial, not is_piled, expected, got, {"narrowed": _narrowed(trial)})


def judge_forgetting(trial: Trial) -> Finding:
    """The two kinds of "after" state are the same episode, so only chance may part the outputs."""
    widest, differs = 0.0, False
    for outputs in (trial.trained.actions, trial.values):
        if outputs is not None:
            a, b = (trial.in_state(f"after{cue}", outputs) for cue in range(2))
            gap = float(abs(a.mean() - b.mean()))
            differs |= not gap <= 1e-3 + 5 * np.sqrt(a.var() / len(a) + b.var() / len(b))
            widest = max(widest, gap)
    got = f"differ by {widest:.2g}" if differs else "the same"
    return _finding(trial, not differs, "the same outputs", got, {})

"""Train a user's learner on each probe, and name the bug."""

import dataclasses
import inspect
import math
import traceback
from collections.abc import Callable
from typing import Any

from gym3x.core.options import finite_number, one_of, whole_number
from gym3x.testing.envs.probe_env import ACTIONS, OBSERVATIONS, ProbeEnv
from gym3x.testing.learner_check import trials
from gym3x.testing.learner_check.report import LearnerReport
from gym3x.testing.learner_check.trials import ERROR, FAIL, PASS, SKIPPED, Finding, Trial
from gym3x.testing.probes import PROBES, telling_delay

Train = Callable[..., Callable[..., Any]]
DELAYS = (1, 2, 4, 8, 16)
_STEPS_A_SLOT, _USUAL_SLOTS = 1000, 16
_HARDER = {"discounting": 2, "delayed_reward": 2, "action_timing": 1.5, "exploration": 2}
_JUDGED_BY_RETURN = ("contextual_bandit", "delayed_reward", "action_timing", "exploration")


def check_learner(
    train: Train,
    gamma: float = 0.9,
    observations: str = "vector",
    actions: str = "discrete",
    recurrent: bool = False,
    num: int = 16,
    seed: int = 0,
    budget: float = 1.0,
    verbose: bool = True,
    on_probe: Callable[[str], None] = lambda name: None,
) -> LearnerReport:
    """Find out whether a learner is broken, and where.

    Args:
        train: `train(env, *, steps, gamma, seed)` learns for about `steps` slot-steps, and returns
            `policy(ob, first) -> (action, value)`, greedy, over the same `num` slots. If `value` is
            None, the probes of values are skipped.
        gamma: from 0.5 to 1. Above 0.99, a missing discount is too small to see.
        observations: "vector", "discrete" or "image".
        actions: "discrete" or "continuous".
        recurrent: also probe memory.
        budget: multiplies every probe's `steps`.
        verbose: print the report.
        on_probe: is told each probe's name before it starts.
    """
    if not callable(train):
        raise TypeError(f"train must be a function, not {train!r}")
    try:
        inspect.signature(train).bind("env", steps=1, gamma=1, seed=1)
    except TypeError as error:
        raise TypeError(
            f"a learner must be train(env, *, steps, gamma, seed), which this is not: {error}. "
            "To check an env, call gym3x.check_env."
        ) from None
    examiner = _Examiner(
        train,
        finite_number("gamma", gamma, 0.5, 1),
        one_of("observations", observations, OBSERVATIONS),
        one_of("actions", actions, ACTIONS),
        whole_number("num", num, least=1),
        whole_number("seed", seed),
        finite_number("budget", budget, 1e-3, 1e6),
    )
    findings = []
    for name in probes_for(recurrent):
        on_probe(name)
        try:
            findings.append(examiner.examine(name))
        except (Exception, SystemExit) as error:
            findings.append(
                Finding(name, ERROR, "", type(error).__name__, (), traceback.format_exc())
            )
    report = LearnerReport(tuple(findings), examiner.longest_delay if recurrent else None)
    if verbose:
        print(report)
    return report


def probes_for(recurrent: bool) -> list[str]:
    return [name for name in PROBES if recurrent or not name.startswith("memory")]


@dataclasses.dataclass
class _Examiner:
    train: Train
    gamma: float
    observations: str
    actions: str
    num: int
    seed: int
    budget: float
    longest_delay: int = 0
    gives_values: bool = True

    def examine(self, name: str) -> Finding:
        if name == "bandit":  # both ways, so that an untrained policy cannot be right by luck
            both = (self._trial(name, best_action=action) for action in range(2))
            return trials.judge_return(min(both, key=Trial.score))
        if name in _JUDGED_BY_RETURN:
            return trials.judge_return(self._trial(name))
        if name == "memory":
            return self._climb_ladder()
        if name == "memory_reset":
            return trials.judge_forgetting(self._trial(name))
        if not self.gives_values:
            return Finding(name, SKIPPED, "values", "no values")
        options = {"delay": telling_delay(self.gamma)} if name == "discounting" else {}
        trial = self._trial(name, **options)
        self.gives_values = trial.values is not None
        return trials.judge_values(trial, self.gamma)

    def _climb_ladder(self) -> Finding:
        for delay in DELAYS:
            if trials.judge_return(self._trial("memory", delay=delay)).verdict != PASS:
                break
            self.longest_delay = delay
        verdict = PASS if self.longest_delay else FAIL
        return Finding("memory", verdict, "delay 1 or more", f"delay {self.longest_delay}")

    def _trial(self, name: str, **options: int) -> Trial:
        def make(seed: int) -> ProbeEnv:
            return ProbeEnv(name, self.num, seed, self.observations, self.actions, **options)

        effort = 1 + options["delay"] / 4 if name == "memory" else _HARDER.get(name, 1)
        # Most learners update once a step or a rollout, however many slots that holds.
        steps = math.ceil(_STEPS_A_SLOT * max(self.num, _USUAL_SLOTS) * effort * self.budget)
        policy = self.train(make(self.seed), steps=steps, gamma=self.gamma, seed=self.seed)
        return Trial.run(policy, make(self.seed + self.num))

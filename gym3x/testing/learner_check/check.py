"""Train a user's learner on each probe, and name the bug."""

import dataclasses
import inspect
import math
import traceback
from collections.abc import Callable, Collection
from typing import Any

from gym3x.core.options import finite_number, flag, one_of, whole_number
from gym3x.core.seeding import world_seed
from gym3x.testing.envs.probe_env import OBSERVATIONS, ProbeEnv
from gym3x.testing.learner_check import judges
from gym3x.testing.learner_check.judges import ERROR, FAIL, PASS, SKIPPED, Finding
from gym3x.testing.learner_check.report import LearnerReport
from gym3x.testing.learner_check.trials import Trial, WatchedProbe
from gym3x.testing.learner_check.value_pattern import value_pattern
from gym3x.testing.probes import PROBES, telling_delay

Train = Callable[..., Callable[..., Any]]
DELAYS = (1, 2, 4, 8, 16)
_STEPS_A_SLOT, _USUAL_SLOTS = 1000, 16
_HARDER = {
    **dict.fromkeys(("action_timing", "several_dimensions", "uneven_bounds"), 1.5),
    **dict.fromkeys(("discounting", "delayed_reward", "exploration", "impatience", "patience"), 2),
}
_ACTION_COST = 0.2
"""A sign alone gives no slope, so an actor that follows one would stay at the first bound that it
reached. This draws it back to where it can see both choices, and favours neither."""
_MOST_RETRIED = 3  # more failures than this are not bad luck, and would take long to repeat
_STAND_INS = {
    "discounting": ("impatience", "patience"),
    "truncation": ("truncation_choice",),
    "episode_boundary": ("boundary_choice",),
}
"""For a learner without values, the probes that ask the same of its actions."""
_CHOICES = [name for names in _STAND_INS.values() for name in names]
_BY_RETURN = ("contextual_bandit", "delayed_reward", "action_timing", "exploration")
_BY_AIM = ("inner_optimum", "several_dimensions", "uneven_bounds")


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
    *,
    masks: bool = False,
    multi_agent: bool = False,
    skip: Collection[str] = (),
) -> LearnerReport:
    """Find out whether a learner is broken, and where.

    Args:
        train: `train(env, *, steps, gamma, seed)` learns for about `steps` slot-steps, and returns
            `policy(ob, first) -> (action, value)`, greedy, over the same `num` slots. If `value` is
            None, discounting and endings are judged by its actions.
        gamma: from 0.5 to 1. Near 1, a wrong discount is too small to see.
        observations: "vector", "discrete" or "image".
        actions: "discrete"; "continuous", for one number from -1 to 1; or "box", which adds probes
            with several numbers and other bounds.
        recurrent: also probe memory.
        budget: multiplies every probe's `steps`.
        verbose: print the report.
        on_probe: is told each probe's name before it starts.
        masks: also probe three actions, with observations that are dicts of `ob` and `action_mask`.
        multi_agent: also probe worlds of two rival agents, one a slot.
        skip: the names of probes that the learner is not meant to pass.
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
    names = probes_for(actions, recurrent, masks, multi_agent)
    examiner = _Examiner(
        train,
        finite_number("gamma", gamma, 0.5, 1),
        one_of("observations", observations, OBSERVATIONS),
        "discrete" if actions == "discrete" else "continuous",
        whole_number("num", num, least=1),
        whole_number("seed", seed),
        finite_number("budget", budget, 1e-3, 1e6),
        [one_of("probe", name, PROBES) for name in ([skip] if isinstance(skip, str) else skip)],
    )
    findings = {}
    for name in names:
        on_probe(name)
        findings[name] = examiner.examine(name)
        if findings[name].got == judges.NO_VALUES:
            findings |= {other: examiner.examine(other) for other in _STAND_INS.get(name, ())}
    failed = [name for name, finding in findings.items() if finding.verdict == FAIL]
    if len(failed) <= _MOST_RETRIED:
        # A bug is still there with other worlds and more steps. Bad luck and slowness are not.
        examiner.seed, examiner.budget = world_seed(seed, 2 * num + 2), 3 * budget
        for name in failed:
            again = examiner.examine(name)
            if again.verdict == PASS:
                again = dataclasses.replace(again, got=f"{again.got} (second try)")
            findings[name] = again
    report = LearnerReport(
        tuple(findings.values()),
        examiner.longest_delay if recurrent else None,
        value_pattern(examiner.value_trials.values(), gamma),
    )
    if verbose:
        print(report)
    return report


def probes_for(actions: str, recurrent: bool, masks: bool, multi_agent: bool) -> list[str]:
    """The probes that these options ask for. None has a space that the learner did not accept."""
    one_of("actions", actions, ("discrete", "continuous", "box"))
    if flag("masks", masks) and actions != "discrete":
        raise ValueError(f"masks need discrete actions, not {actions}")
    is_wanted = {
        **dict.fromkeys(_CHOICES, False),
        **dict.fromkeys(("memory", "memory_reset"), recurrent),
        **dict.fromkeys(("inner_optimum", "indifference"), actions != "discrete"),
        **dict.fromkeys(("several_dimensions", "uneven_bounds"), actions == "box"),
        "action_mask": masks,
        "two_agents": flag("multi_agent", multi_agent),
    }
    return [name for name in PROBES if is_wanted.get(name, True)]


@dataclasses.dataclass
class _Examiner:
    train: Train
    gamma: float
    observations: str
    actions: str
    num: int
    seed: int
    budget: float
    skip: Collection[str]
    longest_delay: int = 0
    gives_values: bool = True
    value_trials: dict[str, Trial] = dataclasses.field(default_factory=dict)

    def examine(self, name: str) -> Finding:
        if name in self.skip:
            return Finding(name, SKIPPED, "", "as asked")
        try:
            return self._judge(name)
        except (Exception, SystemExit) as error:
            return Finding(name, ERROR, "", type(error).__name__, (), traceback.format_exc())

    def _judge(self, name: str) -> Finding:
        if name == "bandit":  # both ways, so that an untrained policy cannot be right by luck
            both = (self._trial(name, best_action=action) for action in range(2))
            return judges.judge_return(min(both, key=lambda trial: trial.score))
        if name in _BY_RETURN:
            return judges.judge_return(self._trial(name))
        if name in _BY_AIM:
            return judges.judge_aim(self._trial(name))
        if name in (*_CHOICES, "action_mask", "two_agents"):
            return self._judge_choices(name)
        if name == "indifference":
            return judges.judge_spread(self._trial(name))
        if name == "memory":
            return self._climb_ladder()
        if name == "memory_reset":
            return judges.judge_forgetting(self._trial(name))
        return self._judge_values(name)

    def _judge_values(self, name: str) -> Finding:
        if self.gives_values:
            options = {"delay": telling_delay(self.gamma)} if name == "discounting" else {}
            trial = self._trial(name, **options)
            self.gives_values = trial.values is not None
        if not self.gives_values:
            return Finding(name, SKIPPED, "values", judges.NO_VALUES)
        self.value_trials[name] = trial
        return judges.judge_values(trial, self.gamma)

    def _judge_choices(self, name: str) -> Finding:
        options: dict[str, Any] = {"gamma": self.gamma} if name in _STAND_INS["discounting"] else {}
        if options and not judges.is_clear(ProbeEnv(name, **options), self.gamma):
            return Finding(name, SKIPPED, "the best choices", judges.GAMMA_NEAR_ONE)
        return judges.judge_choices(self._trial(name, **options), self.gamma)

    def _climb_ladder(self) -> Finding:
        for delay in DELAYS:
            if judges.judge_return(self._trial("memory", delay=delay)).verdict != PASS:
                break
            self.longest_delay = delay
        verdict = PASS if self.longest_delay else FAIL
        return Finding("memory", verdict, "delay 1 or more", f"delay {self.longest_delay}")

    def _trial(self, name: str, **options: Any) -> Trial:
        num = self.num + self.num % 2 if name == "two_agents" else self.num
        options |= {"observations": self.observations, "actions": self.actions}
        effort = 1 + options["delay"] / 4 if name == "memory" else _HARDER.get(name, 1)
        # Most learners update once a step or a rollout, however many slots that holds.
        steps = math.ceil(_STEPS_A_SLOT * max(num, _USUAL_SLOTS) * effort * self.budget)
        env = WatchedProbe(name, num, self.seed, action_cost=_ACTION_COST, **options)
        policy = self.train(env, steps=steps, gamma=self.gamma, seed=self.seed)
        return Trial.run(
            policy, env.play(), WatchedProbe(name, num, world_seed(self.seed, num), **options)
        )

"""From the whole pattern of a learner's failures to the bugs that would cause it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from gym3x.testing.learner_check.trials import FAIL, PASS, Finding

_ONE_STEP_VALUES = "constant_value observed_value"
_LONG_VALUES = "discounting truncation episode_boundary reward_timing slot_mixing"
_VALUES = f"{_ONE_STEP_VALUES} {_LONG_VALUES}"
_CONTEXTS = "contextual_bandit delayed_reward action_timing memory exploration"
_ACTIONS = f"bandit {_CONTEXTS}"
_CHANCE_OF_FAILING = {"breaks": 0.9, "may_break": 0.5, "spares": 0.04}
_FITS, _MISFITS = math.log(12), math.log(0.1)  # a telltale sign that is seen, or is missing
_MOST_NAMED, _WORTH_NAMING = 3, 9.0  # in log likelihood, behind the best


@dataclass(frozen=True)
class Bug:
    name: str
    where_to_look: str
    breaks: str
    may_break: str = ""
    telltales: tuple[str, ...] = ()
    """Ways of failing, as "probe: sign" or several joined by " + ". One is expected."""

    def log_likelihood(self, findings: Sequence[Finding]) -> float:
        total, signs, judged = 0.0, set(), set()
        for finding in findings:
            if finding.verdict in (PASS, FAIL):
                kinds = (
                    k for k in ("breaks", "may_break") if finding.probe in getattr(self, k).split()
                )
                chance = _CHANCE_OF_FAILING[next(kinds, "spares")]
                total += math.log(chance if finding.verdict == FAIL else 1 - chance)
                signs |= {f"{finding.probe}: {sign}" for sign in finding.signs}
                judged.add(finding.probe)
        if any(signs >= set(telltale.split(" + ")) for telltale in self.telltales):
            return total + _FITS
        return total + _MISFITS * any(sign.split(":")[0] in judged for sign in self.telltales)


BUGS = (
    Bug(
        "no discount",
        "Is the gamma that train is given used in the returns or the bootstrap?",
        "discounting",
        "truncation slot_mixing reward_timing",
        ("discounting: undiscounted",),
    ),
    Bug(
        "discount too strong, or no credit over time",
        "Is gamma applied twice, or lambda in its place? Is the next value added, and are returns "
        "summed from the last step back?",
        "discounting",
        "delayed_reward truncation reward_timing slot_mixing exploration memory",
        ("discounting: overdiscounted",),
    ),
    Bug(
        "truncation treated as termination",
        "Where get_endings().truncated is true, add gamma times the value of final_ob.",
        "truncation",
        telltales=("truncation: as ending",),
    ),
    Bug(
        "truncation bootstrapped from the next episode",
        "After a cut, observe() shows the next episode. Bootstrap from get_endings().final_ob.",
        "truncation",
        telltales=("truncation: as next",),
    ),
    Bug(
        "bootstrap across episodes",
        "Where `first` is true after a step, the next value and the running return count as 0.",
        _VALUES,
        "delayed_reward exploration memory action_timing",
        ("constant_value: too high + episode_boundary: leak",),
    ),
    Bug(
        "termination treated as truncation",
        "Bootstrap from final_ob only where get_endings().truncated is true.",
        f"{_ONE_STEP_VALUES} discounting truncation slot_mixing",
        "episode_boundary reward_timing delayed_reward exploration memory",
        ("constant_value: too high",),
    ),
    Bug(
        "`first` off by one",
        "The `first` that ends step t is from the observe() after its act(), not the one before.",
        "discounting episode_boundary slot_mixing",
        "truncation reward_timing delayed_reward exploration memory action_timing",
        ("episode_boundary: leak",),
    ),
    Bug(
        "reward off by one",
        "The reward for step t comes from the observe() after its act(), not the one before.",
        f"observed_value {_LONG_VALUES}",
        _ACTIONS,
        ("reward_timing: shifted",),
    ),
    Bug(
        "stale observation",
        "Store a copy of the observation that the action was chosen from: not the next one, the "
        "one before, or a buffer that is written again.",
        f"observed_value {_LONG_VALUES}",
        _CONTEXTS,
        ("reward_timing: shifted", "reward_timing: flat"),
    ),
    Bug(
        "slots mixed up",
        "Flatten [steps, slots] the same way for every array, and sum returns along time only. "
        "Does [n] minus [n, 1] broadcast?",
        "observed_value truncation episode_boundary slot_mixing",
        f"discounting reward_timing {_ACTIONS}",
        ("slot_mixing: flat", "observed_value: flat"),
    ),
    Bug(
        "action off by one, or not the one taken",
        "Train on the action that was passed to act() at that step, and on its log-probability.",
        "bandit contextual_bandit action_timing",
        _ACTIONS,
    ),
    Bug(
        "advantage sign",
        "The policy learns the worst action. Check the signs of the advantage and of the loss, and "
        "argmax against argmin.",
        _ACTIONS,
        telltales=("contextual_bandit: worst + action_timing: worst + delayed_reward: worst",),
    ),
    Bug(
        "policy not trained",
        "Does the policy's loss reach its weights, and are they in the optimiser? Is the trained "
        "policy the one returned?",
        "bandit contextual_bandit action_timing",
        _ACTIONS,
    ),
    Bug(
        "value not trained",
        "Does the value loss reach the value's weights? Is its target the return, and detached?",
        _VALUES,
        "delayed_reward exploration memory",
        ("constant_value: too low + observed_value: flat",),
    ),
    Bug(
        "values on another scale",
        "If rewards are normalised or scaled, or values hold entropy, return None for the value. "
        "If they are only a little small, try a larger budget. Is the target the return?",
        f"{_ONE_STEP_VALUES} truncation reward_timing slot_mixing",
        _LONG_VALUES,
        ("reward_timing: scaled + slot_mixing: scaled",),
    ),
    Bug(
        "nothing is learned",
        "Check the optimiser's step and learning rate, or try a larger budget.",
        f"{_VALUES} bandit contextual_bandit action_timing",
        _ACTIONS,
        ("constant_value: too low + observed_value: flat",),
    ),
    Bug(
        "training diverges",
        "Values are NaN or infinite. Look for a division by a zero deviation, or the log of 0.",
        _VALUES,
        f"{_ACTIONS} memory_reset",
        tuple(f"{probe}: not finite" for probe in _VALUES.split()),
    ),
    Bug(
        "hidden state always cleared",
        "Carry it from step to step, when acting and when training, and clear it only on `first`.",
        "memory",
    ),
    Bug(
        "hidden state never cleared",
        "Zero a slot's memory where `first` is true, before the network sees that observation.",
        "memory_reset",
        "truncation",
    ),
    Bug(
        "too little exploration",
        "Sample actions while training, and check the entropy bonus or epsilon.",
        "exploration",
        _ACTIONS,
        ("contextual_bandit: one action + action_timing: one action",),
    ),
)


def likely_bugs(findings: Sequence[Finding]) -> list[Bug]:
    """The best explanations, likeliest first. If nothing failed there are none."""
    failed = {finding.probe for finding in findings if finding.verdict == FAIL}
    probed = {finding.probe for finding in findings}
    possible = [bug for bug in BUGS if probed & set(bug.breaks.split())]
    suspects = [bug for bug in possible if failed & {*bug.breaks.split(), *bug.may_break.split()}]
    fit = {bug: bug.log_likelihood(findings) for bug in suspects}
    ranked = sorted(suspects, key=lambda bug: -fit[bug])[:_MOST_NAMED]
    return [bug for bug in ranked if fit[bug] > fit[ranked[0]] - _WORTH_NAMING]

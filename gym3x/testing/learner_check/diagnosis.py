"""From the whole pattern of a learner's failures to the bugs that would cause it, if any would."""

import itertools
import math
from collections.abc import Sequence

from gym3x.testing.learner_check.judges import FAIL, PASS, Finding
from gym3x.testing.learner_check.known_bugs import BUGS, Bug

# A probe's chance of failing, under a bug that breaks it, may break it, or spares it.
_BREAKS, _MAY_BREAK, _SPARES = 0.9, 0.5, 0.04
_TELLTALE = math.log(12)  # what a telltale sign adds to a bug's log likelihood
_MOST_NAMED, _WORTH_NAMING = 3, 6.0  # in log likelihood, behind the best
_FAILURES_A_STRAY = 6  # among this many failures, one may be bad luck


def likely_bugs(findings: Sequence[Finding], value_pattern: str | None) -> list[Bug]:
    """The bugs that fit, likeliest first. There are none if nothing failed, or if none fits.

    A bug fits if what it predicts was seen, and it accounts for what failed. Where no bug does that
    alone, two may between them.
    """
    evidence = _Evidence(findings, value_pattern)
    suspects = sorted(filter(evidence.bears_out, BUGS), key=evidence.log_likelihood, reverse=True)
    if alone := [bug for bug in suspects if evidence.is_explained_by(bug)]:
        least = evidence.log_likelihood(alone[0]) - _WORTH_NAMING
        return [bug for bug in alone[:_MOST_NAMED] if evidence.log_likelihood(bug) > least]
    # Two vague bugs could explain anything, so each of a pair must have left a mark of its own.
    marked = [bug for bug in suspects if evidence.telltales(bug) or not bug.may_break]
    pairs = itertools.combinations(marked, 2)
    return list(next((pair for pair in pairs if evidence.is_explained_by(*pair)), ()))


class _Evidence:
    def __init__(self, findings: Sequence[Finding], value_pattern: str | None) -> None:
        self._failed = {finding.probe for finding in findings if finding.verdict == FAIL}
        self._judged = {finding.probe for finding in findings if finding.verdict in (PASS, FAIL)}
        self._signs = {
            f"{finding.probe}: {sign}"
            for finding in findings
            for sign in (finding.verdict, *finding.signs)
        }
        self._signs.add(f"values: {value_pattern}")
        self._sources = self._judged | ({"values"} if "reward_timing" in self._judged else set())

    def telltales(self, bug: Bug) -> int:
        """The number of signs in the longest telltale that was seen whole."""
        each = (set(telltale.split(" + ")) for telltale in bug.telltales)
        return max((len(signs) for signs in each if signs <= self._signs), default=0)

    def bears_out(self, bug: Bug) -> bool:
        """Whether most of what the bug breaks failed, with a telltale if one could be seen."""
        if not bug.breaks:
            return bool(self._failed and self.telltales(bug))
        predicted = self._judged & set(bug.breaks.split())
        could_show = any(telltale.split(":")[0] in self._sources for telltale in bug.telltales)
        is_mostly_right = len(predicted & self._failed) > len(predicted) / 2
        return is_mostly_right and (self.telltales(bug) > 0 or not could_show)

    def is_explained_by(self, *bugs: Bug) -> bool:
        reached = {probe for bug in bugs for probe in f"{bug.breaks} {bug.may_break}".split()}
        return len(self._failed - reached) <= len(self._failed) // _FAILURES_A_STRAY

    def log_likelihood(self, bug: Bug) -> float:
        chances = dict.fromkeys(bug.may_break.split(), _MAY_BREAK)
        chances |= dict.fromkeys(bug.breaks.split(), _BREAKS)
        total = _TELLTALE * self.telltales(bug)
        for probe in sorted(self._judged):
            chance = chances.get(probe, _SPARES)
            total += math.log(chance if probe in self._failed else 1 - chance)
        return total

"""What `check_learner` found."""

import dataclasses
import json
from dataclasses import dataclass

from gym3x.testing.learner_check.diagnosis import likely_bugs
from gym3x.testing.learner_check.trials import ERROR, FAIL, SKIPPED, Finding


@dataclass(frozen=True, repr=False)
class LearnerReport:
    """`print` shows the table, the likely bugs and any traceback."""

    findings: tuple[Finding, ...]
    longest_delay: int | None = None
    """For a recurrent learner, the longest memory that it learned, in steps."""

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def failures(self) -> list[str]:
        """The probes that the learner failed, or raised an error in."""
        return [finding.probe for finding in self.findings if finding.verdict in (FAIL, ERROR)]

    @property
    def skipped(self) -> list[str]:
        return [finding.probe for finding in self.findings if finding.verdict == SKIPPED]

    @property
    def likely_bugs(self) -> list[str]:
        return [bug.name for bug in likely_bugs(self.findings)]

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        rows = [("probe", "expected", "got", "verdict")]
        rows += [(f.probe, f.expected, f.got, f.verdict) for f in self.findings]
        widths = [max(map(len, column)) for column in zip(*rows)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        judged = len(self.findings) - len(self.skipped)
        summary = f"{judged - len(self.failures)} of {judged} probes passed"
        lines += ["", summary + (f"; {len(self.skipped)} skipped." if self.skipped else ".")]
        if any(finding.got == "no values" for finding in self.findings):
            lines.append("Without values, most bugs in discounting and endings go unseen.")
        if self.longest_delay is not None:
            lines.append(f"Longest delay solved: {self.longest_delay} steps.")
        for rank, bug in enumerate(likely_bugs(self.findings), 1):
            lines += ["Likely bugs:"] * (rank == 1)
            lines += [f"{rank}. {bug.name}", f"   {bug.where_to_look}"]
        by_message: dict[str, Finding] = {}
        for finding in self.findings:
            if finding.traceback:
                by_message.setdefault(finding.traceback.splitlines()[-1], finding)
        for finding in by_message.values():
            lines += ["", f"In {finding.probe}:", finding.traceback.rstrip()]
        return "\n".join(lines)

    def to_json(self) -> str:
        bugs = [
            {"name": b.name, "where_to_look": b.where_to_look} for b in likely_bugs(self.findings)
        ]
        facts = {name: getattr(self, name) for name in ("passed", "failures", "skipped")}
        return json.dumps({**facts, "likely_bugs": bugs, **dataclasses.asdict(self)}, indent=2)

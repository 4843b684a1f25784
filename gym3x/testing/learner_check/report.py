"""What `check_learner` found."""

import dataclasses
import html
import json
from dataclasses import dataclass

from gym3x.testing.learner_check.diagnosis import likely_bugs
from gym3x.testing.learner_check.judges import ERROR, FAIL, SKIPPED, Finding
from gym3x.testing.learner_check.known_bugs import Bug

_HEADINGS = ("probe", "expected", "got", "verdict")
_ALARMING = "font-weight: bold; color: #d33"
_STYLES = {FAIL: _ALARMING, ERROR: _ALARMING, SKIPPED: "opacity: 0.6"}


@dataclass(frozen=True, repr=False)
class LearnerReport:
    """`print` shows the table, the likely bugs and any traceback. So does a notebook."""

    findings: tuple[Finding, ...]
    longest_delay: int | None = None
    """For a recurrent learner, the longest memory that it learned, in steps."""
    value_pattern: str | None = None
    """The wrong formula that gives its values, such as "undiscounted", if one does."""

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
        """Likeliest first. It is empty if no known bug fits the failures."""
        return [bug.name for bug in self._bugs()]

    def _bugs(self) -> list[Bug]:
        return likely_bugs(self.findings, self.value_pattern)

    def __bool__(self) -> bool:
        return self.passed

    def _summary(self) -> list[str]:
        judged = len(self.findings) - len(self.skipped)
        count = f"{judged - len(self.failures)} of {judged} probes passed"
        lines = [count + (f"; {len(self.skipped)} skipped." if self.skipped else ".")]
        probes = {finding.probe for finding in self.findings}
        if "inner_optimum" in probes and "uneven_bounds" not in probes:
            lines.append('Only one number from -1 to 1 was tried; actions="box" tries others.')
        if self.longest_delay is not None:
            lines.append(f"Longest delay solved: {self.longest_delay} steps.")
        if self._bugs():
            lines.append("Likely bugs:")
        elif any(finding.verdict == FAIL for finding in self.findings):
            lines.append(
                "No known bug fits these failures. If a larger budget does not cure them, start "
                "from the simplest probe that failed."
            )
        return lines

    def _errors(self) -> list[Finding]:
        """The first finding with each error message."""
        by_message: dict[str, Finding] = {}
        for finding in self.findings:
            if finding.traceback:
                by_message.setdefault(finding.traceback.splitlines()[-1], finding)
        return list(by_message.values())

    def _rows(self) -> list[tuple[str, ...]]:
        return [tuple(getattr(f, heading) for heading in _HEADINGS) for f in self.findings]

    def __repr__(self) -> str:
        rows = [_HEADINGS, *self._rows()]
        widths = [max(map(len, column)) for column in zip(*rows)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        lines += ["", *self._summary()]
        for rank, bug in enumerate(self._bugs(), 1):
            lines += [f"{rank}. {bug.name}", f"   {bug.where_to_look}"]
        for finding in self._errors():
            lines += ["", f"In {finding.probe}:", finding.traceback.rstrip()]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        def tag(name: str, text: str, style: str = "") -> str:
            return f'<{name} style="text-align: left; {style}">{html.escape(text)}</{name}>'

        rows = [[tag("th", heading) for heading in _HEADINGS]]
        rows += [
            [tag("td", cell, _STYLES.get(row[-1], "")) for cell in row] for row in self._rows()
        ]
        parts = ["<table>", *(f"<tr>{''.join(row)}</tr>" for row in rows), "</table>"]
        parts += [tag("p", line) for line in self._summary()]
        if bugs := self._bugs():
            items = (
                f"<li>{tag('b', bug.name)}{tag('div', bug.where_to_look)}</li>" for bug in bugs
            )
            parts += ["<ol>", *items, "</ol>"]
        for finding in self._errors():
            parts += [tag("p", f"In {finding.probe}:"), tag("pre", finding.traceback)]
        return "\n".join(parts)

    def to_json(self) -> str:
        bugs = [{"name": bug.name, "where_to_look": bug.where_to_look} for bug in self._bugs()]
        facts = {name: getattr(self, name) for name in ("passed", "failures", "skipped")}
        return json.dumps({**facts, "likely_bugs": bugs, **dataclasses.asdict(self)}, indent=2)

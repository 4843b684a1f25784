"""Fail if some test was skipped in every one of these JUnit reports."""

import sys
from xml.etree import ElementTree

ran, skipped = set(), set()
for report in sys.argv[1:]:
    for case in ElementTree.parse(report).iter("testcase"):
        name = f"{case.get('classname')}.{case.get('name')}".strip(".")
        (ran if case.find("skipped") is None else skipped).add(name)
# A module skipped whole is reported under its own name, which starts the names of its tests.
never = [name for name in sorted(skipped - ran) if not any(r.startswith(f"{name}.") for r in ran)]
if never:
    sys.exit("Skipped everywhere:\n" + "\n".join(never))
print(f"{len(ran)} tests ran somewhere; none was skipped everywhere")

"""Fail if some test was skipped in every one of these JUnit reports.

As a pytest plugin, it leaves out the tests that ran in the reports in the folder GYM3X_REPORTS.
"""

import os
import sys
from pathlib import Path
from xml.etree import ElementTree


def ran_and_skipped(reports):
    ran, skipped = set(), set()
    for report in reports:
        for case in ElementTree.parse(report).iter("testcase"):
            name = f"{case.get('classname')}.{case.get('name')}".strip(".")
            (ran if case.find("skipped") is None else skipped).add(name)
    return ran, skipped


def pytest_collection_modifyitems(items):
    from _pytest.junitxml import mangle_test_address

    ran, _ = ran_and_skipped(Path(os.environ["GYM3X_REPORTS"]).glob("*.xml"))
    items[:] = [item for item in items if ".".join(mangle_test_address(item.nodeid)) not in ran]


if __name__ == "__main__":
    ran, skipped = ran_and_skipped(sys.argv[1:])
    # A module skipped whole is reported under its own name, which starts the names of its tests.
    never = [name for name in skipped - ran if not any(r.startswith(f"{name}.") for r in ran)]
    if never:
        sys.exit("Skipped everywhere:\n" + "\n".join(sorted(never)))
    print(f"{len(ran)} tests ran somewhere; none was skipped everywhere")

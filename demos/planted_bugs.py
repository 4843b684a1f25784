"""How often is each bug caught and named? Plants them in the demo learners, and prints tables.

python demos/planted_bugs.py --only "TD3: Actions"
python demos/planted_bugs.py --seeds 5 --results results.jsonl    # hours; it resumes if stopped
"""

import argparse
import collections
import contextlib
import json
import statistics
import time
from pathlib import Path
from typing import Any

from bugs import LEARNERS

from gym3x.testing import check_learner
from gym3x.testing.probes import PROBES

CORRECT = "no bug"
Run = dict[str, Any]


def run(learner: str, done: str, seed: int, budget: float) -> Run:
    train, options, bugs = LEARNERS[learner]
    began = time.process_time()
    with contextlib.nullcontext() if done == CORRECT else bugs[done][1]():
        report = check_learner(train, seed=seed, budget=budget, verbose=False, **options)
    return {
        "key": [learner, done, seed, budget],
        "seconds": time.process_time() - began,
        "report": json.loads(report.to_json()),
    }


def usual_failures(runs: list[Run]) -> str:
    """The numbers of the probes that failed in most runs."""
    counts = collections.Counter(probe for run in runs for probe in run["report"]["failures"])
    return " ".join(str(n) for n, probe in enumerate(PROBES, 1) if counts[probe] > len(runs) / 2)


def ranks(runs: list[Run], name: str | None) -> list[int | None]:
    """In each run that failed, the bug's place among those named, from 0; or None."""
    failed = [run["report"] for run in runs if run["report"]["failures"]]
    named = [[bug["name"] for bug in report["likely_bugs"]] or [None] for report in failed]
    return [names.index(name) if name in names else None for names in named]


def print_tables(rows: dict[tuple[str, str], list[Run]]) -> bool:
    """Returns whether every bug was always named, and no correct learner failed."""
    is_all_right = True
    print("| Learner | Planted | Probes that fail | Caught | Named | Named first |")
    print("|---|---|---|--:|--:|--:|")
    for (learner, done), runs in rows.items():
        if done != CORRECT:
            places = ranks(runs, LEARNERS[learner][2][done][0])
            counts = len(places), len(places) - places.count(None), places.count(0)
            print("|", " | ".join(map(str, (learner, done, usual_failures(runs), *counts))), "|")
            is_all_right &= counts[1] == len(runs)
    print("\n| Correct learner | False alarms | Seconds |\n|---|--:|--:|")
    for (learner, done), runs in rows.items():
        if done == CORRECT:
            alarms = sum(not run["report"]["passed"] for run in runs)
            seconds = statistics.median(run["seconds"] for run in runs)
            print(f"| {learner} | {alarms} | {seconds:.0f} |")
            is_all_right &= not alarms
    return is_all_right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help='only the rows whose "learner: bug" holds this')
    parser.add_argument("--seed", type=int, default=0, help="the first")
    parser.add_argument("--seeds", type=int, default=1, help="how many")
    parser.add_argument("--budget", type=float, default=1.0)
    parser.add_argument("--results", type=Path, help="keeps each run, so that none is made twice")
    chosen = parser.parse_args()
    kept = []
    if chosen.results and chosen.results.exists():
        kept = [json.loads(line) for line in chosen.results.read_text().splitlines()]
    rows: dict[tuple[str, str], list[Run]] = {
        (learner, done): []
        for learner, (_, _, bugs) in LEARNERS.items()
        for done in (CORRECT, *bugs)
        if chosen.only in f"{learner}: {done}"
    }
    if not rows:
        parser.error(f"no row holds {chosen.only!r}")
    for seed in range(chosen.seed, chosen.seed + chosen.seeds):
        for row, runs in rows.items():
            key = [*row, seed, chosen.budget]
            result = next((result for result in kept if result["key"] == key), None)
            if result is None:
                result = run(*key)
                if chosen.results:
                    with chosen.results.open("a") as file:
                        print(json.dumps(result), file=file)
            runs.append(result)
    raise SystemExit(not print_tables(rows))


if __name__ == "__main__":
    main()

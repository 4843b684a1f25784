"""Benchmark results as a table, Markdown, CSV or JSON."""

import csv
import dataclasses
import enum
import json
import platform
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from llvmlite.binding import get_host_cpu_name
from rich import box
from rich.console import Console
from rich.table import Table

from gym3x.bench import Measurement
from gym3x.system.cores import usable_cores


class Format(str, enum.Enum):
    table = "table"
    markdown = "markdown"
    csv = "csv"
    json = "json"


def describe_machine() -> dict[str, Any]:
    return {
        "cpu": f"{platform.machine()} {get_host_cpu_name()}",
        "cores": usable_cores(),
        "system": platform.system(),
        "python": platform.python_version(),
        **{package: version(package) for package in ("numpy", "numba")},
    }


def print_report(setup: dict[str, Any], results: Sequence[Measurement], style: Format) -> None:
    machine, rows = describe_machine(), [dataclasses.asdict(result) for result in results]
    best = recommend(results)
    if style is Format.json:
        report = {**setup, "machine": machine, "results": rows, "best": dataclasses.asdict(best)}
        print(json.dumps(report, indent=2, default=str))
        return
    advice = (
        f"Recommended: --num {best.num} --workers {best.workers}, "
        f"at {rate(best.steps_per_second)} steps a second."
    )
    heading = [_as_words(setup), _as_words(machine)]
    if style is Format.csv:
        print(*heading, advice, sep="\n", file=sys.stderr)  # the file holds numbers only
        writer = csv.DictWriter(sys.stdout, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        return
    cells = [_cells(result) for result in results]
    if style is Format.markdown:
        print(*(f"    {line}" for line in heading), "", sep="\n")  # as code, so it stays text
        for row in (cells[0], ["---:"] * len(cells[0]), *(row.values() for row in cells)):
            print(f"| {' | '.join(row)} |")
        print(f"\n{advice}")
        return
    print(*heading, sep="\n")
    table = Table(box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False, show_edge=False)
    for name in cells[0]:
        table.add_column(name.replace(" ", "\n"), justify="right", no_wrap=True)
    for row_cells in cells:
        table.add_row(*row_cells.values())
    Console(width=200).print(table)
    print(advice)


def recommend(results: Sequence[Measurement]) -> Measurement:
    """Of the settings within 5% of the fastest, the one with the fewest workers and then slots."""
    fastest = max(result.steps_per_second for result in results)
    close = [result for result in results if result.steps_per_second >= 0.95 * fastest]
    return min(close, key=lambda result: (result.workers, result.num))


def save_plot(figure: Any, path: Path, name: str, results: Sequence[Measurement]) -> None:
    axes = figure.subplots()
    for workers in sorted({result.workers for result in results}):
        points = sorted((r.num, r.steps_per_second) for r in results if r.workers == workers)
        label = f"{workers} worker{'s' * (workers > 1)}" if workers else "in this process"
        axes.loglog(*zip(*points), marker="o", label=label)
    sizes = sorted({result.num for result in results})
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.set_xticks([], minor=True)
    axes.set(xlabel="slots", ylabel="slot-steps a second")
    axes.set_title(name, parse_math=False)
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=120)


def _as_words(facts: dict[str, Any]) -> str:
    return ", ".join(f"{name} {value!r}".replace("'", "") for name, value in facts.items())


def _cells(result: Measurement) -> dict[str, str]:
    return {
        "slots": f"{result.num:,}",
        "worlds": f"{result.worlds:,}",
        "workers": str(result.workers),
        "warm-up": _duration(result.warmup_seconds),
        "create": _duration(result.create_seconds),
        "restart": _duration(result.restart_seconds),
        "step mean": _duration(result.step_seconds),
        "step median": _duration(result.median_step_seconds),
        "step p99": _duration(result.p99_step_seconds),
        "slot steps/s": rate(result.steps_per_second),
        "world steps/s": rate(result.world_steps_per_second),
    }


def _duration(seconds: float | None) -> str:
    return "-" if seconds is None else _scaled(seconds, {"s": 1, "ms": 1e-3, "us": 1e-6})


def rate(per_second: float) -> str:
    return _scaled(per_second, {"G": 1e9, "M": 1e6, "k": 1e3, "": 1})


def _scaled(value: float, units: dict[str, float]) -> str:
    unit = next((name for name, size in units.items() if value >= 0.9995 * size), [*units][-1])
    return f"{value / units[unit]:.3g}{unit}"

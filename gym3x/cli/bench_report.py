"""Benchmark results as a table, Markdown, CSV or JSON."""

import csv
import dataclasses
import enum
import json
import platform
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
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
    code = _code_for(setup, best) if best else []
    if style is Format.json:
        report = {**setup, "machine": machine, "results": rows}
        report |= {"best": best and dataclasses.asdict(best), "code": "\n".join(code)}
        print(json.dumps(report, indent=2, default=str))
        return
    heading = [_as_words(setup), _as_words(machine)]
    advice = "\n".join([*_advice(results, best), *[""] * bool(code), *map(_as_code, code)])
    if style is Format.csv:
        print(*heading, advice, sep="\n", file=sys.stderr)  # the file holds numbers only
        for row in rows:
            row |= {f"{name}_share": share for name, share in row.pop("shares").items()}
        writer = csv.DictWriter(sys.stdout, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        return
    is_markdown = style is Format.markdown
    print(*(map(_as_code, heading) if is_markdown else heading), sep="\n")
    for cells_of in (_time_cells, _rate_cells):
        print()
        cells = [_setting_cells(result) | cells_of(result) for result in results]
        (_print_markdown if is_markdown else _print_table)(cells)
    print(f"\n{advice}")


def _print_markdown(cells: list[dict[str, str]]) -> None:
    for row in (cells[0], ["---:"] * len(cells[0]), *(row.values() for row in cells)):
        print(f"| {' | '.join(row)} |")


def _print_table(cells: list[dict[str, str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False, show_edge=False)
    for name in cells[0]:
        table.add_column(name.replace(" ", "\n"), justify="right", no_wrap=True)
    for row in cells:
        table.add_row(*row.values())
    Console(width=200).print(table)


def recommend(results: Sequence[Measurement]) -> Measurement | None:
    """Of the steady settings within 5% of the fastest, the simplest."""
    steady = [result for result in results if result.is_steady]
    fastest = max((result.steps_per_second for result in steady), default=0.0)
    close = [result for result in steady if result.steps_per_second >= 0.95 * fastest]
    return min(close, key=lambda own: (own.workers, bool(own.at_least), own.num), default=None)


def _advice(results: Sequence[Measurement], best: Measurement | None) -> Iterator[str]:
    if not all(result.is_steady for result in results):
        yield (
            "A rate marked ? is a guess, and is never recommended: time ran out before every world "
            "had ended an episode. Raise --max-seconds."
        )
    if best is None:
        return
    batch = f" --at-least {best.at_least}" if best.at_least else ""
    yield (
        f"Recommended: --num {best.num} --workers {best.workers}{batch}, "
        f"at {rate(best.steps_per_second)} steps a second."
    )
    lowest = best.steps_per_second * (1 - (1 if best.margin is None else best.margin))
    if any(
        other is not best and lowest < other.steps_per_second * (1 + (other.margin or 0))
        for other in results
    ):
        yield "Another setting may be as fast; more --seconds and --max-seconds would tell."


def _code_for(setup: dict[str, Any], best: Measurement) -> list[str]:
    options = setup["options"] | ({"workers": best.workers} if best.workers else {})
    arguments = [repr(setup["env"]), *[str(best.num)] * (best.num > 1)]
    arguments += [f"{name}={value!r}" for name, value in options.items()]
    lines = [f"env = gym3x.make({', '.join(arguments)})"]
    if best.at_least:
        lines.append(f"ready = env.recv({best.at_least})  # then env.send(actions, ready.slots)")
    return lines


def save_plot(figure: Any, path: Path, name: str, results: Sequence[Measurement]) -> None:
    axes, lines = figure.subplots(), defaultdict(list)
    for result in results:
        lines[result.workers, bool(result.at_least)].append((result.num, result.steps_per_second))
    for (workers, is_first_ready), points in sorted(lines.items()):
        label = f"{workers} worker{'s' * (workers > 1)}" if workers else "in this process"
        axes.loglog(
            *zip(*sorted(points)), marker="o", label=label + ", first-ready" * is_first_ready
        )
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


def _as_code(line: str) -> str:
    """So that Markdown leaves it as text."""
    return f"    {line}"


def _setting_cells(result: Measurement) -> dict[str, str]:
    return {
        "slots": f"{result.num:,}",
        "worlds": f"{result.worlds:,}",
        "workers": str(result.workers),
        "recv": f"{result.at_least:,}" if result.at_least else "-",
    }


def _time_cells(result: Measurement) -> dict[str, str]:
    return {
        "warm-up": _duration(result.warmup_seconds),
        "create": _duration(result.create_seconds),
        "restart": _duration(result.restart_seconds),
        "step mean": _duration(result.step_seconds),
        "step median": _duration(result.median_step_seconds),
        "step p99": _duration(result.p99_step_seconds),
    }


def _rate_cells(result: Measurement) -> dict[str, str]:
    doubt = "" if result.is_steady else "?"
    return {
        "slot steps/s": rate(result.steps_per_second) + doubt,
        "world steps/s": rate(result.world_steps_per_second) + doubt,
        "margin": "-" if result.margin is None else f"{result.margin:.1%}",
        "episodes": f"{result.episodes:,}",
        **{name: f"{share:.0%}" for name, share in vars(result.shares).items()},
    }


def _duration(seconds: float | None) -> str:
    return "-" if seconds is None else _scaled(seconds, {"s": 1, "ms": 1e-3, "us": 1e-6})


def rate(per_second: float) -> str:
    return _scaled(per_second, {"G": 1e9, "M": 1e6, "k": 1e3, "": 1})


def _scaled(value: float, units: dict[str, float]) -> str:
    unit = next((name for name, size in units.items() if value >= 0.9995 * size), [*units][-1])
    return f"{value / units[unit]:.3g}{unit}"

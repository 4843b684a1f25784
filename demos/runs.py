"""What the training demos share: their flags, their clock and their plots."""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import torch


def arguments(description: str | None, minutes: float, out: str, **more: Any) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    defaults = {"minutes": float(minutes), "games": 256, "seed": 0, "threads": 1, **more}
    for name, default in defaults.items():
        kind, count = (type(default[0]), "+") if type(default) is list else (type(default), None)
        parser.add_argument(
            f"--{name}", type=kind, nargs=count, default=default, help=f"({default})"
        )
    parser.add_argument("--out", type=Path, default=Path(out), help=f"a new folder ({out})")
    chosen = parser.parse_args()
    if chosen.out.is_dir() and any(chosen.out.iterdir()):
        parser.error(f"{chosen.out} holds an earlier run; move it, or choose another --out")
    chosen.out.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(chosen.threads)
    return chosen


def stages(improve: Callable[[float], None], minutes: float, count: int) -> Iterator[float]:
    """Call `improve(progress)` for `minutes`. Yields the time at the start and `count` times."""
    started = time.monotonic()
    for stage in range(count + 1):
        while (progress := (time.monotonic() - started) / 60 / minutes) < stage / count:
            improve(progress)
        yield progress * minutes


def plot(
    path: Path, rows: Sequence[Sequence[float]], labels: Sequence[str], **settings: Any
) -> None:
    """Each row is an x and then a y for each label."""
    from matplotlib.figure import Figure

    axes = Figure(figsize=(6.4, 3.4), layout="constrained").subplots()
    x, *lines = zip(*rows)
    for line, label in zip(lines, labels):
        axes.plot(x, line, marker="o", label=label)
    axes.set(**settings)
    axes.grid(alpha=0.3)
    axes.legend()
    axes.figure.savefig(path, dpi=100)
    print(f"Saved {path}")

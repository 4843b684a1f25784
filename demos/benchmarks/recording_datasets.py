"""How fast is `DatasetRecorderWrapper`, beside keeping every step for one `np.savez`?

python demos/benchmarks/recording_datasets.py
"""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import typer

import gym3x


def bare(env: gym3x.Env, acts: int, folder: Path) -> None:
    bot = gym3x.unwrap(env).bot()
    for _ in range(acts):
        env.act(bot(env.observe()[1]))


def savez(env: gym3x.Env, acts: int, folder: Path) -> None:
    """It keeps no endings, and all else in memory."""
    bot, steps = env.bot(), []
    for _ in range(acts):
        rew, ob, first = env.observe()
        env.act(ac := bot(ob))
        steps.append((rew, ob, first, ac))
    np.savez(folder / "steps.npz", *map(np.stack, zip(*steps)))


def recorder(env: gym3x.Env, acts: int, folder: Path) -> None:
    with gym3x.DatasetRecorderWrapper(env, folder) as recording:
        bare(recording, acts, folder)


def main(steps: int = 1_000_000, slots: str = "64,1024,8192", rounds: int = 5) -> None:
    """Haxball's bot plays both sides. Prints the median steps a second of interleaved rounds."""
    print("| Slots | Not recorded | One `np.savez` | Recorder | Share of `np.savez` |")
    print("|--:|--:|--:|--:|--:|")
    for num in map(int, slots.split(",")):
        acts, rates = max(1, steps // num), {way: [] for way in (bare, savez, recorder)}
        for _ in range(rounds):
            for way, found in rates.items():
                with tempfile.TemporaryDirectory() as folder, gym3x.make("haxball", num, 0) as env:
                    began = time.perf_counter()
                    way(env, acts, Path(folder))
                    found.append(acts * num / (time.perf_counter() - began))
        medians = [statistics.median(found) for found in rates.values()]
        cells = " | ".join(f"{rate / 1e6:.2f}M" for rate in medians)
        print(f"| {num:,} | {cells} | {medians[2] / medians[1]:.2f} |")


if __name__ == "__main__":
    typer.run(main)

"""Train a small CNN on some levels of an easy game. Does it do as well on new ones?

    python demos/arcade_generalisation.py --game coinrun --levels 10 10000 --family arcade procgen

Each choice of family, game and levels is one run, in its own process. A run ends after --steps,
or sooner if it has trained for --minutes. Needs the torch and plot extras.
"""

import argparse
import itertools
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path
from typing import NamedTuple

import numpy as np
import runs
import torch
from matplotlib.figure import Figure
from ppo import PPO, Settings

import gym3x
from gym3x.evaluation import Evaluation

REPORTS = 20
HEAD = """\
| Env | Levels | Steps | Training | New seeds | Repeats | Unseen | Gap to unseen |
|---|--:|--:|---|---|--:|---|---|
"""


class Result(NamedTuple):
    name: str
    levels: int
    steps: int
    curve: list[tuple[float, float]]  # millions of steps, and the return of recent episodes
    scores: Evaluation

    def row(self) -> str:
        s = self.scores
        cells = [self.name, f"{self.levels:,}", f"{self.steps / 1e6:.2f}M", s.training.mean_return]
        cells += [s.with_repeats.mean_return, s.repeats, s.unseen.mean_return, s.gap]
        return f"| {' | '.join(map(str, cells))} |\n"


def train(name: str, levels: int, run: argparse.Namespace) -> Result:
    torch.set_num_threads(run.threads)
    if run.device != "cpu":
        torch.set_default_device(run.device)
    settings = Settings(epochs=run.epochs, minibatches=8, learning_rate=1e-3, width=128)
    options = {"distribution_mode": "easy", "num_levels": levels, "num_threads": run.threads}
    with gym3x.make(name, run.slots, run.seed, **options) as game:
        stats = gym3x.EpisodeStatsWrapper(game, keep=500)
        env = gym3x.NormalizeRewardWrapper(stats, settings.gamma, clip=10)
        learner, curve, started = PPO(env, settings, run.seed), [], time.monotonic()
        while learner.steps < run.steps and time.monotonic() - started < 60 * run.minutes:
            learner.improve(learner.steps / run.steps)
            if stats.returns and learner.steps >= (len(curve) + 1) * run.steps / REPORTS:
                curve.append((learner.steps / 1e6, float(np.mean(stats.returns))))
                print(
                    f"{name}, {levels} levels: {time.monotonic() - started:.0f} s, "
                    f"{curve[-1][0]:.2f}M steps, return {curve[-1][1]:.2f}",
                    flush=True,
                )
    policy, num = learner.agent.opponent(frozen=False), min(run.games, 256)
    scores = gym3x.evaluate(policy, name, levels=run.games, num=num, seed=run.seed, **options)
    return Result(name, levels, learner.steps, curve, scores)


def plot(path: Path, results: list[Result], run: argparse.Namespace) -> None:
    rows, columns = len(run.game), len(run.family)
    figure = Figure(figsize=(2 + 3.4 * columns, 1 + 2.4 * rows), layout="constrained")
    grid, legend = figure.subplots(rows, columns, sharey="row", squeeze=False), {}
    for result in results:
        family, game = result.name.split("/")
        axes = grid[run.game.index(game), run.family.index(family)]
        place, (mean, low, high) = run.levels.index(result.levels), result.scores.unseen.mean_return
        color, x = f"C{place}", result.steps / 1e6 * (1.03 + 0.03 * place)
        (line,) = axes.plot(*np.reshape(result.curve, (-1, 2)).T, color=color)
        (dot,) = axes.plot(x, mean, "o", color=color)
        axes.vlines(x, low, high, color=color)
        axes.set(title=f"{result.name}, easy", xlabel="million steps", ylabel="return")
        axes.grid(alpha=0.3)
        legend |= {f"training on {result.levels:,} levels": line}
        legend |= {f"then unseen levels, after {result.levels:,}": dot}
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=len(run.levels))
    figure.savefig(path, dpi=100)


def main() -> None:
    grid = {"family": ["arcade"], "game": ["coinrun"], "levels": [200]}
    sizes = {"steps": 3_000_000, "slots": 64, "epochs": 1, "games": 500}
    run = runs.arguments(__doc__, minutes=60, out="arcade-run", device="cpu", **grid, **sizes)
    names = [f"{family}/{game}" for game in run.game for family in run.family]
    jobs, results = list(itertools.product(names, run.levels)), []
    with ProcessPoolExecutor(len(jobs), multiprocessing.get_context("spawn")) as pool:
        futures = [pool.submit(train, name, levels, run) for name, levels in jobs]
        for future in as_completed(futures):
            if error := future.exception():  # raised below, once the other runs are saved
                print(f"A run failed: {error!r}", flush=True)
                continue
            result = future.result()
            print(f"{result.name}, {result.levels} levels:\n{result.scores}", flush=True)
            results = sorted([*results, result], key=lambda r: jobs.index((r.name, r.levels)))
            (run.out / "results.md").write_text(HEAD + "".join(map(Result.row, results)))
            plot(run.out / "curve.png", results, run)
    print(HEAD + "".join(future.result().row() for future in futures))


if __name__ == "__main__":
    main()

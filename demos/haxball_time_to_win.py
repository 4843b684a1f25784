"""How long until the self-play agent beats Haxball's bot, and where does that time go?

It trains as haxball_self_play.py does, and every few seconds plays the bot. It stops when it wins
most of those matches by a goal. Prints Markdown. Needs the torch extra.
"""

import argparse
import functools
import itertools
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import haxball_self_play as demo
import runs
import self_play
from ppo import PPO

import gym3x

SECONDS_BETWEEN_TRIALS = 3
PARTS = "Haxball", "Inputs and opponents", "Choosing actions", "Learning", "Trials", "Other"


def race(run: argparse.Namespace) -> list[str]:
    """One seed's row of the table."""
    started, spent = time.perf_counter(), defaultdict[str, float](float)

    def timed(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            before = time.perf_counter()
            result = function(*arguments)
            spent[name] += time.perf_counter() - before
            return result

        return call

    with gym3x.ProfileWrapper(demo.training_game(run.seed)) as game:
        trials = max(1, round(60 * run.minutes / SECONDS_BETWEEN_TRIALS))
        fade = functools.partial(demo.fade_shaping, game.env)
        stages = self_play.against_past_selves(demo.Offsets(game), demo.SETTINGS, run, trials, fade)
        for trial, (_, learner) in enumerate(stages):
            if trial == 0:
                for name in ("step", "collect", "improve"):  # each is called by the next
                    setattr(learner, name, timed(name, getattr(learner, name)))
                continue
            results = timed("bot", demo.against_bot)(learner.agent, run.games, run.seed + 10_000)
            if has_won := results["goal for"] > run.games / 2:
                break
        total, in_game = time.perf_counter() - started, game.report().env_seconds

    improving = spent["improve"]
    edges = 0, in_game, spent["step"], spent["collect"], improving, improving + spent["bot"], total
    return [
        str(run.seed),
        f"{total / 60:.2f}" if has_won else f"not in {total / 60:.2f}",
        f"{learner.steps / 1e6:.1f}M",
        f"{results['goal for']} to {results['goal against']}",
        *(f"{(stop - start) / total:.0%}" for start, stop in itertools.pairwise(edges)),
    ]


def main() -> None:
    run = runs.arguments(__doc__, demo.MINUTES, "time-to-win", seed=[0, 1, 2], threads=2)
    with gym3x.make("haxball") as game:  # so that no seed pays for imports or a first compile
        PPO(gym3x.OpponentWrapper(game, "bot"), demo.SETTINGS).collect()
    print("| Seed | Minutes | Steps | Goals |", " | ".join(PARTS), "|")
    print("|--:" * (4 + len(PARTS)) + "|")
    for seed in run.seed:
        (out := run.out / f"seed-{seed}").mkdir()
        row = race(argparse.Namespace(**vars(run) | {"seed": seed, "out": out}))
        print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()

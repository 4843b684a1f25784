"""The self-play loop that the Haxball and arena demos share."""

import argparse
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from ppo import PPO, Agent, Settings

import gym3x

PAST_SELVES = 30  # added over a whole run


def arguments(description: str | None, minutes: float, out: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--minutes", type=float, default=minutes)
    parser.add_argument("--out", type=Path, default=Path(out), help="a new folder, for the results")
    parser.add_argument("--games", type=int, default=256, help="for each evaluation")
    parser.add_argument("--seed", type=int, default=0)
    chosen = parser.parse_args()
    if chosen.out.is_dir() and any(chosen.out.iterdir()):
        parser.error(f"{chosen.out} holds an earlier run; move it, or choose another --out")
    chosen.out.mkdir(parents=True, exist_ok=True)
    return chosen


def against_past_selves(
    game: gym3x.Env,
    settings: Settings,
    run: argparse.Namespace,
    checkpoints: int,
    before_update: Callable[[float], Any] = lambda progress: None,
) -> Iterator[tuple[float, PPO]]:
    """Train for `run.minutes`, saving and yielding the learner at the start and at intervals."""
    pool = gym3x.OpponentPool(lambda ob: current(ob), shares={"current": 0.6, "past": 0.4}, keep=6)
    learner = PPO(gym3x.OpponentWrapper(game, pool, seed=run.seed), settings, run.seed)
    current = learner.agent.opponent(frozen=False)
    started, progress, past_selves = time.monotonic(), 0.0, 0
    for checkpoint in range(checkpoints + 1):
        while (
            progress := (time.monotonic() - started) / 60 / run.minutes
        ) < checkpoint / checkpoints:
            before_update(progress)
            learner.improve(progress)
            if progress * PAST_SELVES > past_selves:
                pool.add_past(learner.agent.opponent())
                past_selves += 1
        torch.save(learner.agent.state_dict(), run.out / f"checkpoint-{checkpoint:02}.pt")
        yield progress * run.minutes, learner


def load(path: Path, game: gym3x.Env, settings: Settings) -> Agent:
    """A checkpoint, or the last one in a folder."""
    agent = Agent(game.ob_space, game.ac_space, settings.width, settings.recurrent)
    agent.load_state_dict(torch.load(max(path.glob("checkpoint-*.pt"), default=path)))
    return agent

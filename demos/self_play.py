"""The self-play loop that the Haxball and arena demos share."""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import runs
import torch
from ppo import PPO, Agent, Settings

import gym3x

PAST_SELVES = 30  # added over a whole run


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
    past_selves = 0

    def improve(progress: float) -> None:
        nonlocal past_selves
        before_update(progress)
        learner.improve(progress)
        if progress * PAST_SELVES > past_selves:
            pool.add_past(learner.agent.opponent())
            past_selves += 1

    for checkpoint, minutes in enumerate(runs.stages(improve, run.minutes, checkpoints)):
        torch.save(learner.agent.state_dict(), run.out / f"checkpoint-{checkpoint:02}.pt")
        yield minutes, learner


def load(path: Path, game: gym3x.Env, settings: Settings) -> Agent:
    """A checkpoint, or the last one in a folder."""
    agent = Agent(game.ob_space, game.ac_space, settings.width, settings.recurrent)
    agent.load_state_dict(torch.load(max(path.glob("checkpoint-*.pt"), default=path)))
    return agent

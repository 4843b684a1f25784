"""Train a 1v1 Haxball agent by self-play, then play against it. Needs the torch and plot extras.

    python demos/haxball_self_play.py
    gym3x play haxball --opponent demos/haxball_self_play.py:agent

The agent never meets the bot in training. `agent` loads the last checkpoint in haxball-run, or the
folder or file that HAXBALL_RUN names.
"""

import functools
import os
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import runs
import self_play
from ppo import Agent, Settings

import gym3x
from gym3x.types import DictType, Real, TensorType, multimap

RUN, MINUTES = "haxball-run", 6
SETTINGS = Settings(gamma=0.99, epochs=1, minibatches=16, learning_rate=2e-3, width=128)
SHAPING = {"ball_distance": -0.01, "ball_to_goal": 0.02, "touch": 0.01}


def with_offsets(ob: Any) -> Any:
    """Add each player's offset from the ball, magnified near it, where a few pixels matter."""
    if isinstance(ob, dict):
        return {**ob, "ob": with_offsets(ob["ob"])}
    players = [0, *range(8, ob.shape[1] - 4, 4)]
    x, y = ob[:, players] - ob[:, 4:5], ob[:, np.add(players, 1)] - ob[:, 5:6]
    gap = np.sqrt(x * x + y * y)
    return 2 * np.concatenate(
        [ob, x / (gap + 0.02), y / (gap + 0.02), np.exp(1 - 12 * gap)], axis=1
    )


class Offsets(gym3x.ObservationWrapper):
    def __init__(self, env: gym3x.Env) -> None:
        example = with_offsets(env.observe()[1])
        space = multimap(lambda rows: TensorType(Real(), rows.shape[1:]), example)
        super().__init__(env, DictType(space) if isinstance(space, dict) else space)

    def observation(self, ob: Any) -> Any:
        return with_offsets(ob)


def fade_shaping(game: gym3x.Env, progress: float) -> None:
    """Hints to find the ball with, gone after the first third of training."""
    fading = {name: weight * max(0, 1 - 3 * progress) for name, weight in SHAPING.items()}
    game.callmethod("set_rewards", [{"goal": 1, "concede": -1, **fading}] * game.num)


@functools.cache
def trained() -> Any:
    run = Path(os.environ.get("HAXBALL_RUN", RUN))
    return self_play.load(run, Offsets(gym3x.make("haxball")), SETTINGS).opponent()


def agent(ob: np.ndarray) -> np.ndarray:
    return trained()(with_offsets(ob))


def against_bot(network: Agent, games: int, seed: int) -> Counter[str]:
    """How the first match in each of `games` default worlds ends."""
    game, play = gym3x.make("haxball", 2 * games, seed), network.opponent(frozen=False)
    results: dict[int, str] = {}
    with gym3x.OpponentWrapper(game, game.bot()) as env:
        while len(results) < games:
            env.act(play(with_offsets(env.observe()[1])))
            for slot, info in enumerate(env.get_info()):
                if info:
                    side = {1: " for", 0: "", -1: " against"}[info["outcome"]]
                    results.setdefault(slot, info["ended_by"] + side)
    return Counter(results.values())


def training_game(seed: int) -> gym3x.Env:
    """Random starts show every part of the pitch; kick-offs are what a real match begins with."""
    return gym3x.ConcatEnv(
        [
            gym3x.make("haxball", 3072, seed, start="random", max_ticks=1800, threads=1),
            gym3x.make("haxball", 1024, gym3x.world_seed(seed, 1536), threads=1),
        ]
    )


def main() -> None:
    run = runs.arguments(__doc__, minutes=MINUTES, out=RUN)
    game = training_game(run.seed)
    curve = []
    print("minutes   steps  share of goals  ending in a goal  against the bot")
    for minutes, learner in self_play.against_past_selves(
        Offsets(game), SETTINGS, run, 12, functools.partial(fade_shaping, game)
    ):
        results = against_bot(learner.agent, run.games, run.seed + 10_000)
        goals = results["goal for"] + results["goal against"]
        share = results["goal for"] / max(1, goals + results["forfeit against"])
        curve.append((minutes, share, goals / run.games))
        shares = f"{share:15.0%} {goals / run.games:17.0%}"
        print(f"{minutes:7.1f} {learner.steps / 1e6:6.1f}M {shares}  {dict(results)}", flush=True)

    labels = "the agent's share of the goals", "matches ending in a goal"
    axes = {
        "xlabel": "minutes of self-play",
        "ylim": (0, 1.02),
        "title": "Against the scripted bot",
    }
    runs.plot(run.out / "curve.png", curve, labels, **axes)


if __name__ == "__main__":
    main()

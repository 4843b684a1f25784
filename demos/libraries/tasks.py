"""What the demos in this folder share: a drill that is quick to learn, and one way to report."""

import time
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import gym3x

DRILL = {"start": "random", "max_ticks": 240, "rewards": {"ball_distance": -0.1}}
"""Haxball's options for running to the ball, in episodes of 40 steps."""


def drill(slots: int, seed: int = 0, red: int = 1, blue: int = 0) -> gym3x.Env:
    return gym3x.make("haxball", slots, seed, red=red, blue=blue, **DRILL)


class Meter(gym3x.StatefulWrapper):
    """Notes the steps and the episodes' returns and outcomes, whichever library plays them."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.earned, self.returns, self.outcomes = np.zeros(self.num), [], []
        self.steps, self.began = 0, None

    def after_step(self, rew: np.ndarray, ob: Any, first: np.ndarray) -> None:
        self.began = self.began or time.perf_counter()
        self.steps += self.num - (0 if self.waiting is None else len(self.waiting))
        self.earned += rew
        self.returns += self.earned[first].tolist()
        if first.any():
            self.outcomes += self.env.get_endings().outcome.tolist()

    def clear_slots(self, slots: np.ndarray) -> None:
        self.earned[slots] = 0

    def report(self) -> None:
        """Call it as training ends. It then times the env inside with random actions."""
        report(self.returns, self.steps, time.perf_counter() - self.began, self.env)
        if isinstance(self.env, gym3x.OpponentWrapper):
            early, late = early_and_late((np.array(self.outcomes) + 1) / 2)
            print(f"against the bot, with a tie as half a win: {early:.0%}, then {late:.0%}")


def early_and_late(scores: ArrayLike) -> tuple[float, float]:
    """The means of the first and the last tenth, or NaN if no episode has ended."""
    if not np.size(scores):
        return np.nan, np.nan
    tenths = np.array_split(scores, min(10, np.size(scores)))
    return tenths[0].mean(), tenths[-1].mean()


def report(returns: list[float], steps: int, seconds: float, game: gym3x.Env) -> None:
    early, late = early_and_late(returns)
    print(f"mean return: {early:.2f} in the first tenth of episodes, {late:.2f} in the last")
    print(f"{steps:,} steps in {seconds:.0f} s: {steps / seconds:,.0f} a second while training")
    print(f"the bare env of {game.num} slots: {bare_rate(game):,.0f} a second")


def bare_rate(env: gym3x.Env, seconds: float = 0.3) -> float:
    actions = [gym3x.types_np.sample(env.ac_space, (env.num,)) for _ in range(50)]
    steps, began = 0, time.perf_counter()
    while (took := time.perf_counter() - began) < seconds:
        for ac in actions:
            env.act(ac)
            env.observe()
        steps += len(actions) * env.num
    return steps / took

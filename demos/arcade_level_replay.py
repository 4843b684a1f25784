"""Does prioritised level replay beat uniform sampling? On symbolic observations, so a core will do.

Replay (Jiang and others, 2021) returns most often to the training levels on which the critic was
most wrong, and to those that it has not seen for longest. Needs the torch extra.
"""

import argparse

import numpy as np
import torch
from ppo import PPO, Settings, Tensors
from torch import Tensor

import gym3x
from gym3x.evaluation import Evaluation

SETTINGS = Settings(horizon=64, epochs=2, minibatches=8, learning_rate=2e-3)
SLOTS, QUEUED = 64, 8
TEMPERATURE, STALE_SHARE = 0.5, 0.1


class LevelReplay(PPO):
    """Scores the levels in each rollout, and then chooses every slot's next ones."""

    def __init__(self, env: gym3x.Env, settings: Settings, seed: int, levels: int) -> None:
        super().__init__(env, settings, seed)
        self.scores = np.full(levels, np.inf)  # so a level that was never played ranks first
        self.last_played = np.zeros(levels)
        self.played: list[np.ndarray] = []
        self.rng = np.random.default_rng(seed)

    def step(self, action: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        result = super().step(action)
        self.played.append(self.env.get_info_columns()["prev_level_seed"].values)
        return result

    def advantages(self, rollout: Tensors) -> Tensor:
        advantages = super().advantages(rollout)
        levels, rows = np.unique(np.ravel(self.played), return_inverse=True)
        errors = advantages.abs().flatten().numpy()
        self.scores[levels] = np.bincount(rows, errors) / np.bincount(rows)
        self.last_played[levels], self.played = self.steps, []
        chosen = self.rng.choice(len(self.scores), (self.env.num, QUEUED), p=self.chances())
        self.env.callmethod("set_levels", chosen)
        return advantages

    def chances(self) -> np.ndarray:
        ranks = len(self.scores) + 1 - np.sort(self.scores).searchsorted(self.scores, "right")
        by_score, by_age = ranks ** (-1 / TEMPERATURE), self.steps + 1 - self.last_played
        return (1 - STALE_SHARE) * by_score / by_score.sum() + STALE_SHARE * by_age / by_age.sum()


def train(run: argparse.Namespace, seed: int, replays: bool) -> Evaluation:
    name, flat = f"arcade/{run.game}", gym3x.FlattenObservationWrapper
    options = {"distribution_mode": "easy", "observations": "symbolic", "num_levels": run.levels}
    with gym3x.make(name, SLOTS, seed, wrap=flat, threads=1, **options) as game:
        env = gym3x.NormalizeRewardWrapper(game, SETTINGS.gamma, clip=10)
        learner = (
            LevelReplay(env, SETTINGS, seed, run.levels) if replays else PPO(env, SETTINGS, seed)
        )
        while learner.steps < run.steps:
            learner.improve(learner.steps / run.steps)
    policy = learner.agent.opponent()
    return gym3x.evaluate(policy, name, levels=run.games, wrap=flat, threads=1, **options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    defaults = {"game": "ninja", "levels": 200, "steps": 300_000, "seeds": 3, "games": 1000}
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=type(default), default=default, help=f"({default})")
    run = parser.parse_args()
    torch.set_num_threads(1)
    print("| Sampling | Seed | Training | Unseen |\n|---|--:|---|---|")
    for sampling in ("uniform", "replay"):
        means = []
        for seed in range(run.seeds):
            scores = train(run, seed, replays=sampling == "replay")
            training, unseen = scores.training.mean_return, scores.unseen.mean_return
            means.append((training.mean, unseen.mean))
            print(f"| {sampling} | {seed} | {training} | {unseen} |", flush=True)
        print("| **{}** | mean | **{:.2f}** | **{:.2f}** |".format(sampling, *np.mean(means, 0)))


if __name__ == "__main__":
    main()

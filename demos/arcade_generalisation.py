"""Train a small CNN on some levels of an easy arcade game. Does it do as well on new ones?

Needs the torch and plot extras.
"""

from typing import Any

import numpy as np
import runs
from ppo import PPO, Settings

import gym3x

SETTINGS = Settings(gamma=0.99, horizon=64, epochs=1, minibatches=16, learning_rate=1e-3, width=128)


def mean_return(env: gym3x.Env, policy: Any) -> float:
    """Of each slot's first episode, so that short ones count no more than long ones."""
    env.restart(seed=10_000)
    returns, is_playing = np.zeros(env.num), np.ones(env.num, bool)
    action, (_, ob, _) = np.zeros(env.num, np.int32), env.observe()
    while is_playing.any():
        action[is_playing] = policy(ob["rgb"][is_playing])
        env.act(action)
        rew, ob, first = env.observe()
        returns += rew * is_playing
        is_playing &= ~first
    return float(returns.mean())


def main() -> None:
    run = runs.arguments(__doc__, minutes=6, out="arcade-run", game="coinrun", levels=200)

    def make(num: int, **levels: int) -> gym3x.Env:
        options = {"distribution_mode": "easy", "threads": run.threads, **levels}
        return gym3x.make(f"arcade/{run.game}", num, run.seed, **options)

    seen = make(run.games, num_levels=run.levels)
    unseen = make(run.games, start_level=run.levels, num_levels=10**6)
    rng = np.random.default_rng(run.seed)
    chance = mean_return(unseen, lambda frames: rng.integers(15, size=len(frames)))
    training = gym3x.NormalizeRewardWrapper(
        make(128, num_levels=run.levels), SETTINGS.gamma, clip=10
    )
    learner, curve = PPO(training, SETTINGS, run.seed), []
    print(f"Random play scores {chance:.2f}.\nminutes   steps  training  unseen")
    for minutes in runs.stages(learner.improve, run.minutes, count=8):
        scores = [mean_return(env, learner.agent.opponent()) for env in (seen, unseen)]
        curve.append((learner.steps / 1e6, *scores, chance))
        print(f"{minutes:7.1f} {curve[-1][0]:6.1f}M {scores[0]:9.2f} {scores[1]:7.2f}", flush=True)
    labels = f"the {run.levels} training levels", "unseen levels", "random play"
    axes = {"xlabel": "million steps", "ylabel": "return", "title": f"arcade/{run.game}, easy"}
    runs.plot(run.out / "curve.png", curve, labels, **axes)


if __name__ == "__main__":
    main()

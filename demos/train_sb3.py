"""Can Stable-Baselines3 learn through `ToSB3VecEnv`? Train its PPO and compare the returns.

    python demos/train_sb3.py                      # IdentityEnv, where 10 is perfect
    python demos/train_sb3.py gym/CartPole-v1 --steps 200000

Needs the `sb3` extra.
"""

from typing import Annotated

import torch
import typer
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecEnv, VecMonitor

import gym3x
from gym3x.types import DictType, discrete_scalar

SLOTS = 32


def make_venv(name: str, seed: int) -> VecEnv:
    options = {"space": discrete_scalar(4), "episode_len": 10} if name == "identity" else {}
    # VecMonitor adds the episode returns that Stable-Baselines3 logs.
    return VecMonitor(gym3x.ToSB3VecEnv(gym3x.make(name, SLOTS, seed, **options)))


def main(
    name: Annotated[str, typer.Argument()] = "identity", steps: int = 30_000, short: bool = False
) -> tuple[float, float]:
    """Train on the env called NAME. --short takes a few seconds and prints no progress."""
    torch.set_num_threads(1)  # more only slow a network this small
    venv, test_venv = make_venv(name, seed=0), make_venv(name, seed=1000)
    is_dict = isinstance(venv.get_attr("ob_space")[0], DictType)
    model = PPO(
        "MultiInputPolicy" if is_dict else "MlpPolicy",
        venv,
        n_steps=32,
        batch_size=256,
        learning_rate=1e-3,
        seed=0,
        device="cpu",
        verbose=0 if short else 1,
    )

    def mean_return() -> float:
        return evaluate_policy(model, test_venv, n_eval_episodes=2 * SLOTS, deterministic=False)[0]

    before = mean_return()
    model.learn(12_000 if short else steps)
    after = mean_return()
    print(f"mean return: {before:.2f} before training, {after:.2f} after")
    venv.close()
    test_venv.close()
    return before, after


if __name__ == "__main__":
    typer.run(main)

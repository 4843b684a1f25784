"""Stable-Baselines3's learners, in the form that `check_learner` takes.

gym3x check demos/check_sb3.py:ppo
gym3x check demos/check_sb3.py:dqn
gym3x check demos/check_sb3.py:recurrent_ppo --recurrent    # needs sb3-contrib
"""

from typing import Any

import torch
from stable_baselines3 import DQN, PPO

import gym3x

torch.set_num_threads(1)
ON_POLICY = {
    "n_steps": 32,
    "batch_size": 128,
    "n_epochs": 4,
    "learning_rate": lambda left: 3e-3 * left,
}


def ppo(env: gym3x.Env, *, steps: int, gamma: float, seed: int) -> Any:
    model = PPO("MlpPolicy", gym3x.ToSB3VecEnv(env), gamma=gamma, seed=seed, **ON_POLICY).learn(
        steps
    )

    def policy(ob: Any, first: Any) -> Any:
        values = model.policy.predict_values(model.policy.obs_to_tensor(ob)[0])
        return model.predict(ob, deterministic=True)[0], values

    return policy


def dqn(env: gym3x.Env, *, steps: int, gamma: float, seed: int) -> Any:
    settings = {"learning_rate": 1e-3, "train_freq": 1, "target_update_interval": 500}
    model = DQN("MlpPolicy", gym3x.ToSB3VecEnv(env), gamma=gamma, seed=seed, **settings).learn(
        steps
    )

    def policy(ob: Any, first: Any) -> Any:
        values, actions = model.q_net(model.policy.obs_to_tensor(ob)[0]).max(dim=1)
        return actions, values

    return policy


def recurrent_ppo(env: gym3x.Env, *, steps: int, gamma: float, seed: int) -> Any:
    from sb3_contrib import RecurrentPPO
    from sb3_contrib.common.recurrent.type_aliases import RNNStates

    settings = {
        **ON_POLICY,
        "gamma": gamma,
        "seed": seed,
        "policy_kwargs": {"lstm_hidden_size": 32},
    }
    model = RecurrentPPO("MlpLstmPolicy", gym3x.ToSB3VecEnv(env), **settings).learn(steps)
    blank = (torch.zeros(1, env.num, 32, device=model.device),) * 2
    memory = RNNStates(blank, blank)

    @torch.no_grad()
    def policy(ob: Any, first: Any) -> Any:
        nonlocal memory
        seen, starts = model.policy.obs_to_tensor(ob)[0], blank[0].new_tensor(first)
        actions, values, _, memory = model.policy(seen, memory, starts, deterministic=True)
        return actions, values

    return policy

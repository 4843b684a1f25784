"""Stable-Baselines3's learners, in the form that `check_learner` takes.

gym3x check demos/check_sb3.py:ppo
gym3x check demos/check_sb3.py:dqn
gym3x check demos/check_sb3.py:td3 --actions box
gym3x check demos/check_sb3.py:sac --actions box
gym3x check demos/check_sb3.py:recurrent_ppo --recurrent    # needs sb3-contrib
"""

from typing import Any

import numpy as np
import torch
from stable_baselines3 import DQN, PPO, SAC, TD3
from stable_baselines3.common.noise import NormalActionNoise

import gym3x

torch.set_num_threads(1)
ON_POLICY = {
    "n_steps": 32,
    "batch_size": 128,
    "n_epochs": 4,
    "learning_rate": lambda left: 3e-3 * left,
}
# Small networks and few, large updates: the defaults are made for a million steps.
ACTOR_CRITIC = {
    "policy_kwargs": {"net_arch": [32, 32]},
    "learning_rate": lambda left: 5e-3 * left,
    "learning_starts": 1600,
    "batch_size": 128,
    "buffer_size": 100_000,
    "train_freq": 4,
    "tau": 0.2,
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


def td3(env: gym3x.Env, *, steps: int, gamma: float, seed: int) -> Any:
    noise = NormalActionNoise(np.zeros(env.ac_space.shape), np.full(env.ac_space.shape, 0.3))
    settings = {**ACTOR_CRITIC, "action_noise": noise, "gamma": gamma, "seed": seed}
    model = TD3("MlpPolicy", gym3x.ToSB3VecEnv(env), **settings).learn(steps)

    def policy(ob: Any, first: Any) -> Any:
        seen = model.policy.obs_to_tensor(ob)[0]
        values = torch.min(*model.critic(seen, model.actor(seen)))
        return model.predict(ob, deterministic=True)[0], values

    return policy


def sac(env: gym3x.Env, *, steps: int, gamma: float, seed: int) -> Any:
    model = SAC("MlpPolicy", gym3x.ToSB3VecEnv(env), gamma=gamma, seed=seed, **ACTOR_CRITIC)
    model.learn(steps)
    return lambda ob, first: (model.predict(ob, deterministic=True)[0], None)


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

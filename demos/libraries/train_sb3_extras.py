"""Do MaskablePPO, HER and SuperSuit's route to Stable-Baselines3 learn?

    python demos/libraries/train_sb3_extras.py masked    # the arena, against its bot
    python demos/libraries/train_sb3_extras.py her       # flipping bits to match a goal
    python demos/libraries/train_sb3_extras.py copies    # SuperSuit's copies of one Haxball match

Needs the `sb3` and `pettingzoo` extras, and `sb3-contrib` or `supersuit`.
"""

import time

import torch
import typer
from stable_baselines3 import DQN, PPO, HerReplayBuffer
from stable_baselines3.common.envs import BitFlippingEnv
from stable_baselines3.common.vec_env import VecMonitor
from tasks import Meter, drill, report

import gym3x

app = typer.Typer()
torch.set_num_threads(1)  # more only slow networks this small


@app.command()
def masked(steps: int = 150_000) -> None:
    from sb3_contrib import MaskablePPO

    rewards = {"damageEnemyUnit": 0.01, "damageEnemyStatue": 0.01, "friendlyFire": -0.01}
    game = gym3x.make("arena", 384, 0, actions="discrete", reward_function=rewards)
    env = Meter(gym3x.OpponentWrapper(game, game.bot()))
    options = {"n_steps": 32, "batch_size": 1024, "n_epochs": 4, "learning_rate": 2e-3}
    MaskablePPO("MultiInputPolicy", gym3x.ToSB3VecEnv(env), seed=0, **options).learn(steps)
    env.report()


@app.command()
def her(steps: int = 30_000, bits: int = 8) -> None:
    env = Meter(gym3x.vectorize_gym(16, env_fn=lambda: BitFlippingEnv(bits), use_subproc=False))
    options = {"learning_starts": 512, "train_freq": 1, "batch_size": 128, "learning_rate": 2e-3}
    DQN(
        "MultiInputPolicy",
        gym3x.ToSB3VecEnv(env),
        replay_buffer_class=HerReplayBuffer,
        buffer_size=steps,
        target_update_interval=500,
        seed=0,
        **options,
    ).learn(steps)
    env.report()


@app.command()
def copies(steps: int = 40_000) -> None:
    import supersuit

    match = supersuit.pettingzoo_env_to_vec_env_v1(gym3x.ToPettingZooEnv(drill(2, blue=1)))
    venv = VecMonitor(supersuit.concat_vec_envs_v1(match, 16, base_class="stable_baselines3"))
    options = {"n_steps": 64, "batch_size": 256, "n_epochs": 4, "learning_rate": 3e-3}
    model = PPO("MlpPolicy", venv, gamma=0.9, stats_window_size=steps, **options)
    began = time.perf_counter()
    model.learn(steps)
    returns = [episode["r"] for episode in model.ep_info_buffer]
    report(returns, model.num_timesteps, time.perf_counter() - began, drill(32, blue=1))


if __name__ == "__main__":
    app()

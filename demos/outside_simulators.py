"""How do other people's simulators run here? In a pool of workers, behind ALF's TimeStep interface.

    python demos/outside_simulators.py highway
    python demos/outside_simulators.py atari --num 8

Needs the `simulators` extra.
"""

import enum

import numpy as np
import typer

import gym3x


class Simulator(str, enum.Enum):
    highway = "highway"
    atari = "atari"


def highway(num: int) -> gym3x.Env:
    # "module:id" has Gymnasium import the module first, in each worker.
    return gym3x.vectorize_gym(num, env_kwargs={"id": "highway_env:highway-fast-v0"}, seed=0)


def atari(num: int) -> gym3x.Env:
    """Breakout as the usual stack of four grey 84 x 84 frames, prepared inside the workers."""

    def one_game(env_id: int) -> gym3x.Env:
        env = gym3x.make("gym/ale_py:ALE/Breakout-v5", seed=env_id)
        env = gym3x.ResizeWrapper(gym3x.GrayscaleWrapper(env), 84, 84)
        return gym3x.ChannelFirstWrapper(gym3x.FrameStackWrapper(env, 4))

    return gym3x.PoolEnv([one_game] * num)


def main(simulator: Simulator, num: int = 4, episodes: int = 12, short: bool = False) -> None:
    """Play EPISODES episodes at random in NUM copies of a simulator. --short plays one, in two."""
    if short:
        num, episodes = 2, 1
    with {Simulator.highway: highway, Simulator.atari: atari}[simulator](num) as pool:
        env = gym3x.ToTimeStepEnv(pool)
        step = env.reset()
        print(f"observations {step.observation.shape} of {step.observation.dtype}")
        rng, returns = np.random.default_rng(0), np.zeros(num)
        while episodes > 0:
            step = env.step(env.action_spec().sample(outer_dims=(env.batch_size,), rng=rng))
            returns += step.reward
            for slot in np.flatnonzero(step.is_last()):
                cause = "the time limit" if step.discount[slot] else "the game"
                print(
                    f"slot {slot}: episode ended by {cause}, with a return of {returns[slot]:.1f}"
                )
                returns[slot] = 0
                episodes -= 1


if __name__ == "__main__":
    typer.run(main)

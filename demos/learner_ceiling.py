"""Would a faster env help my learner? Swap the env for a TimingEnv with its spaces, and see.

python demos/learner_ceiling.py gym/Acrobot-v1 --num 32
"""

import argparse

import numpy as np

import gym3x


def learner_loop(env: gym3x.Env, steps: int) -> None:
    """Stands for your learner: here, a two-layer network's forward pass at every step."""
    env = gym3x.FlattenObservationWrapper(env)
    rng = np.random.default_rng(0)
    hidden, output = rng.normal(size=(env.ob_space.size, 256)), rng.normal(size=(256, 256))
    for _ in range(steps):
        _, ob, _ = env.observe()
        np.tanh(np.tanh(ob @ hidden) @ output)
        env.act(gym3x.types_np.sample(env.ac_space, (env.num,), rng))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="gym/Acrobot-v1")
    parser.add_argument("--num", type=int, default=32)
    parser.add_argument("--steps", type=int, default=1000)
    arguments = parser.parse_args()

    real = gym3x.make(arguments.name, arguments.num)
    free = gym3x.testing.TimingEnv(real.ob_space, real.ac_space, real.num)
    totals = []
    for title, env in ((arguments.name, real), ("A TimingEnv with the same spaces", free)):
        with gym3x.ProfileWrapper(env) as profiled:
            learner_loop(profiled, arguments.steps)
        report = profiled.report()
        totals.append(report.env_seconds + report.caller_seconds)
        print(f"{title}\n{report}\n")
    print(f"No env could make this learner more than {totals[0] / totals[1]:.1f} times as fast.")


if __name__ == "__main__":
    main()

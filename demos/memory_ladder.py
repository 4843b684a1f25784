"""How long a delay can a learner bridge, with and without memory? Needs torch and matplotlib."""

import argparse
from pathlib import Path

import ppo
import runs

import gym3x


def learned_return(delay: int, recurrent: bool, steps: int) -> float:
    env = gym3x.make("probe/memory", 16, seed=0, delay=delay)
    policy = ppo.train(env, steps=steps, gamma=0.97, seed=0, recurrent=recurrent)
    env = gym3x.EpisodeStatsWrapper(gym3x.make("probe/memory", 16, seed=100, delay=delay), keep=512)
    while env.episodes < 512:
        env.act(policy(*env.observe()[1:])[0])
    return sum(env.returns) / len(env.returns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--delays", type=int, nargs="+", default=[1, 2, 4, 8, 16, 24, 32, 48])
    parser.add_argument("--steps", type=int, default=60_000)
    parser.add_argument("--out", type=Path, default=Path("memory.png"))
    chosen, rows = parser.parse_args(), []
    print("delay  feed-forward  GRU")
    for delay in chosen.delays:
        rows.append((delay, *(learned_return(delay, gru, chosen.steps) for gru in (False, True))))
        print("{:5} {:13.2f} {:4.2f}".format(*rows[-1]), flush=True)
    axes = {"xlabel": "delay, in steps", "ylabel": "return (chance is 0.5)", "ylim": (0.4, 1.03)}
    runs.plot(chosen.out, rows, ("feed-forward", "GRU"), **axes)


if __name__ == "__main__":
    main()

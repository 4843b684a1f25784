"""Can a TimingEnv stand in for a simulator? Fit one to a single copy, and time both in a pool.

    python demos/fit_simulator.py gym/highway_env:highway-fast-v0
    python demos/fit_simulator.py gym/ale_py:ALE/Breakout-v5

Those two need the `simulators` extra.
"""

import typer

import gym3x


def main(name: str, num: int = 8, workers: int = 2, seconds: float = 10) -> None:
    options = gym3x.testing.TimingEnv.fit(lambda: gym3x.make(name, seed=0), seconds).options
    print(*(f"{option}={value}" for option, value in options.items()), sep="\n")
    rates = []
    for which, own in ((name, {}), ("timing", options)):
        with gym3x.make(which, num, 0, workers=workers, **own) as env:
            result = gym3x.benchmark(env, seconds=seconds)
        rates.append(result.steps_per_second)
        margin = "an unknown margin" if result.margin is None else f"{result.margin:.1%}"
        print(f"{which}: {rates[-1]:,.1f} steps a second, give or take {margin}")
    print(f"The prediction is off by {rates[1] / rates[0] - 1:+.1%}.")


if __name__ == "__main__":
    typer.run(main)

"""How fast is the arcade beside real Procgen, in one run on the same cores?

    python demos/benchmarks/arcade.py --procgen VENV/bin/python

Both play hard levels with default options and random actions, new levels included. Procgen, which
needs a Python 3.10 venv with procgen==0.10.7, gets the best of several thread counts. The last
columns are our symbolic observations, and their ratio to our pictures.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys

import peers

BATCHES = (256, 1)


def time_procgen(game: str, num: int, seconds: float) -> float:
    """Runs in Procgen's own Python."""
    gym3 = peers.load_gym3()
    from procgen import ProcgenGym3Env

    def rate(threads: int, seconds: float) -> float:
        env = ProcgenGym3Env(num, game, rand_seed=0, num_threads=threads)
        try:
            return peers.time_env(gym3, env, seconds)
        finally:
            env.close()

    cores = os.cpu_count() or 1
    choices = {0, 1} if num == 1 else {0, 2, 4, cores, 2 * cores}
    return max(rate(threads, seconds) for threads in choices)


def ask_procgen(python: str, game: str, seconds: float) -> list[float]:
    command = [python, __file__, "--as-procgen", "--games", game, "--seconds", str(seconds)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"Procgen failed:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def time_ours(game: str, num: int, seconds: float, observations: str = "rgb") -> float:
    import gym3x

    with gym3x.make(f"arcade/{game}", num, seed=0, observations=observations) as env:
        return peers.time_env(gym3x, env, seconds)


def row(name: str, ours: list[float], theirs: list[float]) -> str:
    cells, (*pictures, symbolic) = [name], ours
    for index, rate in enumerate(pictures):
        peer = [f"{theirs[index]:,.0f}", f"{rate / theirs[index]:.1f}x"] if theirs else ["-", "-"]
        cells += [f"{rate:,.0f}", *peer]
    return f"| {' | '.join(cells)} | {symbolic:,.0f} | {symbolic / pictures[0]:.1f}x |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--procgen", metavar="PYTHON", help="without it, Procgen shows as a dash")
    parser.add_argument("--games", nargs="+", help="the default is all")
    parser.add_argument("--seconds", type=float, default=1.0, help="for each measurement")
    parser.add_argument("--as-procgen", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    seconds = arguments.seconds
    if arguments.as_procgen:
        print(json.dumps([time_procgen(arguments.games[0], num, seconds) for num in BATCHES]))
        return

    from gym3x.games.arcade import GAMES

    heads = [f"gym3x, {num} slot{'s' * (num > 1)} | Procgen | Ratio" for num in BATCHES]
    heads.append(f"Symbolic, {BATCHES[0]} slots | To pictures")
    print(f"| Steps a second | {' | '.join(heads)} |\n|---|{'--:|' * (3 * len(BATCHES) + 2)}")
    ours, theirs = [], []
    for game in arguments.games or GAMES:
        ours.append([time_ours(game, num, seconds) for num in BATCHES])
        ours[-1].append(time_ours(game, BATCHES[0], seconds, "symbolic"))
        theirs.append(ask_procgen(arguments.procgen, game, seconds) if arguments.procgen else [])
        print(row(game, ours[-1], theirs[-1]), flush=True)
    means = [[statistics.geometric_mean(rates) for rates in zip(*side)] for side in (ours, theirs)]
    print(row("**Geometric mean**", *means))


if __name__ == "__main__":
    main()

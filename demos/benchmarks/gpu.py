"""World-steps a second on a GPU, beside two CPU cores and, for CartPole, gymnax on the same card.

python demos/benchmarks/gpu.py --worlds 4096 262144
"""

import argparse
import itertools
import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # or JAX takes most of the card

import numpy as np
import torch

import gym3x
from gym3x.types import multimap

CARTPOLE = f"{Path(__file__).parents[1]}/cartpole.py:cartpole"
GAMES = {
    "Haxball 1v1": ("haxball", 2, {}),
    "Haxball 3v3": ("haxball", 6, {"red": 3, "blue": 3}),
    "Arena": ("arena", 6, {}),
    "CartPole": (CARTPOLE, 1, {}),
}
SCAN = 64


def calls_a_second(call: Callable[[], object], seconds: float) -> float:
    """The median of five windows, after one to warm up."""
    rates = []
    for _ in range(6):
        began, calls = time.perf_counter(), 0
        while (spent := time.perf_counter() - began) < seconds or not calls:
            call()
            calls += 1
        rates.append(calls / spent)
    return statistics.median(rates[1:])


def ours(game: str, worlds: int, device: str, seconds: float) -> float:
    name, agents, options = GAMES[game]
    with gym3x.make(name, worlds * agents, 0, device=device, threads=2, **options) as env:
        rng = np.random.default_rng(0)
        tape = [gym3x.types_np.sample(env.ac_space, (env.num,), rng) for _ in range(16)]
        if env.on_gpu:
            tape = [multimap(lambda ac: torch.tensor(ac, device=env.device), ac) for ac in tape]
        actions = itertools.cycle(tape)
        return worlds * calls_a_second(lambda: (env.act(next(actions)), env.observe()), seconds)


def gymnax_cartpole(worlds: int, steps: int, seconds: float) -> float:
    """`steps` to a call of a jitted scan, which keeps every step's results."""
    import gymnax
    import jax

    env, settings = gymnax.make("CartPole-v1")
    key = jax.random.key(0)
    tape = jax.random.randint(key, (steps, worlds), 0, 2)

    def step(carry, actions):
        key, own = jax.random.split(carry[0])
        play = jax.vmap(env.step, (0, 0, 0, None))
        ob, state, rew, *done, _ = play(jax.random.split(own, worlds), carry[1], actions, settings)
        return (key, state), (ob, rew, done)

    scan = jax.jit(lambda carry, tape: jax.lax.scan(step, carry, tape))
    carry = key, jax.vmap(env.reset, (0, None))(jax.random.split(key, worlds), settings)[1]

    def call() -> None:
        nonlocal carry
        carry, _ = jax.block_until_ready(scan(carry, tape))

    return worlds * steps * calls_a_second(call, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, nargs="+", default=[4096, 262_144])
    parser.add_argument("--only", default="", help="only the games whose name holds this")
    parser.add_argument("--seconds", type=float, default=0.3, help="a window's")
    chosen = parser.parse_args()
    print("| Game | Worlds | GPU | Two CPU cores | Ratio |\n|---|--:|--:|--:|--:|")
    for game, worlds in itertools.product(GAMES, chosen.worlds):
        if chosen.only in game:
            gpu, cpu = (ours(game, worlds, device, chosen.seconds) for device in ("cuda", "cpu"))
            rates = f"{gpu / 1e6:,.1f}M | {cpu / 1e6:,.1f}M | {gpu / cpu:.1f}x"
            print(f"| {game} | {worlds:,} | {rates} |", flush=True)
    for worlds, steps in itertools.product(chosen.worlds, (1, SCAN)):
        if chosen.only in "CartPole":
            rate = gymnax_cartpole(worlds, steps, chosen.seconds) / 1e6
            print(f"| gymnax's CartPole, {steps} a call | {worlds:,} | {rate:,.1f}M | | |")


if __name__ == "__main__":
    main()

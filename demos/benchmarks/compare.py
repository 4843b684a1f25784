"""How fast is gym3x beside its peers, in one run on the same cores?

    python demos/benchmarks/compare.py --haxballgym VENV/bin/python --gym3 VENV/bin/python

Each peer lives in a venv of its own (see docs/performance.md); one left out shows as a dash.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import peers
from stopwatch import TAPE_STEPS, steps_per_second

import gym3x
from gym3x.games.haxball.chaser import chase_ball


class Peer(NamedTuple):
    label: str
    venv: str
    function: str
    arguments: dict[str, Any]
    settings: tuple[dict[str, str], ...] = ({},)
    """Environment variables to try; the peer is given its best."""


def haxball(seconds: float, matches: int, side: int, chase: bool = False) -> float:
    if not chase:
        return peers.our_haxball(seconds, matches, side)
    with gym3x.make("haxball", matches * 2 * side, seed=0, red=side, blue=side) as env:
        rng, tape = np.random.default_rng(0), []
        for _ in range(TAPE_STEPS):
            tape.append(chase_ball(env.observe()[1], rng))
            env.act(tape[-1])
        rewind = partial(env.restart, seed=0)
        step = lambda ac: (env.act(ac), env.observe())  # noqa: E731
        return matches * steps_per_second(step, tape, seconds, rewind)


def arena(seconds: float) -> float:
    with gym3x.make("arena", n_arenas=4096, seed=0) as env:
        return peers.time_env(gym3x, env, seconds) / env.group_size


def cartpole(seconds: float, num: int) -> float:
    with gym3x.make(f"{Path(__file__).parents[1]}/cartpole.py:cartpole", num, seed=0) as env:
        return peers.time_env(gym3x, env, seconds)


def identity(seconds: float, num: int) -> float:
    return peers.time_env(
        gym3x, gym3x.make("identity", num, episode_len=100, delay_steps=3), seconds
    )


def timing(seconds: float) -> float:
    return peers.time_sampling(gym3x, gym3x.make("timing"), seconds)


def gym_pool(seconds: float, num: int, kind: str) -> float:
    with gym3x.vectorize_gym(num, partial(peers.gym_env, kind), workers=2) as env:
        return peers.time_env(gym3x, env, seconds)


def timing_pool(seconds: float) -> float:
    with gym3x.PoolEnv([partial(gym3x.make, "timing", 32)] * 2, workers=2) as env:
        return peers.time_env(gym3x, env, seconds)


def time_pool(env: Any, seconds: float, batch: int) -> float:
    """In lockstep if `batch` is every slot, and else first-ready."""
    if batch == env.num:
        return peers.time_env(gym3x, env, seconds)
    owed = 0  # `recv` may give more than it was asked for, and the stopwatch counts batches

    def step(ac: Any) -> None:
        nonlocal owed
        owed += batch
        if owed > 0:
            slots = env.recv(batch).slots
            env.send(ac[slots], slots)
            owed -= len(slots)

    tape = [gym3x.types_np.sample(env.ac_space, (env.num,)) for _ in range(TAPE_STEPS)]
    return batch * steps_per_second(step, tape, seconds)


def atari(seconds: float, num: int, batch: int) -> float:
    with gym3x.vectorize_gym(num, partial(peers.gym_env, "atari"), workers=2) as env:
        return time_pool(env, seconds, batch)


def stalling_pool(seconds: float, batch: int) -> float:
    with gym3x.make("timing", 16, seed=0, workers=16, **peers.STALLING) as env:
        return time_pool(env, seconds, batch)


def rows() -> list[tuple[str, Callable[[float], float], list[Peer]]]:
    table: list[tuple[str, Callable[[float], float], list[Peer]]] = []
    threads = ({"RAYON_NUM_THREADS": "1"}, {})
    sizes = [(4096, 1, False), (4096, 3, False), (4096, 1, True), (4096, 3, True)]
    for matches, side, chase in [*sizes, (64, 1, False), (1, 1, False)]:
        size = {"matches": matches, "side": side}
        rivals = [Peer("haxballgym", "haxballgym", "haxballgym", {**size, "chase": chase}, threads)]
        if matches == 4096 and not chase:
            rivals.append(
                Peer("its Rust physics alone", "haxballgym", "haxball_core", size, threads)
            )
        work = f"Haxball {side}v{side}, {matches:,} match{'es' * (matches > 1)}"
        work += ", ball in play" if chase else ", random"
        table.append((work, partial(haxball, **size, chase=chase), rivals))
    rivals = [Peer("our Haxball 3v3", "gymnasium", "our_haxball", {"matches": 4096, "side": 3})]
    table.append(("Arena, 4,096 arenas, random", arena, rivals))
    size = {"num": 8192}
    rivals = [
        Peer("gymnax, jit and scan", "gymnax", "gymnax_cartpole", size),
        Peer("Gymnasium's vector CartPole", "gymnasium", "vector_cartpole", size),
    ]
    table.append(("CartPole on the kit, 8,192 slots", partial(cartpole, **size), rivals))
    for num in (256, 1):
        rivals = [Peer("gym3", "gym3", "gym3_identity", {"num": num})]
        table.append((f"IdentityEnv, delay 3, num={num}", partial(identity, num=num), rivals))
    table.append(("TimingEnv with `sample`", timing, [Peer("gym3", "gym3", "gym3_timing", {})]))
    size = {"num": 2, "kind": "vector"}
    rivals = [Peer("AsyncVectorEnv", "gymnasium", "async_vector_env", size)]
    table.append(("2 idle Gymnasium envs in 2 workers", partial(gym_pool, **size), rivals))
    workers = ({"WORKERS": "1"}, {"WORKERS": "2"})
    for kind, label in {
        "vector": "idle vector",
        "cartpole": "CartPole",
        "frames": "idle 84x84x4",
    }.items():
        size = {"num": 64, "kind": kind}
        rivals = [Peer("PufferLib 3", "pufferlib3", "pufferlib", size, workers)]
        if kind != "cartpole":  # the CartPole of PufferLib 1's Gymnasium 0.29 is half the work
            rivals.append(Peer("PufferLib 1", "pufferlib1", "pufferlib", size, workers))
        table.append((f"64 Gymnasium envs in workers: {label}", partial(gym_pool, **size), rivals))
    rivals = [Peer("gym3's SubprocEnv", "gym3", "gym3_subproc", {})]
    table.append(("64 TimingEnv slots in 2 workers", timing_pool, rivals))
    for batch, stepping in {16: "lockstep", 8: "first-ready"}.items():
        size = {"num": 16, "batch": batch}
        rivals = [
            Peer("EnvPool", "envpool", "envpool_atari", size),
            Peer("ale-py's vector env", "gymnasium", "ale_vector_env", size),
        ]
        if stepping == "lockstep":
            same = {"num": 16, "kind": "atari"}
            rivals.append(Peer("AsyncVectorEnv", "gymnasium", "async_vector_env", same))
        table.append((f"16 Atari Breakouts, {stepping}", partial(atari, **size), rivals))
    for batch, stepping in {16: "lockstep", 4: "first-ready"}.items():
        rivals = [Peer("our env alone, times 16", "gymnasium", "stalling_ceiling", {"num": 16})]
        work = f"16 stalling envs in 16 workers, {stepping}"
        table.append((work, partial(stalling_pool, batch=batch), rivals))
    return table


def time_peer(python: str | None, peer: Peer, seconds: float) -> float:
    if python is None:
        return 0
    arguments = json.dumps({"seconds": seconds, **peer.arguments})
    command = [python, str(Path(__file__).with_name("peers.py")), peer.function, arguments]
    outputs = [subprocess.check_output(command, env=os.environ | extra) for extra in peer.settings]
    return max(float(output.split()[-1]) for output in outputs)


def plot(ratios: dict[str, float], path: Path) -> None:
    from matplotlib.figure import Figure

    axes = Figure(figsize=(9, 1 + 0.25 * len(ratios)), layout="constrained").subplots()
    bars = axes.barh(list(ratios), np.array([*ratios.values()]) - 1, left=1, log=True)
    axes.bar_label(bars, [f"{ratio:.3g}x" for ratio in ratios.values()], padding=3, fontsize=9)
    axes.set_xlim(min(1, min(ratios.values()) / 5), 3 * max(ratios.values()))
    axes.set_xlabel("times the peer's rate")
    axes.tick_params(labelsize=9)
    axes.invert_yaxis()
    axes.figure.savefig(path, dpi=100)


def main() -> None:
    table = rows()
    parser = argparse.ArgumentParser(description=__doc__)
    for venv in sorted({peer.venv for _, _, rivals in table for peer in rivals}):
        parser.add_argument(f"--{venv}", metavar="PYTHON", help=f"a Python that has {venv}")
    parser.add_argument("--seconds", type=float, default=2.0, help="for each timing")
    parser.add_argument("--rounds", type=int, default=1, help="of the sides in turn, for a median")
    parser.add_argument("--only", default="", help="only the rows whose name holds this")
    parser.add_argument("--plot", type=Path, help="save the ratios as a picture")
    parser.set_defaults(gymnasium=sys.executable)
    arguments, ratios = parser.parse_args(), {}

    print("| Work | gym3x, steps/s | Peer | Peer, steps/s | Ratio |\n|---|--:|---|--:|--:|")
    for work, time_ours, rivals in table:
        if arguments.only not in work:
            continue
        timers = [time_ours, *(partial(time_peer, getattr(arguments, p.venv), p) for p in rivals)]
        rounds = [[timer(arguments.seconds) for timer in timers] for _ in range(arguments.rounds)]
        ours, *others = np.median(rounds, axis=0).tolist()
        for peer, theirs in zip(rivals, others):
            result = f"{theirs:,.0f} | {ours / theirs:.3g}x" if theirs else "- | -"
            print(f"| {work} | {ours:,.0f} | {peer.label} | {result} |")
            sys.stdout.flush()
            if theirs and not peer.label.startswith("our"):
                ratios[f"{work}: {peer.label}"] = ours / theirs
    if arguments.plot:
        plot(ratios, arguments.plot)


if __name__ == "__main__":
    main()

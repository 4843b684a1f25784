"""Does a long run leak? Steps one env, while others come and go beside it. Needs psutil, on Unix.

    python demos/benchmarks/soak.py haxball --minutes 10

The exit code is 1 if threads, descriptors, children or shared memory grew, or memory by over 5%.
"""

import argparse
import gc
import threading
import time
from functools import partial

import psutil

import gym3x


def usage() -> dict[str, float]:
    gc.collect()
    process = psutil.Process()
    return {
        "MB": round(process.memory_info().rss / 1e6, 1),
        "threads": threading.active_count(),
        "descriptors": process.num_fds(),
        "children": len(process.children()),
        "shared maps": sum("/shm/" in region.path for region in process.memory_maps()),
    }


def exercise(env: gym3x.Env, steps: int) -> None:
    for _ in range(steps):
        env.act(gym3x.types_np.sample(env.ac_space, (env.num,)))
        env.observe(), env.get_endings()
    env.get_info(), env.render(), env.restart(range(env.group_size))
    env.callmethod("set_state", env.callmethod("get_state"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--worlds", type=int, default=256)
    chosen = parser.parse_args()
    make = partial(gym3x.make, chosen.name, chosen.worlds * gym3x.make(chosen.name).num)
    env, started, steps, readings = make(threads=1), time.monotonic(), 0, []
    for tenth in range(1, 11):
        for visitor in (make, lambda: gym3x.PoolEnv([make])):
            with visitor() as other:
                exercise(other, 50)
        while time.monotonic() < started + 6 * tenth * chosen.minutes:
            exercise(env, 1000)
            steps += 1000
        readings.append(usage())
        print(f"{steps:,} steps: {readings[-1]}", flush=True)
    warm, last = readings[2], readings[-1]
    raise SystemExit(any(last[name] > warm[name] * (1.05 if name == "MB" else 1) for name in warm))


if __name__ == "__main__":
    main()

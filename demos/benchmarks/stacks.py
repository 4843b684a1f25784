"""How much of a bare game's rate does each stack that people train on keep? Prints Markdown."""

import argparse
import statistics
from collections.abc import Callable
from functools import partial
from typing import Any

from stopwatch import TAPE_STEPS, steps_per_second

import gym3x

haxball = partial(gym3x.make, "haxball", 2 * 4096, seed=0)
coinrun = partial(gym3x.make, "arcade/coinrun", 256, seed=0)
Timer = Callable[[float], float]


def played(make: Callable[[], gym3x.Env], per_step: int, settle: int = 0) -> Timer:
    """Times `per_step` units of work a step, after `settle` steps for episodes to spread out."""

    def rate(seconds: float) -> float:
        with make() as env:

            def step(action: Any) -> None:
                env.act(action)
                env.observe()

            tape = list(gym3x.types_np.sample(env.ac_space, (TAPE_STEPS, env.num)))
            for action in tape[:settle]:
                step(action)
            return per_step * steps_per_second(step, tape, seconds)

    return rate


def states(seconds: float) -> float:
    with haxball() as env:
        for action in gym3x.types_np.sample(env.ac_space, (50, env.num)):
            env.act(action)
        return 4096 * steps_per_second(lambda _: env.set_state(env.get_state()), [None], seconds)


def against_bot() -> gym3x.Env:
    return gym3x.OpponentWrapper(game := haxball(start="random"), game.bot())


def normalised() -> gym3x.Env:
    return gym3x.NormalizeRewardWrapper(gym3x.NormalizeObservationWrapper(haxball()))


MATCHES, FRAMES = played(haxball, 4096), played(coinrun, 256)
STACKS: dict[str, tuple[Timer, Timer]] = {
    "Haxball from random starts against the bot": (played(against_bot, 4096, TAPE_STEPS), MATCHES),
    "Haxball with observations and rewards normalised": (played(normalised, 4096), MATCHES),
    "coinrun, grey and four frames": (
        played(lambda: gym3x.FrameStackWrapper(gym3x.GrayscaleWrapper(coinrun()), 4), 256),
        FRAMES,
    ),
    "coinrun, channels first": (played(lambda: gym3x.ChannelFirstWrapper(coinrun()), 256), FRAMES),
    "Haxball's pixel frames, against coinrun's": (
        played(partial(haxball, observations="pixels"), 2 * 4096, settle=3),
        FRAMES,
    ),
    "Haxball's states out and in, against a step": (states, MATCHES),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1.0)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="only the rows whose name holds this")
    chosen = parser.parse_args()
    print("| Stack | A second | The bare game | Share |\n|---|--:|--:|--:|")
    for name, timers in STACKS.items():
        if chosen.only in name:
            rounds = [[timer(chosen.seconds) for timer in timers] for _ in range(chosen.rounds)]
            own, bare = map(statistics.median, zip(*rounds))
            print(f"| {name} | {own:,.0f} | {bare:,.0f} | {own / bare:.2f} |", flush=True)


if __name__ == "__main__":
    main()

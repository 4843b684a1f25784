"""What does a step cost through each way in? Prints microseconds a step, as Markdown.

    python demos/benchmarks/ways_in.py --only haxball --worlds 1 64 40960

A way that an env or a size does not suit, or whose library is missing, shows as a dash.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from stopwatch import steps_per_second

import gym3x
from gym3x import types_np
from gym3x.games.arcade import GAMES
from gym3x.games.haxball import load_stadium

Make = Callable[..., gym3x.Env]
SHAPED = {
    "goal": 1,
    "touch": 1,
    "ball_distance": 1,
    "ball_to_goal": 1,
    "progress": 1,
    "possession": 1,
}
# label: (name, options, the usual number of worlds)
ENVS: dict[str, tuple[str, dict[str, Any], int]] = {
    "identity": ("identity", {"episode_len": 100}, 256),
    "timing": ("timing", {}, 64),
    "probe": ("probe/truncation", {}, 256),
    "haxball": ("haxball", {}, 4096),
    "haxball 4v2 hockey": ("haxball", {"red": 4, "blue": 2, "stadium": "big hockey"}, 1024),
    "arena": ("arena", {"actions": "discrete"}, 1024),
    **{f"arcade/{game}": (f"arcade/{game}", {}, 256) for game in GAMES},
}
OPTIONS: dict[str, dict[str, Any]] = {
    "default": {},
    "random starts": {"start": "random"},
    "given starts": {"start": {"discs": [(0, 0, 3, 1), (-99, 0, 0, 0), (99, 0, 0, 0)]}},
    "every reward, shared": {"rewards": SHAPED, "team_sharing": 0.5},
    "full matches": {"score_limit": 3, "time_limit": 180},
    "4 to 8 ticks a step": {"ticks_per_step": (4, 8)},
    "compact and simple": {"observations": "compact", "actions": "simple"},
    "state": {"state": True},
    "pixels": {"observations": "pixels"},
}
# A page in a process of its own, that asks for every frame.
WATCHER = """
import sys; from websockets.sync.client import connect
with connect("ws" + sys.argv[1][4:], max_size=None, proxy=None) as page:
    for message in page:
        page.send("got")
"""


def plain(env: gym3x.Env, also: Callable[[], object] = lambda: None) -> Any:
    return env, lambda ac: (env.act(ac), env.observe(), also())


def stacked(env: gym3x.Env) -> gym3x.Env:
    if "D256[" in str(env.ob_space):
        env = gym3x.FrameStackWrapper(gym3x.GrayscaleWrapper(env), 4)
    else:
        env = gym3x.NormalizeObservationWrapper(gym3x.FlattenObservationWrapper(env))
    return gym3x.NormalizeRewardWrapper(gym3x.EpisodeStatsWrapper(env))


def pooled(make: Make) -> gym3x.Env:
    worlds = make.keywords["worlds"]
    return gym3x.PoolEnv([partial(make, worlds=n) for n in (worlds // 2, -(-worlds // 2)) if n])


def with_states(env: gym3x.Env) -> Any:
    return plain(env, lambda: env.callmethod("set_state", env.callmethod("get_state")))


def started(adapter: Any, shape: Callable[[Any], Any] = lambda ac: ac) -> Any:
    adapter.reset()
    return adapter.env, lambda ac: adapter.step(shape(ac))


def harl(env: gym3x.Env) -> Any:
    return started(gym3x.ToShareVecEnv(env), lambda ac: ac.reshape(-1, env.group_size, 1))


def gymnasium_env(env: gym3x.Env) -> Any:
    adapter = gym3x.ToGymnasiumEnv(env)
    adapter.reset()
    return env, lambda ac: any(adapter.step(ac[0])[2:4]) and adapter.reset()


def pettingzoo(env: gym3x.Env) -> Any:
    adapter = gym3x.ToPettingZooEnv(env)
    names = adapter.possible_agents
    return env, lambda ac: adapter.step(dict(zip(names, ac))) if adapter.agents else adapter.reset()


def watched(env: gym3x.Env) -> Any:
    viewer = gym3x.ViewerWrapper(env, display="browser", fast=True)
    page = subprocess.Popen([sys.executable, "-c", WATCHER, viewer.url], stderr=subprocess.DEVNULL)
    while not viewer.is_watched and page.poll() is None:
        time.sleep(0.01)
    return plain(viewer)


def trajectories(make: Make, folder: str) -> Any:
    if make.keywords["worlds"] > 256:
        raise ValueError("a file for each episode of so many slots is no real use")
    return plain(gym3x.TrajectoryRecorderWrapper(make(), folder))


WAYS: dict[str, Callable[[Make, str], Any]] = {
    "bare": lambda make, _: plain(make()),
    "`get_info`": lambda make, _: plain(env := make(), env.get_info),
    "`get_endings`": lambda make, _: plain(env := make(), env.get_endings),
    "states, out and in": lambda make, _: with_states(make()),
    "wrapper stack": lambda make, _: plain(stacked(make())),
    "torch": lambda make, _: plain(gym3x.TorchWrapper(make())),
    "PoolEnv": lambda make, _: plain(pooled(make)),
    "viewer, no page": lambda make, _: plain(gym3x.ViewerWrapper(make(), display="browser")),
    "viewer, fast": lambda make, _: watched(make()),
    "mp4": lambda make, folder: plain(gym3x.VideoRecorderWrapper(make(), folder)),
    "trajectories": trajectories,
    "Gymnasium vector, `infos=False`": lambda make, _: started(
        gym3x.ToGymnasiumVectorEnv(make(), infos=False)
    ),
    "Gymnasium vector": lambda make, _: started(gym3x.ToGymnasiumVectorEnv(make())),
    "TimeStep": lambda make, _: started(gym3x.ToTimeStepEnv(make())),
    "baselines": lambda make, _: started(gym3x.ToBaselinesVecEnv(make())),
    "Stable-Baselines3": lambda make, _: started(gym3x.ToSB3VecEnv(make())),
    "HARL": lambda make, _: harl(make()),
    "Gymnasium": lambda make, _: gymnasium_env(make()),
    "gym": lambda make, _: started(gym3x.ToGymEnv(make()), lambda ac: ac[0]),
    "dm_env": lambda make, _: started(gym3x.ToDmEnv(make()), lambda ac: ac[0]),
    "PettingZoo": lambda make, _: pettingzoo(make()),
}


def make_worlds(name: str, options: dict[str, Any], worlds: int) -> gym3x.Env:
    with gym3x.make(name, **options) as one:
        return gym3x.make(name, worlds * one.num, seed=0, **options)


def microseconds(way: str, make: Make, seconds: float) -> float | None:
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        try:
            env, step = WAYS[way](make, folder)
            stack.enter_context(env)
            tape = types_np.sample(env.ac_space, (min(400, 2**23 // env.num), env.num))
            step(tape[0])
        except (ValueError, AttributeError, ModuleNotFoundError):
            return None
        return 1e6 / steps_per_second(step, list(tape), seconds)


def time_stadiums(files: list[str], seconds: float) -> None:
    classic = load_stadium("classic")
    ball = classic.discs[0]
    loose = [replace(ball, pos=(28 * (n % 20) - 266, 30 * (n // 20) - 135)) for n in range(200)]
    crowded = replace(classic, name="Classic with 200 more balls", discs=(*classic.discs, *loose))
    print()
    row(
        "Stadium", "Vertexes, segments and planes", "Discs", "Joints", "ns a match-step, one thread"
    )
    row("---", *["--:"] * 4)
    for stadium in (classic, *map(load_stadium, files), crowded):
        make = partial(make_worlds, "haxball", {"stadium": stadium, "threads": 1}, worlds=256)
        walls = len(stadium.vertexes) + len(stadium.segments) + len(stadium.planes)
        step = microseconds("bare", make, seconds)
        sizes = map(str, (walls, len(stadium.discs), len(stadium.joints)))
        row(stadium.name, *sizes, step and 1000 * step / 256)


def row(*cells: Any) -> None:
    words = (
        "-" if c is None else f"{c:,.{int(c < 100)}f}" if isinstance(c, float) else c for c in cells
    )
    print("|", " | ".join(words), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    tables = [*ENVS, "options", "stadiums"]
    parser.add_argument("--only", nargs="+", choices=tables, default=tables)
    parser.add_argument("--stadiums", nargs="+", default=["big hockey"], help="names or .hbs files")
    parser.add_argument(
        "--ways", nargs="+", default=[""], help="those whose names hold one of these"
    )
    parser.add_argument("--worlds", nargs="+", type=int, help="default: 1, 64, 10 times the usual")
    parser.add_argument("--seconds", type=float, default=0.3)
    chosen = parser.parse_args()
    for label in (label for label in chosen.only if label in ENVS):
        name, options, usual = ENVS[label]
        sizes = chosen.worlds or [1, 64, 10 * usual]
        print()
        row(f"{label}; worlds:", *(f"{size:,}" for size in sizes))
        row("---", *["--:"] * len(sizes))
        for way in (way for way in WAYS if any(part in way for part in chosen.ways)):
            makers = [partial(make_worlds, name, options, worlds=size) for size in sizes]
            row(way, *(microseconds(way, make, chosen.seconds) for make in makers))
    if "options" in chosen.only:
        print("\n| Haxball 1v1, 4,096 matches | µs a step |\n|---|--:|")
        for label, options in OPTIONS.items():
            make = partial(make_worlds, "haxball", options, worlds=4096)
            row(label, microseconds("bare", make, chosen.seconds))
    if "stadiums" in chosen.only:
        time_stadiums(chosen.stadiums, chosen.seconds)


if __name__ == "__main__":
    main()

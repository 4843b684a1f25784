"""How much of the bare Haxball rate does each batch adapter keep?"""

import argparse
import importlib.util
from collections.abc import Callable
from typing import Any

from stopwatch import TAPE_STEPS, steps_per_second

import gym3x

Step = Callable[[Any], object]


def started(adapter: Any) -> Step:
    adapter.reset()
    return adapter.step


def harl(env: gym3x.Env) -> Step:
    step = started(gym3x.ToShareVecEnv(env))
    return lambda ac: step(ac.reshape(-1, env.group_size, 1))


def gymnasium_vector(mode: str, infos: bool) -> Callable[[gym3x.Env], Step]:
    return lambda env: started(gym3x.ToGymnasiumVectorEnv(env, mode, infos))


WAYS: dict[str, Callable[[gym3x.Env], Step]] = {
    "Bare": lambda env: lambda ac: (env.act(ac), env.observe()),
    "Bare, with `get_info`": lambda env: lambda ac: (env.act(ac), env.observe(), env.get_info()),
    "Gymnasium, next step, `infos=False`": gymnasium_vector("next_step", False),
    "Gymnasium, same step, `infos=False`": gymnasium_vector("same_step", False),
    "Gymnasium, next step": gymnasium_vector("next_step", True),
    "TimeStep": lambda env: started(gym3x.ToTimeStepEnv(env)),
    "baselines": lambda env: started(gym3x.ToBaselinesVecEnv(env)),
    "HARL": harl,
}
if importlib.util.find_spec("stable_baselines3"):
    WAYS["Stable-Baselines3"] = lambda env: started(gym3x.ToSB3VecEnv(env))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--num", type=int, default=4096)
    parser.add_argument("--seconds", type=float, default=1.0)
    arguments = parser.parse_args()
    print("| Way in | µs a step | Share of the bare rate |\n|---|--:|--:|")
    rates = {}
    for name, adapt in WAYS.items():
        with gym3x.make("haxball", arguments.num, seed=0) as env:
            tape = gym3x.types_np.sample(env.ac_space, (TAPE_STEPS, env.num))
            rates[name] = rate = steps_per_second(adapt(env), list(tape), arguments.seconds)
        print(f"| {name} | {1e6 / rate:,.0f} | {rate / rates['Bare']:.0%} |", flush=True)


if __name__ == "__main__":
    main()

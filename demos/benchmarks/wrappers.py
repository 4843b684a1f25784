"""What does each wrapper add to a step of 256 slots, beside Gymnasium's?

Needs torch, array-api-compat and OpenCV.

Both libraries wrap an env that only replays stored arrays, and that env's own time is taken off.
Where Gymnasium's wrapper is for one env, 256 of them are stepped in a plain loop.
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium
import numpy as np
import torch
from gymnasium import spaces
from gymnasium import wrappers as single
from gymnasium.wrappers import vector
from stopwatch import steps_per_second

import gym3x
from gym3x.adapters.gymnasium_spaces import from_gym_space

NUM = 256
VECTOR, ACTIONS = spaces.Box(-1, 1, (16,)), spaces.Box(-2, 2, (4,))
ATARI, SMALL, GREY = (
    spaces.Box(0, 255, s, np.uint8) for s in ((210, 160, 3), (64, 64, 3), (84, 84, 1))
)
NESTED = spaces.Dict(a=VECTOR, b=spaces.Discrete(5))
REWARDS, NO = np.ones(NUM, np.float32), np.zeros(NUM, bool)


class Ours(gym3x.Env):
    can_restart = True

    def __init__(self, space: Any) -> None:
        super().__init__(from_gym_space(space), from_gym_space(ACTIONS), NUM)
        self.step = REWARDS, gym3x.types_np.sample(self.ob_space, (NUM,)), NO

    def observe(self) -> Any:
        return self.step

    def act(self, ac: Any) -> None:
        pass


class Theirs(gymnasium.vector.VectorEnv):
    def __init__(self, space: Any) -> None:
        self.metadata = {"autoreset_mode": gymnasium.vector.AutoresetMode.NEXT_STEP}
        self.num_envs, self.single_observation_space, self.single_action_space = NUM, space, ACTIONS
        self.observation_space = gymnasium.vector.utils.batch_space(space, NUM)
        self.action_space = gymnasium.vector.utils.batch_space(ACTIONS, NUM)
        self.ob = self.observation_space.sample()

    def reset(self, **_: Any) -> Any:
        return self.ob, {}

    def step(self, actions: Any) -> Any:
        return self.ob, REWARDS, NO, NO, {}


class One(gymnasium.Env):
    def __init__(self, space: Any) -> None:
        self.observation_space, self.action_space, self.ob = space, ACTIONS, space.sample()

    def reset(self, **_: Any) -> Any:
        return self.ob, {}

    def step(self, action: Any) -> Any:
        return self.ob, 1.0, False, False, {}


Wrap = Callable[[Any], Any]
UNIT = np.ones(4, np.float32)
CASES: dict[str, tuple[Any, Wrap, Wrap]] = {
    "Pass-through": (VECTOR, gym3x.Wrapper, gymnasium.vector.VectorWrapper),
    "Normalize observation": (
        VECTOR,
        gym3x.NormalizeObservationWrapper,
        vector.NormalizeObservation,
    ),
    "Normalize reward": (VECTOR, gym3x.NormalizeRewardWrapper, vector.NormalizeReward),
    "Episode statistics": (VECTOR, gym3x.EpisodeStatsWrapper, vector.RecordEpisodeStatistics),
    "Clip action": (VECTOR, gym3x.ClipActionWrapper, vector.ClipAction),
    "Rescale action": (
        VECTOR,
        gym3x.RescaleActionWrapper,
        lambda e: vector.RescaleAction(e, -UNIT, UNIT),
    ),
    "Flatten": (NESTED, gym3x.FlattenObservationWrapper, vector.FlattenObservation),
    "Torch": (VECTOR, gym3x.TorchWrapper, lambda e: vector.NumpyToTorch(e)),
    "Grey 64x64": (SMALL, gym3x.GrayscaleWrapper, vector.GrayscaleObservation),
    "Resize 210x160x3 to 84x84": (
        ATARI,
        lambda e: gym3x.ResizeWrapper(e, 84, 84),
        lambda e: vector.ResizeObservation(e, (84, 84)),
    ),
    "Resize 64x64x3 to 32x32": (
        SMALL,
        lambda e: gym3x.ResizeWrapper(e, 32, 32),
        lambda e: vector.ResizeObservation(e, (32, 32)),
    ),
}
FOR_ONE_ENV: dict[str, tuple[Any, Wrap, Wrap]] = {
    "Stack 4 vectors": (
        VECTOR,
        partial(gym3x.FrameStackWrapper, n=4),
        partial(single.FrameStackObservation, stack_size=4),
    ),
    "Stack 4 of 84x84x1": (
        GREY,
        partial(gym3x.FrameStackWrapper, n=4),
        partial(single.FrameStackObservation, stack_size=4),
    ),
    "Delay observation": (
        VECTOR,
        partial(gym3x.DelayWrapper, ob_delay=2),
        partial(single.DelayObservation, delay=2),
    ),
    "Time limit": (
        VECTOR,
        partial(gym3x.TimeLimitWrapper, max_steps=10**9),
        partial(single.TimeLimit, max_episode_steps=10**9),
    ),
}


def added_microseconds(name: str, seconds: float) -> list[float]:
    space, wrap_ours, wrap_theirs = (CASES | FOR_ONE_ENV)[name]
    action: Any = np.zeros((NUM, 4), np.float32)

    def ours(wrap: Wrap) -> Callable[[Any], object]:
        env = wrap(Ours(space))
        return lambda ac: (env.act(ac), env.observe())

    def theirs(wrap: Wrap) -> Callable[[Any], object]:
        envs = (
            [wrap(One(space)) for _ in range(NUM)] if name in FOR_ONE_ENV else [wrap(Theirs(space))]
        )
        for env in envs:
            env.reset()
        return lambda ac: [env.step(ac) for env in envs]

    tape = [torch.from_numpy(action) if name == "Torch" else action]
    return [
        1e6 / steps_per_second(side(wrap), tape, seconds)
        - 1e6 / steps_per_second(side(lambda env: env), tape, seconds)
        for side, wrap in ((ours, wrap_ours), (theirs, wrap_theirs))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.5)
    parser.add_argument("--only", default="", help="only the rows whose name holds this")
    arguments = parser.parse_args()
    print("| Wrapper | gym3x, µs a step | Gymnasium, µs a step | Ratio |\n|---|--:|--:|--:|")
    for name in CASES | FOR_ONE_ENV:
        if arguments.only in name:
            ours, theirs = added_microseconds(name, arguments.seconds)
            print(f"| {name} | {ours:,.1f} | {theirs:,.1f} | {theirs / ours:.1f}x |", flush=True)


if __name__ == "__main__":
    main()

"""Time one peer. `compare.py` runs this with the Python of the peer's own venv."""

import json
import os
import sys
from typing import Any

import numpy as np
from stopwatch import TAPE_STEPS, steps_per_second

rng = np.random.default_rng(0)
STALLING = {
    "sleep_seconds": 0.001,
    "stall_chance": 0.02,
    "stall_seconds": 0.029,
    "reset_sleep_seconds": 0.1,
    "episode_len": 200,
    "episode_jitter": 1.0,
}


def random_bins(matches: int, side: int) -> Any:
    return rng.integers((3, 3, 2), size=(matches, 2 * side, 3))


def haxballgym(seconds: float, matches: int, side: int, chase: bool = False) -> float:
    from haxballgym import make_default_env

    env = make_default_env(matches, side, side, step_limit=2400, tick_skip=6)
    env.reset()
    tape = [random_bins(matches, side) for _ in range(TAPE_STEPS)]
    if chase:
        for action in tape:  # gym3x's chase_ball, in this env's terms
            to_ball = env.prev_state.ball_pos[:, None] - env.prev_state.player_pos
            to_ball[:, side:, 0] *= -1
            chasing = rng.random((matches, 2 * side)) >= 0.2
            action[chasing, :2] = 1 + (np.sign(to_ball) * (np.abs(to_ball) > 4.2))[chasing]
            action[chasing, 2] = (np.linalg.norm(to_ball, axis=-1) < 35.7)[chasing]
            env.step(action)
    return matches * steps_per_second(env.step, tape, seconds, env.reset if chase else None)


def haxball_core(seconds: float, matches: int, side: int) -> float:
    from haxball_core import VecEnv

    env = VecEnv(matches, side, side, step_limit=2400, tick_skip=6)
    env.reset_all()
    tape = [random_bins(matches, side) - (1, 1, 0) for _ in range(TAPE_STEPS)]
    return matches * steps_per_second(env.physics_step, tape, seconds)


def our_haxball(seconds: float, matches: int, side: int) -> float:
    import gym3x

    with gym3x.make("haxball", matches * 2 * side, seed=0, red=side, blue=side) as env:
        return time_env(gym3x, env, seconds) / env.group_size


def load_gym3() -> Any:
    np.bool = bool  # gym3's test envs use this name, which NumPy 1.24 removed
    import gym3

    return gym3


def gym3_identity(seconds: float, num: int) -> float:
    gym3 = load_gym3()
    envs = [gym3.testing.IdentityEnv(episode_len=100, delay_steps=3, seed=i) for i in range(num)]
    return time_env(gym3, gym3.ConcatEnv(envs) if num > 1 else envs[0], seconds)


def gym3_timing(seconds: float) -> float:
    gym3 = load_gym3()
    return time_sampling(gym3, gym3.testing.TimingEnv(), seconds)


def gym3_subproc(seconds: float) -> float:
    gym3 = load_gym3()
    env = gym3.ConcatEnv([gym3.SubprocEnv(gym3_timing_env, {"num": 32}) for _ in range(2)])
    return time_env(gym3, env, seconds)


def gym3_timing_env(num: int) -> Any:
    return load_gym3().testing.TimingEnv(num=num)


def gym_env(kind: str) -> Any:
    """The Gymnasium env that every vectoriser is given: vector, frames, cartpole or atari."""
    import gymnasium

    class Idle(gymnasium.Env):
        action_space = gymnasium.spaces.Discrete(2)
        if kind == "frames":
            observation_space = gymnasium.spaces.Box(0, 255, (84, 84, 4), np.uint8)
        else:
            observation_space = gymnasium.spaces.Box(-1, 1, (4,))

        def reset(self, *, seed: Any = None, options: Any = None) -> Any:
            self.time = 0
            return self.ob, {}

        def step(self, action: Any) -> Any:
            self.time += 1
            return self.ob, 0.0, False, self.time == 1000, {}

    if kind == "cartpole":
        return gymnasium.make("CartPole-v1")
    if kind == "atari":
        options = {"frameskip": 1, "repeat_action_probability": 0.0}
        env = gymnasium.make("ale_py:ALE/Breakout-v5", **options)
        env = gymnasium.wrappers.AtariPreprocessing(env)
        return gymnasium.wrappers.FrameStackObservation(env, 4)
    env = Idle()
    env.ob = np.ones(env.observation_space.shape, env.observation_space.dtype)
    return env


def time_vector_env(env: Any, num: int, seconds: float) -> float:
    env.reset()
    tape = [rng.integers(env.single_action_space.n, size=num) for _ in range(TAPE_STEPS)]
    rate = num * steps_per_second(env.step, tape, seconds)
    env.close()
    return rate


def async_vector_env(seconds: float, num: int, kind: str) -> float:
    from gymnasium.vector import AsyncVectorEnv

    return time_vector_env(AsyncVectorEnv([lambda: gym_env(kind)] * num), num, seconds)


def vector_cartpole(seconds: float, num: int) -> float:
    import gymnasium

    env = gymnasium.make_vec("CartPole-v1", num, vectorization_mode="vector_entry_point")
    return time_vector_env(env, num, seconds)


def gymnax_cartpole(seconds: float, num: int, scan_steps: int = 64) -> float:
    """A scan keeps each step's results, or XLA would not compute them."""
    import gymnax
    import jax

    env, params = gymnax.make("CartPole-v1")

    def step(carry: Any, actions: Any) -> Any:
        key, used = jax.random.split(carry[0])
        keys = jax.random.split(used, num)
        ob, state, rew, done, *_ = jax.vmap(env.step, (0, 0, 0, None))(
            keys, carry[1], actions, params
        )
        return (key, state), (ob, rew, done)

    scan = jax.jit(lambda carry, actions: jax.lax.scan(step, carry, actions))
    keys = jax.random.split(jax.random.key(0), num)
    carry = jax.random.key(1), jax.vmap(env.reset, (0, None))(keys, params)[1]

    def run(actions: Any) -> None:
        nonlocal carry
        carry, _ = jax.block_until_ready(scan(carry, actions))

    shape = TAPE_STEPS // scan_steps, scan_steps, num
    tape = list(jax.numpy.asarray(rng.integers(2, size=shape)))
    return num * scan_steps * steps_per_second(run, tape, seconds)


def pufferlib(seconds: float, num: int, kind: str) -> float:
    import pufferlib.emulation
    import pufferlib.vector

    env = pufferlib.vector.make(
        lambda **buffers: pufferlib.emulation.GymnasiumPufferEnv(gym_env(kind), **buffers),
        backend=pufferlib.vector.Multiprocessing,
        num_envs=num,
        num_workers=int(os.environ["WORKERS"]),
        **({"overwork": True} if hasattr(pufferlib, "set_buffers") else {}),  # version 3
    )
    return time_vector_env(env, num, seconds)


def envpool_atari(seconds: float, num: int, batch: int) -> float:
    import envpool

    env = envpool.make_gymnasium("Breakout-v5", num_envs=num, batch_size=batch)
    env.async_reset()
    return time_breakout(lambda ac: env.send(ac, env.recv()[4]["env_id"]), batch, seconds)


def ale_vector_env(seconds: float, num: int, batch: int) -> float:
    from ale_py.vector_env import AtariVectorEnv

    env = AtariVectorEnv("breakout", num, batch_size=batch)
    env.reset()
    return time_breakout(env.step, batch, seconds)


def time_breakout(step: Any, batch: int, seconds: float) -> float:
    tape = [rng.integers(4, size=batch) for _ in range(TAPE_STEPS)]
    return batch * steps_per_second(step, tape, seconds)


def stalling_ceiling(seconds: float, num: int) -> float:
    """Stalls and resets are too rare to time in seconds, so their mean cost is added."""
    import gym3x

    plain = gym3x.make("timing", sleep_seconds=STALLING["sleep_seconds"])
    stalls = STALLING["stall_chance"] * STALLING["stall_seconds"]
    resets = STALLING["reset_sleep_seconds"] / STALLING["episode_len"]
    return num / (1 / time_env(gym3x, plain, seconds) + stalls + resets)


def time_env(library: Any, env: Any, seconds: float) -> float:
    """Slot-steps a second for an env of gym3 or of gym3x."""
    tape = [library.types_np.sample(env.ac_space, (env.num,)) for _ in range(TAPE_STEPS)]
    return env.num * steps_per_second(lambda ac: (env.act(ac), env.observe()), tape, seconds)


def time_sampling(library: Any, env: Any, seconds: float) -> float:
    def step(_: None) -> None:
        env.act(library.types_np.sample(env.ac_space, (env.num,)))
        env.observe()

    return env.num * steps_per_second(step, [None], seconds)


if __name__ == "__main__":
    print(globals()[sys.argv[1]](**json.loads(sys.argv[2])))

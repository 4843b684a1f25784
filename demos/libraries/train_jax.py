"""How fast does a game step inside `jit` and `scan`, and does a jitted actor-critic learn from it?

    python demos/libraries/train_jax.py

Needs the `jax` extra.
"""

import statistics
import time
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import typer
from jax.example_libraries.optimizers import adam
from tasks import Meter, bare_rate, drill

import gym3x

SLOTS, HORIZON, GAMMA = 256, 8, 0.9


def new_network(key: jax.Array, *sizes: int) -> list[Any]:
    keys = jax.random.split(key, len(sizes) - 1)
    return [
        (jax.random.normal(key, shape) / np.sqrt(shape[0]), jnp.zeros(shape[1]))
        for key, shape in zip(keys, pairwise(sizes))
    ]


def forward(network: list[Any], x: jax.Array) -> tuple[jax.Array, jax.Array]:
    """The actions' log-probabilities, and the value."""
    for weights, bias in network[:-1]:
        x = jnp.tanh(x @ weights + bias)
    x = x @ network[-1][0] + network[-1][1]
    return jax.nn.log_softmax(x[..., 1:]), x[..., 0]


def train(steps: int) -> None:
    meter = Meter(drill(SLOTS))
    env = gym3x.ToJaxEnv(meter)
    begin, update, network_of = adam(3e-3)

    def loss(network: list[Any], obs: jax.Array, acs: jax.Array, step: Any) -> jax.Array:
        def look_back(later: jax.Array, row: Any) -> tuple[jax.Array, jax.Array]:
            error, goes_on = row
            return (advantage := error + 0.8 * GAMMA * goes_on * later), advantage

        logs, values = forward(network, obs)
        future = jax.lax.stop_gradient(forward(network, step.final_ob)[1]) * ~step.terminated
        errors = step.rew + GAMMA * future - values
        rows = jax.lax.stop_gradient(errors), ~(step.terminated | step.truncated)
        advantages = jax.lax.scan(look_back, jnp.zeros(SLOTS), rows, reverse=True)[1]
        chosen = jnp.take_along_axis(logs, acs[..., None], -1)[..., 0]
        return jnp.mean(10 * errors**2 - chosen * advantages / advantages.std())

    def iterate(carry: Any, number: jax.Array) -> tuple[Any, None]:
        def play(carry: Any, key: jax.Array) -> tuple[Any, Any]:
            handle, ob = carry
            ac = jax.random.categorical(key, forward(network, ob)[0])
            handle, step = env.step(handle, ac)
            return (handle, step.ob), (ob, ac, step)

        playing, optimizer = carry
        network = network_of(optimizer)
        keys = jax.random.split(jax.random.key(number), HORIZON)
        playing, rollout = jax.lax.scan(play, playing, keys)
        return (playing, update(number, jax.grad(loss)(network, *rollout), optimizer)), None

    sizes = env.ob_space.size, 64, 64, 1 + env.ac_space.eltype.n
    carry = env.reset(), begin(new_network(jax.random.key(0), *sizes))
    jax.block_until_ready(jax.lax.scan(iterate, carry, jnp.arange(steps // (SLOTS * HORIZON))))
    meter.report()


def time_stepping(slots: int) -> None:
    """Default Haxball with random actions. Every output is kept, so XLA can drop none."""
    game = gym3x.make("haxball", slots, seed=0)
    env, actions = gym3x.ToJaxEnv(game), jax.random.randint(jax.random.key(0), (500, slots), 0, 18)
    rollout = jax.jit(
        lambda carry: jax.lax.scan(lambda c, ac: (env.step(c[0], ac), None), carry, actions)
    )
    carry, shares = rollout(env.step(env.reset()[0], actions[0]))[0], []
    for _ in range(7):
        jax.block_until_ready(carry)
        bare, began = bare_rate(game), time.perf_counter()
        carry = jax.block_until_ready(rollout(carry)[0])
        shares.append((actions.size / (time.perf_counter() - began) / bare, bare))
    share, bare = statistics.median(shares)
    print(f"{slots} slots in scan: {share * bare:,.0f} a second, {share:.2f} of the bare rate")


def main(steps: int = 2_000_000, timed_slots: int = 8192) -> None:
    train(steps)
    time_stepping(timed_slots)


if __name__ == "__main__":
    typer.run(main)

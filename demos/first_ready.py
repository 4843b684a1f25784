"""How does a learner use `recv` and `send`? Q-learning that never waits for the slowest env.

    python demos/first_ready.py
    gym3x check demos/first_ready.py:train --observations discrete

Batches come with different slots each time, so all that the learner remembers is kept by slot.
"""

import numpy as np

import gym3x


def learn(pool, steps: int, gamma: float, rng: np.random.Generator) -> np.ndarray:
    q = np.zeros((pool.ob_space.eltype.n, pool.ac_space.eltype.n))
    visits = np.zeros_like(q)
    last_ob, last_action = np.zeros((2, pool.num), int)
    has_acted = np.zeros(pool.num, bool)
    while steps > 0:
        slots, rew, ob, first, endings = pool.recv(pool.num // 4)

        # A row's reward answers that slot's last action, however long ago it was sent.
        following = np.where(first, 0.0, q[ob].max(axis=1))
        cut = endings.take(endings.truncated)
        following[slots.searchsorted(cut.slots)] = q[cut.final_ob].max(axis=1)
        for slot, target in zip(slots, rew + gamma * following):
            if has_acted[slot]:
                entry = last_ob[slot], last_action[slot]
                visits[entry] += 1
                q[entry] += (target - q[entry]) / visits[entry] ** 0.7

        action = rng.integers(q.shape[1], size=len(slots))
        pool.send(action, slots)
        last_ob[slots], last_action[slots], has_acted[slots] = ob, action, True
        steps -= len(slots)
    return q


def train(env: gym3x.Env, *, steps: int, gamma: float, seed: int):
    """For `check_learner`, whose env is in this process: learn on copies of it in a pool."""
    with gym3x.PoolEnv([lambda: env] * 4, workers=2) as pool:
        pool.restart(seed=seed)  # or the copies would all be alike
        q = learn(pool, steps, gamma, np.random.default_rng(seed))
    return lambda ob, first: (q[ob].argmax(axis=1), q[ob].max(axis=1))


if __name__ == "__main__":
    raise SystemExit(not gym3x.check_learner(train, observations="discrete", num=4).passed)

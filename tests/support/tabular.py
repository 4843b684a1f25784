"""A small Q-learner, and bugs to plant in it."""

from collections import defaultdict

import numpy as np

from gym3x.types import Real


class Tabular:
    """With `memory`, a state is the episode's last few observations."""

    def __init__(self, memory=1, step_size=0.2, epsilon=0.1):
        self.memory, self.step_size, self.epsilon = memory, step_size, epsilon

    def states(self, before, ob, first):
        return [
            (*(() if is_first else past), row.tobytes())[-self.memory :]
            for past, row, is_first in zip(before, ob, first)
        ]

    def transitions(self, rows):
        """Hook: each slot's (state, action, reward, next state, is_first, final state or None)."""
        return rows

    def target(self, q, gamma, reward, following, has_ended, cut_at):
        state = cut_at if has_ended else following
        return reward + (0 if state is None else gamma * max(q[state]))

    def __call__(self, env, *, steps, gamma, seed):
        rng, q = np.random.default_rng(seed), defaultdict(lambda: [0.0, 0.0])
        is_real = isinstance(env.ac_space.eltype, Real)

        def greedy(states):
            return np.array([q[state][1] > q[state][0] for state in states], int)

        def for_env(actions):
            return 2.0 * actions[:, None] - 1 if is_real else actions

        states = self.states([()] * env.num, *env.observe()[1:])
        for _ in range(steps // env.num):
            explores = rng.random(env.num) < self.epsilon
            actions = np.where(explores, rng.integers(2, size=env.num), greedy(states))
            env.act(for_env(actions))
            rew, ob, first = env.observe()
            following, cuts = self.states(states, ob, first), [None] * env.num
            cut = (endings := env.get_endings()).take(endings.truncated)
            finals = self.states([states[s] for s in cut.slots], cut.final_ob, ~cut.truncated)
            for slot, final in zip(cut.slots, finals):
                cuts[slot] = final
            columns = [states, actions.tolist(), rew.tolist(), following, first.tolist(), cuts]
            for state, action, *result in zip(*self.transitions(columns)):
                q[state][action] += self.step_size * (
                    self.target(q, gamma, *result) - q[state][action]
                )
            states = following

        def policy(ob, first):
            states[:] = self.states(states, ob, first)
            return for_env(greedy(states)), [max(q[state]) for state in states]

        return policy


def patched(memory=1, **methods):
    return type("Patched", (Tabular,), methods)(memory)


def with_target(change):
    return patched(target=lambda self, q, *parts: Tabular.target(self, q, *change(*parts)))


def late(column):
    def transitions(self, columns):
        columns[column], self.last = getattr(self, "last", columns[column]), columns[column]
        return columns

    return patched(transitions=transitions)


def mixed(self, columns):
    columns[2] = np.reshape(columns[2], (2, -1)).T.ravel().tolist()
    return columns


BUGS = {
    "no discount": lambda: with_target(lambda gamma, *rest: (1.0, *rest)),
    "discount too strong, or no credit over time": lambda: with_target(lambda g, *r: (g * g, *r)),
    "target network frozen, or no next value": lambda: with_target(lambda _, *r: (0, *r)),
    "truncation treated as termination": lambda: with_target(lambda *parts: (*parts[:4], None)),
    "truncation bootstrapped from the next episode": lambda: with_target(
        lambda *parts: (*parts[:4], parts[4] and parts[2])
    ),
    "bootstrap across episodes": lambda: with_target(lambda *parts: (*parts[:3], False, None)),
    "values hold a bonus for each step": lambda: with_target(
        lambda g, r, *rest: (g, r + 0.1, *rest)
    ),
    "`first` off by one": lambda: late(4),
    "reward off by one": lambda: late(2),
    "stale observation": lambda: late(0),
    "action off by one, or not the one taken": lambda: late(1),
    "slots mixed up": lambda: patched(transitions=mixed),
    "too little exploration": lambda: Tabular(epsilon=0),
    "nothing is learned": lambda: Tabular(step_size=0),
    "training diverges": lambda: Tabular(step_size=float("nan")),
    "values on another scale": lambda: with_target(lambda gamma, r, *rest: (gamma, 3 * r, *rest)),
    "hidden state always cleared": lambda: patched(
        3, states=lambda self, before, ob, first: Tabular.states(self, before, ob, first | True)
    ),
    "hidden state never cleared": lambda: patched(
        3, states=lambda self, before, ob, first: Tabular.states(self, before, ob, first & False)
    ),
}
train = Tabular()
forgetful = BUGS["truncation treated as termination"]()

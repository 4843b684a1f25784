"""Scripted episodes of `WalkEnv`, and small worlds of several agents, for the adapters' tests."""

import itertools

import numpy as np
from gymnasium import spaces

import gym3x
from gym3x.testing import IdentityEnv
from gym3x.types import DictType, Discrete, Real, TensorType, TupleType

# A termination, a truncation, and a termination on the very step of the time limit.
EPISODES = [[1, 2], [0, 1, 0, 1, 1], [1, 0, 0, 0, 2]]
SHIFTED = TensorType(Discrete(3, start=-1), ())
NESTED = DictType(move=SHIFTED, pair=TupleType(TensorType(Discrete([2, 4]), (2,)), SHIFTED))
BOUNDED = TensorType(Real(low=-1, high=1), (2,))


class Player:
    """Plays `EPISODES` in one slot of a `WalkEnv`, and checks every transition that it is shown."""

    def __init__(self, slot=0):
        episodes = itertools.islice(itertools.cycle(EPISODES), slot, None)
        self.moves = ((age, ac) for episode in episodes for age, ac in enumerate(episode, 1))
        self.age, self.action = next(self.moves)
        self.endings = set()

    def see_start(self, ob):
        assert (self.age, ob[0]) == (1, 0)

    def see_step(self, rew, ob, terminated, truncated):
        """`ob` is the final observation on an ending, or None if the format has no place for it."""
        assert rew == self.action
        assert ob is None or ob[0] == self.age
        assert terminated == (self.action == 2)
        assert truncated == (self.age == 5 and self.action != 2)
        if terminated or truncated:
            self.endings.add((self.age, bool(truncated)))
        self.age, self.action = next(self.moves)

    def see_done(self, rew, ob, done, info):
        truncated = info.get("TimeLimit.truncated", False)
        assert done or not truncated
        self.see_step(rew, ob, done and not truncated, truncated)

    @property
    def saw_every_ending(self):
        return self.endings == {(2, False), (5, True), (5, False)}


def identity(space, num=1):
    return IdentityEnv(space, episode_len=3, num=num)


class Painted(gym3x.Wrapper):
    """Renders each slot as a 2 x 2 picture of its own number."""

    def render(self, slot=0):
        return np.full((2, 2, 3), slot, np.uint8)


class HarlDuel:
    """Written as for HARL. Action 2 takes an agent out; the fourth step is a time limit.

    Each agent sees (step, noise), and is paid its action. Action 1 is never available to agent 0.
    """

    n_agents = 2
    observation_space = ([2, [1, 1], [1, 1]],) * 2  # as HARL's StarCraft describes a shape
    share_observation_space = (spaces.Box(-np.inf, np.inf, (1,)),) * 2
    action_space = (spaces.Discrete(3),) * 2

    def __init__(self):
        self.rng, self.ob, self.task, self.closed = np.random.default_rng(), np.zeros((2, 2)), 0, 0

    def seed(self, seed):
        self.rng = np.random.default_rng(seed)

    def reset(self):
        self.time, self.out = 0, np.zeros(2, bool)
        return self.look()

    def look(self):
        self.ob[:] = [[self.time, noise] for noise in self.rng.random(2)]  # one reused array
        return self.ob, [[10 * self.task + self.time]] * 2, [[1, 0, 1], [1, 1, 1]]

    def step(self, actions):
        assert actions.shape == (2, 1)
        rewards = np.where(self.out[:, None], 0, actions)
        self.time += 1
        self.out |= actions[:, 0] == 2
        is_cut = self.time == 4 and not self.out.all()
        obs, states, available = self.look()
        infos = [{"bad_transition": is_cut}] * 2
        return obs, states, rewards, list(self.out | is_cut), infos, available

    def reset_task(self):
        self.task += 1

    def close(self):
        self.closed += 1

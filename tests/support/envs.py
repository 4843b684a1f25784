"""Small envs with known behaviour."""

import numpy as np

import gym3x
from gym3x.core.actions import action_checker
from gym3x.core.slots import chosen_slots
from gym3x.types import Real, TensorType, discrete_scalar


class PlainEnv(gym3x.Env):
    """Written as for gym3: only observe and act. Shows the step number; episodes last three."""

    def __init__(self, num=2):
        super().__init__(discrete_scalar(3), discrete_scalar(2), num)
        self.check = action_checker(self.ac_space, num)
        self.time = 0

    def observe(self):
        time = np.full(self.num, self.time)
        return np.ones(self.num, np.float32), time, time == 0

    def act(self, ac):
        self.check(ac)
        self.time = (self.time + 1) % 3


class WalkEnv(gym3x.Env):
    """Has every addition. Shows (step, noise) and pays the action.

    Action 2 ends the episode; the fifth step truncates it.
    """

    def __init__(self, num=3, seed=0):
        super().__init__(TensorType(Real(), (2,)), discrete_scalar(3), num)
        self.check = action_checker(self.ac_space, num)
        self.rngs = [None] * num
        self.ob, self.final = np.zeros((2, num, 2), np.float32)
        self.rew = np.zeros(num, np.float32)
        self.ended, self.truncated = np.zeros((2, num), bool)
        WalkEnv.restart(self, seed=seed)

    def observe(self):
        return self.rew.copy(), self.ob.copy(), self.ob[:, 0] == 0

    def act(self, ac):
        ac = self.check(ac)
        self.rew = ac.astype(np.float32)
        self.ob += [(1, rng.normal()) for rng in self.rngs]
        self.truncated = (self.ob[:, 0] == 5) & (ac != 2)
        self.ended = self.truncated | (ac == 2)
        self.final = self.ob.copy()
        self.begin(np.flatnonzero(self.ended))

    def begin(self, slots):
        for slot in slots:
            self.ob[slot] = 0, self.rngs[slot].normal()

    def get_info(self):
        return [
            {"length": int(self.final[slot, 0])} if self.ended[slot] else {}
            for slot in range(self.num)
        ]

    def get_endings(self):
        slots = np.flatnonzero(self.ended)
        return gym3x.Endings.of(slots, self.final[slots], self.truncated[slots])

    def restart(self, slots=None, seed=None):
        slots = chosen_slots(self, slots)
        if seed is not None:
            for slot in slots:
                self.rngs[slot] = np.random.default_rng(gym3x.world_seed(seed, slot))
        self.begin(slots)
        self.rew[slots], self.ended[slots] = 0, False

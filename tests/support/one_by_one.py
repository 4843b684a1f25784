"""A slow, obvious reference for stacks: one plain object a slot, with `reset` and `step`.

`step` gives (ob, reward, ending), where the ending is None, "real" or "cut".
"""

import zlib

import numpy as np

import gym3x
from gym3x import types_np
from gym3x.types import leaves, multimap


class Story:
    """All that happens follows from the seed and from the episode's actions so far."""

    def __init__(self, ob_space, seed):
        self.ob_space, self.seed = ob_space, seed

    def reset(self, seed=None):
        self.seed = self.seed if seed is None else seed
        self.steps, self.past = 0, self.seed
        return self.show()

    def show(self):
        return types_np.sample(self.ob_space, (), np.random.default_rng(self.past))

    def step(self, action):
        self.steps += 1
        for _, leaf in leaves(action):
            self.past = zlib.crc32((np.asarray(leaf, float) + 0).tobytes(), self.past)
        ending = "real" if self.past % 9 == 0 else "cut" if self.steps > 3 + self.seed % 7 else None
        return self.show(), self.past % 5, ending


class Batch(gym3x.Env):
    """Such objects on the protocol."""

    def __init__(self, ob_space, ac_space, stories):
        super().__init__(ob_space, ac_space, len(stories))
        self.stories, self.check = stories, gym3x.action_checker(ac_space, self.num)
        self.rows, self.ended = [None] * self.num, {}
        self.restart()

    def observe(self):
        rew, obs, first = zip(*self.rows)
        return np.array(rew, np.float32), types_np.stack(obs), np.array(first)

    def act(self, ac):
        ac, self.ended = types_np.copy(self.check(ac)), {}
        for slot, story in enumerate(self.stories):
            ob, reward, ending = story.step(types_np.take(ac, slot))
            if ending:
                self.ended[slot], ob = (ob, ending == "cut"), story.reset()
            self.rows[slot] = reward, ob, bool(ending)

    def get_endings(self):
        if not self.ended:
            return gym3x.Endings.none(self.ob_space)
        obs, cuts = zip(*self.ended.values())
        return gym3x.Endings.of(list(self.ended), types_np.stack(obs), cuts)

    def restart(self, slots=None, seed=None):
        for slot in gym3x.chosen_slots(self, slots).tolist():
            self.rows[slot] = (
                0,
                self.stories[slot].reset(None if seed is None else gym3x.world_seed(seed, slot)),
                True,
            )
            self.ended.pop(slot, None)


class Layer:
    def __init__(self, inner, n, ac_space):
        self.inner, self.n, self.ac_space = inner, n, ac_space

    def reset(self, seed=None):
        self.obs, self.actions, self.rewards = [self.inner.reset(seed)], [], []
        return self.show()

    def step(self, action):
        self.actions.append(action)
        ob, reward, ending = self.play()
        self.obs.append(ob)
        self.rewards.append(reward)
        return self.show(), *self.result(ending)

    def play(self):
        return self.inner.step(self.actions[-1])

    def show(self):
        return self.obs[-1]

    def result(self, ending):
        return self.rewards[-1], ending


class Limit(Layer):
    def result(self, ending):
        return self.rewards[-1], ending or ("cut" if len(self.actions) == self.n + 2 else None)


class Repeat(Layer):
    def play(self):
        total = 0
        for _ in range(self.n):
            ob, reward, ending = super().play()
            total += reward
            if ending:
                break
        return ob, total, ending


class Stack(Layer):
    def show(self):
        def join(*frames):
            return np.concatenate(frames, -1) if np.ndim(frames[0]) == 3 else np.stack(frames)

        return multimap(join, *([self.obs[0]] * self.n + self.obs)[-self.n :])


class LateActions(Layer):
    def play(self):
        early = [types_np.nearest_zeros(self.ac_space, ())] * self.n
        return self.inner.step((early + self.actions)[-1 - self.n])


class LateObservations(Layer):
    def show(self):
        return self.obs[max(0, len(self.obs) - 1 - self.n)]


class LateRewards(Layer):
    def result(self, ending):
        pending = ([0] * self.n + self.rewards)[-1 - self.n :]
        return sum(pending) if ending else pending[0], ending

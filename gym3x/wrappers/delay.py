"""Lag between the agent and the env."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym3x import types_np
from gym3x.core.actions import action_checker
from gym3x.core.checkpoints import Part
from gym3x.core.endings import Endings
from gym3x.core.env import Step
from gym3x.core.options import whole_number
from gym3x.core.seeding import keys_of, random_bits, world_seeds
from gym3x.core.slots import chosen_slots
from gym3x.core.stateful import StatefulWrapper
from gym3x.core.wrapper import own_seeds
from gym3x.types import TensorType, Tree, leaves, multimap
from gym3x.types_np import Array
from gym3x.wrappers.base.parts import Parts

Delay = int | tuple[int, int]
_LONGEST = 100_000
_PURPOSE = 0xDE1A7


class DelayWrapper(StatefulWrapper):
    """Delays actions, observations and rewards by some steps, within each episode.

    A delay is a number, or an inclusive `(low, high)` range from which each slot draws one for
    each episode. Until the first delayed action arrives, the env gets `initial_action` (one slot's
    or the batch's; by default zeros), and the agent sees the episode's first observation. An ending
    is never delayed: it pays all pending rewards, and nothing else crosses it. The draws follow the
    env's seed, unless given a `seed` of their own.

    >>> import gym3x
    >>> env = DelayWrapper(gym3x.make("haxball"), ac_delay=(1, 3), ob_delay=2)
    """

    keeps_additions = gives_arrays_away = True
    not_saved = ("_ranges", "_slots", "_delays_actions", "_delays_rewards")
    must_match = ("delays",)

    def __init__(
        self,
        env: Any,
        ac_delay: Delay = 0,
        ob_delay: Delay = 0,
        rew_delay: Delay = 0,
        initial_action: Tree = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(env)
        given = {"ac_delay": ac_delay, "ob_delay": ob_delay, "rew_delay": rew_delay}
        self.delays = {name: _as_range(name, delay) for name, delay in given.items()}
        self._ranges = np.array([*self.delays.values()], np.uint64)
        ac_most, ob_most, rew_most = self._ranges[:, 1].tolist()
        self._delays_actions, self._delays_rewards = ac_most > 0, rew_most > 0
        self._check_action = action_checker(self.ac_space, self.num)
        self._initial_action = self._batch_of(initial_action)
        self._actions = [_History(space, ac_most, self.num) for _, space in leaves(self.ac_space)]
        self._obs = Parts(
            self.ob_space, lambda s: _History(s, ob_most, self.num) if ob_most else None
        )
        self._due = np.zeros((rew_most + 1, self.num), np.float32)  # a ring, by step of payment
        self._rew = np.zeros(self.num, np.float32)

        self._slots = np.arange(self.num)
        self._step = 0
        self._age = np.zeros(self.num, np.int64)
        self._delays = np.zeros((3, self.num), np.int64)
        self._keys, self._episodes = np.zeros((2, self.num), np.uint64)
        self._keys[:] = keys_of(own_seeds(self, seed), _PURPOSE).repeat(self.group_size)
        self.clear_slots(self._slots)

    def _batch_of(self, action: Tree) -> Tree:
        if action is None:
            return types_np.nearest_zeros(self.ac_space, (self.num,))
        try:
            single = action_checker(self.ac_space, 1, "initial_action")(action)
        except ValueError:
            return types_np.copy(action_checker(self.ac_space, self.num, "initial_action")(action))
        return types_np.take(single, np.zeros(self.num, int))

    def act(self, ac: Tree) -> None:
        if not self._delays_actions:
            super().act(ac)
            return
        delay = self._delays[0]
        too_early = np.flatnonzero(self._age < delay)

        histories = iter(self._actions)

        def delayed(action: Array, initial: Array) -> Array:
            history = next(histories)
            history.put(self._step, action)
            arriving = history.get(self._step - delay, self._slots)
            arriving[too_early] = initial[too_early]
            return arriving

        super().act(multimap(delayed, self._check_action(ac), self._initial_action))

    def after_step(self, rew: Array, ob: Tree, first: Array) -> None:
        self._step += 1
        self._age += 1
        self._rew = self._pay_later(rew) if self._delays_rewards else rew.copy()
        self._obs.map(lambda history, batch: history.put(self._step, batch), ob)
        if len(ended := first.nonzero()[0]):
            self._episodes[ended] += np.uint64(1)
            self._rew[ended] += self._due[:, ended].sum(axis=0)
            self._ended, self._ended_late = ended, self._delays[1] > 0
            for _, history in self._obs.items():
                history.at_ending = self._seen(history, ended)

    def _pay_later(self, rew: Array) -> Array:
        """Put these rewards off, and return those that are due."""
        self._due[(self._step + self._delays[2]) % len(self._due), self._slots] += rew
        now: Array = self._due[self._step % len(self._due)]
        due = now.copy()
        now[:] = 0
        return due

    def _seen(self, history: "_History", slots: Array) -> Array:
        return history.get(self._step - np.minimum(self._delays[1], self._age)[slots], slots)

    def clear_slots(self, slots: Array) -> None:
        self._age[slots] = self._due[:, slots] = 0
        self._obs.map(lambda history, batch: history.put(self._step, batch, slots), self.peek()[1])
        agents = np.uint64(self.group_size)
        draws = self._episodes[slots] * agents + slots.astype(np.uint64) % agents
        kinds = np.arange(3, dtype=np.uint64)[:, np.newaxis]
        bits = random_bits(self._keys[slots], draws * np.uint64(3) + kinds)
        low, high = self._ranges[:, :1], self._ranges[:, 1:]
        self._delays[:, slots] = low + bits % (high - low + np.uint64(1))

    def observe(self) -> Step:
        _, ob, first = super().observe()
        ob = self._obs.map(lambda history, _: self._seen(history, self._slots), ob)
        return self._rew.copy(), ob, first

    def change_endings(self, endings: Endings) -> Endings:
        if not (len(endings) and self._obs):
            return endings
        rows, late = np.searchsorted(self._ended, endings.slots), self._ended_late[endings.slots]

        def final(history: _History, undelayed: Array) -> Array:
            seen: Array = history.at_ending[rows]
            seen[~late] = undelayed[~late]
            return seen

        return dataclasses.replace(endings, final_ob=self._obs.map(final, endings.final_ob))

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        super().restart(chosen := chosen_slots(self, slots), seed)
        self._episodes[chosen] += np.uint64(1)
        if seed is not None:
            self._keys[chosen] = keys_of(world_seeds(seed, chosen // self.group_size), _PURPOSE)
            self._episodes[chosen] = 0
        self.clear_slots(chosen)

    def set_state(self, *states: Any, **named: Any) -> Any:
        result = super().set_state(*states, **named)
        self._episodes[:] = 0  # the same state must always lead to the same delays
        self.clear_slots(self._slots)
        return result

    def _begin_anew(self, slots: Array) -> None:
        self._rew[slots] = 0
        if self.waiting is not None:  # otherwise the caller clears them, once it has drawn anew
            self.clear_slots(slots)


class _History(Part):
    """A ring of one tensor's last values in each slot."""

    not_saved = ("space",)

    def __init__(self, space: TensorType, longest: int, num: int) -> None:
        self.space = space
        self._ring: Array = types_np.zeros(space, (longest + 1, num))
        self.at_ending: Array = types_np.zeros(space, (0,))

    def put(self, step: int, batch: Array, slots: Array | slice = np.s_[:]) -> None:
        self._ring[step % len(self._ring), slots] = batch[slots]

    def get(self, steps: Array, slots: Array) -> Array:
        length, num, *shape = self._ring.shape
        rows = self._ring.reshape(length * num, *shape)
        return np.asarray(rows.take(steps % length * num + slots, axis=0))  # faster than [a, b]


def _as_range(name: str, delay: Delay) -> tuple[int, int]:
    bounds = tuple(delay) if isinstance(delay, (tuple, list)) else (delay, delay)
    if len(bounds) != 2:
        raise ValueError(f"{name} must be a number of steps or a (low, high) pair, not {delay!r}")
    low = whole_number(name, bounds[0], 0, _LONGEST)
    return low, whole_number(name, bounds[1], low, _LONGEST)

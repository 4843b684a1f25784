"""An env whose right action is an observation that it showed."""

import math
from collections import deque
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym3x.core.actions import action_checker
from gym3x.core.checkpoints import Part
from gym3x.core.endings import Endings
from gym3x.core.env import Env, Step
from gym3x.core.guide import Guide
from gym3x.core.options import whole_number
from gym3x.core.seeding import random_bits, seed_or_random, stream_keys
from gym3x.core.slots import chosen_slots
from gym3x.testing.envs.clock import EpisodeClock
from gym3x.testing.envs.draws import draw
from gym3x.types import Real, TensorType, Tree, ValType, discrete_scalar, leaves, multimap
from gym3x.types_np import Array

_STAY, _ON, _BACK = np.array([0, 1, 2**64 - 1], np.uint64)  # counts wrap round
_VALUES_AHEAD = 8192  # drawn at once, to spread NumPy's cost a call over many small steps


class IdentityEnv(Env):
    """Shows random values of `space`, and pays for repeating the one from `delay_steps` ago.

    A whole-number leaf scores 1 if all of it is right, else 0. A Real leaf scores minus half its
    squared error. The reward is the mean over leaves, and 0 on an episode's first `delay_steps`.

    >>> env = IdentityEnv(episode_len=10, delay_steps=2)
    >>> env.optimal_return, env.chance_return
    (8.0, 4.0)
    """

    DEFAULT_TYPE = discrete_scalar(2)
    waits_natively = gives_arrays_away = True
    not_saved = ("_tree",)
    must_match = ("episode_len", "delay_steps")

    def __init__(
        self,
        space: ValType = DEFAULT_TYPE,
        episode_len: int = 1,
        delay_steps: int = 0,
        seed: int | None = 0,
        num: int = 1,
    ) -> None:
        super().__init__(space, space, num)
        self._clock = EpisodeClock(self.num, episode_len)
        self.episode_len = self._clock.episode_len
        self.delay_steps = whole_number("delay_steps", delay_steps)
        if self.delay_steps >= self.episode_len:
            raise ValueError(
                f"delay_steps={delay_steps} can never pay within episode_len={episode_len}: "
                f"make episode_len at least {self.delay_steps + 1}"
            )
        steps = f" from {self.delay_steps} step{'s' * (self.delay_steps > 1)} before"
        goal = f"Repeat the observation{steps * bool(self.delay_steps)}."
        self.guide = Guide(name="identity", goal=goal, reward_delay=self.delay_steps)
        self._leaves: list[_Leaf] = []
        self._tree = multimap(self._add_leaf, self.ob_space)
        if not self._leaves:
            raise ValueError("space must hold at least one tensor")
        self._check_action = action_checker(self.ac_space, self.num)
        self._rew = np.zeros(self.num, np.float32)
        self.restart(seed=seed_or_random(seed))

        paid_steps = self.episode_len - self.delay_steps
        best, chance = np.mean([_expected_scores(leaf.space) for leaf in self._leaves], axis=0)
        self.optimal_return = float(paid_steps * best)
        """The return of an episode played without a mistake."""
        self.chance_return = float(paid_steps * chance)
        """The expected return of actions from `types_np.sample`."""

    def _add_leaf(self, space: TensorType) -> "_Leaf":
        self._leaves.append(_Leaf(space, self.num, self.delay_steps, len(self._leaves)))
        return self._leaves[-1]

    def observe(self) -> Step:
        tree = self._tree
        ob = tree.show() if type(tree) is _Leaf else multimap(_Leaf.show, tree)
        return self._rew.copy(), ob, self._clock.first()

    def act(self, ac: Tree) -> None:
        ac = self._check_action(ac)
        if type(self._tree) is _Leaf:
            rew = self._tree.step(ac)
        else:
            scores = [leaf.step(part) for leaf, (_, part) in zip(self._leaves, leaves(ac))]
            rew = np.mean(scores, axis=0)
        too_early = self._clock.time < self.delay_steps
        if too_early is not False:
            rew[too_early] = 0
        self._rew = rew
        self._clock.advance(self.waiting)
        if self.waiting is not None:
            rew[self.waiting] = 0
            for leaf in self._leaves:
                leaf.move(self.waiting, _BACK)

    def get_endings(self) -> Endings:
        if not len(slots := self._clock.ended()):
            return Endings.none(self.ob_space)
        return Endings.of(slots, multimap(lambda leaf: leaf.final(slots), self._tree))

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        chosen = chosen_slots(self, slots)
        keys = None if seed is None else stream_keys(seed, chosen)
        for leaf in self._leaves:
            leaf.restart(chosen, keys)
        self._clock.restart(chosen)
        self._rew[chosen] = 0


class _Leaf(Part):
    """The values of one tensor of the space: those recently shown, and those drawn ahead."""

    not_saved = ("space",)

    def __init__(self, space: TensorType, num: int, delay_steps: int, index: int) -> None:
        self.space, self._index = space, np.uint64(index)
        self._is_real = isinstance(space.eltype, Real)
        self._axes = tuple(range(1, 1 + space.ndim))
        self._keys = np.zeros(num, np.uint64)
        self._counts = np.zeros(num, np.uint64)  # the number of the first value in _ahead
        self._steps_ahead = max(1, min(1024, _VALUES_AHEAD // max(1, num * space.size)))
        self._ahead: Array = np.zeros((self._steps_ahead, num, *space.shape), space.eltype.dtype)
        self._row = 0
        self._shown = deque([self._ahead[0]], maxlen=delay_steps + 1)

    def show(self) -> Array:
        shown: Array = self._shown[-1].copy()
        return shown

    def step(self, action: Array) -> Array:
        """Score an action against the oldest value kept, and move to the next value."""
        target = self._shown[0]
        score: Any
        if self._is_real:
            with np.errstate(over="ignore"):
                error = np.subtract(action, target, dtype=np.float64)
                score = -0.5 * np.add.reduce(error * error, self._axes)
            score = np.maximum(score, -1e30)  # far inside float32, however wild the action
        else:
            score = (action == target).all(self._axes) if self._axes else action == target
        self._row += 1
        if self._row == self._steps_ahead:
            self._counts += np.uint64(self._row)
            self._row = 0
            self._ahead = self._draw_ahead(self._keys, self._counts)
        self._shown.append(self._ahead[self._row])
        rew: Array = score.astype(np.float32)
        return rew

    def final(self, slots: Array) -> Array:
        """Last observations, from a stream apart, so that they differ from the next first ones."""
        return draw(self.space, ~self._keys[slots], self._counts[slots] + np.uint64(self._row))

    def restart(self, slots: Array, keys: Array | None) -> None:
        if keys is not None:
            self._keys[slots] = random_bits(keys, np.full(len(slots), self._index))
            self._counts[slots] = -self._row % 2**64  # so this row is value 0
        self.move(slots, _ON if keys is None else _STAY)

    def move(self, slots: Array, by: np.uint64) -> None:
        """Shift these slots along their streams."""
        self._counts[slots] += by
        self._ahead[:, slots] = self._draw_ahead(self._keys[slots], self._counts[slots])
        self._shown[-1] = self._ahead[self._row]

    def _draw_ahead(self, keys: Array, counts: Array) -> Array:
        rows = np.arange(self._steps_ahead, dtype=np.uint64)
        return draw(self.space, keys, counts + rows[:, np.newaxis])


def _expected_scores(space: TensorType) -> tuple[float, float]:
    """A leaf's score for the right action, and its mean score for a random one."""
    low, high = (
        np.broadcast_to(bound, space.shape).astype(np.float64)
        for bound in (space.eltype.low, space.eltype.high)
    )
    if not isinstance(space.eltype, Real):
        return 1.0, float(np.prod(1 / (high - low + 1)))
    # Half the squared gap between two independent draws has the draws' variance as its mean.
    has_low, has_high = np.isfinite(low), np.isfinite(high)
    variances: list[Any] = [(high - low) ** 2 / 12, 1 - 2 / math.pi]
    return 0.0, -float(np.select([has_low & has_high, has_low | has_high], variances, 1.0).sum())

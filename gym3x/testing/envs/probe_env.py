"""A probe as a batched env, with its exact answers."""

import functools
import inspect
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym3x.core.actions import action_checker
from gym3x.core.endings import Endings
from gym3x.core.env import Env, Step
from gym3x.core.options import one_of, whole_number
from gym3x.core.seeding import random_bits, seed_or_random, stream_keys
from gym3x.core.slots import chosen_slots
from gym3x.testing.probes import PROBES, Probe, State
from gym3x.types import Discrete, Real, TensorType, Tree, discrete_scalar
from gym3x.types_np import Array

OBSERVATIONS, ACTIONS = ("vector", "discrete", "image"), ("discrete", "continuous")
_IMAGE_SIDE = 36  # the least that the usual Atari network takes
_LONGEST_DELAY = 128
_END = "end"


class ProbeEnv(Env):
    """One of the tasks in `gym3x.testing.probes`, by name.

    Args:
        observations: "vector" (one-hot), "discrete", or "image" (36x36x3, with one patch lit).
        actions: "discrete" (0 or 1), or "continuous" (one number, which is action 1 if positive).
        delay: for `discounting`, `delayed_reward` and `memory`.
        best_action: for `bandit`.

    >>> env = ProbeEnv("discounting", delay=2)
    >>> env.values(gamma=0.5), env.optimal_return, env.chance_return
    ({'s0': 0.25, 's1': 0.5, 's2': 1.0}, 1.0, 1.0)
    """

    def __init__(
        self,
        name: str,
        /,
        num: int = 1,
        seed: int | None = 0,
        observations: str = "vector",
        actions: str = "discrete",
        delay: int | None = None,
        best_action: int | None = None,
    ) -> None:
        self.name, self._probe = name, _build(name, delay, best_action)
        self.states = tuple(self._probe.nodes)
        """Their names. States that show the same observation differ in what no learner sees."""
        nodes = list(self._probe.nodes.values())
        symbols = list(dict.fromkeys([*(node.shows for node in nodes), _END]))
        self._looks, ob_space = _looks(
            len(symbols), one_of("observations", observations, OBSERVATIONS)
        )
        self._is_continuous = one_of("actions", actions, ACTIONS) == "continuous"
        continuous = TensorType(Real(low=-1, high=1), (1,))
        super().__init__(ob_space, continuous if self._is_continuous else discrete_scalar(2), num)
        self._check_action = action_checker(self.ac_space, self.num)

        self._shows = np.array([symbols.index(node.shows) for node in nodes])
        self._pays = np.array([node.pays for node in nodes], np.float32)
        self._is_cut = np.array([node.is_cut for node in nodes])
        self._ends = self._is_cut | [node.goes is None for node in nodes]
        self._goes = np.array([self._numbers(node.goes or self.states[:1] * 2) for node in nodes])
        # An ending shows its last observation again, so bootstrapping from it is seen to be wrong.
        # One probe shows a blank, which tells that fault from bootstrapping across episodes.
        ended = len(symbols) - 1 if name == "episode_boundary" else self._shows
        self._final_shows = np.where(self._is_cut, self._shows[self._goes[:, 0]], ended)
        starts = [*(node.next_episode or self._probe.starts for node in nodes), self._probe.starts]
        width = math.lcm(*map(len, starts))
        self._starts = np.array([np.resize(self._numbers(row), width) for row in starts])

        self._state, self._before = np.zeros((2, self.num), np.int64)
        self._keys, self._draws = np.zeros((2, self.num), np.uint64)
        self._rew = np.zeros(self.num, np.float32)
        self._first, self._has_ended = np.zeros((2, self.num), bool)
        self.restart(seed=seed_or_random(seed))
        self.optimal_return, self.chance_return = (self._return(best) for best in (True, False))
        """The mean return of an episode, for the best actions and for random ones."""

    def _numbers(self, states: Any) -> list[int]:
        return [self.states.index(state) for state in states]

    def values(self, gamma: float) -> dict[State, float]:
        """Each state's discounted value under the best actions. A time limit changes none."""
        return self._solve(gamma, is_best=True, stops_at_cuts=False)

    def _return(self, is_best: bool) -> float:
        returns = self._solve(1.0, is_best, stops_at_cuts=True)
        return float(np.mean([returns[state] for state in self._probe.starts]))

    def _solve(self, gamma: float, is_best: bool, stops_at_cuts: bool) -> dict[State, float]:
        @functools.cache
        def value(state: State) -> float:
            node = self._probe.nodes[state]
            worth = list(node.pays)
            if node.goes and not (node.is_cut and stops_at_cuts):
                worth = [pay + gamma * value(goal) for pay, goal in zip(node.pays, node.goes)]
            return float(max(worth) if is_best and not node.is_a_guess else sum(worth) / 2)

        return {state: value(state) for state in self.states}

    @property
    def state_numbers(self) -> Array:
        """Each slot's place in `states`."""
        return np.array(self._state)

    def observe(self) -> Step:
        return self._rew.copy(), self._looks.take(self._shows[self._state], 0), self._first.copy()

    def act(self, ac: Tree) -> None:
        ac = self._check_action(ac)
        choice = (ac[:, 0] > 0).astype(np.int64) if self._is_continuous else ac
        self._before = state = self._state
        self._rew, self._first = self._pays[state, choice], self._ends[state]
        self._state = np.where(self._first, self._draw_starts(state), self._goes[state, choice])
        self._has_ended = self._first.copy()

    def _draw_starts(self, rows: Array | int, slots: Array | slice = np.s_[:]) -> Array:
        self._draws[slots] += np.uint64(1)
        bits = random_bits(self._keys[slots], self._draws[slots])
        return np.asarray(self._starts[rows, bits % np.uint64(self._starts.shape[1])])

    def get_endings(self) -> Endings:
        slots = self._has_ended.nonzero()[0]
        last = self._before[slots]
        return Endings.of(slots, self._looks.take(self._final_shows[last], 0), self._is_cut[last])

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        chosen = chosen_slots(self, slots)
        if seed is not None:
            self._keys[chosen] = stream_keys(whole_number("seed", seed), chosen)
            self._draws[chosen] = 0
        self._state[chosen] = self._draw_starts(-1, chosen)
        self._rew[chosen], self._first[chosen], self._has_ended[chosen] = 0, True, False

    def __repr__(self) -> str:
        return f"ProbeEnv({self.name!r}, num={self.num})"


def _build(name: str, delay: int | None, best_action: int | None) -> Probe:
    build, options = PROBES[one_of("probe", name, PROBES)], {}
    if delay is not None:
        options["delay"] = whole_number("delay", delay, 1, _LONGEST_DELAY)
    if best_action is not None:
        options["best_action"] = whole_number("best_action", best_action, 0, 1)
    if surplus := options.keys() - inspect.signature(build).parameters.keys():
        raise ValueError(f"the probe {name} takes no {surplus.pop()}")
    return build(**options)


def _looks(count: int, kind: str) -> tuple[Array, TensorType]:
    """The observation for each of `count` symbols, and their space."""
    if kind == "discrete":
        return np.arange(count, dtype=np.int64), discrete_scalar(count)
    if kind == "vector":
        return np.eye(count, dtype=np.float32), TensorType(Real(low=0, high=1), (count,))
    images = np.zeros((count, _IMAGE_SIDE, _IMAGE_SIDE, 3), np.uint8)
    across = math.ceil(math.sqrt(count))
    side = _IMAGE_SIDE // across
    for symbol, image in enumerate(images):
        row, column = divmod(symbol, across)
        color = 255 * ((symbol % 7 + 1) >> np.arange(3) & 1)
        image[row * side :][:side, column * side :][:, :side] = color
    return images, TensorType(Discrete(256, "uint8"), images.shape[1:])

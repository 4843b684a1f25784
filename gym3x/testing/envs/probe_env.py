"""A probe as a batched env, with its exact answers."""

import functools
import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym3x.core.actions import action_checker
from gym3x.core.endings import Endings
from gym3x.core.env import Env, Step
from gym3x.core.guide import Guide
from gym3x.core.options import finite_number, one_of, whole_number
from gym3x.core.seeding import random_bits, seed_or_random, stream_keys
from gym3x.core.slots import chosen_slots
from gym3x.testing.probes import BLANK, PROBES, Move, Node, Probe, State
from gym3x.types import (
    DictType,
    Discrete,
    Integer,
    Real,
    TensorType,
    Tree,
    ValType,
    discrete_scalar,
)
from gym3x.types_np import Array

OBSERVATIONS, ACTIONS = ("vector", "discrete", "image"), ("discrete", "continuous")
_IMAGE_SIDE = 36  # the least that the usual Atari network takes
_LONGEST_DELAY = 128
_ONE = np.uint64(1)
_UNIFORM = np.linspace(-0.999, 0.999, 1000)[:, np.newaxis]  # stands for a random number


class ProbeEnv(Env):
    """One of the tasks in `gym3x.testing.probes`, by name.

    Args:
        num: slots; by default one world.
        observations: "vector" (one-hot), "discrete", or "image" (36x36x3, with one patch lit).
        actions: "discrete" (0 or 1), or "continuous" (one number, which is action 1 if positive).
            The probes of continuous control, and `action_mask`, have a space of their own.
        delay: for `discounting`, `delayed_reward` and `memory`.
        best_action: for `bandit`.
        gamma: the discount that `patience` and `impatience` tell from others.
        action_cost: where a continuous action's sign matters, this times its square is taken from
            the reward. The exact answers leave it out.

    >>> env = ProbeEnv("discounting", delay=2)
    >>> env.values(gamma=0.5), env.optimal_return, env.chance_return
    ({'s0': 0.25, 's1': 0.5, 's2': 1.0}, 1.0, 1.0)
    """

    waits_natively = gives_arrays_away = True
    not_saved = ("probe", "states", "_tables", "_is_continuous", "optimal_return", "chance_return")
    must_match = ("name", "_options", "_action_cost")

    def __init__(
        self,
        name: str,
        /,
        num: int | None = None,
        seed: int | None = 0,
        observations: str = "vector",
        actions: str | None = None,
        delay: int | None = None,
        best_action: int | None = None,
        gamma: float | None = None,
        action_cost: float = 0.0,
    ) -> None:
        self.name, self.probe = name, _build(name, delay, best_action, gamma)
        self.states = tuple(self.probe.nodes)
        """Their names. States that show the same observation differ in what no learner sees."""
        self._options = {"delay": delay, "best_action": best_action, "gamma": gamma}
        self._action_cost = finite_number("action_cost", action_cost)
        self._tables = tables = _Tables(
            self.probe, one_of("observations", observations, OBSERVATIONS)
        )
        self.group_size = self.probe.agents
        self.teams = tuple(range(self.group_size))
        num = self.group_size if num is None else num
        super().__init__(tables.ob_space, self._action_space(actions), num)
        if self.num % self.group_size:
            raise ValueError(f"num must be even for the two agents of {name}, not {num}")
        self._check_action = action_checker(self.ac_space, self.num)
        self.guide = Guide(
            name=f"probe/{name}",
            goal=" ".join((inspect.getdoc(PROBES[name]) or "").split()),
            ob_names={"ob" if tables.has_mask else "": tables.symbols},
            reward_delay=self.probe.delay,
        )

        self._state, self._move = np.zeros((2, self.num), np.int64)
        self._keys, self._draws = np.zeros((2, self.num), np.uint64)
        self._rew = np.zeros(self.num, np.float32)
        self._first, self._has_ended = np.zeros((2, self.num), bool)
        self.restart(seed=seed_or_random(seed))
        self.optimal_return, self.chance_return = (self._return(best) for best in (True, False))
        """The mean return of a first episode, for the best actions and for random legal ones."""

    def _action_space(self, actions: str | None) -> TensorType:
        own = "continuous" if self.probe.bounds else "discrete" if self._tables.has_mask else None
        kind = own if actions is None else one_of("actions", actions, ACTIONS)
        if own not in (None, kind):
            raise ValueError(f"the probe {self.name} has only {own} actions, not {actions}")
        self._is_continuous = kind == "continuous"
        if not self._is_continuous:
            return discrete_scalar(self._tables.moves)
        low, high = self._tables.bounds
        return TensorType(Real(low=low, high=high), low.shape)

    def values(self, gamma: float) -> dict[State, float]:
        """Each state's discounted value under the best actions. A time limit changes none."""
        return self._solve(gamma, is_best=True, stops_at_cuts=False)

    def _return(self, is_best: bool) -> float:
        returns = self._solve(1.0, is_best, stops_at_cuts=True)
        return float(np.mean([returns[state] for state in self.probe.starts]))

    def _solve(self, gamma: float, is_best: bool, stops_at_cuts: bool) -> dict[State, float]:
        @functools.cache
        def value(state: State) -> float:
            node = self.probe.nodes[state]
            moves = [move for move in node.moves if move.is_legal]
            worths = [worth(move) for move in moves]
            if is_best and not node.is_a_guess:
                # The other agent plays in the same way.
                return float(max(worths) + moves[np.argmax(worths)].pays_other)
            cost = _cost_of(_UNIFORM - node.aim).mean()
            from_other = np.mean([move.pays_other for move in moves])
            return float(np.mean(worths) + from_other - cost)

        def worth(move: Move) -> float:
            if not move.goes or (move.is_cut and stops_at_cuts):
                return move.pays
            return move.pays + gamma * value(move.goes)

        return {state: value(state) for state in self.states}

    @property
    def state_numbers(self) -> Array:
        """Each slot's place in `states`."""
        return np.array(self._state)

    def rescaled(self, actions: Array) -> Array:
        """Continuous actions, with each number's bounds moved to -1 and 1."""
        low, high = self._tables.bounds
        return np.asarray(2 * (actions - low) / (high - low) - 1)

    def choices(self, actions: Array) -> Array:
        """Which of its state's moves each row of `actions` makes."""
        first = actions if actions.ndim == 1 else actions[:, 0]
        return (first > 0 if self._is_continuous else first).astype(np.int64, copy=False)

    def observe(self) -> Step:
        ob = self._tables.observations(self._tables.shows.take(self._state), self._state)
        return self._rew.copy(), ob, self._first.copy()

    def act(self, ac: Tree) -> None:
        ac, tables = self._check_action(ac), self._tables
        before = self._state
        self._move = move = before * tables.moves + self.choices(ac)
        rew, first = tables.pays.take(move), tables.ends.take(move)
        if tables.aims.size:
            rew -= _cost_of(self.rescaled(ac).clip(-1, 1) - tables.aims[before])
        elif self._action_cost and self._is_continuous:
            rew -= self._action_cost * tables.is_a_choice[before] * ac[:, 0].clip(-1, 1) ** 2
        if self.group_size == 2:
            rew += tables.pays_other.take(move).reshape(-1, 2)[:, ::-1].ravel()
        self._state = tables.next_states.take(move * len(tables.starts) + self._draw())
        self._rew, self._first, self._has_ended = rew, first, first.copy()
        if self.waiting is not None:
            self._draws[self.waiting] -= _ONE
            self._begin(self.waiting, before[self.waiting])

    def _draw(self, slots: Array | slice = np.s_[:]) -> Array:
        self._draws[slots] = draws = self._draws[slots] + _ONE
        bits = random_bits(self._keys[slots], draws)
        return np.asarray(bits % len(self._tables.starts)).view(np.int64)

    def _begin(self, slots: Array, states: Array) -> None:
        self._state[slots] = states
        self._rew[slots], self._first[slots], self._has_ended[slots] = 0, True, False

    def get_endings(self) -> Endings:
        slots, tables = self._has_ended.nonzero()[0], self._tables
        move = self._move[slots]
        final_ob = tables.observations(tables.final_shows.take(move), move // tables.moves)
        return Endings.of(slots, final_ob, tables.is_cut.take(move))

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        chosen = chosen_slots(self, slots)
        if seed is not None:
            worlds, agents = np.divmod(chosen, self.group_size)
            keys = stream_keys(seed, worlds)
            self._keys[chosen], self._draws[chosen] = np.where(agents, ~keys, keys), 0
        self._begin(chosen, self._tables.starts[self._draw(chosen)])

    def __repr__(self) -> str:
        return f"ProbeEnv({self.name!r}, num={self.num})"


class _Tables:
    """A probe as arrays, of [states] or of [states, moves]. Flat, a move is one number."""

    def __init__(self, probe: Probe, observations: str) -> None:
        states, nodes = list(probe.nodes), list(probe.nodes.values())
        self.symbols = symbols = list(dict.fromkeys([*(node.shows for node in nodes), BLANK]))

        def table(entry: Callable[[Node, Move], Any]) -> Array:
            return np.array([[entry(node, move) for move in node.moves] for node in nodes])

        self.moves = len(nodes[0].moves)
        self.shows = np.array([symbols.index(node.shows) for node in nodes])
        self.aims = np.array([node.aim for node in nodes])
        self.is_a_choice = np.array([node.moves[0] != node.moves[1] for node in nodes])
        self.is_legal = table(lambda _, move: move.is_legal)
        self.pays = table(lambda _, move: move.pays).astype(np.float32)
        self.pays_other = table(lambda _, move: move.pays_other).astype(np.float32)
        self.is_cut = table(lambda _, move: move.is_cut)
        self.ends = table(lambda _, move: move.is_cut or not move.goes)
        goes = table(lambda _, move: states.index(move.goes) if move.goes else 0)
        ends_on = table(lambda node, move: symbols.index(move.ends_on or node.shows))
        self.final_shows = np.where(self.is_cut, self.shows[goes], ends_on)

        # Every list of starts is repeated to one length, so that one draw picks from any of them.
        lengths = table(lambda _, move: len(move.next_episode) or 1)
        width = math.lcm(len(probe.starts), *lengths.flat)

        def row_of(starts: Sequence[State]) -> Array:
            return np.resize([states.index(state) for state in starts], width)

        self.starts = row_of(probe.starts)
        next_starts = table(lambda _, move: row_of(move.next_episode or probe.starts))
        self.next_states = np.where(self.ends[..., np.newaxis], next_starts, goes[..., np.newaxis])

        self.bounds = np.transpose(probe.bounds or [(-1.0, 1.0)])
        self.has_mask = not self.is_legal.all()
        self._looks, look = _looks(len(symbols), observations)
        mask = TensorType(Integer("bool"), (self.moves,))
        self.ob_space: ValType = DictType(ob=look, action_mask=mask) if self.has_mask else look

    def observations(self, symbols: Array, states: Array) -> Tree:
        look = self._looks.take(symbols, 0)
        return {"ob": look, "action_mask": self.is_legal[states]} if self.has_mask else look


def _cost_of(misses: Array) -> Array:
    """Of [rows, numbers] misses: a steep bowl that reaches the nearer bound, then a gentle slope.

    If it rose as steeply all the way, the best mean for a wide, clipped Gaussian would be a bound.
    """
    in_bowl = np.minimum(np.abs(misses), 0.6)
    return np.asarray(np.sum(2 * (in_bowl / 0.6) ** 2 + 0.3 * (np.abs(misses) - in_bowl), axis=1))


def _build(name: str, delay: int | None, best_action: int | None, gamma: float | None) -> Probe:
    build = PROBES[one_of("probe", name, PROBES)]
    options: dict[str, float] = {}
    if delay is not None:
        options["delay"] = whole_number("delay", delay, 1, _LONGEST_DELAY)
    if best_action is not None:
        options["best_action"] = whole_number("best_action", best_action, 0, 1)
    if gamma is not None:
        options["gamma"] = finite_number("gamma", gamma, 0.5, 1)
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

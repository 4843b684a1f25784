"""How well a policy plays a game's training levels, and levels that it has never seen."""

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gym3x import types_np
from gym3x.core.env import Env
from gym3x.core.options import whole_number
from gym3x.core.stateful import StatefulWrapper
from gym3x.policies import Player, Policy, random_policy
from gym3x.procgen_interface import MOST_QUEUED, LevelChoice
from gym3x.registry import make
from gym3x.runners.sharing import POOL_OPTIONS, Wrap
from gym3x.types import Tree
from gym3x.types_np import Array

MOST_LEVELS = 10**6
FIRST_NEW_LEVEL = 2**30  # far from any usual training range, so that runs share their test levels
_RESAMPLES = 2000
_CUT_SHORT = -1  # a spare row, for the episodes that a restart ends


class Estimate(NamedTuple):
    """A mean over levels, and its 95% bootstrap interval."""

    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.mean:.2f} ({self.low:.2f} to {self.high:.2f})"


@dataclass(frozen=True, eq=False)
class Scores:
    """One episode on each of some levels."""

    levels: Array
    """Their seeds."""
    returns: Array
    """The game's own, whatever a wrapper made of the rewards."""
    mean_return: Estimate
    """NaN if there are no levels. One level has no interval."""
    normalised: Estimate
    """0 and 1 are the game's baselines. NaN if it has none for this mode and these parameters."""


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What `evaluate` found. It prints as a table."""

    training: Scores
    """On the training levels, or on the first `levels` of them."""
    unseen: Scores
    """On the new level seeds, less the repeats."""
    with_repeats: Scores
    """On all the new level seeds, which is what Procgen's paper reports."""
    repeats: int
    """How many new seeds give a level that differs from a training level only in looks."""
    gap: Estimate
    """The training return less the unseen one."""

    def __str__(self) -> str:
        rows = [f"{'':12} {'levels':>7}  {'return':26} normalised"]
        for name in ("training", "unseen", "with_repeats"):
            scores: Scores = getattr(self, name)
            count, returns = len(scores.levels), str(scores.mean_return)
            rows.append(f"{name.replace('_', ' '):12} {count:7}  {returns:26} {scores.normalised}")
        summary = f"The gap is {self.gap}. Unseen leaves out {self.repeats} repeats."
        return "\n".join([*rows, summary])


def evaluate(
    policy: Policy | None,
    name: str,
    *,
    num_levels: int,
    levels: int = 1000,
    num: int = 64,
    seed: int = 0,
    wrap: Wrap | None = None,
    **options: Any,
) -> Evaluation:
    """Play one episode on each training level, and on each of as many as `levels` new ones.

    Args:
        policy: `policy(ob)`, `policy(ob, first)` or `policy(ob, first, slots)`. None plays at
            random.
        name: one game of the arcade or of Procgen, as for `make`.
        num_levels: with `start_level`, the levels that the policy trained on; up to a million.
        levels: how many new levels to play, and the most training levels.
        num: the slots that play at once.
        seed: for random play, and for wrappers that draw.
        wrap: puts the wrappers that the policy expects around the game.
        options: the others that `make` had in training, such as `distribution_mode` or `workers`.
    """
    options["num_levels"] = whole_number("num_levels", num_levels, 1, MOST_LEVELS)
    levels, num = whole_number("levels", levels, 1, MOST_LEVELS), whole_number("num", num, 1)
    if "," in name or options.get("use_sequential_levels"):
        raise ValueError("evaluate takes one game at a time, and no use_sequential_levels")
    own_options = {key: options[key] for key in options.keys() - {"workers", *POOL_OPTIONS}}
    with make(name, 1, seed, **own_options) as game:
        if not isinstance(game, LevelChoice):
            raise TypeError(
                f"evaluate needs a bare game of the arcade or of Procgen, not {game!r}. "
                "Wrappers go in wrap"
            )
        trained_on, baselines = game.get_benchmark()
        others = (level for level in itertools.count(FIRST_NEW_LEVEL) if level not in trained_on)
        seen, new = [*trained_on[:levels]], [*itertools.islice(others, levels)]
        is_repeat = np.isin(game.fingerprint_levels(new), game.fingerprint_levels(trained_on))

    with make(name, num, seed, wrap=functools.partial(_stack, wrap), **options) as env:
        player = Player(random_policy(env.ac_space, seed) if policy is None else policy)
        returns = _play(env, player, seen + new)

    rng, every = np.random.default_rng(0), np.array(seen + new)
    new_rows = np.arange(len(seen), len(every))
    parts = np.arange(len(seen)), new_rows[~is_repeat], new_rows
    means = [_resampled_means(returns[rows], rng) for rows in parts]
    least, most = baselines or (math.nan, math.nan)
    training, unseen, with_repeats = (
        Scores(
            every[rows], returns[rows], _estimate(own), _estimate((own - least) / (most - least))
        )
        for rows, own in zip(parts, means)
    )
    gap = _estimate(means[0] - means[1])
    return Evaluation(training, unseen, with_repeats, int(is_repeat.sum()), gap)


def _resampled_means(returns: Array, rng: np.random.Generator) -> Array:
    """The mean itself, and then that of each resample."""
    means, count = np.full(1 + _RESAMPLES, np.nan), len(returns)
    if count:
        means[0] = returns.mean()
    if count > 1:
        values, times = np.unique(returns, return_counts=True)
        means[1:] = rng.multinomial(count, times / count, _RESAMPLES) @ values / count
    return means


def _estimate(means: Array) -> Estimate:
    return Estimate(float(means[0]), *np.quantile(means[1:], (0.025, 0.975)).tolist())


def _play(env: Env, player: Player, levels: Sequence[int]) -> Array:
    """The return of one episode on each level. Slot i plays every `num`th of them from the ith."""
    returns = np.zeros(len(levels) + 1)
    for start in range(0, len(levels), MOST_QUEUED * env.num):
        rows = range(start, min(start + MOST_QUEUED * env.num, len(levels)))
        shares = [[*rows[slot :: env.num]] for slot in range(env.num)]
        env.callmethod("set_levels", [[levels[row] for row in share] for share in shares])
        env.callmethod("take_returns")
        env.restart()
        playing = np.flatnonzero([*map(len, shares)])
        shares = [[_CUT_SHORT, *share] for share in shares]
        actions = types_np.nearest_zeros(env.ac_space, (env.num,))
        _, ob, first = env.observe()
        while len(playing):
            if player.needs_fixed_rows or len(playing) == env.num:
                env.act(player(ob, first))
            else:
                chosen = player(types_np.take(ob, playing), first[playing], playing)
                env.act(types_np.with_rows(actions, playing, chosen))
            _, ob, first = env.observe()
            if first.any():
                for share, finished in zip(shares, env.callmethod("take_returns")):
                    for value in finished[: len(share)]:
                        returns[share.pop(0)] = value
                playing = np.flatnonzero([*map(len, shares)])
    return returns[:_CUT_SHORT]


def _stack(wrap: Wrap | None, game: Env) -> Any:
    return wrap(_Tally(game)) if wrap else _Tally(game)


class _Tally(StatefulWrapper):
    """Adds up the game's rewards below all other wrappers. A restart ends an episode too."""

    def __init__(self, env: Env) -> None:
        super().__init__(env)
        self._returns = np.zeros(self.num)
        self._finished: list[list[float]] = [[] for _ in range(self.num)]

    def after_step(self, rew: Array, ob: Tree, first: Array) -> None:
        self._returns += rew

    def clear_slots(self, slots: Array) -> None:
        for slot in slots if self.waiting is None else np.setdiff1d(slots, self.waiting):
            self._finished[slot].append(self._returns[slot])
            self._returns[slot] = 0

    def _call_inside(self, method: str, *args: Any, **kwargs: Any) -> Any:
        if method != "take_returns":
            return super()._call_inside(method, *args, **kwargs)
        finished, self._finished = self._finished, [[] for _ in range(self.num)]
        return finished

"""Play actions that were chosen beforehand, in timed windows of whole episodes."""

import itertools
from array import array
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from gym3x import types_np
from gym3x.system.spinning import spin
from gym3x.types import Tree, leaves
from gym3x.types_np import Array

Policy = Callable[[Tree, np.random.Generator], Tree]
_TAPE_STEPS, _TAPE_BYTES = 400, 2**28
_LONGEST_EPISODE = 200_000  # steps; a longer one is taken never to end


class Window(NamedTuple):
    seconds: Array
    """For each round: an `act` and `observe`, or a `send` and `recv`."""
    endings: Array
    """For each round, in slots."""
    slot_steps: int
    unfinished: float
    """The share of the slots that had yet to end an episode, when time ran out. Else 0."""


class Tape:
    """Actions for one env, played in a loop."""

    def __init__(
        self,
        env: Any,
        policy: Policy | None,
        policy_seconds: float,
        seed: int,
        at_least: int | None,
    ) -> None:
        self._env, self._seed, self._is_replay = env, seed, policy is not None
        self._policy_seconds, self._at_least = policy_seconds, at_least
        rng = np.random.default_rng(seed)
        size = sum(leaf.nbytes for _, leaf in leaves(types_np.zeros(env.ac_space, (env.num,))))
        length = max(2, min(_TAPE_STEPS, _TAPE_BYTES // max(size, 1)))
        self._actions = []
        if policy:
            env.restart(seed=seed)
        for _ in range(length):
            if policy:
                self._actions.append(policy(env.observe()[1], rng))
                env.act(self._actions[-1])
            else:
                self._actions.append(types_np.sample(env.ac_space, (env.num,), rng))
        self._loop: Iterator[Tree] = itertools.cycle(self._actions)
        self._ready = np.arange(env.num)

    def play(self, least_seconds: float, deadline: float) -> Window:
        """For at least so long, and on to a step that leaves no slot without a new ending.

        Episodes of one length then fit a window exactly. A replay's window is whole plays.
        """
        env, at_least, ready = self._env, self._at_least, self._ready
        act, observe = env.act, env.observe
        seconds, endings, slot_steps = array("d"), array("q"), 0
        has_ended, is_whole, cycle_start = np.zeros(env.num, bool), False, 0
        longest = _LONGEST_EPISODE * env.num // (at_least or env.num)
        started = perf_counter()
        soonest = started + least_seconds
        for action, ends_play in self._actions_and_ends():
            if self._policy_seconds:
                spin(self._policy_seconds)
            if at_least:
                env.send(types_np.take(action, ready), ready)
                ready, _, _, first, _ = env.recv(at_least)
            else:
                act(action)
                first = observe()[2]
            seconds.append((now := perf_counter()) - started)
            endings.append(ended := int(np.count_nonzero(first)))
            slot_steps += len(ready)
            if ended:
                has_ended[ready[first]] = True
            ends_cycle = ends_play if self._is_replay else bool(ended and has_ended.all())
            if ends_cycle:
                has_ended[:], is_whole, cycle_start = False, now > soonest, len(seconds)
            if is_whole or now > deadline or len(seconds) - cycle_start > longest:
                break
            started = now if at_least else perf_counter()  # only a lockstep env waits meanwhile
        self._ready = ready
        unfinished = 0.0 if is_whole else 1 - float(has_ended.mean())
        return Window(np.array(seconds), np.array(endings), slot_steps, unfinished)

    def play_unobserved(self, like: Window) -> Window:
        """As many steps as that window has, since nothing now shows where episodes end."""
        act, times = self._env.act, [perf_counter()]
        for action, _ in itertools.islice(self._actions_and_ends(), len(like.seconds)):
            if self._policy_seconds:
                spin(self._policy_seconds)
            act(action)
            times.append(perf_counter())
        return like._replace(seconds=np.diff(times))

    def _actions_and_ends(self) -> Iterator[tuple[Tree, bool]]:
        """Each action, and whether it is the last of a replay, which restarts the env."""
        return self._replays() if self._is_replay else zip(self._loop, itertools.repeat(False))

    def _replays(self) -> Iterator[tuple[Tree, bool]]:
        while True:
            self._env.restart(seed=self._seed)
            for count, action in enumerate(self._actions, 1):
                yield action, count == len(self._actions)

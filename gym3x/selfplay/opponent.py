"""One team of an env, with the others played by a policy or a pool."""

import copy
import dataclasses
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym3x import types_np
from gym3x.core.actions import action_checker
from gym3x.core.endings import Endings
from gym3x.core.env import Step, chosen_slots
from gym3x.core.infos import Column, Columns, Infos, as_infos, columns_at, mask_of, overlaid, select
from gym3x.core.options import whole_number
from gym3x.core.seeding import random_bits, seed_or_random, stream_keys
from gym3x.core.shortcuts import shortcut_of
from gym3x.core.wrapper import Wrapper
from gym3x.policies import Player, Policy
from gym3x.selfplay.lineup import NOBODY, play_all, team_seats
from gym3x.selfplay.pool import OpponentPool
from gym3x.types import Tree
from gym3x.types_np import Array

_OWN_STREAM = np.uint64(0x0990)  # so that these draws are unrelated to the env's from that seed
_TEAM_LINE = b"gym3x learner, format 1, team %d\n"


class OpponentWrapper(Wrapper):
    """Shows the learner one team of each world. Each episode draws its side and its opponent.

    An ending's info has the `opponent`'s name and the learner's `team`.

    Args:
        opponent: a policy, or an `OpponentPool`. It plays every other agent.
        team: the learner's. None swaps sides at random, if the teams are the same size.

    >>> import gym3x
    >>> game = gym3x.make("haxball", 8)
    >>> OpponentWrapper(game, game.bot()).num
    4
    """

    keeps_additions = True

    def __init__(
        self,
        env: Any,
        opponent: Policy | OpponentPool,
        team: int | None = None,
        seed: int | None = 0,
    ) -> None:
        super().__init__(env)
        inner, seats = self._inner, team_seats(self._inner)
        if team is None and len(set(map(len, seats))) > 1:
            raise ValueError(f"the teams {inner.teams} differ in size, so say which with team=")
        sides = (
            range(len(seats)) if team is None else [whole_number("team", team, 0, len(seats) - 1)]
        )
        self._sides, self._seats = np.array(sides), np.array([seats[side] for side in sides])
        self.pool = (
            opponent if isinstance(opponent, OpponentPool) else OpponentPool(bots=[opponent])
        )
        self._worlds = np.arange(inner.num // inner.group_size)
        self.group_size = self._seats.shape[1]
        self.num, self.teams = len(self._worlds) * self.group_size, (0,) * self.group_size
        self._check_action = action_checker(self.ac_space, self.num)

        self._players: dict[int, Player] = {}
        self._side, self._owner = np.zeros((2, len(self._worlds)), np.int64)
        self._keys, self._episodes = np.zeros((2, len(self._worlds)), np.uint64)
        # Inner slots: of the present episodes, and of those that took the last step.
        self._slots = np.zeros((len(self._worlds), self.group_size), np.int64)
        self._acted = self._slots.copy()
        self._ended: Columns = {}
        self._reseed(self._worlds, seed_or_random(seed))
        self._begin(self._worlds)

    def _reseed(self, worlds: Array, seed: int) -> None:
        self._keys[worlds], self._episodes[worlds] = stream_keys(seed, worlds) ^ _OWN_STREAM, 0

    def _begin(self, worlds: Array) -> None:
        """After the inner env was made, restarted or loaded."""
        self._step = self._inner.observe()
        self._is_new = np.zeros(len(self._worlds), bool)
        self._is_new[worlds] = True  # a loaded episode may have begun, but its opponent has not
        self._draw(worlds)
        self._acted[worlds] = self._slots[worlds]
        self._ended = select(self._ended, ~self._is_new.repeat(self.group_size))

    def _draw(self, worlds: Array) -> None:
        draws = 2 * self._episodes[worlds] + np.arange(2, dtype=np.uint64)[:, np.newaxis]
        for_side, for_opponent = (random_bits(self._keys[worlds], draws) >> np.uint64(11)) / 2**53
        candidates, picks = self.pool.draw(for_opponent)
        self._episodes[worlds] += np.uint64(1)
        self._seat(worlds, (for_side * len(self._seats)).astype(np.int64))
        self._owner[worlds] = np.array([id(player) for player in candidates])[picks]
        known = self._players | {id(player): player for player in candidates}
        self._players = {key: player for key, player in known.items() if key in self._owner}

    def _seat(self, worlds: Array, sides: Array) -> None:
        self._side[worlds] = sides
        self._slots[worlds] = worlds[:, np.newaxis] * self._inner.group_size + self._seats[sides]

    def observe(self) -> Step:
        rew, ob, first = self._step
        slots = self._slots.ravel()
        return rew[self._acted.ravel()], types_np.take(ob, slots), first[slots]

    def act(self, ac: Tree) -> None:
        ac, (_, ob, first), group = self._check_action(ac), self._step, self._inner.group_size
        owners = self._owner.repeat(group)
        owners[self._slots] = NOBODY
        actions = play_all(
            self._players, owners, self.ac_space, ob, first | self._is_new.repeat(group)
        )
        types_np.put(actions, self._slots.ravel(), ac)
        self._inner.act(actions)
        self._has_acted, self._is_new[:] = True, False
        self._step, self._acted = self._inner.observe(), self._slots.copy()
        slots = np.flatnonzero(self._step[2][self._acted.ravel()])
        worlds = slots // self.group_size
        names = [self._players[owner].name for owner in self._owner[worlds].tolist()]
        self._ended = columns_at(slots, opponent=names, team=self._sides[self._side[worlds]])
        if len(slots):
            self._draw(worlds[:: self.group_size])

    def get_endings(self) -> Endings:
        endings, acted = self._inner.get_endings(), self._acted.ravel()
        own = endings.take(np.isin(endings.slots, acted, kind="table"))
        return dataclasses.replace(own, slots=np.searchsorted(acted, own.slots))

    def get_info(self) -> Infos:
        return as_infos(self._info_columns(), self.num)

    @shortcut_of(get_info)
    def _info_columns(self) -> Columns:
        acted = self._acted.ravel()
        inner = select(self._inner.get_info_columns(), mask_of(acted, self._inner.num))
        columns = {
            key: Column(np.searchsorted(acted, slots), values)
            for key, (slots, values) in inner.items()
        }
        return overlaid(columns, copy.deepcopy(self._ended))

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        worlds = chosen_slots(self, slots)[:: self.group_size] // self.group_size
        is_chosen, was_new = np.isin(self._worlds, worlds), self._is_new
        self._inner.restart(is_chosen.repeat(self._inner.group_size), seed)
        if seed is not None:
            self._reseed(worlds, seed)
        self._begin(worlds)
        self._is_new |= was_new

    def callmethod(self, method: str, *args: Any, **kwargs: Any) -> Any:
        """Every agent of a world is given its first learner's argument, unless it is a learner."""
        sources = (self._worlds * self.group_size).repeat(self._inner.group_size)
        sources[self._slots.ravel()] = np.arange(self.num)

        def widened(values: Any) -> list[Any]:
            if len(values) != self.num:
                raise ValueError(f"{method} needs a list of {self.num} values, one a slot")
            return [values[source] for source in sources.tolist()]

        if method == "set_state":
            return self._set_state(widened(*args, *kwargs.values()))
        named = {name: widened(values) for name, values in kwargs.items()}
        result = self._inner.callmethod(method, *map(widened, args), **named)
        self._step = self._inner.observe()
        result = result and [result[slot] for slot in self._slots.ravel().tolist()]
        if method == "get_state" and isinstance(result[0], bytes):
            teams = self._sides[self._side].repeat(self.group_size).tolist()
            return [_TEAM_LINE % team + state for team, state in zip(teams, result)]
        return result

    def _set_state(self, states: list[Any]) -> list[None]:
        """A state that names the learner's team keeps it. The opponents are drawn afresh."""
        saved_sides = np.full(len(self._worlds), -1)
        for slot, state in enumerate(states):
            for side, team in enumerate(self._sides.tolist()):
                if isinstance(state, bytes) and state.startswith(line := _TEAM_LINE % team):
                    states[slot], saved_sides[slot // self._inner.group_size] = (
                        state[len(line) :],
                        side,
                    )
        self._inner.callmethod("set_state", states)
        self._episodes[:] = 0  # the same state must always lead to the same draws
        self._begin(self._worlds)
        self._seat(self._worlds, np.where(saved_sides < 0, self._side, saved_sides))
        self._acted = self._slots.copy()
        return [None] * self.num

    def render(self, slot: int = 0) -> Array:
        return self._inner.render(
            int(self._slots.flat[whole_number("slot", slot, 0, self.num - 1)])
        )

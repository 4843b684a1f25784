"""One team of an env, with the others played by a policy or a pool."""

import copy
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym3x import types_np
from gym3x.core.actions import action_checker
from gym3x.core.checkpoints import Progress
from gym3x.core.endings import Endings
from gym3x.core.env import Env, Question, Step
from gym3x.core.infos import ON_SHOW, Columns, columns_at, overlaid, rows_of, select
from gym3x.core.options import whole_number
from gym3x.core.seeding import as_uniform, keys_of, random_bits, world_seeds
from gym3x.core.slots import chosen_slots, mask_of, slots_of, worlds_of
from gym3x.core.stateful import StatefulWrapper
from gym3x.core.wrapper import own_seeds
from gym3x.policies import Player, Policy, policy_for
from gym3x.selfplay.lineup import Lineup, take_rows, team_seats
from gym3x.selfplay.pool import OpponentPool
from gym3x.types import Tree
from gym3x.types_np import Array

_PURPOSE = 0x0990
_TEAM_LINE = b"gym3x learner, format 1, team %d\n"


class OpponentWrapper(StatefulWrapper):
    """Shows the learner one team of each world. Each episode draws its side and its opponent.

    An ending's info has the `opponent`'s name and the learner's `team`.

    Args:
        opponent: a policy, its name ("bot", "random" or a path), or an `OpponentPool`. It plays
            every other agent.
        team: the learner's. None swaps sides at random, if the teams are the same size.
        seed: for those draws. By default they follow the env's seed.

    >>> import gym3x
    >>> game = gym3x.make("haxball", 8)
    >>> OpponentWrapper(game, game.bot()).num
    4
    """

    keeps_additions = gives_arrays_away = True
    not_saved = ("_sides", "_seats", "_other_seats", "_lineup", "_worlds", "_players")
    must_match = ("_team", "_opponents")

    def __init__(
        self,
        env: Any,
        opponent: Policy | str | OpponentPool,
        team: int | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(env)
        inner, seats = self._inner, team_seats(self._inner)
        if team is None and len(set(map(len, seats))) > 1:
            raise ValueError(f"the teams {inner.teams} differ in size, so say which with team=")
        self._team = None if team is None else whole_number("team", team, 0, len(seats) - 1)
        self._sides = np.arange(len(seats)) if team is None else np.array([team])
        self._seats = np.array([seats[side] for side in self._sides])
        self._other_seats = np.array([np.delete(range(inner.group_size), s) for s in self._seats])
        self._lineup = Lineup(self.ac_space, inner.num)
        if not isinstance(opponent, OpponentPool):
            name = opponent if isinstance(opponent, str) else ""
            opponent = OpponentPool(bots={name: policy_for(inner, opponent, _PURPOSE)})
        self.pool = opponent
        self._worlds = np.arange(inner.num // inner.group_size)
        self.group_size = self._seats.shape[1]
        self.num, self.teams = len(self._worlds) * self.group_size, (0,) * self.group_size
        self._check_action = action_checker(self.ac_space, self.num)

        self._players: dict[int, Player] = {}  # by their numbers in the pool
        self._side, self._owner = np.zeros((2, len(self._worlds)), np.int64)
        self._keys = keys_of(own_seeds(self, seed), _PURPOSE)
        self._episodes = np.zeros(len(self._worlds), np.uint64)
        # Inner slots: of the present episodes, and of those that took the last step.
        self._slots = np.zeros((len(self._worlds), self.group_size), np.int64)
        self._others = np.zeros((len(self._worlds), self._other_seats.shape[1]), np.int64)
        self._draw(self._worlds)
        self._acted = self._slots.copy()
        self._is_new = np.ones(len(self._worlds), bool)  # to its opponent, even if it was loaded
        self._ended: Columns = {}

    @property
    def _opponents(self) -> list[str]:
        return self.pool.lineup

    def _draw(self, worlds: Array) -> None:
        draws = 2 * self._episodes[worlds] + np.arange(2, dtype=np.uint64)[:, np.newaxis]
        for_side, for_opponent = as_uniform(random_bits(self._keys[worlds], draws))
        candidates, self._owner[worlds] = self.pool.draw(for_opponent)
        self._episodes[worlds] += np.uint64(1)
        self._seat(worlds, (for_side * len(self._seats)).astype(np.int64))
        known = self._players | candidates
        self._players = {number: known[number] for number in sorted(known) if number in self._owner}

    def _seat(self, worlds: Array, sides: Array) -> None:
        self._side[worlds] = sides
        starts = worlds[:, np.newaxis] * self._inner.group_size
        self._slots[worlds] = starts + self._seats.take(sides, axis=0)
        self._others[worlds] = starts + self._other_seats.take(sides, axis=0)

    def _parts(self) -> Iterator[tuple[Player, Array]]:
        """Each opponent, with the inner slots that it plays in this step."""
        if len(self._players) == 1 and self.waiting is None:
            yield *self._players.values(), self._others.flatten()  # type: ignore[misc]
            return
        for number, player in self._players.items():
            plays = self._owner == number
            if self.waiting is not None:
                plays[worlds_of(self, self.waiting)] = False
            yield player, self._others.compress(plays, axis=0).ravel()

    def observe(self) -> Step:
        rew, ob, first = self.peek()
        slots = self._slots.ravel()
        return rew.take(self._acted.ravel()), take_rows(ob, slots), first.take(slots)

    def act(self, ac: Tree) -> None:
        ac, (_, ob, first) = self._check_action(ac), self.peek()
        if np.count_nonzero(self._is_new):
            first = first | self._is_new.repeat(self._inner.group_size)
        actions = self._lineup.play(self._parts(), ob, first)
        types_np.put(actions, self._slots.ravel(), ac)
        first = self._step_inner(actions)[2]
        self._is_new[:], self._acted = False, self._slots.copy()
        slots = first.take(self._acted.ravel()).nonzero()[0]
        worlds = slots // self.group_size
        names = [self._players[owner].name for owner in self._owner[worlds].tolist()]
        self._ended = columns_at(slots, opponent=names, team=self._sides[self._side[worlds]])
        if len(slots):
            self._draw(worlds[:: self.group_size])
            self.clear_slots(slots)

    def get_endings(self) -> Endings:
        endings, acted = self._inner.get_endings(), self._acted.ravel()
        if not endings:
            return endings
        own = endings.take(np.isin(endings.slots, acted, kind="table"))
        slots = acted.searchsorted(own.slots)
        return self.change_endings(
            dataclasses.replace(
                own,
                slots=slots,
                final_info=own.final_info.adding(rows_of(self._ended, slots)),
                first_info=endings.first_info[endings.slots.searchsorted(self._slots.flat[slots])],
            )
        )

    def _info_columns(self) -> Columns:
        """The learner may have changed sides, so each key comes from the side that it describes."""
        columns: Columns = {}
        for key, column in self._inner.get_info_columns().items():
            seats = self._slots if key in ON_SHOW else self._acted
            columns |= rows_of({key: column}, seats.ravel())
        return overlaid(columns, copy.deepcopy(self._ended))

    def get_outcomes(self) -> Array:
        return self._inner.get_outcomes()[self._slots.ravel()]

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        super().restart(chosen := chosen_slots(self, slots), seed)
        worlds = worlds_of(self, chosen)
        if seed is not None:
            self._keys[worlds] = keys_of(world_seeds(seed, worlds), _PURPOSE)
            self._episodes[worlds] = 0
        self._draw(worlds)
        self._acted[worlds] = self._slots[worlds]

    def get_state(self) -> list[Any]:
        """The game's, after a line that names the learner's team."""
        teams = self._sides[self._side].repeat(self.group_size).tolist()
        return [
            _TEAM_LINE % team + state if isinstance(state, bytes) else state
            for team, state in zip(teams, super().get_state())
        ]

    def check_state(self, states: Sequence[Any]) -> None:
        super().check_state(self._without_teams(states)[0])

    def set_state(self, states: Sequence[Any]) -> list[None]:
        """A state that names the learner's team keeps it. The opponents are drawn afresh."""
        states, saved_sides = self._without_teams(states)
        super().set_state(states)
        self._episodes[:] = 0  # the same state must always lead to the same draws
        self._draw(self._worlds)
        self._seat(self._worlds, np.where(saved_sides < 0, self._side, saved_sides))
        self._acted = self._slots.copy()
        return [None] * self.num

    def _without_teams(self, states: Sequence[Any]) -> tuple[list[Any], Array]:
        """The game's states, and the side that each world's names, or -1."""
        if len(bare := list(states)) != self.num:
            raise ValueError(f"set_state needs a list of {self.num} states, one a slot")
        sides = np.full(len(self._worlds), -1)
        for slot, state in enumerate(states):
            for side, team in enumerate(self._sides.tolist()):
                if isinstance(state, bytes) and state.startswith(line := _TEAM_LINE % team):
                    bare[slot], sides[slot // self.group_size] = state[len(line) :], side
        return bare, sides

    def get_progress(self) -> Progress:
        return super().get_progress() | {"players": self.pool.saved_players(self._players)}

    def set_progress(self, progress: Progress) -> None:
        players = (attributes := dict(progress)).pop("players")
        super().set_progress(attributes)
        self._players = self.pool.loaded_players(players)

    def render(self, slot: int = 0) -> Array:
        return self._inner.render(
            int(self._slots.flat[whole_number("slot", slot, 0, self.num - 1)])
        )

    def _begin_anew(self, slots: Array) -> None:
        worlds = worlds_of(self, slots)
        self._is_new[worlds], self._acted[worlds] = True, self._slots[worlds]
        self._ended = select(self._ended, ~mask_of(slots, self.num))
        super()._begin_anew(slots)

    def _inner_slots(self, slots: Array) -> Array:
        return slots_of(self._inner, worlds_of(self, slots))

    def _ask_layers(self, question: Question, slots: Array) -> list[Any]:
        return super()._ask_layers(question, self._slots.flat[slots])

    def _call_inside(self, method: str, *args: Any, **kwargs: Any) -> Any:
        """Every agent of a world is given its first learner's argument, unless it is a learner."""
        sources = (self._worlds * self.group_size).repeat(self._inner.group_size)
        sources[self._slots.ravel()] = np.arange(self.num)

        def widened(values: Any) -> list[Any]:
            if len(values) != self.num:
                raise ValueError(f"{method} needs a list of {self.num} values, one a slot")
            return [values[source] for source in sources.tolist()]

        named = {name: widened(values) for name, values in kwargs.items()}
        result = super()._call_inside(method, *map(widened, args), **named)
        return result and [result[slot] for slot in self._slots.ravel().tolist()]


def against(
    make_game: Callable[[int | None], Env],
    num: int | None,
    opponent: Policy | str | OpponentPool | None,
) -> Env:
    """`make`'s env with `num` slots for a learner, who has the first team if their sizes differ."""
    if opponent is None:
        return make_game(num)
    with ExitStack() as on_failure:
        game = on_failure.enter_context(make_game(None))
        sizes = [len(seats) for seats in team_seats(game)]
        if num is not None:
            worlds, spare = divmod(whole_number("num", num, least=1), sizes[0])
            if spare:
                raise ValueError(
                    f"with an opponent, num counts the learner's slots, so it must be a multiple "
                    f"of {sizes[0]}, not {num}"
                )
            game.close()
            game = on_failure.enter_context(make_game(worlds * game.group_size))
        env = OpponentWrapper(game, opponent, None if len(set(sizes)) == 1 else 0)
        on_failure.pop_all()
    return env

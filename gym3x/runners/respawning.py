"""How a new worker's envs take over from those of a lost one."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gym3x import types_np
from gym3x.core.checkpoints import Piece
from gym3x.core.endings import Endings
from gym3x.core.env import Env, Question, Step
from gym3x.core.infos import Columns, InfoRows, columns_at, overlaid, rows_of
from gym3x.core.seeding import world_seed
from gym3x.core.slots import NO_SLOTS
from gym3x.core.storing import observe_into
from gym3x.core.wrapper import Wrapper
from gym3x.runners.split import Facts
from gym3x.runners.turns import put_step, take_step
from gym3x.types import Tree
from gym3x.types_np import Array

LOST_KEY = "worker_lost"
_WORLDS_A_LIFE = 2**20 + 1


def fresh_seed(seed: int) -> int:
    """For a lost world: the seed of the world a million places on, far beyond its own batch.

    It is below 2**31, which any outside env accepts, so higher bits are mixed into the lower.
    """
    high, low = divmod(seed, 2**31)
    mixed = low ^ zlib.crc32(b"%d" % high) % 2**31 if high else low
    return world_seed(mixed, _WORLDS_A_LIFE)


class Succession(NamedTuple):
    """All that a new worker is told."""

    env_fns: dict[int, bytes]
    facts: list[Facts]
    seeds: list[int]
    """A fresh one for each world."""
    last: Step
    """The lost worker's last step that arrived."""
    has_ended: Array
    """For each slot, whether that step ended an episode."""

    @property
    def seeds_to_build_with(self) -> dict[int, int]:
        """By `env_id`, for the envs that cannot be given theirs by a restart."""
        parts = zip(self.env_fns, self.facts, self._seeds_by_part())
        return {env_id: seeds[0] for env_id, facts, seeds in parts if not facts.can_restart}

    def reseed(self, parts: Sequence[Env]) -> None:
        for part, seeds in zip(parts, self._seeds_by_part()):
            if part.can_restart:
                part.restart(seed=seeds)  # type: ignore[arg-type]

    def _seeds_by_part(self) -> list[list[int]]:
        seeds = iter(self.seeds)
        return [[next(seeds) for _ in range(own.num // own.group_size)] for own in self.facts]


class Successor(Wrapper):
    """New worlds, which go on showing the lost ones' last step until they are asked to step.

    That step only ends the lost episodes. So whichever call finds a loss, the caller learns of it
    as of any other ending: in the result of an action.
    """

    keeps_additions = True

    def __init__(self, env: Env, last: Step, has_ended: Array) -> None:
        super().__init__(env)
        self._last, self._has_ended = last, has_ended
        self._shows_last, self._shows_loss = np.ones(self.num, bool), np.zeros(self.num, bool)

    def take_turn(self, span: slice, waiting: Array = NO_SLOTS) -> Array:
        """These slots are to step. Returns those, counted from its start, that end instead."""
        self._shows_loss[span] = self._shows_last[span]
        self._shows_loss[waiting] = self._has_ended[waiting] = self._last[0][waiting] = 0
        self._shows_last &= ~self._shows_loss
        return np.flatnonzero(self._shows_loss[span])

    def act(self, ac: Tree) -> None:
        self._act_except(ac, NO_SLOTS)

    def _act_except(self, ac: Tree, waiting: Array) -> None:
        all_are_new = self._shows_last.all()
        lost = self.take_turn(np.s_[:], waiting)
        if not all_are_new:
            self._inner._act_except(ac, np.union1d(waiting, lost))

    def _act_into(self, ac: Tree, waiting: Array, out: Step) -> None:
        if np.count_nonzero(self._shows_last):
            super()._act_into(ac, waiting, out)
        else:
            self._shows_loss.fill(False)
            self._inner._act_into(ac, waiting, out)

    def observe(self) -> Step:
        rew, ob, first = step = tuple(map(types_np.copy, self._last))
        observe_into(self._inner, rew, ob, first)
        rew[self._shows_loss], first[self._shows_loss] = 0, True
        put_step(step, self._shows_last, take_step(self._last, self._shows_last))
        return rew, ob, first

    def get_endings(self) -> Endings:
        endings = self._inner.get_endings()
        slots = np.flatnonzero(self._shows_loss | self._shows_last & self._has_ended)
        if not len(slots):
            return endings
        is_cut, infos = self._shows_loss[slots], self._inner.get_info_columns()
        lost = Endings.of(
            slots,
            types_np.take(self._last[1], slots),
            truncated=is_cut,
            known=False,
            final_info=[{LOST_KEY: True} if cut else {} for cut in is_cut],
            first_info=InfoRows(len(slots), lambda: rows_of(infos, slots)),
        )
        both = Endings.join([endings, lost], [0, 0])
        return both.take(both.slots.argsort())

    def _info_columns(self) -> Columns:
        lost = np.flatnonzero(self._shows_loss)
        marks = columns_at(lost, **{LOST_KEY: [True] * len(lost)})
        return overlaid(self._inner.get_info_columns(), marks)

    def clear_slots(self, slots: Array) -> None:
        self._shows_last[slots] = self._shows_loss[slots] = False

    # Like a runner, it is no layer of the stack.

    def _ask_layers(self, question: Question, slots: Array) -> list[object]:
        return self._inner._ask_layers(question, slots)

    def _save(self) -> list[Piece]:
        return self._inner._save()

    def _load(self, pieces: list[Piece], commit: bool) -> None:
        self._inner._load(pieces, commit)
        if commit:
            self.clear_slots(np.arange(self.num))

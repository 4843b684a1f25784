"""The base of wrappers whose step goes on in the inner env after some episodes have ended."""

import copy
import dataclasses
from typing import Any

import numpy as np

from gym3x.core.endings import Endings
from gym3x.core.env import HOW_TO_RESTART, Step
from gym3x.core.infos import Columns, InfoRows, rows_of
from gym3x.core.stateful import StatefulWrapper
from gym3x.types_np import Array


class RestartingWrapper(StatefulWrapper):
    """A restart or a wait wipes a slot's reward and ending, so this keeps them for the caller."""

    keeps_additions = gives_arrays_away = True

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        if not self.can_restart:
            raise NotImplementedError(
                f"{type(self).__name__} needs an env that can restart, and {self._inner!r} cannot. "
                + HOW_TO_RESTART
            )
        self._rew: Array | None = None
        self._kept: Endings | None = None  # those that the inner env no longer shows

    def _keep(self, endings: Endings) -> None:
        self._kept = endings if self._kept is None else _merged(self._kept, endings)

    def _inner_infos(self, slots: Array) -> InfoRows:
        columns = self._inner.get_info_columns()
        return InfoRows(len(slots), lambda: rows_of(columns, slots))

    def observe(self) -> Step:
        rew, ob, first = super().observe()
        return rew if self._rew is None else self._rew.copy(), ob, first

    def _info_columns(self) -> Columns:
        columns = super()._info_columns()
        return self._copy_of_kept().laid_over(columns) if self._kept else columns

    def change_endings(self, endings: Endings) -> Endings:
        if not self._kept:
            return endings
        kept = self._copy_of_kept()
        return _merged(endings, kept.with_infos(kept.final_info, self._inner_infos(kept.slots)))

    def _copy_of_kept(self) -> Endings:
        """With infos that the caller may edit."""
        assert self._kept
        infos = self._kept.final_info
        own = InfoRows(len(infos), lambda: copy.deepcopy(infos.columns))
        return dataclasses.replace(self._kept, final_info=own)

    def _begin_anew(self, slots: Array) -> None:
        if len(slots) == self.num:
            self._rew = self._kept = None
        if self._rew is not None:
            self._rew[slots] = 0
        if self._kept and self.waiting is None:  # a waiting slot has not just ended
            self._kept = self._kept.take(~np.isin(self._kept.slots, slots))
        super()._begin_anew(slots)


def _merged(some: Endings, others: Endings) -> Endings:
    both = Endings.join([some, others], [0, 0])
    return both.take(np.argsort(both.slots))

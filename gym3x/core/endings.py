"""What `first` alone cannot say about the episodes that just ended."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym3x import types_np
from gym3x.core.infos import ON_SHOW, Columns, InfoRows, Infos, overlaid, placed
from gym3x.core.slots import NO_SLOTS
from gym3x.types import Tree, ValType
from gym3x.types_np import Array

_NO_FLAGS, _NO_OUTCOMES, _NO_INFOS = np.zeros(0, bool), np.zeros(0, np.float32), InfoRows(0, dict)


@dataclass(frozen=True, eq=False)
class Endings:
    """The k episodes that the last `act` ended, one row each. `len(endings)` is k."""

    slots: Array
    """int64 (k,), ascending."""
    truncated: Array
    """bool (k,): cut off by a time limit. A real ending on the same step wins."""
    final_ob: Tree
    """The last observations, which `observe` has already replaced with the next episodes'."""
    known: Array
    """bool (k,): false where the env cannot tell; there `final_ob` is only a stand-in."""
    outcome: Array
    """float32 (k,): +1, 0 or -1 in a game with a winner, else NaN."""
    final_info: InfoRows = dataclasses.field(default_factory=lambda: _NO_INFOS)
    """k dicts: the ended episodes' own last infos."""
    first_info: InfoRows = dataclasses.field(default_factory=lambda: _NO_INFOS)
    """k dicts: the first infos of the episodes that follow."""

    def __post_init__(self) -> None:
        if self.slots is not NO_SLOTS:
            for name in ("final_info", "first_info"):
                object.__setattr__(self, name, InfoRows.of(getattr(self, name), len(self.slots)))

    def __len__(self) -> int:
        return len(self.slots)

    def take(self, rows: Array) -> Endings:
        """A copy of some rows, chosen by their numbers or by a mask."""
        return Endings(**types_np.take(vars(self), rows))

    def laid_over(self, columns: Columns) -> Columns:
        """What `get_info` shows, where `columns` has the infos of the episodes now in play."""
        final = {key: part for key, part in self.final_info.columns.items() if key not in ON_SHOW}
        return overlaid(columns, placed(final, self.slots))

    def agreeing_with(self, infos: Infos) -> Endings:
        """These endings, with whatever a `get_info` that gave `infos` added, changed or removed."""
        finals, firsts = [], []
        for slot, final, first in zip(self.slots.tolist(), self.final_info, self.first_info):
            shown = infos[slot]
            last = {k: v for k, v in shown.items() if k in final or k not in first}
            finals.append(last | {key: final[key] for key in ON_SHOW if key in final})
            kept = {k: first[k] if k in final else v for k, v in shown.items() if k in first}
            firsts.append(kept | {key: shown[key] for key in ON_SHOW if key in shown})
        return self.with_infos(finals, firsts)

    def with_infos(self, final_info: Any, first_info: Any) -> Endings:
        return dataclasses.replace(self, final_info=final_info, first_info=first_info)

    @classmethod
    def of(
        cls,
        slots: ArrayLike,
        final_ob: Tree,
        truncated: ArrayLike = False,
        known: ArrayLike = True,
        outcome: ArrayLike = np.nan,
        final_info: Any = (),
        first_info: Any = (),
    ) -> Endings:
        """Endings with the right dtypes, where one value may stand for every row.

        The infos are lists of dicts. Without them, `get_info` is taken to be the ended episode's.
        """
        slots = np.array(slots, np.int64)
        return cls(
            slots=slots,
            truncated=np.full(len(slots), truncated, bool),
            final_ob=final_ob,
            known=np.full(len(slots), known, bool),
            outcome=np.full(len(slots), outcome, np.float32),
            final_info=final_info,
            first_info=first_info,
        )

    @classmethod
    def none(cls, ob_space: ValType) -> Endings:
        """No rows."""
        final_ob = types_np.zeros(ob_space, (0,))
        return cls(NO_SLOTS, _NO_FLAGS, final_ob, _NO_FLAGS, _NO_OUTCOMES, _NO_INFOS, _NO_INFOS)

    @classmethod
    def join(cls, parts: Sequence[Endings], offsets: Sequence[int]) -> Endings:
        """The endings of envs laid side by side, whose first slots are at `offsets`."""
        return cls(
            slots=np.concatenate([part.slots + offset for part, offset in zip(parts, offsets)]),
            truncated=np.concatenate([part.truncated for part in parts]),
            final_ob=types_np.concat([part.final_ob for part in parts]),
            known=np.concatenate([part.known for part in parts]),
            outcome=np.concatenate([part.outcome for part in parts]),
            final_info=InfoRows.join([part.final_info for part in parts]),
            first_info=InfoRows.join([part.first_info for part in parts]),
        )

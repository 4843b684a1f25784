"""What `first` alone cannot say about the episodes that just ended."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gym3x import types_np
from gym3x.types import Tree, ValType
from gym3x.types_np import Array

_NO_SLOTS, _NO_FLAGS, _NO_OUTCOMES = (np.zeros(0, dtype) for dtype in (np.int64, bool, np.float32))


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

    def __len__(self) -> int:
        return len(self.slots)

    def take(self, rows: Array) -> Endings:
        """A copy of some rows, chosen by their numbers or by a mask."""
        return Endings(**types_np.take(vars(self), rows))

    @classmethod
    def of(
        cls,
        slots: ArrayLike,
        final_ob: Tree,
        truncated: ArrayLike = False,
        known: ArrayLike = True,
        outcome: ArrayLike = np.nan,
    ) -> Endings:
        """Endings with the right dtypes, where one value may stand for every row."""
        slots = np.array(slots, np.int64)
        return cls(
            slots=slots,
            truncated=np.full(len(slots), truncated, bool),
            final_ob=final_ob,
            known=np.full(len(slots), known, bool),
            outcome=np.full(len(slots), outcome, np.float32),
        )

    @classmethod
    def none(cls, ob_space: ValType) -> Endings:
        """No rows."""
        return cls(_NO_SLOTS, _NO_FLAGS, types_np.zeros(ob_space, (0,)), _NO_FLAGS, _NO_OUTCOMES)

    @classmethod
    def join(cls, parts: Sequence[Endings], offsets: Sequence[int]) -> Endings:
        """The endings of envs laid side by side, whose first slots are at `offsets`."""
        return cls(
            slots=np.concatenate([part.slots + offset for part, offset in zip(parts, offsets)]),
            truncated=np.concatenate([part.truncated for part in parts]),
            final_ob=types_np.concat([part.final_ob for part in parts]),
            known=np.concatenate([part.known for part in parts]),
            outcome=np.concatenate([part.outcome for part in parts]),
        )

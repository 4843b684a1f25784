"""A game's worlds to and from saved states."""

from collections.abc import Iterable, Sequence

import numpy as np

from gym3x.kit.field_copies import copy_fields, copy_table
from gym3x.kit.states import StateFormat
from gym3x.types_np import Array


class Saver:
    """A game extends `save` and `restore` for the fields that it does not keep as they are saved.

    Args:
        blank: one record, holding whatever is never copied.
        copies: into `blank`; see `field_copies`. The arrays that they point to must outlive this.
        slots: those of the env that these worlds fill.
    """

    def __init__(
        self,
        state_format: StateFormat,
        blank: Array,
        copies: Iterable[Array],
        worlds: int,
        slots: slice = slice(None),
    ) -> None:
        self._format, self._worlds, self.slots = state_format, worlds, slots
        self._table = copy_table(blank, copies)
        self._blank = np.frombuffer(state_format.draft(blank), np.uint8)

    def records(self, start: int, stop: int) -> Array:
        return self._format.records_in(self._drafts(start, stop))

    def save(self) -> list[bytes]:
        worlds, chunk = self._worlds, self._format.chunk
        return self._format.finish(
            self._drafts(start, min(start + chunk, worlds)) for start in range(0, worlds, chunk)
        )

    def checked(self, states: Sequence[bytes], num: int) -> list[Array]:
        """These worlds' share of the states, in chunks. Raises `ValueError` if one is unfit."""
        return self._format.checked(states, num, self.slots)

    def restore(self, chunks: Iterable[Array]) -> None:
        for number, rows in enumerate(chunks):
            start = number * self._format.chunk
            copy_fields(self._table, rows, self._format.header_size, start, None)

    def _drafts(self, start: int, stop: int) -> Array:
        rows = np.empty((stop - start, len(self._blank)), np.uint8)
        copy_fields(self._table, rows, self._format.header_size, start, self._blank)
        return rows

"""A game's worlds to and from saved states."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from gym3x.kit.links import copy_fields, link_table
from gym3x.kit.states import StateFormat
from gym3x.types_np import Array

_CHUNK_BYTES = 2**18  # of records at a time, so that they stay in cache


class Saver:
    """A game extends `save` and `restore` for the fields that it does not keep as they are saved.

    Args:
        blank: one record, with whatever no link writes.
        links: into `blank`; see `kit.links`. The arrays that they point to must outlive this.
        slots: those of the env that these worlds fill.
    """

    def __init__(
        self,
        state_format: StateFormat,
        blank: Array,
        links: Iterable[Array],
        worlds: int,
        slots: slice = slice(None),
    ) -> None:
        self._format, self._worlds, self.slots = state_format, worlds, slots
        self._table, self._blank = link_table(blank, links), blank.tobytes()
        self._chunk = max(1, _CHUNK_BYTES // blank.itemsize)

    def records(self, start: int, stop: int) -> Array:
        records = np.frombuffer(bytearray(self._blank) * (stop - start), self._format.dtype)
        self._copy(records, start, saves=True)
        return records

    def save(self) -> list[bytes]:
        states: list[bytes] = []
        for start in range(0, self._worlds, self._chunk):
            states += self._format.encode(
                self.records(start, min(start + self._chunk, self._worlds))
            )
        return states

    def checked(self, states: Sequence[bytes], num: int) -> list[bytes]:
        """Of all the env's states, one for each of these worlds. Raises `ValueError` if unfit."""
        return self._format.checked(states, num, self.slots)

    def restore(self, checked: Sequence[bytes]) -> None:
        for start, records in self._decoded(checked):
            self._copy(records, start, saves=False)

    def _decoded(self, checked: Sequence[bytes]) -> Iterator[tuple[int, Array]]:
        for start in range(0, self._worlds, self._chunk):
            yield start, self._format.decode(checked[start : start + self._chunk])

    def _copy(self, records: Array, start: int, saves: bool) -> None:
        address, stop = records.ctypes.data, start + len(records)
        copy_fields(self._table, address, records.strides[0], start, stop, saves)

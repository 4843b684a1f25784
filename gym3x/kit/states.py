"""Saved states: one byte string a slot, holding its world's named fields.

A state is `MAGIC`, a line of JSON (game, format version, setup, fields), the fields' values as one
little-endian record, and a CRC-32 of all that.
"""

import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from gym3x.kit.checksums import CRC_BYTES, check_seals, seal
from gym3x.types_np import Array

MAGIC = b"gym3x state\n"
_RESIDUE = zlib.crc32(bytes(CRC_BYTES))  # the CRC of any bytes that end with their own CRC
_CHUNK_BYTES = 2**20  # few enough to stay in cache


class StateFormat:
    """Turns records of `dtype`, one a world, into states and back.

    `setup` is whatever a state must agree on with the env that takes it. Many states are handled
    in *chunks*: byte arrays with a row for each of `chunk` worlds, or fewer in the last.
    """

    def __init__(
        self, game: str, version: int, setup: dict[str, Any], dtype: np.dtype[Any], group_size: int
    ) -> None:
        self.dtype, self.group_size = dtype, group_size
        self._facts = {"game": game, "version": version, **setup, "fields": dtype.descr}
        self._header = MAGIC + json.dumps(self._facts, separators=(",", ":")).encode() + b"\n"
        self._header_bytes = np.frombuffer(self._header, np.uint8)
        self.header_size, self._header_crc = len(self._header), zlib.crc32(self._header)
        self._size = self.header_size + dtype.itemsize + CRC_BYTES
        self._one_state = np.dtype((np.void, self._size))
        self.chunk = max(1, _CHUNK_BYTES // self._size)

    def encode(self, records: Array) -> list[bytes]:
        """One state a slot."""
        drafts = bytearray().join(map(self.draft, records))
        return self.finish([np.frombuffer(drafts, np.uint8).reshape(-1, self._size)])

    def decode(self, states: Sequence[bytes]) -> Array:
        """A read-only record for each of these states, which are taken on trust."""
        return self.records_in(self._as_rows(states))

    def draft(self, record: Array) -> bytearray:
        """A state with zeros for its checksum."""
        return bytearray(self._header + record.tobytes() + bytes(CRC_BYTES))

    def finish(self, chunks: Iterable[Array]) -> list[bytes]:
        """One state a slot, from chunks of drafts."""
        by_world: list[Any] = []
        for rows in chunks:
            seal(len(rows), rows, self.header_size, self._header_crc)
            by_world += np.frombuffer(rows, self._one_state).tolist()
        states = [b""] * (len(by_world) * self.group_size)
        for place in range(self.group_size):
            states[place :: self.group_size] = by_world
        return states

    def checked(self, states: Sequence[bytes], num: int, slots: slice) -> list[Array]:
        """These slots' states, one a world, in chunks. Raises `ValueError` if one is unfit."""
        if isinstance(states, (bytes, str)) or not hasattr(states, "__len__") or len(states) != num:
            raise ValueError(f"set_state needs a list of {num} states, one a slot")
        own, group = list(states)[slots], self.group_size
        by_world = own[::group]
        with suppress(TypeError, ValueError):  # all at once is quick, but cannot tell what is wrong
            if all(own[place::group] == by_world for place in range(1, group)):
                starts = range(0, len(by_world), self.chunk)
                return [self._sealed_rows(by_world[at : at + self.chunk]) for at in starts]
        raise ValueError(next(self._faults(own, range(num)[slots])))

    def records_in(self, rows: Array) -> Array:
        """A view of a chunk's records."""
        return np.ndarray(len(rows), self.dtype, rows, self.header_size, (self._size,))

    def _as_rows(self, states: Sequence[bytes]) -> Array:
        return np.frombuffer(b"".join(states), np.uint8).reshape(len(states), self._size)

    def _sealed_rows(self, states: Sequence[bytes]) -> Array:
        check_seals(
            len(states), rows := self._as_rows(states), self._header_bytes, self._header_crc
        )
        return rows

    def _faults(self, states: Sequence[Any], slots: range) -> Iterator[str]:
        for index, (slot, state) in enumerate(zip(slots, states)):
            if not isinstance(state, (bytes, bytearray)):
                yield f"the state for slot {slot} is {type(state).__name__}, not bytes"
            elif not (
                len(state) == self._size and state.startswith(self._header) and _is_whole(state)
            ):
                yield f"the state for slot {slot} {self._fault(state)}"
            elif index % self.group_size and state != states[index - 1]:
                yield f"slots {slot - 1} and {slot} share a world but not a state"

    def _fault(self, state: bytes | bytearray) -> str:
        if not state.startswith(MAGIC):
            return "is not a gym3x state"
        if _is_whole(state):
            facts = json.loads(state.split(b"\n", 2)[1])
            for name, expected in self._facts.items():
                if name != "fields" and facts.get(name) != expected:
                    return f"was saved with {name} {facts.get(name)!r}, not {expected!r}"
            if facts.get("fields") != json.loads(json.dumps(self.dtype.descr)):
                return "was saved by a game with other fields"
        return "is damaged"


def read_any(state: Any) -> tuple[dict[str, Any], Array] | None:
    """The facts and the one record of a whole state, whatever its format; else None."""
    if not (isinstance(state, (bytes, bytearray)) and state.startswith(MAGIC) and _is_whole(state)):
        return None
    _, line, body = state.split(b"\n", 2)
    facts = json.loads(line)
    return facts, np.frombuffer(body[:-CRC_BYTES], _as_dtype(facts["fields"]))


def _as_dtype(listed: Any) -> np.dtype[Any]:
    if isinstance(listed, str):
        return np.dtype(listed)
    return np.dtype([(name, _as_dtype(kind), *map(tuple, shape)) for name, kind, *shape in listed])


def _is_whole(state: bytes | bytearray) -> bool:
    return zlib.crc32(state) == _RESIDUE

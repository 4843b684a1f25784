"""Saved states: one byte string a slot, holding its world's named fields.

A state is `MAGIC`, a line of JSON (game, format version, setup, fields), the fields' values as one
little-endian record, and a CRC-32 of all that.
"""

import json
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from gym3x.types_np import Array

MAGIC = b"gym3x state\n"
_RESIDUE = zlib.crc32(bytes(4))  # the CRC of any bytes that end with their own CRC


class StateFormat:
    """Turns records of `dtype`, one a world, into states and back.

    `setup` is whatever a state must agree on with the env that takes it.
    """

    def __init__(
        self, game: str, version: int, setup: dict[str, Any], dtype: np.dtype[Any], group_size: int
    ) -> None:
        self.dtype, self.group_size = dtype, group_size
        self._facts = {"game": game, "version": version, **setup, "fields": dtype.descr}
        self._header = MAGIC + json.dumps(self._facts, separators=(",", ":")).encode() + b"\n"
        self._header_crc = zlib.crc32(self._header)
        self._framed = np.dtype(
            [("header", f"V{len(self._header)}"), ("body", dtype), ("crc", "<u4")]
        )

    def encode(self, records: Array) -> list[bytes]:
        """One state a slot."""
        states = [
            b"".join((self._header, body, zlib.crc32(body, self._header_crc).to_bytes(4, "little")))
            for body in records.view(f"V{self.dtype.itemsize}").tolist()
        ]
        return [state for state in states for _ in range(self.group_size)]

    def checked(self, states: Sequence[bytes], num: int, slots: slice) -> list[bytes]:
        """These slots' states, one a world. Raises `ValueError` if one is damaged or foreign."""
        if isinstance(states, (bytes, str)) or not hasattr(states, "__len__") or len(states) != num:
            raise ValueError(f"set_state needs a list of {num} states, one a slot")
        states, size = list(states), self._framed.itemsize
        for slot in range(num)[slots]:
            state, is_repeat = states[slot], slot % self.group_size
            if not isinstance(state, (bytes, bytearray)):
                raise ValueError(f"the state for slot {slot} is {type(state).__name__}, not bytes")
            if is_repeat and state == states[slot - 1]:
                continue
            if not (len(state) == size and state.startswith(self._header) and _is_whole(state)):
                raise ValueError(f"the state for slot {slot} {self._fault(state)}")
            if is_repeat:
                raise ValueError(f"slots {slot - 1} and {slot} share a world but not a state")
        return states[slots][:: self.group_size]

    def decode(self, states: Sequence[bytes]) -> Array:
        """A read-only record for each checked state."""
        return np.frombuffer(b"".join(states), self._framed)["body"]

    def _fault(self, state: bytes | bytearray) -> str:
        if not state.startswith(MAGIC):
            return "is not a gym3x state"
        if _is_whole(state):
            facts = json.loads(state.split(b"\n", 2)[1])
            for name, expected in self._facts.items():
                if name != "fields" and facts.get(name) != expected:
                    return f"was saved with {name} {facts.get(name)!r}, not {expected!r}"
        return "is damaged"


def _is_whole(state: bytes | bytearray) -> bool:
    return zlib.crc32(state) == _RESIDUE

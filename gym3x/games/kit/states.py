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


class StateFormat:
    """Turns records of `dtype`, one a world, into states and back.

    `setup` is whatever a state must agree on with the env that takes it.
    """

    def __init__(
        self, game: str, version: int, setup: dict[str, Any], dtype: np.dtype[Any], group_size: int
    ) -> None:
        self.dtype, self._group_size = dtype, group_size
        self._facts = {"game": game, "version": version, **setup, "fields": dtype.descr}
        self._header = MAGIC + json.dumps(self._facts, separators=(",", ":")).encode() + b"\n"
        self._header_crc = zlib.crc32(self._header)

    def encode(self, worlds: Array) -> list[bytes]:
        states = [
            self._header + body + zlib.crc32(body, self._header_crc).to_bytes(4, "little")
            for body in worlds.view(f"V{self.dtype.itemsize}").tolist()
        ]
        return [state for state in states for _ in range(self._group_size)]

    def decode(self, states: Sequence[bytes], num: int, slots: slice = slice(None)) -> Array:
        """Raises `ValueError` unless these slots' states are whole, and for this game and setup."""
        if isinstance(states, (bytes, str)) or not hasattr(states, "__len__") or len(states) != num:
            raise ValueError(f"set_state needs a list of {num} states, one a slot")
        bodies = []
        for slot, state in list(enumerate(states))[slots]:
            if not isinstance(state, (bytes, bytearray)):
                raise ValueError(f"the state for slot {slot} is {type(state).__name__}, not bytes")
            if slot % self._group_size == 0:
                bodies.append(self._body(state, slot))
            elif state != states[slot - 1]:
                self._body(state, slot)
                raise ValueError(f"slots {slot - 1} and {slot} share a world but not a state")
        return np.frombuffer(b"".join(bodies), self.dtype)

    def _body(self, state: bytes | bytearray, slot: int) -> bytes | bytearray:
        body, crc = state[len(self._header) : -4], int.from_bytes(state[-4:], "little")
        is_ours = state.startswith(self._header) and len(body) == self.dtype.itemsize
        if is_ours and zlib.crc32(body, self._header_crc) == crc:
            return body
        raise ValueError(f"the state for slot {slot} {self._fault(state, crc)}")

    def _fault(self, state: bytes | bytearray, crc: int) -> str:
        if not state.startswith(MAGIC):
            return "is not a gym3x state"
        if zlib.crc32(state[:-4]) == crc:
            facts = json.loads(state.split(b"\n", 2)[1])
            for name, expected in self._facts.items():
                if name != "fields" and facts.get(name) != expected:
                    return f"was saved with {name} {facts.get(name)!r}, not {expected!r}"
        return "is damaged"

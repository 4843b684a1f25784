"""Procgen's saved states, with a checksum: the binary exits on a bad one, at once or much later.

Between the binary's own bytes and the checksum come any levels that `set_levels` has chosen, their
count, and `_QUEUE_MARK`.
"""

import struct
import zlib
from collections.abc import Sequence
from typing import Any

_MARK = b"gym3x"
_QUEUE_MARK = b"levels, version 1"
_TRAILER_SIZE = len(_MARK) + 4
_PROCGENS_START, _PROCGENS_END = bytes(4), b"\xfe\xca\xfe\xca"  # its format version, and end mark
# Where these are among the int32 options that follow the game's name. The binary reads them back,
# but keeps what it derived from its own: other sprites, or a chaser maze of the wrong size.
_MUST_MATCH = {"restrict_themes": 3, "distribution_mode": 7}
# Further on come the range that levels are drawn from, and the size of their generator's text.
_LEVEL_RANGE, _GENERATOR_SIZE = 13, 18


def with_checksum(state: bytes) -> bytes:
    """A state saved by the `procgen` package, which you trust to be whole, as one of ours.

    The checksum follows the binary's own bytes, so the `procgen` package still takes the result.
    """
    if not (state.startswith(_PROCGENS_START) and state.endswith(_PROCGENS_END)):
        raise ValueError("with_checksum needs a whole state from the procgen package's get_state")
    return sealed(state, [])


def sealed(state: bytes, queue: Sequence[int]) -> bytes:
    if queue:
        state += struct.pack(f"<{len(queue)}ii", *queue, len(queue)) + _QUEUE_MARK
    return state + _trailer(state)


def unsealed(state: bytes) -> tuple[bytes, list[int]]:
    """The binary's own bytes and the chosen levels, from a state that has been checked."""
    state = bytes(state[:-_TRAILER_SIZE])
    if not state.endswith(_QUEUE_MARK):
        return state, []
    count_at = len(state) - len(_QUEUE_MARK) - 4
    (count,) = struct.unpack_from("<i", state, count_at)
    start = count_at - 4 * count
    return state[:start], list(struct.unpack_from(f"<{count}i", state, start))


def level_source(state: bytes) -> bytes:
    """The part that decides which levels come next: their range and their generator."""
    start, size_at = (_int_offset(state, index) for index in (_LEVEL_RANGE, _GENERATOR_SIZE))
    return state[start : size_at + 4 + struct.unpack_from("<i", state, size_at)[0]]


def with_level_source(state: bytes, source: bytes) -> bytes:
    start = _int_offset(state, _LEVEL_RANGE)
    return state[:start] + source + state[start + len(level_source(state)) :]


def with_next_level(state: bytes, level: int) -> bytes:
    """Its range narrowed to one level."""
    return with_level_source(state, struct.pack("<2i", level, level + 1) + level_source(state)[8:])


def check_fits(state: Any, slot: int, game: str, options: dict[str, Any]) -> None:
    """Raise `ValueError` unless `state` is whole, and was saved by this game with such options."""
    what = f"the state for slot {slot}"
    if not isinstance(state, (bytes, bytearray)):
        raise ValueError(f"{what} is {type(state).__name__}, not bytes")
    if not state.startswith(_PROCGENS_START) or state[-_TRAILER_SIZE:] != _trailer(
        state[:-_TRAILER_SIZE]
    ):
        raise ValueError(
            f"{what} is damaged, or was not saved by this env. Pass one from the procgen package "
            "through gym3x.libenv.procgen.with_checksum first"
        )
    if (saved_game := state[8 : _int_offset(state, 0)].decode()) != game:
        raise ValueError(f"{what} was saved by {saved_game}, not {game}")
    for name, index in _MUST_MATCH.items():
        if struct.unpack_from("<i", state, _int_offset(state, index))[0] != options[name]:
            raise ValueError(f"{what} was saved with another {name}")


def _int_offset(state: bytes | bytearray, index: int) -> int:
    """Where one of the int32 values that follow the game's name is."""
    return 8 + int.from_bytes(state[4:8], "little") + 4 * index


def _trailer(state: bytes | bytearray) -> bytes:
    return _MARK + zlib.crc32(state).to_bytes(4, "little")

"""Procgen's saved states, with a checksum: the binary exits on a bad one, at once or much later."""

import struct
import zlib
from typing import Any

_MARK = b"gym3x"
_TRAILER_SIZE = len(_MARK) + 4
_PROCGENS_START, _PROCGENS_END = bytes(4), b"\xfe\xca\xfe\xca"  # its format version, and end mark
# Where these are among the int32 options that follow the game's name. The binary reads them back,
# but keeps what it derived from its own: other sprites, or a chaser maze of the wrong size.
_MUST_MATCH = {"restrict_themes": 3, "distribution_mode": 7}


def with_checksum(state: bytes) -> bytes:
    """A state saved by the `procgen` package, which you trust to be whole, as one of ours.

    The checksum follows the binary's own bytes, so the `procgen` package still takes the result.
    """
    if not (state.startswith(_PROCGENS_START) and state.endswith(_PROCGENS_END)):
        raise ValueError("with_checksum needs a whole state from the procgen package's get_state")
    return state + _trailer(state)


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
    name_end = 8 + int.from_bytes(state[4:8], "little")
    if (saved_game := state[8:name_end].decode()) != game:
        raise ValueError(f"{what} was saved by {saved_game}, not {game}")
    for name, index in _MUST_MATCH.items():
        if struct.unpack_from("<i", state, name_end + 4 * index)[0] != options[name]:
            raise ValueError(f"{what} was saved with another {name}")


def _trailer(state: bytes | bytearray) -> bytes:
    return _MARK + zlib.crc32(state).to_bytes(4, "little")

"""A data-set file: a line with the version, a block that describes the env, then a block a piece.

A block is its length, the CRC-32 of its contents and the CRC-32 of those twelve bytes, then the
contents: a line of JSON and raw little-endian arrays. Blocks are only ever appended, so a killed
program can damage none but the last.
"""

import json
import math
import struct
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from gym3x import types
from gym3x.core.env import Env
from gym3x.types import DictType, Integer, Real, TensorType, Tree, ValType, leaves, multimap
from gym3x.types_np import Array

VERSION = 1
SUFFIX = ".steps"
GOES_ON, TERMINATED, TRUNCATED, UNKNOWN_ENDING, SAT_OUT = range(5)
"""What a step was for a slot."""

_MAGIC = b"gym3x data set "
_SIZES, _CHECK = struct.Struct("<QI"), struct.Struct("<I")
_KINDS = {
    kind.__name__: kind
    for kind in (Real, Integer, types.Discrete, TensorType, DictType, types.TupleType)
}


@dataclass(frozen=True)
class Header:
    """The env that a file is from."""

    ob_space: ValType
    ac_space: ValType
    teams: tuple[int, ...]
    num: int

    @classmethod
    def of(cls, env: Env) -> "Header":
        return cls(env.ob_space, env.ac_space, tuple(map(int, env.teams)), env.num)

    def step_space(self) -> DictType:
        """One slot's step. `next_ob` is the final observation where an episode ended."""
        number, code = TensorType(Real(), ()), TensorType(Integer("uint8"), ())
        return DictType(
            act=self.ac_space, reward=number, next_ob=self.ob_space, kind=code, outcome=number
        )

    def start_space(self) -> DictType:
        """Where a slot begins anew, before the piece's `step`. It may have no `first`."""
        index, flag = TensorType(Integer(), ()), TensorType(Integer("bool"), ())
        return DictType(step=index, slot=index, first=flag, ob=self.ob_space)

    def require_like(self, path: Path) -> None:
        """Raise unless that file's episodes can share a data set with this one's."""
        theirs = read_header(path)
        for name in ("ob_space", "ac_space", "teams"):
            if getattr(theirs, name) != getattr(self, name):
                raise ValueError(
                    f"a data set is from one kind of env, but {path} has the {name} "
                    f"{getattr(theirs, name)}, not {getattr(self, name)}"
                )


@dataclass
class Piece:
    """A run of steps of the whole batch."""

    steps: Tree
    """Of `step_space`, shaped (steps, slots, ...)."""
    starts: Tree
    """Of `start_space`, shaped (starts, ...), in the order of events."""
    final_infos: list[tuple[int, list[int], list[dict[str, Any]]]]
    """A step, the slots that it ended, and their infos."""


def files_in(directory: Path) -> list[Path]:
    return sorted(directory.glob(f"*{SUFFIX}"))


def write_header(header: Header, file: BinaryIO) -> None:
    spaces = {"ob_space": _encoded(header.ob_space), "ac_space": _encoded(header.ac_space)}
    file.write(b"%s%d\n" % (_MAGIC, VERSION))
    _write_block(file, vars(header) | spaces, [])


def write_piece(piece: Piece, file: BinaryIO) -> None:
    counts = {"steps": len(piece.steps["kind"]), "starts": len(piece.starts["slot"])}
    arrays = [array for tree in (piece.steps, piece.starts) for _, array in leaves(tree)]
    _write_block(file, counts | {"final_infos": piece.final_infos}, arrays)


def read_header(path: Path) -> Header:
    with path.open("rb") as file:
        return _read_header(file, path)


def read_pieces(path: Path) -> Iterator[Piece]:
    """All the whole ones. The last may have been cut short by a kill, or be under way."""
    with path.open("rb") as file:
        header = _read_header(file, path)
        while block := _read_block(file, path):
            notes, data = block
            steps, data = _cut(header.step_space(), (notes["steps"], header.num), data)
            starts, _ = _cut(header.start_space(), (notes["starts"],), data)
            yield Piece(steps, starts, notes["final_infos"])


def _read_header(file: BinaryIO, path: Path) -> Header:
    line = file.readline(64)
    version = line.removeprefix(_MAGIC).strip()
    if not (line.startswith(_MAGIC) and version.isdigit()):
        raise ValueError(f"{path} is not a file of a gym3x data set")
    if int(version) != VERSION:
        raise ValueError(
            f"{path} is format version {int(version)}, but this gym3x reads only {VERSION}"
        )
    if (block := _read_block(file, path)) is None:
        raise ValueError(f"{path} is damaged: it stops before it describes its env")
    notes = block[0]
    spaces = _decoded(notes["ob_space"]), _decoded(notes["ac_space"])
    return Header(*spaces, tuple(notes["teams"]), notes["num"])


def _write_block(file: BinaryIO, notes: dict[str, Any], arrays: Sequence[Array]) -> None:
    parts: list[Any] = [json.dumps(notes).encode() + b"\n"]
    parts += [a.astype(a.dtype.newbyteorder("<"), copy=False).ravel().view("u1") for a in arrays]
    checksum = 0
    for part in parts:
        checksum = zlib.crc32(part, checksum)
    sizes = _SIZES.pack(sum(map(len, parts)), checksum)
    file.writelines([sizes + _CHECK.pack(zlib.crc32(sizes)), *parts])


def _read_block(file: BinaryIO, path: Path) -> tuple[dict[str, Any], memoryview] | None:
    """None if the file stops first."""
    damaged = ValueError(f"{path} is damaged, in the block at byte {file.tell()}")
    sizes, check = file.read(_SIZES.size), file.read(_CHECK.size)
    if len(check) < _CHECK.size:
        return None
    if check != _CHECK.pack(zlib.crc32(sizes)):
        raise damaged
    length, checksum = _SIZES.unpack(sizes)
    if length > path.stat().st_size - file.tell():
        return None
    if zlib.crc32(contents := file.read(length)) != checksum:
        raise damaged
    end = contents.index(b"\n")
    return json.loads(contents[:end]), memoryview(contents)[end + 1 :]


def _cut(space: ValType, lead: tuple[int, ...], data: memoryview) -> tuple[Tree, memoryview]:
    """Read-only arrays from the front of `data`, and what is left."""

    def take(tensor: TensorType) -> Array:
        nonlocal data
        shape = (*lead, *tensor.shape)
        array = np.frombuffer(data, tensor.eltype.dtype.newbyteorder("<"), math.prod(shape))
        data = data[array.nbytes :]
        return array.reshape(shape)

    return multimap(take, space), data


def _encoded(value: Any) -> Any:
    """A space as JSON: each part is its class's name and its constructor's arguments."""
    if isinstance(value, (ValType, types.ScalarType)):
        return {type(value).__name__: [*map(_encoded, value._arguments())]}
    if isinstance(value, dict):
        if odd := [key for key in value if not isinstance(key, (str, int))]:
            raise TypeError(f"a data set needs spaces whose keys are text or ints, not {odd[0]!r}")
        return {"dict": [[key, _encoded(part)] for key, part in value.items()]}
    if isinstance(value, tuple):
        return {"tuple": value}
    return value.tolist() if isinstance(value, np.ndarray) else value


def _decoded(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    ((kind, parts),) = value.items()
    if kind == "dict":
        return {key: _decoded(part) for key, part in parts}
    return tuple(parts) if kind == "tuple" else _KINDS[kind](*map(_decoded, parts))

"""A trajectory as a .npz file, which opens without running any code.

The entry "layout" is UTF-8 JSON: the trajectory's dict, in which each array, dict and tuple is
tagged: `{"array": entry}`, `{"dict": [[key, value], ...]}` and `{"tuple": [...]}`. Format 2
adds what a replay needs: `about`, and for a game `scenes` and `final_scene`.
"""

import io
import json
import os
import warnings
import zipfile
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np

from gym3x.system.files import read_npz
from gym3x.types_np import Array

VERSION = 2
Trajectory = dict[str, Any]


def save_npz(trajectory: Trajectory, file: BinaryIO) -> None:
    entries: dict[str, Any] = {}

    def encode(value: Any, path: str) -> Any:
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            name = path if path not in entries else f"{path}~{len(entries)}"
            entries[name] = value
            return {"array": name}
        if isinstance(value, (dict, Mapping)):
            pairs = [[encode(k, path), encode(v, _joined(path, k))] for k, v in value.items()]
            return {"dict": pairs}
        if isinstance(value, (list, tuple, np.ndarray)):
            items = [encode(item, f"{path}/{index}") for index, item in enumerate(value)]
            return {"tuple": items} if isinstance(value, tuple) else items
        value = value.item() if isinstance(value, np.generic) else value
        if value is None or isinstance(value, (bool, int, float, str)):
            return value
        warnings.warn(
            f"a .npz trajectory keeps a {type(value).__name__} in an info only as text; "
            'format="pickle" keeps it whole',
            stacklevel=1,
        )
        return repr(value)

    layout = json.dumps(encode(trajectory, "")).encode()
    entries |= {"layout": np.frombuffer(layout, np.uint8), "version": np.array(VERSION)}
    archive = io.BytesIO()  # a zip file that is left open by a failed write complains later
    # As `savez_compressed`, which has no choice of level; the quickest saves nearly as much.
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
        for name, array in entries.items():
            with zipped.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)
    file.write(archive.getbuffer())


def _joined(path: str, key: Any) -> str:
    """An entry's name, in which a user's key can never be a way out of the archive."""
    word = "".join(letter if letter.isalnum() else "_" for letter in str(key)[:64])
    return f"{path}/{word}" if path else word


def load_trajectory(path: str | os.PathLike[str]) -> Trajectory:
    """Read a .npz file of `TrajectoryRecorderWrapper`'s, as the dict that its pickles hold.

    It has a few more keys, for replays.
    """
    entries = read_npz(path, "trajectory")
    try:
        if 1 <= (version := int(entries["version"])) <= VERSION:
            return dict(_decode(json.loads(entries["layout"].tobytes()), entries))
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise ValueError(f"{path} is not a whole gym3x .npz trajectory: {error!r}") from None
    raise ValueError(f"{path} is format version {version}, but this gym3x reads 1 to {VERSION}")


def _decode(value: Any, entries: Mapping[str, Array]) -> Any:
    if isinstance(value, list):
        return [_decode(item, entries) for item in value]
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return entries[value["array"]]
    if "tuple" in value:
        return tuple(_decode(value["tuple"], entries))
    return dict(_decode(value["dict"], entries))

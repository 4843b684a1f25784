"""Write files that are never seen half-written, and read files that may be."""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from gym3x.types_np import Array


@contextmanager
def write_whole(
    path: Path, publish: Callable[[Path, Path], object] = os.replace
) -> Iterator[BinaryIO]:
    """A hidden file beside `path`, which `publish` puts in its place only if all goes well."""
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as file:
            yield file
        publish(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def read_npz(path: str | os.PathLike[str], what: str) -> dict[str, Array]:
    """Every array of a .npz file. Any damage raises a `ValueError` that says `what` it is not."""
    with open(path, "rb") as file:
        try:
            with np.lib.npyio.NpzFile(file) as entries:
                return {name: np.asarray(entries[name]) for name in entries}
        except Exception as error:  # zipfile, zlib and NumPy have a dozen kinds between them
            raise ValueError(f"{path} is not a whole gym3x .npz {what}: {error}") from None

"""Write files that are never seen half-written."""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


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

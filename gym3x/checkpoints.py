"""A whole stack in mid-run, as a file: a line with the version, a SHA-256, and a pickle."""

import hashlib
import os
import pickle
from pathlib import Path
from typing import Any

from gym3x.core.foreign import as_env
from gym3x.system.files import write_whole

VERSION = 1
_START = b"gym3x checkpoint, format "
_DIGEST_SIZE = hashlib.sha256().digest_size


def save_checkpoint(env: Any, path: str | os.PathLike[str]) -> None:
    """Save every layer of `env`, through pools too. The file is written whole or not at all.

    A layer that cannot be saved raises `TypeError`, which names it.
    """
    body = pickle.dumps(as_env(env, may_be_on_gpu=True)._save(), protocol=5)
    with write_whole(Path(path).expanduser()) as file:
        file.write(b"%s%d\n%s" % (_START, VERSION, hashlib.sha256(body).digest()))
        file.write(body)


def load_checkpoint(env: Any, path: str | os.PathLike[str]) -> None:
    """Make `env`, which was built as the saved one was, continue exactly as that would have.

    A damaged file, or one from another stack, raises `ValueError` and changes nothing. Like any
    pickle, a checkpoint can run code, so load only your own.
    """
    with Path(path).expanduser().open("rb") as file:
        line = file.readline(64)
        if not line.startswith(_START):
            raise ValueError(f"{path} is not a gym3x checkpoint")
        if (version := line.removeprefix(_START).strip()) != b"%d" % VERSION:
            raise ValueError(
                f"{path} is checkpoint format {version.decode(errors='replace')}, but this gym3x "
                f"reads only {VERSION}"
            )
        digest, body = file.read(_DIGEST_SIZE), file.read()
    if hashlib.sha256(body).digest() != digest:
        raise ValueError(f"{path} is damaged: its checksum does not match")
    env, pieces = as_env(env, may_be_on_gpu=True), pickle.loads(body)
    env._load(pieces, commit=False)
    env._load(pieces, commit=True)

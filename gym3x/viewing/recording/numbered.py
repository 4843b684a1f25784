"""Numbered files in a folder that other processes may share. None is ever overwritten."""

import os
import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO

from gym3x.system.files import write_whole

UNFINISHED = ".unfinished"


class NumberedFiles:
    """`{prefix}{number}{suffix}`, counting on from the highest that is already there."""

    def __init__(
        self, directory: str | os.PathLike[str], prefix: str, digits: int, suffix: str
    ) -> None:
        if not isinstance(prefix, str) or os.path.dirname(f"{prefix}0") or "\0" in prefix:
            raise ValueError(
                f"the prefix must be text that can start a file's name, not {prefix!r}"
            )
        self.directory = Path(directory).expanduser().absolute()
        self._prefix, self._digits, self._suffix = prefix, digits, suffix
        self.directory.mkdir(parents=True, exist_ok=True)
        ours = re.compile(rf"{re.escape(prefix)}(\d{{{digits}}})({UNFINISHED})?{re.escape(suffix)}")
        found = filter(None, map(ours.fullmatch, os.listdir(self.directory)))
        self._number = max((int(match[1]) for match in found), default=-1)

    def _next_path(self, is_finished: bool) -> Path:
        while True:
            self._number += 1
            path = self.directory / f"{self._prefix}{self._number:0{self._digits}}{self._suffix}"
            if not (path.exists() or _unfinished(path).exists()):
                return path if is_finished else _unfinished(path)

    def create(self) -> tuple[Path, BinaryIO]:
        """A new file to fill bit by bit, with no buffer to lose in a crash."""
        while True:
            path = self._next_path(is_finished=True)
            try:
                return path, path.open("xb", buffering=0)
            except FileExistsError:
                continue

    def add(self, write: Callable[[BinaryIO], object], is_finished: bool = True) -> Path:
        """A new file, which appears only once it is whole."""
        path = self._next_path(is_finished)

        def publish(partial: Path, _: Path) -> None:
            nonlocal path
            while not _move_unless_taken(partial, path):
                path = self._next_path(is_finished)

        with write_whole(path, publish) as file:
            write(file)
        return path

    def mark_unfinished(self, path: Path) -> Path:
        """Rename a file from `create`."""
        marked = _unfinished(path)
        while not _move_unless_taken(path, marked):
            marked = self._next_path(is_finished=False)
        return marked


def new_file(path: Path) -> AbstractContextManager[BinaryIO]:
    """A file that gets its name only once it is whole, and never another's."""
    refusal = FileExistsError(f"{path} exists, and gym3x never overwrites a recording")
    if (path := path.expanduser()).exists():
        raise refusal
    if not path.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {path.parent} for {path.name}")

    def publish(partial: Path, target: Path) -> None:
        if not _move_unless_taken(partial, target):
            raise refusal

    return write_whole(path, publish)


def _unfinished(path: Path) -> Path:
    return path.with_suffix(UNFINISHED + path.suffix)


def _move_unless_taken(source: Path, target: Path) -> bool:
    try:
        try:
            os.link(source, target)
        except FileExistsError:
            raise
        except OSError:  # a file system without links: claim the name, then take its place
            target.touch(exist_ok=False)
            source.replace(target)
    except FileExistsError:
        return False
    source.unlink(missing_ok=True)
    return True

"""Every step of a whole batch, streamed to one file."""

import functools
import multiprocessing.util
import os
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.core.actions import action_checker
from gym3x.core.checkpoints import Progress, Rebuilt
from gym3x.core.endings import Endings
from gym3x.core.env import Step
from gym3x.core.stateful import StatefulWrapper
from gym3x.core.storing import store_array
from gym3x.datasets import files
from gym3x.types import Tree, leaves, multimap
from gym3x.types_np import Array
from gym3x.viewing.recording.numbered import NumberedFiles

PIECE_BYTES = 2**22
PIECE_SECONDS = 5.0


class DatasetRecorderWrapper(Rebuilt, StatefulWrapper):
    """Adds a file to the data set in `directory`, and streams every step of every slot to it.

    It writes a piece after 4 MiB or 5 seconds of steps, so a killed program loses no more than
    that. The rest is written by `flush`, `close`, a checkpoint, or the program's end. Recorders
    of one kind of env may share a folder, from any process. Read it with `load_dataset`.
    """

    keeps_additions = gives_arrays_away = True

    def __init__(self, env: Any, directory: str | os.PathLike[str]) -> None:
        super().__init__(env)
        self._check_action = action_checker(self.ac_space, self.num)
        self._writer = _Writer(directory, files.Header.of(self))
        self._every_slot = np.arange(self.num)
        self._missed_a_step = False
        self.clear_slots(self._every_slot)
        # Unlike atexit, this also runs at the end of a multiprocessing child, and never in a fork.
        multiprocessing.util.Finalize(self, self._writer.flush_unasked, exitpriority=0)

    def act(self, ac: Tree) -> None:
        checked = self._check_action(ac)
        if self._writer.is_due():
            self.flush()  # before the step, so that a full disk loses nothing
        if self._missed_a_step:
            self.clear_slots(self._every_slot)
        self._missed_a_step = True  # if an exception gets in between, no episode spans the gap
        step = self._step_inner(ac)
        endings = self._inner.get_endings() if step[2].any() else None
        self._writer.add_step(checked, step, endings, self.waiting)
        self._missed_a_step = False

    def clear_slots(self, slots: Array) -> None:
        _, ob, first = self.peek()
        self._writer.add_starts(slots, first[slots], ob)

    def flush(self) -> None:
        """Write the steps so far, for `load_dataset` to see."""
        self._writer.flush()

    def get_progress(self) -> Progress:
        self.flush()
        return {}

    def set_progress(self, progress: Progress) -> None:
        self.clear_slots(self._every_slot)

    def close(self) -> None:
        try:
            self.flush()
        finally:
            super().close()


class _Writer:
    """The piece that is being filled, and its file."""

    def __init__(self, directory: str | os.PathLike[str], header: files.Header) -> None:
        numbered = NumberedFiles(directory, "", 6, files.SUFFIX)
        for other in files.files_in(numbered.directory)[:1]:
            header.require_like(other)
        self._path: Path = numbered.add(functools.partial(files.write_header, header))
        self._size = self._path.stat().st_size
        space = header.step_space()
        step_bytes = header.num * sum(t.size * t.eltype.dtype.itemsize for _, t in leaves(space))
        self._steps = types_np.zeros(space, (max(1, PIECE_BYTES // step_bytes), header.num))
        self._no_starts = types_np.zeros(header.start_space(), (0,))
        self._lock = threading.RLock()  # the program may end while a thread still steps
        self._begin_piece()

    def is_due(self) -> bool:
        return self._count == len(self._steps["kind"]) or time.monotonic() > self._deadline

    def add_step(
        self, ac: Tree, step: Step, endings: Endings | None, waiting: Array | None
    ) -> None:
        rew, ob, _ = step
        with self._lock:
            row = types_np.take(self._steps, self._count)
            types_np.put(row["act"], ..., ac)
            multimap(functools.partial(store_array, path="observation"), row["next_ob"], ob)
            row["reward"][:], row["kind"][:], row["outcome"][:] = rew, files.GOES_ON, np.nan
            if waiting is not None:
                row["kind"][waiting] = files.SAT_OUT
            if not endings:
                self._count += 1
                return
            slots = endings.slots
            known_kind = np.where(endings.truncated, files.TRUNCATED, files.TERMINATED)
            row["kind"][slots] = np.where(endings.known, known_kind, files.UNKNOWN_ENDING)
            row["outcome"][slots] = endings.outcome
            types_np.put(row["next_ob"], slots, endings.final_ob)
            if endings.final_info.columns.keys() - {"rgb"}:
                infos = [{k: v for k, v in i.items() if k != "rgb"} for i in endings.final_info]
                self._final_infos.append((self._count, slots.tolist(), _plain(infos)))
            self._count += 1
            self.add_starts(slots, np.ones(len(slots), bool), ob)

    def add_starts(self, slots: Array, first: Array, ob: Tree) -> None:
        with self._lock:
            start = {"step": np.full(len(slots), self._count), "slot": slots.copy(), "first": first}
            self._starts.append(start | {"ob": multimap(lambda a: np.asarray(a)[slots], ob)})

    def flush(self) -> None:
        with self._lock:
            if not self._count:
                return
            starts = multimap(
                lambda like, *parts: np.concatenate([like, *parts]).astype(like.dtype, copy=False),
                self._no_starts,
                *self._starts,
            )
            steps = types_np.take(self._steps, slice(self._count))
            self._append(files.Piece(steps, starts, self._final_infos))

    def flush_unasked(self) -> None:
        """Not once the user has removed the file."""
        if self._path.exists():
            self.flush()

    def _append(self, piece: files.Piece) -> None:
        """All of it or nothing, so that a failed write can be tried again."""
        if self._path.stat().st_size != self._size:
            raise RuntimeError(
                f"something else has written to {self._path}; make a recorder in each process"
            )
        try:
            with self._path.open("ab") as file:
                files.write_piece(piece, file)
                size = file.tell()
        except BaseException:
            os.truncate(self._path, self._size)
            raise
        self._size = size
        self._begin_piece()

    def _begin_piece(self) -> None:
        self._count = 0
        self._starts: list[Tree] = []
        self._final_infos: list[tuple[int, list[int], list[dict[str, Any]]]] = []
        self._deadline = time.monotonic() + PIECE_SECONDS


def _plain(value: Any) -> Any:
    """A copy that JSON can hold: arrays become lists, and unknown objects text."""
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, Mapping):
        return {str(key): _plain(part) for key, part in value.items()}
    if isinstance(value, (list, tuple)):
        return [*map(_plain, value)]
    is_numpy = isinstance(value, (np.ndarray, np.generic)) and value.dtype != np.longdouble
    return _plain(value.tolist()) if is_numpy else repr(value)

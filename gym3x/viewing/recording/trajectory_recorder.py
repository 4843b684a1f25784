"""Every episode of every slot, as a file."""

import functools
import os
import pickle
import warnings
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.core.actions import action_checker, as_array
from gym3x.core.options import one_of
from gym3x.core.stateful import StatefulWrapper
from gym3x.types import TensorType, Tree, multimap
from gym3x.types_np import Array
from gym3x.viewing.recording.numbered import NumberedFiles
from gym3x.viewing.recording.trajectory_files import VERSION, Trajectory, save_npz

_WRITERS: dict[str, Callable[..., None]] = {
    "pickle": functools.partial(pickle.dump, protocol=4),
    "npz": save_npz,
}


class TrajectoryRecorderWrapper(StatefulWrapper):
    """Writes `{filename_prefix}{n:09d}.pickle`, or `.npz`, for each episode.

    A file is a dict. `ob`, `act`, `reward` and `info` have an entry a step: what was seen before
    each action, and the reward after it. `final_ob`, `final_info`, `truncated`, `known` and
    `outcome` describe the ending. An episode cut short by `close` or `restart` has `finished`
    false, and ends in `.unfinished.pickle`. Numbers count on from the files already there.
    """

    keeps_additions = True

    def __init__(
        self,
        env: Any,
        directory: str | os.PathLike[str],
        filename_prefix: str = "",
        format: str = "pickle",
    ) -> None:
        super().__init__(env)
        self._write = _WRITERS[one_of("format", format, _WRITERS)]
        self._files = NumberedFiles(directory, filename_prefix, 9, f".{format}")
        self._check_action = action_checker(self.ac_space, self.num)
        spaces = {"ob": self.ob_space, "act": self.ac_space, "reward": None}
        self._tapes = multimap(lambda _: _Tape(), spaces)
        self._lengths = np.zeros(self.num, np.int64)
        self._infos: list[list[dict[str, Any]]] = [[] for _ in range(self.num)]
        self._unsaved: deque[Trajectory] = deque()  # the next call retries a failed write
        self._present_infos: list[dict[str, Any]] = []
        self._note_present()

    def act(self, ac: Tree) -> None:
        self._check_action(ac)
        given = multimap(self._as_given, self.ac_space, ac)
        rew, ob, first = self._step_inner(ac)
        self._put("act", given)
        self._put("reward", rew)
        self._lengths += 1
        for infos, info in zip(self._infos, self._present_infos):
            infos.append(info)
        self._present_infos = self._copied_infos()
        if first.any():
            endings = self._inner.get_endings()
            for row, slot in enumerate(endings.slots.tolist()):
                flags = {
                    n: getattr(endings, n)[row].item() for n in ("truncated", "known", "outcome")
                }
                self._cut(slot, types_np.take(endings.final_ob, [row]), finished=True, **flags)
        self._put("ob", ob)
        self._save()

    def _as_given(self, space: TensorType, action: Any) -> Array:
        """A copy of the batch, in the caller's own dtype."""
        return as_array(action).reshape(self.num, *space.shape).copy()

    def _note_present(self) -> None:
        self._put("ob", self.peek()[1])
        self._present_infos = self._copied_infos()

    def _copied_infos(self) -> list[dict[str, Any]]:
        infos = self._inner.get_info()
        return [{key: _stored(key, value) for key, value in info.items()} for info in infos]

    def _put(self, name: str, batch: Tree) -> None:
        multimap(lambda tape, values: tape.put(self._lengths, values), self._tapes[name], batch)

    def _cut(self, slot: int, final_ob: Tree, **ending: Any) -> None:
        """End a slot's trajectory. `final_ob` is a batch of one."""
        length = self._lengths[slot]
        self._unsaved.append(
            {
                **multimap(lambda tape: tape.values[slot, :length].copy(), self._tapes),
                "info": self._infos[slot],
                "final_ob": multimap(lambda batch: batch[0, ...].copy(), final_ob),
                "final_info": self._present_infos[slot],
                **ending,
                "version": VERSION,
            }
        )
        self._lengths[slot], self._infos[slot] = 0, []

    def _abandon(self, slots: Array) -> None:
        for slot in slots[self._lengths[slots] > 0].tolist():
            at = [slot], [self._lengths[slot]]
            last_ob = multimap(lambda tape, at=at: tape.values[at], self._tapes["ob"])
            self._cut(slot, last_ob, finished=False, truncated=True, known=True, outcome=np.nan)

    def _save(self) -> None:
        while self._unsaved:
            trajectory = self._unsaved.popleft()
            try:
                self._files.add(functools.partial(self._write, trajectory), trajectory["finished"])
            except (OSError, KeyboardInterrupt):  # any other fault would only come again
                self._unsaved.appendleft(trajectory)
                raise

    def clear_slots(self, slots: Array) -> None:
        self._abandon(slots)
        self._note_present()
        self._save()

    def close(self) -> None:
        try:
            self._abandon(np.arange(self.num))
            self._save()
        finally:
            super().close()


def _stored(key: Any, value: Any) -> Any:
    """A copy of an info's value that is sure to be saved."""
    if type(value) in (bool, int, float, str) or isinstance(value, (np.number, np.bool_)):
        return value
    try:
        return pickle.loads(pickle.dumps(value))
    except Exception:
        warnings.warn(f"info[{key!r}] cannot be pickled, so it is recorded as text", stacklevel=1)
        return repr(value)


class _Tape:
    """One tensor, [slot, step]. Room that no episode has reached is untouched, and so free."""

    def __init__(self) -> None:
        self.values: Array = np.empty((0, 0), bool)

    def put(self, steps: Array, batch: Array) -> None:
        room, dtype = self.values.shape[1], np.promote_types(self.values.dtype, batch.dtype)
        if steps.max() >= room or dtype != self.values.dtype:
            grown = np.empty((len(batch), 2 * steps.max() + 16, *batch.shape[1:]), dtype)
            for slot, old in enumerate(self.values):
                kept = old[: steps[slot] + 1]
                grown[slot, : len(kept)] = kept
            self.values = grown
        self.values[np.arange(len(batch)), steps] = batch

"""Every episode of every slot, as a file."""

import functools
import os
import pickle
import warnings
import weakref
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.core.actions import action_checker, as_array
from gym3x.core.checkpoints import Progress, Rebuilt
from gym3x.core.endings import Endings
from gym3x.core.env import Env
from gym3x.core.infos import Infos
from gym3x.core.options import one_of
from gym3x.core.slots import mask_of
from gym3x.core.stateful import StatefulWrapper
from gym3x.types import TensorType, Tree, multimap
from gym3x.types_np import Array
from gym3x.viewing.recording.numbered import NumberedFiles
from gym3x.viewing.recording.replay_parts import ReplayParts
from gym3x.viewing.recording.trajectory_files import VERSION, Trajectory, save_npz
from gym3x.viewing.scenes import final_scenes, present_scenes

_WRITERS: dict[str, Callable[..., None]] = {
    "pickle": functools.partial(pickle.dump, protocol=4),
    "npz": save_npz,
}


class TrajectoryRecorderWrapper(Rebuilt, StatefulWrapper):
    """Writes `{filename_prefix}{n:09d}.pickle`, or `.npz`, for each episode.

    A file is a dict. `ob`, `act`, `reward` and `info` have an entry a step: what was seen before
    each action, and the reward after it. `final_ob`, `final_info`, `truncated`, `known` and
    `outcome` describe the ending. An episode cut short by `close`, `restart` or the program's end
    has `finished` false, and ends in `.unfinished.pickle`. Numbers count on from the files already
    there. A `.npz` file also holds what `gym3x view` needs to replay it as the game.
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
        write = _WRITERS[one_of("format", format, _WRITERS)]
        files = NumberedFiles(directory, filename_prefix, 9, f".{format}")
        self._check_action = action_checker(self.ac_space, self.num)
        self._replay = ReplayParts(self._inner) if format == "npz" else None
        self._episodes = _Episodes(self, files, write, self._replay)
        self._show_start()
        # Programs written for gym3 never call close, and an exception may get in its way.
        weakref.finalize(self, self._episodes.finish_unasked, os.getpid())

    def act(self, ac: Tree) -> None:
        self._check_action(ac)
        given = multimap(self._as_given, self.ac_space, ac)
        rew, ob, first = self._step_inner(ac)
        stepped = ~mask_of([] if self.waiting is None else self.waiting, self.num)
        self._episodes.add(given, rew, shown := self._shown(ob), stepped)
        if first.any():
            self._episodes.end(endings := self._inner.get_endings(), shown, self._final(endings))
            if self._replay:
                self._replay.note_seats(self._inner, endings.slots)
        self._episodes.present_infos = _stored_infos(self._inner.get_info())
        self._episodes.save()

    def _shown(self, ob: Tree) -> dict[str, Tree]:
        """What the next actions will answer, by tape."""
        has_scenes = self._replay and self._replay.has_scenes
        return {"ob": ob, "scenes": present_scenes(self._inner)} if has_scenes else {"ob": ob}

    def _final(self, endings: Endings) -> list[Any]:
        has_scenes = self._replay and self._replay.has_scenes
        return final_scenes(self._inner, endings.slots) if has_scenes else [None] * len(endings)

    def _show_start(self) -> None:
        self._episodes.show(self._shown(self.peek()[1]), self._inner.get_info())
        if self._replay:
            self._replay.note_seats(self._inner, np.arange(self.num))

    def _as_given(self, space: TensorType, action: Any) -> Array:
        """A copy of the batch, in the caller's own dtype."""
        return as_array(action).reshape(self.num, *space.shape).copy()

    def clear_slots(self, slots: Array) -> None:
        self._episodes.abandon(slots)
        self._show_start()
        self._episodes.save()

    def get_progress(self) -> Progress:
        return self._episodes.in_progress()

    def set_progress(self, progress: Progress) -> None:
        self._episodes.finish()
        self._episodes.resume(progress)
        if self._replay:
            self._replay.note_seats(self._inner, np.arange(self.num))

    def close(self) -> None:
        try:
            self._episodes.finish()
        finally:
            super().close()


class _Episodes:
    """Those in progress, one a slot, and those that have yet to be written."""

    def __init__(
        self, env: Env, files: NumberedFiles, write: Callable[..., None], replay: ReplayParts | None
    ) -> None:
        self._files, self._write, self._replay = files, write, replay
        spaces = {"ob": env.ob_space, "act": env.ac_space, "reward": None}
        if replay and replay.has_scenes:
            spaces["scenes"] = None
        self._tapes = multimap(lambda _: _Tape(), spaces)
        self._lengths = np.zeros(env.num, np.int64)
        self._infos: list[Infos] = [[] for _ in range(env.num)]
        self._unsaved: deque[Trajectory] = deque()  # the next call retries a failed write
        self.present_infos: Infos = []

    def show(self, shown: Tree, infos: Infos) -> None:
        """Note what the next actions will answer."""
        self._put(self._lengths, shown)
        self.present_infos = _stored_infos(infos)

    def add(self, ac: Tree, rew: Array, shown: Tree, stepped: Array) -> None:
        """The lengths grow last, so that an interruption leaves whole steps."""
        self._put(self._lengths, {"act": ac, "reward": rew})
        self._put(lengths := self._lengths + stepped, shown)
        for slot in stepped.nonzero()[0].tolist():
            self._infos[slot].append(self.present_infos[slot])
        self._lengths = lengths

    def end(self, endings: Endings, shown: Tree, scenes: list[Any]) -> None:
        for row, slot in enumerate(endings.slots.tolist()):
            flags = {n: getattr(endings, n)[row].item() for n in ("truncated", "known", "outcome")}
            final_ob = types_np.take(endings.final_ob, [row])
            (info,) = _stored_infos([endings.final_info[row]])
            self._cut(slot, final_ob, info, scenes[row], finished=True, **flags)
        self._put(self._lengths, shown)

    def abandon(self, slots: Array) -> None:
        flags = {"finished": False, "truncated": True, "known": True, "outcome": np.nan}
        for slot in slots[self._lengths[slots] > 0].tolist():
            at = [slot], [self._lengths[slot]]
            last_ob = multimap(lambda tape, at=at: tape.values[at], self._tapes["ob"])
            scene = self._tapes["scenes"].values[at][0] if "scenes" in self._tapes else None
            self._cut(slot, last_ob, self.present_infos[slot], scene, **flags)

    def save(self) -> None:
        while self._unsaved:
            trajectory = self._unsaved[0]
            try:
                self._files.add(functools.partial(self._write, trajectory), trajectory["finished"])
            except Exception as error:
                if not isinstance(error, OSError):  # it would only come again
                    self._unsaved.popleft()
                raise
            self._unsaved.popleft()

    def finish(self) -> None:
        """Save everything, one episode at a time."""
        for slot in range(len(self._lengths)):
            self.abandon(np.array([slot]))
            self.save()

    def finish_unasked(self, owner: int) -> None:
        """Not in a forked child, and not once the user has removed the folder."""
        if os.getpid() == owner and self._files.directory.exists():
            self.finish()

    def in_progress(self) -> Progress:
        return {
            "steps": multimap(lambda tape: tape.played(self._lengths), self._tapes),
            "lengths": self._lengths,
            "infos": self._infos,
            "present_infos": self.present_infos,
        }

    def resume(self, progress: Progress) -> None:
        saved = {name: steps for name, steps in progress["steps"].items() if name in self._tapes}
        self._tapes = multimap(_Tape.holding, saved)
        self._lengths, self._infos = progress["lengths"], progress["infos"]
        self.present_infos = progress["present_infos"]

    def _put(self, steps: Array, batches: dict[str, Tree]) -> None:
        for name, batch in batches.items():
            if name in self._tapes:  # a checkpoint of a pickle recorder brings no scenes
                multimap(lambda tape, values: tape.put(steps, values), self._tapes[name], batch)

    def _cut(
        self, slot: int, final_ob: Tree, final_info: dict[str, Any], scene: Any, **ending: Any
    ) -> None:
        """End a slot's trajectory. `final_ob` is a batch of one."""
        length = self._lengths[slot]
        self._unsaved.append(
            {
                **multimap(lambda tape: tape.values[slot, :length].copy(), self._tapes),
                "info": self._infos[slot][:length],
                "final_ob": multimap(lambda batch: batch[0, ...].copy(), final_ob),
                "final_info": final_info,
                **ending,
                **({"about": self._replay.about(slot)} if self._replay else {}),
                **({} if scene is None else {"final_scene": np.array([scene])}),
                "version": VERSION,
            }
        )
        self._lengths[slot], self._infos[slot] = 0, []


def _stored_infos(infos: Infos) -> Infos:
    return [{key: _stored(key, value) for key, value in info.items()} for info in infos]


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

    @classmethod
    def holding(cls, played: list[Array]) -> "_Tape":
        tape = cls()
        if played:
            firsts = np.stack([values[0] for values in played])
            tape._make_room(played, max(map(len, played)), firsts, firsts.dtype)
        return tape

    def played(self, steps: Array) -> list[Array]:
        return [values[: last + 1] for values, last in zip(self.values, steps.tolist())]

    def _make_room(self, played: list[Array], steps: int, like: Array, dtype: Any) -> None:
        self.values = np.empty((len(like), 2 * steps + 16, *like.shape[1:]), dtype)
        for slot, values in enumerate(played):
            self.values[slot, : len(values)] = values

    def put(self, steps: Array, batch: Array) -> None:
        room = self.values.shape[1]
        is_same = not room or batch.dtype == self.values.dtype
        dtype = batch.dtype if is_same else np.promote_types(self.values.dtype, batch.dtype)
        if steps.max() >= room or dtype != self.values.dtype:
            self._make_room(self.played(steps), steps.max(), batch, dtype)
        self.values[np.arange(len(batch)), steps] = batch

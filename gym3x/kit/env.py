"""The part of `Env` that is the same for every compiled game."""

import copy
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gym3x.core.bookkeeping import still_covers
from gym3x.core.checkpoints import Progress, Rebuilt, Resumable
from gym3x.core.endings import Endings
from gym3x.core.env import Env, Step
from gym3x.core.infos import Columns
from gym3x.core.seeding import stream_keys
from gym3x.core.slots import NO_SLOTS, chosen_slots, worlds_of
from gym3x.kit.board import OBSERVE, RESTART, STEP, Work
from gym3x.kit.crew import Crew
from gym3x.kit.saving import Saver
from gym3x.system.buffers import OutputArrays
from gym3x.types import Tree, multimap
from gym3x.types_np import Array


class GpuPlan(NamedTuple):
    """What `GpuEnv` needs of a game. Names are those of fields of its `_game`."""

    work: Work
    marks: str
    """The records with `waiting` and `to_restart`."""
    observation: Callable[[Any, Array | None], Tree]
    """Of the kernel's output, or with slots of `final_ob`. All arrays are on the device."""
    read_at_endings: tuple[str, ...] = ("endings",)
    """The arrays, with a row a world, that `_read_endings` reads."""
    has_infos: bool = False
    """Whether there are any besides an ending's."""


class GameEnv(Rebuilt, Env):
    """Holds a game's arrays and calls its kernel. A game fills in the methods that raise here.

    Observing is cheapest while a world is in cache, so a step does it if the last one was seen.
    """

    waits_natively = gives_arrays_away = True
    not_saved: tuple[str, ...] = (
        "threads", "_game", "_crew", "_lock", "_new_output", "_unseen", "_is_watched", "_savers",
        "_began_without_ending", "_outputs", "_action_views",
    )  # fmt: skip
    must_match = ("_options",)

    _options: dict[str, Any]
    """Those that shape the play and cannot change, as plain values."""
    _loaded_endings: Endings | None = None  # a checkpoint's, since a state holds no ending
    _game: Any
    """All that the kernel reads and writes, including `rew` and `first`."""
    _action_views: Tree
    """Views into `_game` that take an action."""
    _check_action: Callable[[Tree], Tree]

    def _start(
        self,
        kernel: Callable[..., None],
        outputs: OutputArrays,
        blocks: int,
        threads: int | None,
        useful_threads: int,
    ) -> None:
        no_output = np.empty((0, *outputs.shape[1:]), outputs.dtype)
        self._crew = Crew(kernel, self._game, no_output, blocks, threads, useful_threads)
        self.threads, self._lock, self._new_output = (
            self._crew.threads,
            self._crew.lock,
            outputs.new,
        )
        self._outputs = outputs
        self._unseen: Array | None = None
        self._is_watched = True

    def _step(self, ac: Tree, task: int, out: Array | None) -> None:
        """Hand a checked action to the kernel, and run it."""
        raise NotImplementedError

    def _observation(self, out: Array) -> Tree:
        """The observation that the kernel's output stands for."""
        raise NotImplementedError

    def _output_in(self, ob: Tree) -> Array:
        """Where the kernel should write, so that `ob` can be filled with the least copying."""
        raise NotImplementedError

    def _mark_restarts(self, worlds: Array, keys: Array | None) -> None:
        """Choose just these worlds for RESTART. With keys, their random streams start afresh."""
        raise NotImplementedError

    def _mark_waiting(self, worlds: Array) -> None:
        """Choose just these worlds to sit out the next STEP."""
        raise NotImplementedError

    def _read_endings(self) -> Endings:
        """Called only if some slot shows `first`."""
        raise NotImplementedError

    def _read_infos(self) -> Columns:
        raise NotImplementedError

    def _make_savers(self) -> Sequence[Saver]:
        """One, or several that the slots take in turn."""
        raise NotImplementedError

    def _for_gpu(self, arrays: Any, memory: Any) -> GpuPlan:
        """`arrays` is `_game` on the device."""
        raise TypeError(f"{self!r} runs only on the CPU")

    def act(self, ac: Tree) -> None:
        ac = self._check_action(ac)
        with self._lock:
            self._unseen = self._loaded_endings = None
            if self.waiting is not None:
                self._mark_waiting(worlds_of(self, self.waiting))
            if self._is_watched:
                self._step(ac, STEP | OBSERVE, out := self._new_output())
                self._unseen, self._is_watched = out, False
            else:
                self._step(ac, STEP, None)

    def observe(self) -> Step:
        with self._lock:
            out, self._unseen, self._is_watched = self._unseen, None, True
            if out is None:
                self._crew.run(OBSERVE, out := self._new_output())
            return self._game.rew.copy(), self._observation(out), self._game.first.copy()

    def _act_into(self, ac: Tree, waiting: Array, out: Step) -> None:
        if not still_covers(self, "_act_into", "act", "observe"):
            super()._act_into(ac, waiting, out)
            return
        rew, ob, first = out
        with self._lock:
            self._unseen = self._loaded_endings = None
            if len(waiting):
                self._mark_waiting(worlds_of(self, waiting))
            self._step(ac, STEP | OBSERVE, output := self._output_in(ob))
            multimap(_fill, ob, self._observation(output))
            rew[:], first[:] = self._game.rew, self._game.first

    def get_endings(self) -> Endings:
        with self._lock:
            self._crew.check()
            if self._loaded_endings:
                return copy.deepcopy(self._loaded_endings)
            has_first = np.count_nonzero(self._game.first)
            return self._read_endings() if has_first else Endings.none(self.ob_space)

    def _info_columns(self) -> Columns:
        with self._lock:
            self._crew.check()
            if self._loaded_endings:
                return copy.deepcopy(self._loaded_endings).laid_over(self._read_infos())
            return self._read_infos()

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        worlds = worlds_of(self, chosen := chosen_slots(self, slots))
        keys = None if seed is None else stream_keys(seed, worlds)
        with self._lock:
            if len(chosen) == self.num:
                self._recover()
            out, self._unseen = self._unseen, None
            self._mark_restarts(worlds, keys)
            self._crew.run(RESTART if out is None else RESTART | OBSERVE, out)
            self._unseen = out
            if loaded := self._loaded_endings:
                self._loaded_endings = loaded.take(~np.isin(loaded.slots, chosen))

    def _recover(self) -> None:
        """Every world is about to be replaced, so a kernel's exception no longer matters."""
        if self._crew.failure is not None:
            self._crew.failure = None
            self._mark_restarts(NO_SLOTS, None)
            self._mark_waiting(NO_SLOTS)

    @functools.cached_property
    def _savers(self) -> Sequence[Saver]:
        return self._make_savers()

    def get_state(self) -> list[bytes]:
        """One byte string a slot. The slots of a world share theirs."""
        states = [b""] * self.num
        with self._lock:
            self._crew.check()
            for saver in self._savers:
                states[saver.slots] = saver.save()
        return states

    def check_state(self, states: Sequence[bytes]) -> None:
        """Raise `ValueError` if `set_state` would."""
        for saver in self._savers:
            saver.checked(states, self.num)

    def set_state(self, states: Sequence[bytes]) -> list[None]:
        """Continue from saved states. One that is damaged or does not fit changes nothing."""
        shares = [saver.checked(states, self.num) for saver in self._savers]
        with self._lock:
            self._unseen = self._loaded_endings = None
            self._recover()
            for saver, share in zip(self._savers, shares):
                saver.restore(share)
        return [None] * self.num

    def get_progress(self) -> Progress:
        with self._lock:
            played = {"states": self.get_state(), "_loaded_endings": GameEnv.get_endings(self)}
            return Resumable.get_progress(self) | played

    def set_progress(self, progress: Progress) -> None:
        with self._lock:
            self.set_state((attributes := dict(progress)).pop("states"))
            Resumable.set_progress(self, attributes)

    def close(self) -> None:
        self._crew.rest()


def _fill(target: Array, source: Array) -> None:
    if source is not target:
        target[...] = source

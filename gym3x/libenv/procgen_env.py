"""Procgen's binary as an env. `procgen.make_procgen` checks the options that it is given."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym3x import types_np
from gym3x.core.actions import action_checker
from gym3x.core.checkpoints import Progress, Rebuilt
from gym3x.core.endings import Endings
from gym3x.core.env import Step
from gym3x.core.options import whole_number
from gym3x.core.seeding import world_seeds
from gym3x.core.slots import NO_SLOTS, chosen_slots
from gym3x.libenv.env import CEnv
from gym3x.libenv.procgen_states import check_fits, with_checksum
from gym3x.procgen_interface import ProcgenKeys
from gym3x.types import DictType, Tree
from gym3x.types_np import Array

_STATE_FUNCTIONS = (
    "int get_state(libenv_env *env, int slot, char *out, int room);",
    "void set_state(libenv_env *env, int slot, char *state, int size);",
)
_STATE_ROOM = 2**20  # bytes; states take about 40 KB


def as_rand_seed(seed: int) -> int:
    """The int32 with `seed`'s low 32 bits, which are all that Procgen's generator takes."""
    return (seed + 2**31) % 2**32 - 2**31


class ProcgenBinaryEnv(ProcgenKeys, Rebuilt, CEnv):
    """Observes `{"rgb": uint8 (64, 64, 3)}` and takes one of 15 actions.

    The binary shows neither an episode's last frame nor why it ended, so endings are unknown.
    """

    waits_natively = True

    def __init__(self, num: int, lib_dir: Path, options: dict[str, Any]) -> None:
        super().__init__(num, lib_dir, c_func_defs=_STATE_FUNCTIONS, options=options)
        assert isinstance(self.ac_space, DictType)
        self.ac_space = self.ac_space["action"]
        self._check_action = action_checker(self.ac_space, self.num)
        self._lib_dir, self._options = lib_dir, options
        self._seeds[:] = world_seeds(options["rand_seed"] % 2**32, np.arange(self.num))
        games = options["env_name"].split(",")
        self._games = games * (self.num // len(games))
        self._has_stepped = np.zeros(self.num, bool)  # since the slot was last given a state
        self._has_waited = NO_SLOTS
        self.can_restart = not options["use_generated_assets"]

    def act(self, ac: Tree) -> None:
        ac, waiting = self._check_action(ac), NO_SLOTS if self.waiting is None else self.waiting
        states = {slot: self._save_slot(slot) for slot in waiting.tolist()}
        self._send({"action": ac})
        self._has_stepped.fill(True)
        self._has_waited = waiting
        for slot, state in states.items():  # the binary steps every slot, so put these back
            self._load_slot(slot, state)

    def observe(self) -> Step:
        rew, ob, first = super().observe()
        rew[self._has_waited] = 0
        return rew, ob, first

    def get_progress(self) -> Progress:
        last_step = {"has_stepped": self._has_stepped, "has_waited": self._has_waited}
        return super().get_progress() | last_step

    def set_progress(self, progress: Progress) -> None:
        super().set_progress(progress)
        self._has_stepped, self._has_waited = progress["has_stepped"], progress["has_waited"]

    def get_endings(self) -> Endings:
        self._catch_up()
        slots = np.flatnonzero(self._first & self._has_stepped)
        return Endings.of(slots, types_np.take(self._ob, slots), known=False)

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        """The binary has no such call, so the slots take the states of a newly made env."""
        self._require_states("restart")
        chosen = chosen_slots(self, slots).tolist()
        if seed is not None:
            with self._sibling(self.num, seed) as new:
                for slot in chosen:
                    self._load_slot(slot, new._save_slot(slot))
            return
        for slot in chosen:
            own_seed = zlib.crc32(
                self._save_slot(slot), slot
            )  # so that a seeded run stays repeatable
            with self._sibling(1, own_seed, env_name=self._games[slot]) as new:
                self._load_slot(slot, new._save_slot(0))

    def render(self, slot: int = 0) -> Array:
        """The 512x512 picture with `render_mode="rgb_array"`, and otherwise the observation."""
        slot = whole_number("slot", slot, 0, self.num - 1)
        self._catch_up()
        return np.array(self._info.get("rgb", self._ob["rgb"])[slot])

    def get_state(self) -> list[bytes]:
        self._require_states("get_state")
        return [with_checksum(self._save_slot(slot)) for slot in range(self.num)]

    def check_state(self, states: Sequence[bytes]) -> None:
        """Raise as `set_state` would, but change nothing."""
        self._require_states("set_state")
        is_list = hasattr(states, "__len__") and not isinstance(states, (bytes, str))
        if not is_list or len(states) != self.num:
            raise ValueError(f"set_state needs a list of {self.num} states, one a slot")
        for slot, state in enumerate(states):
            check_fits(state, slot, self._games[slot], self._options)

    def set_state(self, states: Sequence[bytes]) -> list[None]:
        self.check_state(states)
        self._has_waited = NO_SLOTS
        for slot, state in enumerate(states):
            self._load_slot(slot, bytes(state))
        return [None] * self.num

    def __repr__(self) -> str:
        return f"ProcgenBinaryEnv({self._options['env_name']!r}, num={self.num})"

    def _sibling(self, num: int, seed: int, **changes: Any) -> "ProcgenBinaryEnv":
        changes.update(rand_seed=as_rand_seed(seed), num_threads=0, render_human=False)
        return ProcgenBinaryEnv(num, self._lib_dir, {**self._options, **changes})

    def _save_slot(self, slot: int) -> bytes:
        room = np.empty(_STATE_ROOM, np.uint8)
        size = self.call_c_func("get_state", slot, self._ffi.from_buffer(room), len(room))
        return room[:size].tobytes()

    def _load_slot(self, slot: int, state: bytes) -> None:
        self.call_c_func("set_state", slot, state, len(state))
        self._has_stepped[slot] = False

    def _require_states(self, method: str) -> None:
        if self._options["use_generated_assets"]:
            raise NotImplementedError(
                f"{method} needs saved states, which Procgen lacks with use_generated_assets"
            )

"""Procgen's binary as an env. `procgen.make_procgen` checks the options that it is given."""

import hashlib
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
from gym3x.libenv import procgen_states
from gym3x.libenv.env import CEnv
from gym3x.libenv.procgen_baselines import published_baselines
from gym3x.procgen_interface import (
    LEVELS,
    Benchmark,
    LevelChoice,
    ProcgenKeys,
    level_queues,
    level_seeds,
)
from gym3x.types import DictType, Tree
from gym3x.types_np import Array

_STATE_FUNCTIONS = (
    "int get_state(libenv_env *env, int slot, char *out, int room);",
    "void set_state(libenv_env *env, int slot, char *state, int size);",
)
_STATE_ROOM = 2**20  # bytes; states take about 40 KB
_END_EPISODE = -1  # an action
_WITHOUT_LOOKS = {
    "center_agent": False,
    "use_backgrounds": False,
    "restrict_themes": True,
    "use_monochrome_assets": True,
    "use_generated_assets": False,
}
# These start almost empty, and the level seed decides what arrives. So no two levels are the same.
_UNFOLDING_GAMES = ("bigfish", "bossfight", "plunder", "starpilot")


def as_rand_seed(seed: int) -> int:
    """The int32 with `seed`'s low 32 bits, which are all that Procgen's generator takes."""
    return (seed + 2**31) % 2**32 - 2**31


class ProcgenBinaryEnv(ProcgenKeys, LevelChoice, Rebuilt, CEnv):
    """Observes `{"rgb": uint8 (64, 64, 3)}` and takes one of 15 actions.

    The binary shows neither an episode's last frame nor why it ended, so endings are unknown.
    Nor can it be told a level, so a slot with chosen levels is given a state whose range holds just
    the next of them.
    """

    waits_natively = True

    def __init__(self, num: int, lib_dir: Path, options: dict[str, Any]) -> None:
        super().__init__(num, lib_dir, c_func_defs=_STATE_FUNCTIONS, options=options)
        assert isinstance(self.ac_space, DictType)
        self.ac_space = self.ac_space["action"]
        self._check_action = action_checker(self.ac_space, self.num)
        self._lib_dir, self._options = lib_dir, options
        self._world_seeds[:] = world_seeds(options["rand_seed"] % 2**32, np.arange(self.num))
        games = options["env_name"].split(",")
        self._games = games * (self.num // len(games))
        self._has_stepped = np.zeros(self.num, bool)  # since the slot was last given a state
        self._has_waited = NO_SLOTS
        self._queues: dict[int, list[int]] = {}  # for each slot that has chosen levels
        self._level_sources: dict[int, bytes] = {}  # what those slots go back to
        self.can_restart = not options["use_generated_assets"]

    def act(self, ac: Tree) -> None:
        ac, waiting = self._check_action(ac), NO_SLOTS if self.waiting is None else self.waiting
        states = {slot: self._save_slot(slot) for slot in waiting.tolist()}
        self._send({"action": ac})
        self._has_stepped.fill(True)
        self._has_stepped[waiting], self._has_waited = False, waiting
        for slot, state in states.items():  # the binary steps every slot, so put these back
            self._load_slot(slot, state, self._queue_of(slot))
        if self._queues:
            for slot in self._queues.keys() & self._ended_slots().tolist():
                self._load_slot(slot, self._save_slot(slot), self._queues[slot][1:])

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
        slots = self._ended_slots()
        return Endings.of(slots, types_np.take(self._ob, slots), known=False)

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        """The binary has no such call, so the slots take the states of a newly made env."""
        self._require_states("restart")
        chosen = chosen_slots(self, slots).tolist()
        if seed is not None:
            with self._sibling(self.num, seed) as new:
                for slot in chosen:
                    self._begin(slot, new._save_slot(slot))
            return
        for slot in chosen:
            state = self._save_slot(slot)
            if slot not in self._queues:  # seeded by the state, so that a run stays repeatable
                with self._sibling(1, zlib.crc32(state, slot), env_name=self._games[slot]) as new:
                    state = new._save_slot(0)
            self._begin(slot, state)

    def render(self, slot: int = 0) -> Array:
        """The 512x512 picture with `render_mode="rgb_array"`, and otherwise the observation."""
        slot = whole_number("slot", slot, 0, self.num - 1)
        self._catch_up()
        return np.array(self._info.get("rgb", self._ob["rgb"])[slot])

    def get_state(self) -> list[bytes]:
        self._require_states("get_state")
        return [
            procgen_states.sealed(self._save_slot(slot), self._queue_of(slot))
            for slot in range(self.num)
        ]

    def check_state(self, states: Sequence[bytes]) -> None:
        """Raise as `set_state` would, but change nothing."""
        self._require_states("set_state")
        is_list = hasattr(states, "__len__") and not isinstance(states, (bytes, str))
        if not is_list or len(states) != self.num:
            raise ValueError(f"set_state needs a list of {self.num} states, one a slot")
        for slot, state in enumerate(states):
            procgen_states.check_fits(state, slot, self._games[slot], self._options)

    def set_state(self, states: Sequence[bytes]) -> list[None]:
        self.check_state(states)
        self._has_stepped[:], self._has_waited = False, NO_SLOTS
        for slot, state in enumerate(states):
            self._load_slot(slot, *procgen_states.unsealed(state))
        return [None] * self.num

    def set_levels(self, levels: Sequence[int | Sequence[int] | None]) -> list[None]:
        self._require_states("set_levels")
        for slot, queue in level_queues(levels, self.num).items():
            self._load_slot(slot, self._save_slot(slot), queue)
        return [None] * self.num

    def fingerprint_levels(self, levels: Sequence[int]) -> Array:
        """From first frames, of the whole world where the game can show it."""
        seeds, game = level_seeds(levels), self._games[0]
        if game in _UNFOLDING_GAMES:
            return np.array(seeds, np.uint64)
        digests = []
        with self._sibling(1, 0, env_name=game, **_WITHOUT_LOOKS) as plain:
            state = plain._save_slot(0)
            for level in seeds:
                plain._load_slot(0, state, [level])
                plain._send({"action": np.array([_END_EPISODE])})
                digests.append(hashlib.sha256(plain.render().tobytes()).digest()[:8])
        return np.frombuffer(b"".join(digests), np.uint64)

    def get_benchmark(self) -> Benchmark:
        start, count = self._options["start_level"], self._options["num_levels"]
        baselines = published_baselines(self._games[0], self._options["distribution_mode"])
        return Benchmark(range(start, start + count) if count else range(LEVELS), baselines)

    def __repr__(self) -> str:
        return f"ProcgenBinaryEnv({self._options['env_name']!r}, num={self.num})"

    def _sibling(self, num: int, seed: int, **changes: Any) -> "ProcgenBinaryEnv":
        changes.update(rand_seed=as_rand_seed(seed), num_threads=0, render_human=False)
        return ProcgenBinaryEnv(num, self._lib_dir, {**self._options, **changes})

    def _ended_slots(self) -> Array:
        self._catch_up()
        return np.flatnonzero(self._first & self._has_stepped)

    def _queue_of(self, slot: int) -> list[int]:
        return self._queues.get(slot, [])

    def _begin(self, slot: int, state: bytes) -> None:
        """Start the episode that `state` opens, or else the slot's next chosen level."""
        if queue := self._queue_of(slot):
            only_it = {"env_name": self._games[slot], "start_level": queue[0], "num_levels": 1}
            with self._sibling(1, 0, **only_it) as new:
                source = procgen_states.level_source(state)
                state = procgen_states.with_level_source(new._save_slot(0), source)
        self._load_slot(slot, state, queue[1:])
        self._has_stepped[slot] = False

    def _save_slot(self, slot: int) -> bytes:
        """As if no levels were chosen."""
        room = np.empty(_STATE_ROOM, np.uint8)
        size = self.call_c_func("get_state", slot, self._ffi.from_buffer(room), len(room))
        state = room[:size].tobytes()
        if slot in self._queues:
            return procgen_states.with_level_source(state, self._level_sources[slot])
        return state

    def _load_slot(self, slot: int, state: bytes, queue: list[int]) -> None:
        self._queues.pop(slot, None)
        if queue:
            self._queues[slot] = queue
            self._level_sources[slot] = procgen_states.level_source(state)
            state = procgen_states.with_next_level(state, queue[0])
        self.call_c_func("set_state", slot, state, len(state))

    def _require_states(self, method: str) -> None:
        if self._options["use_generated_assets"]:
            raise NotImplementedError(
                f"{method} needs saved states, which Procgen lacks with use_generated_assets"
            )

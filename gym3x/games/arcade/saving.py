"""Slots to and from saved states, whose fields are named here and outlive the kernels' layout.

A state lists its own fields. So one from before a field or a parameter was added is read by name.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from gym3x.games.arcade.engine.layout import Batch
from gym3x.games.arcade.game import Game
from gym3x.games.arcade.rules.world import MOST_ENTITIES, PLAYING
from gym3x.kit.field_copies import per_world
from gym3x.kit.lanes import fields
from gym3x.kit.saving import Saver
from gym3x.kit.states import StateFormat, read_any
from gym3x.procgen_interface import MOST_QUEUED
from gym3x.types_np import Array

VERSION = 2
# Version 1 gave every game the same spare fields. These games have since named theirs.
_NAMES_SINCE_VERSION_1 = {
    "arcade/jumper": {"aim_x": "carrot_x", "aim_y": "carrot_y", "jumps": "jumps_left"},
    "arcade/leaper": {"jumps": "hop_steps"},
    "arcade/miner": {"phase": "disturbed_rows"},
    "arcade/plunder": {"charge": "time_left", "lanes": "lane_speeds"},
}

_ENTITY = [
    *fields("<f8", "x y vx vy rx ry"),
    *fields("<i2", "kind look pose health timer reload life layer"),
    ("flipped", "?"),
]
_WORLD = [
    *fields("<i8", "level time draws look_draws backdrop terrain solid count"),
    *fields("<i8", "progress quota cooldown timer"),
    ("key", "<u8"),
    ("grounded", "?"),
]
_SLOT = [
    ("key", "<u8"),
    *fields("<i8", "draws previous_level queued"),
    *fields("?", "previous_won shows_parameters"),
    ("queue", "<i4", (MOST_QUEUED,)),
]


class SlotSaver(Saver):
    """Saves and restores the slots that play one game. Unused entities are saved as zeros."""

    def __init__(
        self, batch: Batch, game: Game, mode: str, turns: slice, envs_parameters: Array | None
    ) -> None:
        self._live = slots = batch.slots[turns]
        records, size = game.records, game.modes[mode]
        worlds = slots["world"].view(records.world)
        world_fields = [*_WORLD, *_little_endian(records.own)]
        parameters = _little_endian(records.parameters)
        parts = [
            ("slot", _SLOT),
            ("world", world_fields),
            *[(part, parameters) for part in ("parameters", "next_parameters") if parameters],
            ("player", _ENTITY),
            ("entities", _ENTITY, (MOST_ENTITIES,)),
            ("tiles", "u1", (size.height, size.width)),
            ("rew", "<f4"),
            ("first", "?"),
        ]
        saved = np.zeros((), parts)
        entities = worlds["entities"][:, :MOST_ENTITIES]
        upcoming = records.named(slots["next_parameters"])
        copies = [
            *[per_world(saved["slot"][name], slots[name]) for name, *_ in _SLOT[:-1]],
            per_world(saved["slot"]["queue"], slots["queue"], slots["queued"]),
            *[per_world(saved["world"][name], worlds[name]) for name, *_ in world_fields],
            *[per_world(saved["parameters"][name], worlds[name]) for name, *_ in parameters],
            *[per_world(saved["next_parameters"][name], upcoming[name]) for name, *_ in parameters],
            *[per_world(saved["player"][name], worlds["player"][name]) for name, *_ in _ENTITY],
            *[per_world(saved["entities"][n], entities[n], worlds["count"]) for n, *_ in _ENTITY],
            per_world(saved["tiles"], worlds["tiles"][:, : size.height, : size.width]),
            per_world(saved["rew"], batch.rew[turns]),
            per_world(saved["first"], batch.first[turns]),
        ]
        self._name = f"arcade/{game.name}"
        self._setup = {"game_version": game.version, "distribution_mode": mode}
        states = StateFormat(self._name, VERSION, self._setup, saved.dtype, 1)
        super().__init__(states, saved, copies, len(slots), turns)

        self._unlisted = np.zeros(1, saved.dtype)  # what an older state is taken to hold
        self._unlisted["slot"]["shows_parameters"] = envs_parameters is not None
        if parameters:
            defaults = records.parameter_words(mode, {})
            upcoming = defaults if envs_parameters is None else envs_parameters
            self._unlisted["parameters"] = records.named(defaults[np.newaxis])
            self._unlisted["next_parameters"] = records.named(upcoming[np.newaxis])

    def checked(self, states: Sequence[bytes], num: int) -> list[Array]:
        try:
            return super().checked(states, num)
        except ValueError:
            if not isinstance(states, (list, tuple, np.ndarray)) or len(states) != num:
                raise
        renewed = list(states)
        for slot in range(num)[self.slots]:
            renewed[slot] = self._renewed(states[slot], slot)
        return super().checked(renewed, num)

    def restore(self, chunks: Iterable[Array]) -> None:
        super().restore(chunks)
        self._live["ending"] = PLAYING

    def _renewed(self, state: Any, slot: int) -> Any:
        """A whole state of this game and mode in today's format, and any other as it is."""
        facts, old = read_any(state) or ({}, None)
        if old is None or facts["game"] != self._name or facts["version"] > VERSION:
            return state
        for name, own in self._setup.items():
            if facts[name] != own:
                raise ValueError(
                    f"the state for slot {slot} was saved with {name} {facts[name]!r}, not {own!r}"
                )
        new = self._unlisted.copy()
        renamed = _NAMES_SINCE_VERSION_1.get(self._name, {}) if facts["version"] == 1 else {}
        if lost := [*_copy_by_name(new, old, renamed)]:
            raise ValueError(
                f"the state for slot {slot} has {', '.join(lost)}, "
                f"which {self._name} has no place for"
            )
        return self._format.encode(new)[0]


def _little_endian(dtype: np.dtype[Any]) -> list[tuple[Any, ...]]:
    return [
        (name, dtype[name].base.newbyteorder("<"), dtype[name].shape) for name in dtype.names or ()
    ]


def _copy_by_name(new: Array, old: Array, renamed: dict[str, str]) -> Iterator[str]:
    """Yields the names of the fields that hold something, and have no like field in `new`."""
    known = new.dtype.names or ()
    for name in old.dtype.names or ():
        source, new_name = old[name], name if name in known else renamed.get(name, name)
        target = new[new_name] if new_name in known else None
        if target is not None and source.dtype.names:
            yield from _copy_by_name(target, source, renamed)
        elif target is not None and (target.shape, target.dtype) == (source.shape, source.dtype):
            target[...] = source
        elif (
            target is not None and target.ndim == source.ndim == 2 and target.dtype == source.dtype
        ):
            shared = min(target.shape[1], source.shape[1])  # a list that has changed its length
            target[:, :shared] = source[:, :shared]
            if source[:, shared:].any():
                yield name
        elif any(source.tobytes()):
            yield name

"""Slots to and from saved states, whose fields are named here and outlive the kernels' layout."""

from collections.abc import Iterable

import numpy as np

from gym3x.games.arcade.engine.layout import MOST_QUEUED, Batch
from gym3x.games.arcade.game import Game
from gym3x.games.arcade.rules.world import MOST_ENTITIES, MOST_LANES, PLAYING
from gym3x.kit.field_copies import per_world
from gym3x.kit.lanes import fields
from gym3x.kit.saving import Saver
from gym3x.kit.states import StateFormat
from gym3x.types_np import Array

VERSION = 1


_ENTITY = [
    *fields("<f8", "x y vx vy rx ry"),
    *fields("<i2", "kind look pose health timer reload life layer"),
    ("flipped", "?"),
]
_WORLD = [
    *fields("<i8", "level time draws look_draws backdrop terrain solid count"),
    *fields("<i8", "progress quota cooldown timer phase toughness jumps"),
    *fields("<f8", "charge aim_x aim_y"),
    ("key", "<u8"),
    ("grounded", "?"),
    ("lanes", "<f8", (MOST_LANES,)),
]
_SLOT = [
    ("key", "<u8"),
    *fields("<i8", "draws previous_level queued"),
    ("previous_won", "?"),
    ("queue", "<i4", (MOST_QUEUED,)),
]


class SlotSaver(Saver):
    """Saves and restores the slots that play one game. Unused entities are saved as zeros."""

    def __init__(self, batch: Batch, game: Game, mode: str, turns: slice) -> None:
        self._live = slots = batch.slots[turns]
        worlds, size = slots["world"], game.modes[mode]
        parts = [
            ("slot", _SLOT),
            ("world", _WORLD),
            ("player", _ENTITY),
            ("entities", _ENTITY, (MOST_ENTITIES,)),
            ("tiles", "u1", (size.height, size.width)),
            ("rew", "<f4"),
            ("first", "?"),
        ]
        saved = np.zeros((), parts)
        entities = worlds["entities"][:, :MOST_ENTITIES]
        copies = [
            *[per_world(saved["slot"][name], slots[name]) for name, *_ in _SLOT[:-1]],
            per_world(saved["slot"]["queue"], slots["queue"], slots["queued"]),
            *[per_world(saved["world"][name], worlds[name]) for name, *_ in _WORLD],
            *[per_world(saved["player"][name], worlds["player"][name]) for name, *_ in _ENTITY],
            *[per_world(saved["entities"][n], entities[n], worlds["count"]) for n, *_ in _ENTITY],
            per_world(saved["tiles"], worlds["tiles"][:, : size.height, : size.width]),
            per_world(saved["rew"], batch.rew[turns]),
            per_world(saved["first"], batch.first[turns]),
        ]
        setup = {"game_version": game.version, "distribution_mode": mode}
        states = StateFormat(f"arcade/{game.name}", VERSION, setup, saved.dtype, 1)
        super().__init__(states, saved, copies, len(slots), turns)

    def restore(self, chunks: Iterable[Array]) -> None:
        super().restore(chunks)
        self._live["ending"] = PLAYING

"""Slots to and from saved states, whose fields are named here and outlive the kernels' layout."""

from collections.abc import Sequence

import numpy as np

from gym3x.games.arcade.engine.layout import MOST_QUEUED, Batch
from gym3x.games.arcade.game import Game
from gym3x.games.arcade.rules.world import MOST_ENTITIES, MOST_LANES, PLAYING
from gym3x.games.kit.states import StateFormat
from gym3x.types_np import Array

VERSION = 1


def _fields(dtype: str, names: str) -> list[tuple[str, str]]:
    return [(name, dtype) for name in names.split()]


_ENTITY = [
    *_fields("<f8", "x y vx vy rx ry"),
    *_fields("<i2", "kind look pose health timer reload life layer"),
    ("flipped", "?"),
]
_WORLD = [
    *_fields("<i8", "level time draws look_draws backdrop terrain solid count"),
    *_fields("<i8", "progress quota cooldown timer phase toughness jumps"),
    *_fields("<f8", "charge aim_x aim_y"),
    ("key", "<u8"),
    ("grounded", "?"),
    ("lanes", "<f8", (MOST_LANES,)),
]
_SLOT = [
    ("key", "<u8"),
    *_fields("<i8", "draws previous_level queued"),
    ("previous_won", "?"),
    ("queue", "<i4", (MOST_QUEUED,)),
]


class Saver:
    """Saves and restores the slots that play one game."""

    def __init__(self, game: Game, mode: str, slots: slice) -> None:
        self._slots, self._size = slots, game.modes[mode]
        fields = [
            ("slot", _SLOT),
            ("world", _WORLD),
            ("player", _ENTITY),
            ("entities", _ENTITY, (MOST_ENTITIES,)),
            ("tiles", "u1", (self._size.height, self._size.width)),
            ("rew", "<f4"),
            ("first", "?"),
        ]
        setup = {"game_version": game.version, "distribution_mode": mode}
        self._format = StateFormat(f"arcade/{game.name}", VERSION, setup, np.dtype(fields), 1)

    def save(self, batch: Batch) -> list[bytes]:
        saved = np.zeros(len(batch.slots[self._slots]), self._format.dtype)
        for stored, live in self._pairs(saved, batch):
            stored[...] = live
        # Leftovers are cleared, so that equal worlds give equal states.
        saved["entities"][np.arange(MOST_ENTITIES) >= saved["world"]["count"][:, np.newaxis]] = 0
        saved["slot"]["queue"][np.arange(MOST_QUEUED) >= saved["slot"]["queued"][:, np.newaxis]] = 0
        return self._format.encode(saved)

    def decode(self, states: Sequence[bytes], num: int) -> Array:
        """This game's share of the states. Raises `ValueError` if one is damaged or foreign."""
        return self._format.decode(states, num, self._slots)

    def restore(self, batch: Batch, saved: Array) -> None:
        for stored, live in self._pairs(saved, batch):
            live[...] = stored
        batch.slots[self._slots]["ending"] = PLAYING

    def _pairs(self, saved: Array, batch: Batch) -> list[tuple[Array, Array]]:
        slots = batch.slots[self._slots]
        worlds = slots["world"]
        records = {
            "slot": slots,
            "world": worlds,
            "player": worlds["player"],
            "entities": worlds["entities"][:, :MOST_ENTITIES],
        }
        return [
            *[
                (saved[part][name], live[name])
                for part, live in records.items()
                for name in saved[part].dtype.names or ()
            ],
            (saved["tiles"], worlds["tiles"][:, : self._size.height, : self._size.width]),
            (saved["rew"], batch.rew[self._slots]),
            (saved["first"], batch.first[self._slots]),
        ]

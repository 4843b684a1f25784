"""Arenas to and from saved states, whose fields are the game's own and not the kernel's."""

from collections.abc import Iterable, Sequence

import numpy as np

from gym3x.games.arena import balance as b
from gym3x.games.arena.layout import (
    BODIES,
    FOCUSES,
    NEVER,
    NO_ENDING,
    REWARD_KEYS,
    SLOTS,
    UNITS,
    ArenaArrays,
)
from gym3x.games.arena.lineup import MOST_WEIGHT
from gym3x.kit.field_copies import per_bit, per_lane, per_world
from gym3x.kit.lanes import flags_by_world
from gym3x.kit.saving import Saver
from gym3x.kit.states import StateFormat
from gym3x.types_np import Array

VERSION = 1
_TICK = (-NEVER, NEVER)
_EFFECT_FIELDS = [f"{effect}_until" for effect in b.EFFECTS]
# Each unit's fields: dtype, shape, and the values that are safe to hand to compiled code.
_UNIT_FIELDS: dict[str, tuple[str, tuple[int, ...], tuple[float, float]]] = {
    "x": ("<f8", (), (-b.HALF_LENGTH, b.HALF_LENGTH)),
    "y": ("<f8", (), (-b.HALF_WIDTH, b.HALF_WIDTH)),
    "z": ("<f8", (), (-b.GULLY_DEPTH, 100)),
    **dict.fromkeys(("facing_x", "facing_y"), ("<f8", (), (-1.01, 1.01))),
    **dict.fromkeys(("vx", "vy", "vz"), ("<f8", (), (-10, 10))),
    "health": ("<f8", (), (0, b.UNIT_HEALTH)),
    "shield": ("<f8", (), (0, b.UNIT_HEALTH)),
    "focus": ("u1", (), (0, FOCUSES - 1)),
    "items": ("u1", (SLOTS,), (0, len(b.ITEMS))),
    "ready_at": ("<i8", (SLOTS,), _TICK),
    "cast_item": ("u1", (), (0, len(b.ITEMS))),
    "cast_target": ("u1", (), (0, BODIES - 1)),
    "pusher": ("u1", (), (0, UNITS - 1)),
    **dict.fromkeys(("cast_lands", "landed_at", "died_at", *_EFFECT_FIELDS), ("<i8", (), _TICK)),
    "episode_reward": ("<f8", (), (-1e30, 1e30)),
    "weights": ("<f8", (len(REWARD_KEYS),), (-MOST_WEIGHT, MOST_WEIGHT)),
    "colors": ("<u4", (2,), (0, 0xFFFFFF)),
}
_LIMITS = {
    **{name: limits for name, (_, _, limits) in _UNIT_FIELDS.items()},
    "statue_health": (0, b.STATUE_HEALTH),
    "tick": (0, NEVER / 2),
    "rew": (-1e30, 1e30),
}
SAVED = np.dtype(
    [
        *[(name, dtype, (UNITS, *shape)) for name, (dtype, shape, _) in _UNIT_FIELDS.items()],
        ("statue_health", "<f8", (2,)),
        ("tick", "<i8"),
        ("first", "?"),
        ("rew", "<f4", (UNITS,)),
        ("key", "<u8"),
        ("draws", "<u8"),
    ]
)
FORMAT = StateFormat("arena", VERSION, {}, SAVED, UNITS)

# A record as one row of floats, so that all its limits are checked at once.
_AS_FLOATS = np.dtype([(name, "f8", SAVED[name].shape) for name in SAVED.names or ()])
_NAMES = np.array([name for name, *_ in SAVED.descr for _ in range(_AS_FLOATS[name].itemsize // 8)])
_LOWEST, _HIGHEST = np.array([_LIMITS.get(name, (0, np.inf)) for name in _NAMES]).T.copy()


def _unit_field(bodies: Array, name: str) -> Array:
    """A view [blocks, UNITS, ..., LANES] of where the kernel keeps a saved field."""
    units = bodies[:, :UNITS]
    if name in _EFFECT_FIELDS:
        return units["until"][:, :, _EFFECT_FIELDS.index(name)]
    return units[name]


class ArenaSaver(Saver):
    def __init__(self, game: ArenaArrays) -> None:
        self._game, saved = game, np.zeros((), SAVED)
        copies = [
            *[per_lane(saved[name], _unit_field(game.bodies, name)) for name in _UNIT_FIELDS],
            *[per_lane(saved[name], game.arenas[name]) for name in ("tick", "key", "draws")],
            per_lane(saved["statue_health"], game.bodies["health"][:, UNITS:]),
            per_bit(saved["first"], game.arenas["first"]),
            per_world(saved["rew"], game.rew.reshape(-1, UNITS)),
        ]
        super().__init__(FORMAT, saved, copies, len(game.endings))

    def checked(self, states: Sequence[bytes], num: int) -> list[Array]:
        chunks = super().checked(states, num)
        for number, saved in enumerate(map(FORMAT.records_in, chunks)):
            start = number * FORMAT.chunk
            numbers = saved.astype(_AS_FLOATS).view(np.float64).reshape(len(saved), -1)
            _require((numbers >= _LOWEST) & (numbers <= _HIGHEST), _NAMES, start)
            length = np.hypot(saved["facing_x"], saved["facing_y"])
            _require(abs(length - 1) < 0.01, ["facing"] * UNITS, start)
        return chunks

    def restore(self, chunks: Iterable[Array]) -> None:
        super().restore(chunks)
        game, units = self._game, self._game.bodies[:, :UNITS]
        units["reach"] = b.ITEM_TABLE["range"][units["items"].astype(np.intp)]
        game.first[:] = flags_by_world(game.arenas["first"], len(game.endings)).repeat(UNITS)
        game.endings["cause"] = NO_ENDING


def _require(is_possible: Array, names: Sequence[str] | Array, first_world: int) -> None:
    if not is_possible.all():
        world, column = np.argwhere(~is_possible)[0]
        slot = (first_world + world) * UNITS
        raise ValueError(f"the state for slot {slot} has an impossible {names[column]}")

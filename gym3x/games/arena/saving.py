"""Arenas to and from saved states, whose fields are the game's own and not the kernel's."""

from collections.abc import Sequence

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
    Game,
)
from gym3x.games.arena.lineup import MOST_WEIGHT
from gym3x.games.kit.lanes import LANES, as_lane_sets, by_lane, by_world
from gym3x.games.kit.states import StateFormat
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


def _unit_field(bodies: Array, name: str) -> Array:
    """A view [blocks, UNITS, ..., LANES] of where the kernel keeps a saved field."""
    units = bodies[:, :UNITS]
    if name in _EFFECT_FIELDS:
        return units["until"][:, :, _EFFECT_FIELDS.index(name)]
    return units[name]


def save(game: Game, start: int, stop: int) -> Array:
    """SAVED for the arenas from `start` to `stop`."""
    block, skipped = divmod(start, LANES)
    blocks, count = slice(block, -(-stop // LANES)), stop - block * LANES
    saved = np.zeros(count, SAVED)
    for name in _UNIT_FIELDS:
        saved[name] = by_world(_unit_field(game.bodies[blocks], name), count)
    saved["statue_health"] = by_world(game.bodies["health"][blocks, UNITS:], count)
    for name in ("tick", "key", "draws"):
        saved[name] = by_world(game.arenas[name][blocks], count)
    saved = saved[skipped:]
    saved["first"] = game.first[::UNITS][start:stop]
    saved["rew"] = game.rew.reshape(-1, UNITS)[start:stop]
    return saved


def decode(states: Sequence[bytes], num: int) -> Array:
    """SAVED for each arena. Raises `ValueError` for a damaged, foreign or impossible state."""
    saved = FORMAT.decode(states, num)
    checks = {
        name: (low <= saved[name]) & (saved[name] <= high) for name, (low, high) in _LIMITS.items()
    }
    checks["facing"] = abs(np.hypot(saved["facing_x"], saved["facing_y"]) - 1) < 0.01
    for name, is_possible in checks.items():
        if not is_possible.all():
            slot = np.argwhere(~is_possible)[0, 0] * UNITS
            raise ValueError(f"the state for slot {slot} has an impossible {name}")
    return saved


def restore(game: Game, saved: Array) -> None:
    for name in _UNIT_FIELDS:
        _unit_field(game.bodies, name)[...] = by_lane(saved[name])
    _unit_field(game.bodies, "reach")[...] = by_lane(b.ITEM_TABLE["range"][saved["items"]])
    game.bodies["health"][:, UNITS:] = by_lane(saved["statue_health"])
    for name in ("tick", "key", "draws"):
        game.arenas[name] = by_lane(saved[name])
    game.arenas["first"] = as_lane_sets(saved["first"])
    game.first[:] = saved["first"].repeat(UNITS)
    game.rew[:] = saved["rew"].ravel()
    game.endings["cause"] = NO_ENDING

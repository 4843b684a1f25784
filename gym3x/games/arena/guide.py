"""The arena's words for the viewer, and its scenes."""

from collections.abc import Mapping

import numpy as np

from gym3x.core.guide import Guide
from gym3x.games.arena import balance as b
from gym3x.games.arena.actions import MASK_NAMES
from gym3x.games.arena.global_state import STATE_NAMES
from gym3x.games.arena.layout import FOCUSES, FORWARD, NEVER, SLOTS, TEAM_SIZE, UNITS, ArenaArrays
from gym3x.games.arena.observations import HEIGHT_SCALE, ITEM_BITS, NAMES, SIZE
from gym3x.games.arena.saving import SAVED
from gym3x.kit.saving import Saver
from gym3x.types_np import Array

_UNTIL = [f"{effect}_until" for effect in b.EFFECTS]
_NUMBERS = [
    *("x", "y", "z", "facing_x", "facing_y", "health", "statue_health"),
    *("tick", "ready_at", "cast_lands", "landed_at", *_UNTIL),
]
_CHOICES = ["focus", "items", "cast_item", "cast_target", "colors"]
SCENE = np.dtype(
    [(name, "<f4", SAVED[name].shape) for name in _NUMBERS] + [(n, SAVED[n]) for n in _CHOICES]
)
"""The fields of a saved state that the picture needs. Trajectories store them, so they stay."""
_FOCUSES = MASK_NAMES["dict"][1 + SLOTS :]
_OUT_OF_SIGHT = 1000.0  # metres


def guide_to(actions: str, options: Mapping[str, int]) -> Guide:
    masks, casts = MASK_NAMES[actions], 1 + SLOTS
    return Guide(
        name="arena",
        options=options,
        goal="Fell the other side's statue or all its units, or have more hit points when time is "
        "up. Home is blue, on the left. A white arrow marks your unit.",
        controls="Up and down move, and left and right turn. 1 to 7 take a focus and chase it, as "
        "space does. Z, X and C cast your items.",
        buttons={
            **dict.fromkeys(("LEFT", "RIGHT", "UP", "DOWN"), ""),
            **{key: f"item {slot}" for slot, key in enumerate("ZXC", 1)},
            "SPACE": "chase",
            **{str(n): name.removeprefix("focus_") for n, name in enumerate(_FOCUSES[1:], 1)},
        },
        ob_names={"ob": NAMES, "state": STATE_NAMES, "action_mask": masks},
        action_names={"cast": masks[:casts], "focus": _FOCUSES}
        if actions == "dict"
        else {"": masks},
        team_names=("home", "away"),
        endings={"statue": "A statue fell", "wipe": "Wiped out"},
    )


def as_scenes(saver: Saver, worlds: Array) -> Array:
    start = int(worlds.min())
    saved = saver.records(start, int(worlds.max()) + 1)[worlds - start]
    scenes = np.empty(len(worlds), SCENE)
    for name in _NUMBERS + _CHOICES:
        scenes[name] = saved[name]
    scenes["cast_lands"][saved["cast_lands"] >= NEVER] = np.inf  # float32 would round it down
    return scenes


def final_scenes(game: ArenaArrays, worlds: Array, scenes: Array) -> Array:
    """Turn the next battles' scenes into the ended ones', from their last observations.

    The dead observe nothing, so their graves and items are left out.
    """
    rows, endings = game.final_ob.reshape(-1, UNITS, SIZE)[worlds], game.endings[worlds]
    seen, forward = dict(zip(NAMES, np.moveaxis(rows, -1, 0))), FORWARD[:UNITS]
    scenes["health"], scenes["z"] = seen["health"] * b.UNIT_HEALTH, seen["height"] * HEIGHT_SCALE
    scenes["x"] = np.where(seen["health"], seen["x"] * forward * b.HALF_LENGTH, _OUT_OF_SIGHT)
    scenes["y"] = seen["y"] * forward * b.HALF_WIDTH
    scenes["facing_x"], scenes["facing_y"] = seen["facing_x"] * forward, seen["facing_y"] * forward
    scenes["focus"], scenes["tick"] = np.rint(seen["focus"] * (FOCUSES - 1)), endings["ticks"]
    for slot in range(SLOTS):
        bits = (seen[f"item{slot + 1}_bit{bit}"] * 2**bit for bit in range(ITEM_BITS))
        scenes["items"][..., slot] = sum(bits)
        scenes["ready_at"][..., slot] = np.where(seen[f"ready{slot + 1}"] < 1, NEVER, 0)
    of_units = scenes["health"].reshape(-1, 2, TEAM_SIZE).sum(axis=2)
    scenes["statue_health"] = (endings["hitpoints"] - of_units).round(2)
    return scenes

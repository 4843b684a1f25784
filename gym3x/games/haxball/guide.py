"""Haxball's words for the viewer, and its stadium as data that a trajectory can hold."""

import dataclasses
import typing
from collections.abc import Sequence
from typing import Any

from gym3x.core.guide import Guide
from gym3x.games.haxball.actions import AFRESH, DIRECTIONS, DOWN, KICK, LEFT, RIGHT, UP
from gym3x.games.haxball.stadiums.stadium import Stadium
from gym3x.games.haxball.stadiums.standard import STANDARD_STADIUMS, standard_stadium

_KEYS = {UP: "up", DOWN: "down", LEFT: "left", RIGHT: "right", KICK: "kick", AFRESH: "afresh"}
_PRESSES = tuple(
    " + ".join(name for bit, name in _KEYS.items() if keys & bit) or "no key"
    for keys in range(2 * AFRESH)
)


def guide_to(
    stadium: Stadium, red: int, blue: int, ob: Sequence[str], state: Sequence[str], actions: str
) -> Guide:
    return Guide(
        name="haxball",
        options={"stadium": _as_data(stadium), "red": red, "blue": blue},
        goal="Put the ball in the other team's goal: red attacks to the right, and blue to the "
        "left. A yellow ring marks your player. Take your kick-off in time, or forfeit.",
        controls="The arrows or WASD move. Space or X kicks.",
        buttons={"LEFT": "", "RIGHT": "", "UP": "", "DOWN": "", "SPACE": "kick"},
        ob_names={"ob": ob, "state": state} if state else {"": ob},
        action_names={"": _action_names(actions, is_compact="blocked" in ob)},
        team_names=("red", "blue"),
        endings={"void": "Void, as the physics broke down"},
    )


def _action_names(actions: str, is_compact: bool) -> Sequence[str]:
    """Moves are in the player's own view, in which forward is towards the other goal."""
    if actions in ("keys", "presses"):
        return _PRESSES[:AFRESH] if actions == "keys" else _PRESSES
    along = ("", "back", "forward") if is_compact else ("", "forward", "back")
    moves = [f"{('', 'down', 'up')[y]} {along[x]}".strip() for x, y in DIRECTIONS[1:]]
    kicks = [f"{move} + kick" for move in moves] if actions == "move_kick" else []
    return ["still", *moves, "kick", *kicks]


def _as_data(stadium: Stadium) -> str | dict[str, Any]:
    name = stadium.name.lower()
    is_standard = name in STANDARD_STADIUMS and standard_stadium(name) == stadium
    return name if is_standard else dataclasses.asdict(stadium)


def as_stadium(given: Any) -> Any:
    """The `Stadium` for a guide's data. Anything else is left for `load_stadium`."""
    is_data = isinstance(given, dict) and "spawn_distance" in given
    return _rebuilt(Stadium, given) if is_data else given


def _rebuilt(kind: Any, value: Any) -> Any:
    if isinstance(value, dict):
        hints = typing.get_type_hints(kind)
        return kind(**{name: _rebuilt(hints[name], part) for name, part in value.items()})
    if isinstance(value, (list, tuple)):
        item_kind = next(iter(typing.get_args(kind)), None)
        return tuple(_rebuilt(item_kind, item) for item in value)
    return value

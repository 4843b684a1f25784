"""What a game adds to `World`: parameters that users may set, and fields that its rules keep."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from gym3x.core.options import finite_number, whole_number
from gym3x.games.arcade.rules.world import MODES, World
from gym3x.types_np import Array

PLAYERS_OWN: Any = "the player's own"
"""Marks an int or float field as something that the player knows, such as the jumps it has left."""


@dataclass(frozen=True, eq=False)
class Parameter:
    """What `parameter` declares."""

    meaning: str
    default: float | Array
    least: float | Array
    most: float | Array
    up_to: str | None

    def in_mode(self, mode: str) -> list[Any]:
        """Its default, least and most."""
        every = (np.broadcast_to(n, len(MODES)) for n in (self.default, self.least, self.most))
        return [numbers[MODES.index(mode)].item() for numbers in every]

    def checked(self, name: str, value: Any, mode: str, is_whole: bool) -> float:
        _, least, most = self.in_mode(mode)
        return (whole_number if is_whole else finite_number)(name, value, least, most)


def parameter(
    meaning: str,
    default: float | Array,
    least: float | Array,
    most: float | Array,
    up_to: str | None = None,
) -> Any:
    """Marks an int or float field as a number that users may set, and that the rules only read.

    The three numbers may be given `by_mode`. `up_to` names a parameter that it may not exceed.
    """
    return Parameter(meaning, default, least, most, up_to)


class SpareWorld(World):
    """The world of a game that declares none: a few fields, to use for anything."""

    phase: int
    toughness: int
    jumps: int = PLAYERS_OWN
    charge: float = PLAYERS_OWN
    aim_x: float
    aim_y: float
    lanes: Annotated[Array, "f8", (8,)]

"""What a level is made of. Lengths are in cells, with y up, and times are in steps.

`World` and `Entity` only name and type the fields. The values are records of `WORLD` and `ENTITY`.
"""

from collections.abc import Sequence
from typing import Annotated, Any, get_type_hints

import numpy as np

from gym3x.kit.lanes import record
from gym3x.types_np import Array

MOST_SIDE = 64
MOST_ENTITIES = 127
MOST_PARAMETERS, OWN_WORDS = 8, 32  # room for a game's own; a word is 8 bytes

MODES = ("easy", "hard", "extreme", "memory")
EASY, HARD, EXTREME, MEMORY = range(len(MODES))

PLAYING, WON, LOST, TIMED_OUT = range(4)
WIN_REWARD = 10.0

# Kinds of tile. A game numbers its own from OWN_TILE, and everything off the grid is WALL.
EMPTY, WALL, TURF, PLATFORM, HAZARD, OWN_TILE = range(6)
TILE_KINDS = 8

# Kinds of entity. A game numbers its own from OWN_KIND.
GONE, PLAYER, BLAST, OWN_KIND = range(-1, 3)
ENTITY_KINDS = 16

# Layers: behind the player, in front, and in front at a place given in shares of the frame.
BEHIND, IN_FRONT, PINNED = range(3)

FIXED, FOLLOW, VERTICAL = range(3)  # cameras

Short = Annotated[int, "i2"]


def fields_of(declared: type) -> dict[str, tuple[Any, ...]]:
    """The dtype, and any shape, of each of a class's annotated fields."""
    plain = {int: ("i8",), float: ("f8",), bool: ("?",)}
    hints = get_type_hints(declared, include_extras=True)
    for name, hint in hints.items():
        if hint not in plain and not hasattr(hint, "__metadata__"):
            raise TypeError(
                f"{declared.__name__}.{name} must be an int, a float, a bool or an "
                f"Annotated[Array, dtype, shape], not {hint}"
            )
    return {name: plain.get(hint) or hint.__metadata__ for name, hint in hints.items()}


def record_of(declared: type) -> np.dtype[Any]:
    return record(*[(name, *kind) for name, kind in fields_of(declared).items()])


class Entity:
    """An upright box. Each step, the engine moves it by its velocity and runs down its clocks."""

    x: float
    y: float
    vx: float
    vy: float
    rx: float  # half the width
    ry: float
    kind: Short
    look: Short  # any number: the renderer wraps it round the looks that the sprite has
    pose: Short  # a frame of animation, a heading or a size, as the sprite says
    health: Short
    timer: Short  # counts down to 0 and stays there
    reload: Short  # so does this
    life: Short  # if set, the steps until it vanishes
    layer: Annotated[int, "i1"]
    flipped: bool  # drawn facing left


ENTITY = record_of(Entity)


class World:
    """One level in play. A game adds its own fields and parameters in a subclass.

    When a generator starts, all is zero but the parameters and what the engine sets.
    """

    # Set by the engine
    mode: int
    width: int
    height: int
    level: int
    time: int
    action: int
    reward: float  # of this step
    status: int
    key: Annotated[int, "u8"]  # the level's random stream
    draws: int
    look_draws: int  # looks have a stream of their own, so they say nothing about the layout
    backdrop: int
    terrain: int  # the look of the tiles
    solid: int  # a bit for each kind of tile that blocks movement; at first WALL and TURF
    count: int  # entities in use

    # For the game
    progress: int  # things eaten, hit or collected
    quota: int  # how many of them it takes
    cooldown: int  # steps until the next shot; the engine counts it down
    timer: int  # also counted down
    grounded: bool

    # The bytes that a game's subclass gives names to
    parameter_words: Annotated[Array, "i8", (MOST_PARAMETERS,)]
    own_words: Annotated[Array, "i8", (OWN_WORDS,)]

    player: Annotated[Entity, ENTITY]
    entities: Annotated[Sequence[Entity], ENTITY, (MOST_ENTITIES + 1,)]  # the last is a spare
    tiles: Annotated[Array, "u1", (MOST_SIDE, MOST_SIDE)]  # [y, x]


WORLD = record_of(World)


def by_mode(easy: Any, hard: Any, extreme: Any = None, memory: Any = None) -> Array:
    """A setting to index with `w.mode`. Modes that are left out take hard's value."""
    return np.array([hard if value is None else value for value in (easy, hard, extreme, memory)])

"""The arrays that the engine's kernels work on."""

from typing import Annotated, NamedTuple

from gym3x.games.arcade.rules.world import (
    ENTITY_KINDS,
    MOST_PARAMETERS,
    OWN_WORDS,
    TILE_KINDS,
    WORLD,
    Short,
    World,
    record_of,
)
from gym3x.kit.lanes import record
from gym3x.procgen_interface import MOST_QUEUED
from gym3x.types_np import Array

OB_SIZE, PICTURE_SIZE = 64, 512  # pixels a side
FRAME_BYTES = OB_SIZE * OB_SIZE * 3
PLAYER_HEIGHT = 0.21875  # of its middle in the frame, under a vertical camera
SEQUENTIAL_STRIDE = 997

SPEEDOMETER = ENTITY_KINDS  # one more sprite, which no entity has
SHADES = 33
BACKDROP_SPAN = 3  # frames side by side: two that repeat, and the first again

STAMP = record(("start", "i8"), ("width", "i4"), ("height", "i4"))
"""One picture of a sprite. Its bytes run in columns, each `NARROW` wide, from the bottom up."""
SPRITE = record(("first_stamp", "i4"), ("looks", "i2"), ("poses", "i2"))
"""Its stamps run by look, then pose, then as drawn and flipped. With no looks it is unseen."""
SHEETS = record(("start", "i8"), ("looks", "i4"), ("is_opaque", "?"))
"""For each look, a frame full of one kind of tile, twice side by side, from the bottom row up.

Unless it is opaque, each row of colours is followed by a row of how much to keep.
"""


class Symbol:
    """How a kind of entity shows in a symbolic observation."""

    first: Short  # its symbols run by look, then pose; with 0 it is not in the grid
    looks: Short  # those that matter, or 1
    poses: Short
    number: Short  # where a gauge's readings start among the player's numbers, or 0
    turns: bool  # its pose is a heading
    is_minor: bool


SYMBOL = record_of(Symbol)
PLAYERS_FIELD = record(("word", "i1"), ("is_float", "?"))


class Stage:
    """One game in one mode: its rules, its camera, its symbols and where its pictures are."""

    generate: int  # addresses
    step: int
    mode: int
    width: int
    height: int
    timeout: int
    camera: int
    span: int  # cells across the frame
    scroll: float
    parallax_x: float  # how far the backdrop moves with the camera
    parallax_y: float
    theme_key: Annotated[int, "u8"]  # gives each game its own theme at a level
    backdrops: int
    backdrops_start: int
    shifts_backdrop: bool
    shows_velocity: bool
    drawn_tiles: int
    drawn_kinds: int  # of entity
    sprites: Annotated[Array, SPRITE, (ENTITY_KINDS + 1,)]
    sheets: Annotated[Array, SHEETS, (TILE_KINDS,)]
    grid_side: int  # of symbolic observations; like the next, the most that a batch's games need
    numbers: int
    players_fields: int
    players_field: Annotated[Array, PLAYERS_FIELD, (OWN_WORDS,)]
    symbols: Annotated[Array, SYMBOL, (ENTITY_KINDS,)]


class Slot:
    """A world, and what outlasts its levels."""

    key: Annotated[int, "u8"]  # the stream that levels are drawn from
    draws: int
    previous_level: int
    previous_won: bool
    ending: int  # how the last act ended an episode, or PLAYING
    to_restart: bool
    waits: bool  # sits out the next step
    queued: int
    world: Annotated[World, WORLD]
    queue: Annotated[Array, "i4", (MOST_QUEUED,)]  # chosen levels, the next one last
    next_parameters: Annotated[Array, "i8", (MOST_PARAMETERS,)]
    last_parameters: Annotated[Array, "i8", (MOST_PARAMETERS,)]  # of the level that last ended
    shows_parameters: bool  # in its info


class Levels:
    start: int
    count: int
    are_sequential: bool


STAGE, SLOT, LEVEL_RANGE = map(record_of, (Stage, Slot, Levels))


class Batch(NamedTuple):
    levels: Array  # LEVEL_RANGE [1]
    stages: Array  # STAGE [games]; slot i plays stage i modulo their number
    stamps: Array
    pixels: Array
    slots: Array
    actions: Array
    rew: Array
    first: Array
    final_ob: Array  # bytes, laid out as the kernel's output is

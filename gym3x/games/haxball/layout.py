"""The arrays that the kernel works on. Lengths are in pixels and times in ticks of 1/60 s."""

from typing import NamedTuple

from gym3x.games.kit.lanes import block_record, record
from gym3x.types_np import Array


def _floats(*names: str) -> list[tuple[str, str]]:
    return [(name, "f8") for name in names]


# What changes, a block of matches at a time. The int64 fields are lane sets.

DISC = block_record(
    dict(
        _floats("x", "y", "vx", "vy", "damping")
        + _floats("left", "right", "top", "bottom")  # the safe box
        + _floats("old_x", "old_y")  # before this tick's move, for discs that score
    ),
    ("astray",),  # has left its safe box this tick
)
PLAYER = block_record(
    dict(
        _floats("dx", "dy")  # the direction held
        + _floats("cooldown_ends", "credit_is_zero")  # the kick rate limit, as the ticks when
    ),
    ("kick_held", "armed"),
)
MATCH = block_record(
    {"tick": "f8", "key": "u8", "draws": "u8"},
    (
        "present",  # the last block may not be full
        "kickoff",  # the ball has not moved yet
        "blue_kicks_off",
        "barrier",  # players' masks hold a kick-off flag
        "first",
        "to_restart",
    ),
)

NO_ENDING, GOAL, FORFEIT, TIME_LIMIT, VOID = range(5)
ENDING = record(("cause", "i8"), ("ticks", "f8"))

# What stays the same for every match.

BODY = record(
    *_floats("x", "y", "vx", "vy", "damping"),  # at kick-off
    *_floats("gravity_x", "gravity_y", "radius", "inv_mass", "bounce"),
    ("group", "i8"),
    ("mask", "i8"),
    ("is_player", "i8"),
    ("grids", "u8", (3,)),  # in open play, behind red's barrier, and behind blue's
)
MEETING = record(
    ("disc", "u8"),
    ("other", "u8"),  # a later disc; or `disc` itself, to meet the obstacles from start to stop
    ("start", "u8"),
    ("stop", "u8"),
)
JOINT = record(("d0", "u8"), ("d1", "u8"), *_floats("shortest", "longest", "strength"))
GOAL_LINE = record(*_floats("x0", "y0", "x1", "y1"), ("team", "i8"))
INPUT = record(*_floats("dx", "dy"), ("kick", "i8"))
RULES = record(
    *_floats("acceleration", "damping", "kicking_acceleration", "kicking_damping"),
    *_floats("kick_strength", "kickback", "kick_cooldown", "kick_cost", "most_credit"),
    *_floats("max_ticks", "forfeit_ticks", "blue_kickoff_chance"),
    *_floats("position_scale"),
    *_floats("grid_left", "grid_top", "cells_a_pixel"),
    ("ticks_per_step", "i8"),
    ("presses_afresh", "i8"),  # a held kick counts as a new press at every step
    ("matches", "i8"),
    ("red", "i8"),
    ("ob_size", "i8"),
)


class Pitch(NamedTuple):
    """A stadium and two teams, as tables. Discs are numbered among those that can move."""

    bodies: Array
    meetings: Array
    obstacles: Array
    cells: Array
    nearby: Array
    joints: Array
    goals: Array
    kickable: Array
    scoring: Array


class Game(NamedTuple):
    """All that the kernel reads and writes."""

    rules: Array
    """RULES [1]"""
    pitch: Pitch
    inputs: Array
    """INPUT [team, action]"""
    columns: Array
    """[viewer, ball or player]: where that disc starts in the viewer's observation"""
    discs: Array
    """DISC [blocks, discs]: the ball first and the players last"""
    players: Array
    """PLAYER [blocks, players]"""
    matches: Array
    """MATCH [blocks]"""
    actions: Array
    rew: Array
    first: Array
    endings: Array
    """ENDING [matches], current where `first` is"""
    final_ob: Array

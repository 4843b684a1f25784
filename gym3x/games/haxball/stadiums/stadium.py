"""A stadium, as immutable values with the game's defaults. x points right and y down."""

import enum
import math
from dataclasses import dataclass, field

import numpy as np

from gym3x.types_np import Array

Point = tuple[float, float]
Color = tuple[int, int, int] | None
"""Red, green and blue, or None for transparent."""


class Flag(enum.IntEnum):
    """Collision flags, named as in stadium files."""

    ball = 1
    red = 2
    blue = 4
    redKO = 8
    blueKO = 16
    wall = 32
    all = 63
    kick = 64
    score = 128
    c0 = 2**28
    c1 = 2**29
    c2 = 2**30
    c3 = 2**31


RED, BLUE = 0, 1
BALL_GROUP = Flag.ball | Flag.kick | Flag.score
PLAYER_MASK = Flag.ball | Flag.red | Flag.blue | Flag.wall


@dataclass(frozen=True, kw_only=True)
class Solid:
    """Anything that collides. Two interact when each one's mask meets the other's group."""

    bounce: float = 1.0
    group: int = Flag.wall
    mask: int = Flag.all

    def interacts(self, other: "Solid") -> bool:
        return bool(self.mask & other.group and other.mask & self.group)


@dataclass(frozen=True)
class Vertex(Solid):
    x: float
    y: float


@dataclass(frozen=True)
class Segment(Solid):
    """A wall between two vertexes. `curve` is in degrees; `curve_factor` overrides it."""

    v0: int
    v1: int
    curve: float = 0.0
    curve_factor: float | None = None
    bias: float = 0.0
    visible: bool = True
    color: Color = (0, 0, 0)


@dataclass(frozen=True)
class Plane(Solid):
    """Keeps discs where `normal · position >= dist`. The normal has length 1."""

    normal: Point
    dist: float


@dataclass(frozen=True, kw_only=True)
class Disc(Solid):
    pos: Point = (0.0, 0.0)
    speed: Point = (0.0, 0.0)
    gravity: Point = (0.0, 0.0)
    radius: float = 10.0
    inv_mass: float = 1.0
    damping: float = 0.99
    bounce: float = 0.5
    group: int = Flag.all
    color: Color = (255, 255, 255)


@dataclass(frozen=True)
class Goal:
    """A line that costs `team` (RED or BLUE) a goal when a scoring disc's centre crosses it."""

    p0: Point
    p1: Point
    team: int


@dataclass(frozen=True)
class Joint:
    """Holds two discs between `shortest` and `longest` apart. Infinite strength is rigid."""

    d0: int
    d1: int
    shortest: float
    longest: float
    strength: float = math.inf
    color: Color = (0, 0, 0)


@dataclass(frozen=True)
class PlayerPhysics:
    radius: float = 15.0
    inv_mass: float = 0.5
    bounce: float = 0.5
    damping: float = 0.96
    acceleration: float = 0.1
    kicking_acceleration: float = 0.07
    kicking_damping: float = 0.96
    kick_strength: float = 5.0
    kickback: float = 0.0
    gravity: Point = (0.0, 0.0)
    group: int = 0


@dataclass(frozen=True)
class Background:
    """For drawing only. `kind` is "none", "grass" or "hockey"."""

    kind: str = "none"
    width: float = 0.0
    height: float = 0.0
    kickoff_radius: float = 0.0
    corner_radius: float = 0.0
    goal_line: float = 0.0
    color: Color = (0x71, 0x8C, 0x5A)


@dataclass(frozen=True)
class Stadium:
    """`width` and `height` are half-sizes for the camera, not walls. `discs[0]` is the ball."""

    name: str
    width: float
    height: float
    background: Background = field(default=Background(), repr=False)
    vertexes: tuple[Vertex, ...] = field(default=(), repr=False)
    segments: tuple[Segment, ...] = field(default=(), repr=False)
    planes: tuple[Plane, ...] = field(default=(), repr=False)
    discs: tuple[Disc, ...] = field(default=(Disc(group=BALL_GROUP),), repr=False)
    goals: tuple[Goal, ...] = field(default=(), repr=False)
    joints: tuple[Joint, ...] = field(default=(), repr=False)
    player: PlayerPhysics = field(default=PlayerPhysics(), repr=False)
    spawn_distance: float = field(default=200.0, repr=False)
    red_spawn_points: tuple[Point, ...] = field(default=(), repr=False)
    blue_spawn_points: tuple[Point, ...] = field(default=(), repr=False)
    full_reset: bool = field(default=False, repr=False)

    def goal_posts(self, team: int) -> Array:
        """[n, 2]: the ends of the goals that a team defends; with none, the middle of its side."""
        ends = [end for goal in self.goals if goal.team == team for end in (goal.p0, goal.p1)]
        return np.array(ends or [(self.width if team else -self.width, 0.0)])

    def player_disc(self, team: int, number: int) -> Disc:
        """Player `number` of a team, from 0, as it stands at a kick-off."""
        if points := (self.red_spawn_points, self.blue_spawn_points)[team]:
            pos = points[min(number, len(points) - 1)]
        else:
            rank = (number + 1) // 2
            pos = (
                -self.spawn_distance if team == RED else self.spawn_distance,
                float(55 * rank if number % 2 else -55 * rank),
            )
        physics = self.player
        return Disc(
            pos=pos,
            gravity=physics.gravity,
            radius=physics.radius,
            inv_mass=physics.inv_mass,
            damping=physics.damping,
            bounce=physics.bounce,
            group=(Flag.red, Flag.blue)[team] | physics.group,
            mask=PLAYER_MASK,
        )

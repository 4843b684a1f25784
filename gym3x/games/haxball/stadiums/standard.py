"""The game's ten standard stadiums, built from their measurements."""

import functools
from dataclasses import replace
from typing import Any, NamedTuple

from gym3x.games.haxball.stadiums.stadium import (
    BALL_GROUP,
    BLUE,
    RED,
    Background,
    Disc,
    Flag,
    Goal,
    Plane,
    Point,
    Segment,
    Stadium,
    Vertex,
)


class _Size(NamedTuple):
    """Half-sizes, measured from the centre spot."""

    width: float
    height: float
    pitch_x: float
    pitch_y: float
    goal_mouth: float
    kickoff_radius: float
    corner_radius: float
    goal_x: float


_SIZES = {
    "classic": _Size(420, 200, 370, 170, 64, 75, 0, 370),
    "easy": _Size(420, 200, 370, 170, 90, 75, 0, 370),
    "small": _Size(420, 200, 320, 130, 55, 70, 0, 320),
    "big": _Size(600, 270, 550, 240, 80, 80, 0, 550),
    "rounded": _Size(420, 200, 370, 170, 64, 75, 75, 370),
    "hockey": _Size(420, 204, 398, 182, 68, 75, 100, 278),
    "big hockey": _Size(600, 270, 550, 240, 90, 75, 150, 390),
    "big easy": _Size(600, 270, 550, 240, 95, 80, 0, 550),
    "big rounded": _Size(600, 270, 550, 240, 80, 75, 100, 550),
    "huge": _Size(750, 350, 700, 320, 100, 80, 0, 700),
}
STANDARD_STADIUMS = tuple(_SIZES)


@functools.cache
def standard_stadium(name: str) -> Stadium:
    """The order of the shapes is the game's, since contacts are resolved in that order."""
    size = _Size(*map(float, _SIZES[name]))
    is_rink = "hockey" in name
    walls, posts, goals = _Walls(), [], []
    for side, team, color in ((1, BLUE, (204, 204, 255)), (-1, RED, (255, 204, 204))):
        _add_net(walls, size, side, Flag.all if is_rink else Flag.ball)
        ends = (side * size.goal_x, -size.goal_mouth), (side * size.goal_x, size.goal_mouth)
        posts += [Disc(pos=end, radius=8.0, inv_mass=0.0, color=color) for end in ends]
        goals.append(Goal(*ends, team))
    _add_kickoff_barrier(walls, size)
    if not is_rink:
        _add_end_lines(walls, size)
    if size.corner_radius:
        _add_corners(walls, size)
    outer = _box(size.width, size.height, bounce=0.0)
    touchlines = _box(size.pitch_x, size.pitch_y, mask=Flag.ball)
    return Stadium(
        name=name.title(),
        width=size.width,
        height=size.height,
        background=Background(
            kind="hockey" if is_rink else "grass",
            width=size.pitch_x,
            height=size.pitch_y,
            kickoff_radius=size.kickoff_radius,
            corner_radius=size.corner_radius,
            goal_line=size.pitch_x - size.goal_x,
        ),
        vertexes=tuple(walls.vertexes),
        segments=tuple(walls.segments),
        planes=(*outer, *(touchlines if is_rink else touchlines[:2])),
        discs=(Disc(group=BALL_GROUP), *posts),
        goals=tuple(goals),
        spawn_distance=min(0.75 * size.goal_x, 400.0),
    )


class _Walls:
    def __init__(self) -> None:
        self.vertexes: list[Vertex] = []
        self.segments: list[Segment] = []

    def add_vertexes(self, *points: Point, **solid: Any) -> range:
        self.vertexes += [Vertex(x, y, **solid) for x, y in points]
        return range(len(self.vertexes) - len(points), len(self.vertexes))


def _box(x: float, y: float, **solid: Any) -> list[Plane]:
    sides = (((0.0, 1.0), y), ((0.0, -1.0), y), ((1.0, 0.0), x), ((-1.0, 0.0), x))
    return [Plane(normal, -half, **solid) for normal, half in sides]


def _add_net(walls: _Walls, size: _Size, side: int, mask: int) -> None:
    net: dict[str, Any] = {"bounce": 0.1, "mask": mask}
    front, back, y = side * (size.goal_x + 8), side * (size.goal_x + 30), size.goal_mouth
    a, b, c, d = walls.add_vertexes((front, -y), (front, y), (back, 22 - y), (back, y - 22), **net)
    bend = 90.0 * side
    walls.segments += [Segment(a, c, bend, **net), Segment(d, c, **net), Segment(d, b, bend, **net)]


def _add_kickoff_barrier(walls: _Walls, size: _Size) -> None:
    barrier: dict[str, Any] = {
        "bounce": 0.1,
        "mask": Flag.red | Flag.blue,
        "group": Flag.redKO | Flag.blueKO,
    }
    heights = (-size.height, -size.kickoff_radius, size.kickoff_radius, size.height)
    a, b, c, d = walls.add_vertexes(*[(0.0, y) for y in heights], **barrier)
    line = Segment(a, b, visible=False, **barrier)
    walls.segments += [
        line,
        replace(line, v0=c, v1=d),
        replace(line, v0=b, v1=c, curve=180.0, group=Flag.redKO),
        replace(line, v0=c, v1=b, curve=180.0, group=Flag.blueKO),
    ]


def _add_end_lines(walls: _Walls, size: _Size) -> None:
    x, y, mouth = size.pitch_x, size.pitch_y, size.goal_mouth
    right, left = [(x, -y), (x, -mouth), (x, mouth), (x, y)], [(-x, y), (-x, mouth), (-x, -mouth)]
    a, b, c, d, e, f, g, h = walls.add_vertexes((-x, -y), *right, *left, mask=0)
    for v0, v1 in ((b, c), (d, e), (f, g), (h, a)):
        walls.segments.append(Segment(v0, v1, visible=False, mask=Flag.ball))


def _add_corners(walls: _Walls, size: _Size) -> None:
    x, y, radius = size.pitch_x, size.pitch_y, size.corner_radius
    for right, down in ((-1, -1), (-1, 1), (1, 1), (1, -1)):
        ends = (right * (x - radius), down * y), (right * x, down * (y - radius))
        v0, v1 = walls.add_vertexes(*ends, mask=0)
        walls.segments.append(Segment(v0, v1, -90.0 * right * down, visible=False, mask=Flag.ball))

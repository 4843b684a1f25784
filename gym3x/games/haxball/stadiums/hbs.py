"""Load the game's .hbs stadium files."""

import json
import math
import os
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pyjson5

from gym3x.core.options import describe_unknown
from gym3x.games.haxball.stadiums import hbs_fields as read
from gym3x.games.haxball.stadiums.hbs_fields import Fields, Reader, Value
from gym3x.games.haxball.stadiums.stadium import (
    BALL_GROUP,
    BLUE,
    RED,
    Background,
    Disc,
    Flag,
    Goal,
    Joint,
    Plane,
    PlayerPhysics,
    Segment,
    Stadium,
    Vertex,
)
from gym3x.games.haxball.stadiums.standard import STANDARD_STADIUMS, standard_stadium

MOST_BYTES = 4 * 2**20
MOST_NESTING = 32
MOST_SHAPES = 255  # of each kind, as in the game
MOST_JOINTS = MOST_SPAWN_POINTS = 4096

_Table = dict[str, tuple[str, Reader[Any]]]
_BOUNCE_AND_GROUP: _Table = {"bCoef": ("bounce", read.number), "cGroup": ("group", read.flags)}
_SOLID: _Table = {**_BOUNCE_AND_GROUP, "cMask": ("mask", read.flags)}
_COLOR: _Table = {"color": ("color", read.color)}
_MOTION: _Table = {
    "gravity": ("gravity", read.point),
    "invMass": ("inv_mass", read.number),
    "damping": ("damping", read.number),
}
_SEGMENT: _Table = {
    **_SOLID,
    **_COLOR,
    "curve": ("curve", read.number),
    "curveF": ("curve_factor", read.number_or_nan),
    "bias": ("bias", read.number),
    "vis": ("visible", read.boolean),
}
_DISC: _Table = {
    **_SOLID,
    **_COLOR,
    **_MOTION,
    "pos": ("pos", read.point),
    "speed": ("speed", read.point),
    "radius": ("radius", read.number),
}
_PLAYER: _Table = {
    **_BOUNCE_AND_GROUP,
    **_MOTION,
    "radius": ("radius", read.not_negative),
    "acceleration": ("acceleration", read.number),
    "kickingAcceleration": ("kicking_acceleration", read.number),
    "kickingDamping": ("kicking_damping", read.number),
    "kickStrength": ("kick_strength", read.number),
    "kickback": ("kickback", read.number),
}
_BACKGROUND: _Table = {
    **_COLOR,
    "type": ("kind", lambda kind, _: kind if kind in ("grass", "hockey") else "none"),
    "width": ("width", read.number),
    "height": ("height", read.number),
    "kickOffRadius": ("kickoff_radius", read.not_negative),
    "cornerRadius": ("corner_radius", read.not_negative),
    "goalLine": ("goal_line", read.number),
}


def load_stadium(stadium: str | os.PathLike[str] | Stadium) -> Stadium:
    """A standard stadium by name, or a .hbs file. A bad file's `ValueError` names the field."""
    if isinstance(stadium, Stadium):
        return stadium
    if not isinstance(stadium, (str, os.PathLike)):
        raise TypeError(f"stadium must be a name, a path or a Stadium, not {stadium!r}")
    if isinstance(stadium, str):
        name = stadium.lower().replace("_", " ").replace("-", " ")
        if name in STANDARD_STADIUMS:
            return standard_stadium(name)
        if not (os.path.isfile(stadium) or os.path.dirname(stadium) or "." in stadium):
            raise ValueError(describe_unknown("stadium", stadium, STANDARD_STADIUMS))
    return _read_file(os.path.expanduser(stadium))


def _read_file(path: str) -> Stadium:
    with open(path, "rb") as file:
        data = file.read(MOST_BYTES + 1)
    try:
        if not isinstance(root := _parse(data), dict):
            read.refuse("the file", "an object", root)
        return _stadium(Fields(root, ""))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _parse(data: bytes) -> Any:
    if len(data) > MOST_BYTES:
        raise ValueError(f"a stadium file may be at most {MOST_BYTES // 2**20} MiB")
    source = data.decode(json.detect_encoding(data), "replace")  # accents never affect play
    try:
        return pyjson5.decode(source, maxdepth=MOST_NESTING)
    except pyjson5.Json5NestingTooDeep:
        raise ValueError(f"the file is nested more than {MOST_NESTING} deep") from None
    except pyjson5.Json5Exception as error:

        def as_line(offset: re.Match[str]) -> str:
            return f"on line {source.count(chr(10), 0, int(offset[1])) + 1}"

        reason = re.sub(r"near (\d+)", as_line, str(error.message))
        raise ValueError(f"the file is not valid JSON5: {reason}") from None


def _stadium(root: Fields) -> Stadium:
    traits = root.get("traits", Fields, None)

    def each(
        key: str, build: Callable[[Fields], Value], most: int = MOST_SHAPES
    ) -> tuple[Value, ...]:
        def read_one(value: Any, path: str) -> Value:
            return build(_with_trait(Fields(value, path), path, traits))

        return root.get(key, read.list_of(read_one, most), ())

    vertexes = each("vertexes", _vertex)
    discs = _with_ball(root, each("discs", lambda disc: Disc(**disc.present(_DISC))))
    spawn_points = read.list_of(read.point_or_less((0, 0)), MOST_SPAWN_POINTS)
    player = root.get("playerPhysics", Fields, Fields({}, ""))
    return Stadium(
        name=root.get("name", read.text, ""),
        width=root.get("width", read.number, 0.0),
        height=root.get("height", read.number, 0.0),
        background=Background(**root.require("bg", Fields).present(_BACKGROUND)),
        vertexes=vertexes,
        segments=each("segments", lambda segment: _segment(segment, len(vertexes))),
        planes=each("planes", _plane),
        discs=discs,
        goals=each("goals", _goal),
        joints=each("joints", lambda joint: _joint(joint, discs), MOST_JOINTS),
        player=PlayerPhysics(**player.present(_PLAYER)),
        spawn_distance=root.get("spawnDistance", read.number, 200.0),
        red_spawn_points=root.get("redSpawnPoints", spawn_points, ()),
        blue_spawn_points=root.get("blueSpawnPoints", spawn_points, ()),
        full_reset=read.is_word(root.values.get("kickOffReset"), "full"),
    )


def _with_trait(element: Fields, path: str, traits: Fields | None) -> Fields:
    if "trait" not in element.values:
        return element
    name = element.require("trait", read.text)
    if traits is None:
        raise ValueError(f"{path}.trait is {name!r}, but the file has no traits")
    trait = traits.get(name, Fields, Fields({}, ""))
    return Fields({**trait.values, **element.values}, path)


def _with_ball(root: Fields, discs: tuple[Disc, ...]) -> tuple[Disc, ...]:
    if read.is_word(root.values.get("ballPhysics"), "disc0"):
        if not discs:
            raise ValueError('ballPhysics is "disc0", but there are no discs')
        return discs
    if len(discs) >= MOST_SHAPES:
        raise ValueError(f"discs may have at most {MOST_SHAPES} entries, counting the ball")
    changes = root.get("ballPhysics", Fields, Fields({}, "")).present(_DISC)
    ball = replace(Disc(group=BALL_GROUP), **changes)
    return replace(ball, group=ball.group | Flag.kick | Flag.score), *discs


def _vertex(fields: Fields) -> Vertex:
    x, y = fields.require("x", read.number), fields.require("y", read.number)
    return Vertex(x, y, **fields.present(_SOLID))


def _segment(fields: Fields, vertex_count: int) -> Segment:
    index = read.index_below(vertex_count, "vertexes")
    v0, v1 = fields.require("v0", index), fields.require("v1", index)
    if "curveF" in fields.values and type(fields.values.get("curve")) not in (int, float):
        fields.values.pop("curve", None)  # the game never looks at it
    return Segment(v0, v1, **fields.present(_SEGMENT))


def _plane(fields: Fields) -> Plane:
    x, y = fields.require("normal", read.point)
    length = math.sqrt(x * x + y * y) or math.nan  # as in the game, a zero normal touches nothing
    dist = fields.require("dist", read.number)
    return Plane((x / length, y / length), dist, **fields.present(_SOLID))


def _goal(fields: Fields) -> Goal:
    def team(value: Any, path: str) -> int:
        if value not in ("red", "blue"):
            read.refuse(path, '"red" or "blue"', value)
        return RED if value == "red" else BLUE

    p0, p1 = fields.require("p0", read.point), fields.require("p1", read.point)
    return Goal(p0, p1, fields.require("team", team))


def _joint(fields: Fields, discs: tuple[Disc, ...]) -> Joint:
    def lengths(value: Any, path: str) -> tuple[float, float]:
        limits = value if isinstance(value, list) else [read.number(value, path)] * 2
        return read.point_or_less((0, math.inf))(limits, path)

    def strength(value: Any, path: str) -> float:
        return math.inf if read.is_word(value, "rigid") else read.number(value, path)

    index = read.index_below(len(discs), "discs")
    d0, d1 = fields.require("d0", index), fields.require("d1", index)
    dx, dy = (a - b for a, b in zip(discs[d0].pos, discs[d1].pos))
    apart = math.sqrt(dx * dx + dy * dy)
    return Joint(
        d0,
        d1,
        *fields.get("length", lengths, (apart, apart)),
        **fields.present({**_COLOR, "strength": ("strength", strength)}),
    )

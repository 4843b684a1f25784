"""Everything that never moves, prepared for contacts: fixed discs, planes, segments, vertexes."""

import math
from collections.abc import Sequence

import numpy as np

from gym3x.games.haxball.stadiums.stadium import Disc, Segment, Solid, Stadium
from gym3x.kit.lanes import record
from gym3x.types_np import Array

ROUND, PLANE, STRAIGHT, SHORT_ARC, LONG_ARC = range(5)
OBSTACLE = record(
    ("kind", "i8"),
    ("bounce", "f8"),
    ("bias", "f8"),
    ("x", "f8"),  # the centre of a round or an arc; a straight's start
    ("y", "f8"),
    ("radius", "f8"),  # of a round or an arc
    ("dist", "f8"),  # of a plane
    ("nx", "f8"),  # the normal of a plane or a straight; the inward normal at an arc's start
    ("ny", "f8"),
    ("tx", "f8"),  # a straight's direction; the inward normal at an arc's end
    ("ty", "f8"),
    ("end_x", "f8"),  # a straight's end
    ("end_y", "f8"),
)

_RADIANS_A_DEGREE = 0.017453292519943295
_FLATTEST_ARC, _FULLEST_ARC = 0.17435839227423353, 5.934119456780721  # beyond these, straight


def build_obstacles(stadium: Stadium, fixed_discs: Sequence[Disc]) -> tuple[list[Solid], Array]:
    """The obstacles in the order that a disc meets them: as stadium parts, and as records.

    A disc that cannot move rebounds others exactly as a vertex with a radius would.
    """
    solids = [*fixed_discs, *stadium.planes, *stadium.segments, *stadium.vertexes]
    with np.errstate(all="ignore"):
        rows = [
            *(
                {"kind": ROUND, "x": d.pos[0], "y": d.pos[1], "radius": d.radius}
                for d in fixed_discs
            ),
            *(
                {"kind": PLANE, "nx": plane.normal[0], "ny": plane.normal[1], "dist": plane.dist}
                for plane in stadium.planes
            ),
            *(segment_geometry(stadium, segment) for segment in stadium.segments),
            *({"kind": ROUND, "x": vertex.x, "y": vertex.y} for vertex in stadium.vertexes),
        ]
    obstacles = np.zeros(len(solids), OBSTACLE)
    for name in OBSTACLE.names or ():
        obstacles[name] = [row.get(name, 0) for row in rows]
    obstacles["bounce"] = [solid.bounce for solid in solids]
    return solids, obstacles


def segment_geometry(stadium: Stadium, segment: Segment) -> dict[str, float]:
    """A segment's OBSTACLE fields. Every operation is in the game's order, to round as it does."""
    start, end = stadium.vertexes[segment.v0], stadium.vertexes[segment.v1]
    bias, k = segment.bias, segment.curve_factor
    if k is None:
        angle = segment.curve * _RADIANS_A_DEGREE
        if angle < 0:
            angle, start, end, bias = -angle, end, start, -bias
        k = 1 / math.tan(angle / 2) if _FLATTEST_ARC < angle < _FULLEST_ARC else math.inf
    px, py, qx, qy = np.array([start.x, start.y, end.x, end.y], np.float64)
    tx, ty = qx - px, qy - py
    if not math.isfinite(k):
        length = np.sqrt(tx * tx + ty * ty)
        ends = {"x": px, "y": py, "end_x": qx, "end_y": qy, "tx": tx, "ty": ty}
        return {"kind": STRAIGHT, "bias": bias, "nx": ty / length, "ny": -tx / length, **ends}
    hx, hy = 0.5 * tx, 0.5 * ty
    x, y = (px + hx) - hy * k, (py + hy) + hx * k
    sign = 1.0 if k > 0 else -1.0
    return {
        "kind": SHORT_ARC if k > 0 else LONG_ARC,
        "bias": bias,
        "x": x,
        "y": y,
        "radius": np.sqrt((px - x) * (px - x) + (py - y) * (py - y)),
        "nx": sign * (y - py),
        "ny": sign * (px - x),
        "tx": sign * (qy - y),
        "ty": sign * (x - qx),
    }

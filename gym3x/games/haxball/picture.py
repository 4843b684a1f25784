"""Pictures of a match, drawn from the stadium's own shapes and colours."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from gym3x.games.haxball.kernel.layout import MatchArrays
from gym3x.games.haxball.kernel.obstacles import STRAIGHT, segment_geometry
from gym3x.games.haxball.kernel.pitch import Plan
from gym3x.games.haxball.settings import TICKS_A_SECOND
from gym3x.games.haxball.snapshot import Snapshot, take_snapshot
from gym3x.games.haxball.stadiums.stadium import Background, Disc, Point, Segment, Stadium
from gym3x.kit.drawing import SHAPE, Color, Sketch, paint_batch, plain, write
from gym3x.kit.lanes import LANES
from gym3x.system.buffers import OutputArrays
from gym3x.types_np import Array

TEAM_COLORS = ((229, 96, 80), (76, 134, 232))
SELF_COLOR = (255, 224, 64)
_INK, _WHITE, _BAR = (16, 20, 24), (255, 255, 255), (26, 32, 40)
_WIDEST, _TALLEST, _BAR_HEIGHT = 840, 600, 40  # pixels
_LINE, _RIM, _STRIPE = 3.0, 2.0, 46.0  # in the stadium's units


def scenes_of(game: MatchArrays, worlds: Array, final: bool) -> Array:
    """`Env.get_scenes`. Trajectories store these records, so their fields must stay."""
    start, stop = worlds.min() // LANES, worlds.max() // LANES + 1
    matches = take_snapshot(game, final, np.s_[start:stop]).take(worlds - start * LANES)
    motion = np.concatenate([matches.discs[:, :1], matches.props, matches.discs[:, 1:]], axis=1)
    fields = [
        ("places", "<f4", (motion.shape[1], 2)),
        ("kicking", "?", matches.kicking.shape[1:]),
        ("score", "<i4", (2,)),
        ("clock", "<i4"),
    ]
    scenes = np.empty(len(worlds), fields)
    with np.errstate(over="ignore"):  # a disc may have flown off to infinity
        scenes["places"] = motion[..., :2]
    scenes["kicking"], scenes["clock"] = matches.kicking, matches.clock
    is_full_match = game.rules["is_full_match"][0]
    scenes["score"] = matches.score if is_full_match else game.endings["wins"][worlds]
    return scenes


class Painter:
    """Draws what never moves once, at one size, and the rest over it."""

    def __init__(self, stadium: Stadium, plan: Plan, size: tuple[int, int] | None = None) -> None:
        self._stadium, self._plan = stadium, plan
        half_x, half_y = (
            min(max(abs(side), plan.half_size / 16), plan.half_size)
            for side in (stadium.width, stadium.height)
        )
        height, width = size or (_TALLEST, _WIDEST)
        scale = min(width / half_x, height / half_y) / 2
        if size is None:
            height, width = 2 * round(scale * half_y), 2 * round(scale * half_x)
        self.new_sketch = functools.partial(Sketch, scale, (width / 2, height / 2))
        sketch = self.new_sketch()
        _draw_ground(sketch, stadium.background)
        for segment in stadium.segments:
            if segment.visible and segment.color:
                sketch.line(_trace(stadium, segment), _LINE, segment.color)
        for index, disc in enumerate(stadium.discs):
            if index not in plan.movers:
                _draw_disc(sketch, disc.pos, disc, disc.color)
        self.ground = sketch.painted_on(plain(height, width, stadium.background.color or _INK))

    def picture(self, scene: Any, teams: Sequence[int], player: int) -> Array:
        """One record of `scenes_of` under a scoreboard, with a halo round one player."""
        sketch, discs = self.new_sketch(), self._plan.discs
        places = dict(zip(self._plan.movers, map(tuple, scene["places"].tolist())))
        for joint in self._stadium.joints:
            if joint.color:
                sketch.line([places[joint.d0], places[joint.d1]], _RIM, joint.color)
        first_player = len(self._stadium.discs)
        for index in reversed(self._plan.movers[: -len(teams)]):  # the ball on top
            _draw_disc(sketch, places[index], discs[index], discs[index].color)
        for number, team in enumerate(teams):
            place, disc = places[first_player + number], discs[first_player + number]
            if number == player:
                sketch.disc(place, disc.radius + 9, (*SELF_COLOR, 0.85), _LINE)
            is_kicking = scene["kicking"][number]
            _draw_disc(sketch, place, disc, TEAM_COLORS[team], _WHITE if is_kicking else _INK)
        pitch = sketch.painted_on(self.ground)
        size = sketch.scale * self._stadium.player.radius
        for number, team in enumerate(teams):
            x, y = sketch.pixel(places[first_player + number])
            if size >= 7 and math.isfinite(x + y):
                write(pitch, str(number - teams.index(team) + 1), (x, y), 1.1 * size, _WHITE)
        scoreboard = _scoreboard(pitch.shape[1], scene["score"], int(scene["clock"]))
        return np.concatenate([scoreboard, pitch])


class PlayerViews:
    """Pictures [matches, players, H, W, 3]: each player yellow, its team red, attacking right."""

    def __init__(self, painter: Painter, plan: Plan, teams: Sequence[int]) -> None:
        scenery, shapes = plan.movers[: -len(teams)], []
        for viewer, own_team in enumerate(teams):
            colors = [plan.discs[index].color for index in scenery]
            colors += [TEAM_COLORS[team != own_team] for team in teams]
            colors[len(scenery) + viewer] = SELF_COLOR
            sketch = painter.new_sketch()
            for index, color in zip(plan.movers, colors):
                sketch.disc((0, 0), plan.discs[index].radius, color or (0, 0, 0, 0))
            shapes.append(sketch.shapes())
        mirrors = [-1 if team else 1 for team in teams]
        self._shapes, self._scale = np.array(shapes, SHAPE), sketch.scale
        self._x_scales = sketch.scale * np.array(mirrors)
        self._grounds = np.stack([painter.ground[:, ::mirror] for mirror in mirrors])
        self._outputs = OutputArrays((0, *painter.ground.shape), np.uint8)

    def __call__(self, matches: Snapshot) -> Array:
        motion = np.concatenate([matches.discs[:, :1], matches.props, matches.discs[:, 1:]], axis=1)
        shifts = np.empty((len(motion), *self._shapes.shape, 2))
        for viewer, x_scale in enumerate(self._x_scales):
            shifts[:, viewer, :, 0] = x_scale * motion[..., 0]
        shifts[..., 1] = self._scale * motion[:, np.newaxis, :, 1]
        shifts = shifts.reshape(-1, *shifts.shape[2:])
        pictures = paint_batch(self._grounds, self._shapes, shifts, self._outputs.rows(len(shifts)))
        return pictures.reshape(len(motion), *self._grounds.shape)


def _draw_ground(sketch: Sketch, ground: Background) -> None:
    if ground.kind == "none":
        return
    x, y = abs(ground.width), abs(ground.height)
    corner = min(ground.corner_radius, x, y)
    is_grass = ground.kind == "grass"
    fill, chalk = ((96, 146, 80), (214, 236, 204)) if is_grass else ((84, 90, 98), (233, 204, 110))
    sketch.box((0, 0), (x, y), fill, corner)
    if is_grass:
        stripes = min(2 * round(x / _STRIPE / 2) + 1, 99)
        for stripe in range(1 - stripes, stripes, 2):
            middle, half = stripe * x / (stripes - 0.5), x / (2 * stripes - 1)
            into_corner = max(abs(middle) + half - x + corner, 0.0)
            inset = corner - math.sqrt(max(corner**2 - into_corner**2, 0.0))
            sketch.box((middle, 0), (half, y - inset), (*_WHITE, 0.05))
    else:
        for side, color in zip((-1, 1), TEAM_COLORS):
            line_x = side * (x - ground.goal_line)
            sketch.line([(line_x, -y), (line_x, y)], _LINE, (*color, 0.6))
    sketch.box((0, 0), (x, y), chalk, corner, _LINE)
    sketch.line([(0, -y), (0, y)], _LINE, chalk)
    sketch.disc((0, 0), ground.kickoff_radius, chalk, _LINE)


def _draw_disc(
    sketch: Sketch, place: Point, disc: Disc, color: Color | None, rim: Color = _INK
) -> None:
    if disc.radius > 0:
        if color:
            sketch.disc(place, disc.radius, color)
        sketch.disc(place, disc.radius, rim, _RIM)


def _trace(stadium: Stadium, segment: Segment) -> list[Point]:
    """Points along a segment, close enough together for an arc to look smooth."""
    with np.errstate(all="ignore"):
        shape = segment_geometry(stadium, segment)
    ends = [(stadium.vertexes[v].x, stadium.vertexes[v].y) for v in (segment.v0, segment.v1)]
    if shape["kind"] == STRAIGHT or not math.isfinite(shape["radius"]):
        return ends
    if segment.curve_factor is None and segment.curve < 0:
        ends.reverse()
    start, stop = (math.atan2(y - shape["y"], x - shape["x"]) for x, y in ends)
    sweep = (stop - start) % math.tau
    angles = start + np.linspace(0, sweep, 2 + int(sweep * 12))
    x, y = shape["radius"] * np.cos(angles), shape["radius"] * np.sin(angles)
    return list(zip((shape["x"] + x).tolist(), (shape["y"] + y).tolist()))


def _scoreboard(width: int, score: Array, ticks: int) -> Array:
    sketch = Sketch(origin=(width / 2, _BAR_HEIGHT / 2))
    for side, color in zip((-1, 1), TEAM_COLORS):
        sketch.box((84 * side, 0), (34, 14), color, 7)
    bar = sketch.painted_on(plain(_BAR_HEIGHT, width, _BAR))
    minutes, seconds = divmod(ticks // TICKS_A_SECOND, 60)
    for x, text in ((-84, score[0]), (0, f"{minutes}:{seconds:02}"), (84, score[1])):
        write(bar, str(text), sketch.pixel((x, 0)), 22, _WHITE)
    return bar

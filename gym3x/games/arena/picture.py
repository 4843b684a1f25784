"""An arena from above, drawn from its saved state. Sizes are in metres, unless in pixels."""

import functools
import math
from typing import Any

import numpy as np

from gym3x.games.arena import balance as b
from gym3x.games.arena.layout import BODY_OF, FORWARD, NEVER, RADIUS, TEAM, TEAM_SIZE, UNITS
from gym3x.kit.drawing import Color, Point, Sketch, plain, write
from gym3x.types_np import Array

WIDTH, HEIGHT = 768, 528  # pixels
_SCALE, _ORIGIN = 20.0, (WIDTH / 2, 236.0)
_CLOCK_ROW, _ROSTER_ROWS = 16, (462, 486, 510)  # pixels
_FLASH_TICKS = 14  # how long a hit shows

_NIGHT, _INK, _WHITE, _GREY = (22, 26, 34), (12, 14, 20), (244, 246, 250), (140, 148, 162)
_GRASS, _RAMP, _ABYSS = (88, 124, 84), (132, 116, 84), (38, 34, 42)
_STONE, _FLAGSTONE, _RIM = (124, 130, 142), (66, 68, 80), (186, 170, 128)
_TEAMS = (96, 165, 255), (255, 112, 94)
_GOLD, _GREEN, _VIOLET, _ICE = (255, 214, 92), (120, 240, 150), (206, 130, 255), (150, 228, 255)
_PINK = (255, 160, 210)
_HIT_COLORS = {
    "BloodClaws": (255, 80, 100),
    "Cripplers": _ICE,
    "Blaster": (255, 150, 60),
    "HealingGland": _GREEN,
    "VampireGland": (255, 80, 100),
    "ParalyzingDart": _VIOLET,
}
_MELEE_RANGE = 2.0

Scene = Any
"""One record of `saving.SAVED`."""


def draw(scene: Scene, marked_unit: int, max_ticks: int) -> Array:
    sketch = Sketch(_SCALE, _ORIGIN)
    living = sorted(np.flatnonzero(scene["health"]).tolist(), key=lambda unit: scene["z"][unit])
    for unit in range(UNITS):
        if unit not in living:
            _draw_grave(sketch, scene, unit)
    for unit in living:
        _draw_focus(sketch, scene, unit)
    for team in range(2):
        _draw_statue(sketch, _place(scene, UNITS + team), team, scene["statue_health"][team])
    for unit in living:
        _draw_unit(sketch, scene, unit)
        _draw_effects(sketch, scene, unit)
    for unit in range(UNITS):
        _draw_hit(sketch, scene, unit)
    for unit in living:
        _draw_bars(sketch, scene, unit, unit == marked_unit)
    picture = sketch.painted_on(_background())
    _write_captions(picture, scene, marked_unit, max_ticks)
    return picture


@functools.cache
def _background() -> Array:
    sketch, half_size = Sketch(_SCALE, _ORIGIN), (b.HALF_LENGTH, b.HALF_WIDTH)
    sketch.box((0, 0), (b.HALF_LENGTH + 0.35, b.HALF_WIDTH + 0.35), (62, 68, 82), rounding=0.6)
    sketch.box((0, 0), half_size, _GRASS, rounding=0.3)
    sketch.line([(0, -b.HALF_WIDTH), (0, b.HALF_WIDTH)], 0.08, (*_WHITE, 0.25))
    for side, color in zip((-1, 1), _TEAMS):
        middle, half_depth = (b.HALF_LENGTH + b.BASE_X) / 2, (b.HALF_LENGTH - b.BASE_X) / 2
        sketch.box((side * middle, 0), (half_depth, b.HALF_WIDTH), (*_FLAGSTONE, 0.85))
        sketch.box((side * middle, 0), (half_depth, b.HALF_WIDTH), (*color, 0.16))
        sketch.box((side * b.BASE_X, 0), (0.04, b.HALF_WIDTH), (*color, 0.7))
        sketch.disc((side * b.STATUE_X, 0), 2.4, (*color, 0.45), outline=0.08)
    for x in np.arange(1 - b.HALF_LENGTH, b.HALF_LENGTH, 2):
        for y in np.arange(1 - b.HALF_WIDTH, b.HALF_WIDTH, 2):
            if (x + y) % 4:
                sketch.box((x, y), (1, 1), (*_WHITE, 0.03))
    for y in (-b.GULLY_Y, b.GULLY_Y):
        _draw_gully(sketch, y)
    return sketch.painted_on(plain(HEIGHT, WIDTH, _NIGHT))


def _draw_gully(sketch: Sketch, y: float) -> None:
    steps = 9
    for step in range(steps + 1):
        share = step / steps
        color = [ramp + share * (abyss - ramp) for ramp, abyss in zip(_RAMP, _ABYSS)]
        sketch.box((0, y), (b.GULLY_HALF_LENGTH - share * b.RAMP_LENGTH, b.GULLY_HALF_WIDTH), color)
    shade = (0, y - b.GULLY_HALF_WIDTH + 0.3), (b.GULLY_HALF_LENGTH - 0.5, 0.3)
    sketch.box(*shade, (*_INK, 0.3))
    for edge in (y - b.GULLY_HALF_WIDTH, y + b.GULLY_HALF_WIDTH):
        sketch.box((0, edge), (b.GULLY_HALF_LENGTH, 0.09), _RIM, rounding=0.09)


def _place(scene: Scene, body: int) -> Point:
    if body >= UNITS:
        return -b.STATUE_X * FORWARD[body], 0.0
    return scene["x"][body], scene["y"][body]


def _size(scene: Scene, unit: int) -> float:
    """A unit's radius on the picture: higher looks nearer."""
    return float(b.UNIT_RADIUS * (1.0 + 0.06 * min(scene["z"][unit], 5.0)))


def _around(centre: Point, distance: float, angle: float) -> Point:
    return centre[0] + distance * math.cos(angle), centre[1] + distance * math.sin(angle)


def _bearing(start: Point, end: Point) -> float:
    return math.atan2(end[1] - start[1], end[0] - start[0])


def _colors(scene: Scene, unit: int) -> list[Color]:
    return [tuple(color.to_bytes(3, "big")) for color in scene["colors"][unit].tolist()]


def _has(scene: Scene, unit: int, effect: int) -> bool:
    return bool(scene[f"{b.EFFECTS[effect]}_until"][unit] > scene["tick"])


def _draw_grave(sketch: Sketch, scene: Scene, unit: int) -> None:
    for angle in (math.pi / 4, -math.pi / 4):
        sketch.box(_place(scene, unit), (0.5, 0.1), (*_TEAMS[TEAM[unit]], 0.6), 0.1, angle=angle)


def _draw_focus(sketch: Sketch, scene: Scene, unit: int) -> None:
    if scene["focus"][unit]:
        target, color = BODY_OF[unit, scene["focus"][unit]], (*_TEAMS[TEAM[unit]], 0.85)
        start, end = _place(scene, unit), _place(scene, target)
        angle, ring = _bearing(start, end), RADIUS[target] + 0.4
        for along in np.arange(0.9, math.dist(start, end) - ring, 0.5):
            sketch.box(_around(start, along, angle), (0.14, 0.04), color, angle=angle)
        sketch.disc(end, ring, color, outline=0.06)


def _draw_statue(sketch: Sketch, place: Point, team: int, health: float) -> None:
    x, y = place
    sketch.disc((x + 0.2, y + 0.3), b.STATUE_RADIUS, (*_INK, 0.35))
    sketch.disc(place, b.STATUE_RADIUS, _STONE)
    sketch.disc(place, b.STATUE_RADIUS, _INK, outline=0.08)
    if health > 0:
        sketch.box(place, (0.76, 0.76), _INK, 0.12, angle=math.pi / 4)
        sketch.box(place, (0.68, 0.68), _TEAMS[team], 0.08, angle=math.pi / 4)
        sketch.box(place, (0.32, 0.32), (*_WHITE, 0.65), 0.04, angle=math.pi / 4)
    _draw_bar(sketch, (x, y - b.STATUE_RADIUS - 0.6), 1.5, health / b.STATUE_HEALTH, _TEAMS[team])


def _draw_unit(sketch: Sketch, scene: Scene, unit: int) -> None:
    (x, y), size = (place := _place(scene, unit)), _size(scene, unit)
    angle = math.atan2(scene["facing_y"][unit], scene["facing_x"][unit])
    primary, secondary = _colors(scene, unit)
    lift = 0.15 + 0.25 * max(scene["z"][unit], 0.0)
    sketch.disc((x + 0.6 * lift, y + lift), size, (*_INK, 0.35))
    held = [b.ITEMS[name] for item in scene["items"][unit] if (name := b.ITEM_NAMES[item])]
    for item in held:
        if item.kind == "tail":
            tip = _around(place, 1.45 * size, angle + math.pi)
            sketch.line([place, tip], 0.3 * size, _INK)
            sketch.disc(tip, 0.26 * size, _GREEN if item.heal else _VIOLET)
        elif item.kind == "arms" and item.range > _MELEE_RANGE:
            _draw_limb(sketch, _around(place, 1.2 * size, angle), (0.5, 0.13), angle, _GREY)
        elif item.kind == "arms":
            for side in (-1, 1):
                claw = _around(place, 1.2 * size, angle + side * 0.7)
                _draw_limb(sketch, claw, (0.36, 0.1), angle - side * 0.25, _WHITE)
    sketch.disc(place, size + 0.06, _INK)
    sketch.disc(place, size, primary)
    sketch.disc(_around(place, 0.35 * size, angle + math.pi), 0.4 * size, secondary)
    for side in (-1, 1):
        eye = _around(place, 0.62 * size, angle + side * 0.6)
        sketch.disc(eye, 0.26 * size, _WHITE)
        sketch.disc(_around(eye, 0.08 * size, angle), 0.14 * size, _INK)


def _draw_limb(sketch: Sketch, centre: Point, half_size: Point, angle: float, color: Color) -> None:
    sketch.box(centre, (half_size[0] + 0.05, half_size[1] + 0.05), _INK, 0.12, angle=angle)
    sketch.box(centre, half_size, color, 0.08, angle=angle)


def _draw_effects(sketch: Sketch, scene: Scene, unit: int) -> None:
    place, size, spin = _place(scene, unit), _size(scene, unit), scene["tick"] / 10
    if _has(scene, unit, b.ARMOURED):
        for plate in np.arange(6) * math.tau / 6:
            _draw_limb(sketch, _around(place, size + 0.1, plate), (0.08, 0.28), plate, _RIM)
    for effect, color, room in ((b.SHIELDED, _WHITE, 0.45), (b.LIFTED, _PINK, 0.6)):
        if _has(scene, unit, effect):
            sketch.disc(place, size + room, (*color, 0.25))
            sketch.disc(place, size + room, color, outline=0.07)
    for effect, color, phase in ((b.DAZED, _VIOLET, 0.0), (b.SLOWED, _ICE, 0.6)):
        if _has(scene, unit, effect):
            for star in spin + phase + np.arange(5) * math.tau / 5:
                _draw_limb(sketch, _around(place, size + 0.2, star), (0.1, 0.1), star, color)
    if _has(scene, unit, b.TAUNTED):
        x, y = place[0] + size + 0.55, place[1] - 0.3
        _draw_limb(sketch, (x, y), (0.07, 0.24), 0.0, _GOLD)
        _draw_limb(sketch, (x, y + 0.48), (0.07, 0.07), 0.0, _GOLD)


def _draw_hit(sketch: Sketch, scene: Scene, unit: int) -> None:
    age = (scene["tick"] - scene["landed_at"][unit]) / _FLASH_TICKS
    name = b.ITEM_NAMES[scene["cast_item"][unit]]
    if name is None or not 0 <= age < 1:
        return
    item, color = b.ITEMS[name], (*_HIT_COLORS.get(name, _GOLD), 1 - 0.6 * age)
    start, end = _place(scene, unit), _place(scene, scene["cast_target"][unit])
    if not item.needs_focus:
        for ring in range(3 if item.effect == b.TAUNTED else 1):
            sketch.disc(start, 1.1 + 0.6 * ring + age, color, outline=0.07)
        return
    angle = _bearing(start, end)
    struck = _around(end, -RADIUS[scene["cast_target"][unit]], angle)
    if item.range > _MELEE_RANGE:
        beam, width = [_around(start, 0.9, angle), struck], 0.14 + item.damage / 200
        sketch.line(beam, 2.2 * width, (*color[:3], 0.25))
        sketch.line(beam, width, color)
        sketch.line(beam, width / 3, (*_WHITE, color[3]))
    for ray in angle + np.arange(4) * math.pi / 4:
        sketch.box(struck, (0.35 + item.damage / 120, 0.05), color, 0.05, angle=ray)


def _draw_bars(sketch: Sketch, scene: Scene, unit: int, is_marked: bool) -> None:
    x, y = _place(scene, unit)
    y -= _size(scene, unit) + 0.65
    _draw_bar(sketch, (x, y), 0.65, scene["health"][unit] / b.UNIT_HEALTH, _TEAMS[TEAM[unit]])
    if scene["cast_lands"][unit] < NEVER:
        left = scene["cast_lands"][unit] - scene["tick"]
        whole = max(b.ITEM_TABLE["cast_time"][scene["cast_item"][unit]], left, 1)
        _draw_bar(sketch, (x, y + 0.24), 0.65, 1 - left / whole, _GOLD, thickness=0.05)
    if is_marked:
        sketch.line([(x - 0.25, y - 0.65), (x, y - 0.38), (x + 0.25, y - 0.65)], 0.14, _WHITE)


def _draw_bar(
    sketch: Sketch, centre: Point, half: float, share: float, color: Color, thickness: float = 0.09
) -> None:
    sketch.box(centre, (half + 0.06, thickness + 0.06), _INK, rounding=0.08)
    if share > 0:
        sketch.box((centre[0] - half * (1 - share), centre[1]), (half * share, thickness), color)


def _write_captions(picture: Array, scene: Scene, marked_unit: int, max_ticks: int) -> None:
    seconds_left = max(max_ticks - scene["tick"], 0) / b.SECOND
    write(picture, f"{seconds_left:.1f} s", (WIDTH / 2, _CLOCK_ROW), 16, _WHITE)
    for unit in range(UNITS):
        team, row = divmod(unit, TEAM_SIZE)
        centre, is_alive = WIDTH * (0.25 + 0.5 * team), scene["health"][unit] > 0
        hitpoints = f"{math.ceil(scene['health'][unit])}"
        color = _WHITE if unit == marked_unit else _TEAMS[team]
        write(picture, hitpoints, (centre - 165, _ROSTER_ROWS[row]), 13, color)
        for slot, item in enumerate(scene["items"][unit]):
            is_ready = is_alive and scene["ready_at"][unit, slot] <= scene["tick"]
            place = centre - 108 + 106 * slot, _ROSTER_ROWS[row]
            write(
                picture, b.ITEM_NAMES[item] or "-", place, 13, _TEAMS[team] if is_ready else _STONE
            )

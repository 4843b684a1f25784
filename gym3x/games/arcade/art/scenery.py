"""The painters of backdrops: landscapes, space, water and floors."""

import math
from collections.abc import Callable

import numpy as np

from gym3x.games.arcade.art.pen import Color, hsv, shade
from gym3x.games.arcade.art.scene import WIDTH, Scene
from gym3x.types_np import Array

_SKIES = ((0.6, 0.52), (0.68, 0.03), (0.63, 0.85), (0.55, 0.42), (0.76, 0.93), (0.6, 0.08))
_RANGES = 3


def _saw(x: Array) -> Array:
    """From 0 at whole numbers to 1 halfway between."""
    return np.asarray(2 * np.abs(x - np.round(x)))


def _landscape(s: Scene, hue: float, outline: Callable[[int], Array]) -> list[Array]:
    """A sky, then ranges from far to near. Returns how far below each one's outline a point is."""
    high, low = _SKIES[s.rng.integers(len(_SKIES))]
    haze = s.color(low, 0.55, 0.8)
    s.paint(haze)
    s.paint(s.color(high, 0.85, s.between(0.35, 0.8)), 1.7 * s.y - 0.55)
    to_moon = s.distance_to(s.between(0, WIDTH), s.between(0.7, 0.85))
    s.paint((235, 235, 245), 0.5 * s.inside(0.07 - to_moon) + 0.3 * np.exp(-9 * to_moon))
    s.paint(shade(haze, 0.6), np.clip(2.2 * s.noise(2, 7, 4) - 0.6, 0, 0.6) * (2 * s.y - 0.7))
    depths: list[Array] = []
    for near in range(_RANGES):
        depth = 0.56 - 0.14 * near + outline(near) - s.y
        land = s.color(hue, 0.65, 0.46 - 0.1 * near)
        mist = np.add(land, np.subtract(haze, land) * (0.4 - 0.19 * near))
        covered = s.inside(depth)
        s.paint(tuple(mist), covered)
        s.light(covered * (0.1 * s.noise(6, 8, 3) + 0.3 * np.exp(-14 * np.abs(depth)) - 0.1))
        depths = [*[np.where(depth > 0, -1, far) for far in depths], depth]
    return depths


def hills(s: Scene) -> None:
    _landscape(s, s.between(0.25, 0.5), lambda near: 0.08 * s.skyline(2 + near, 2))


def mountains(s: Scene) -> None:
    def peaks(near: int) -> Array:
        ridge = _saw(s.x * (1.5 + near / 2) + s.between(0, 1))
        return 0.2 * ridge - 0.08 + 0.06 * s.skyline(3, 4)

    far, *_ = _landscape(s, s.between(0.55, 0.8), peaks)
    s.paint((230, 235, 255), 0.6 * s.inside(far) * s.inside(s.y - 0.6 + 0.02 * s.skyline(16)))


def forest(s: Scene) -> None:
    def firs(near: int) -> Array:
        trees = s.x * (15 - 3 * near)
        tops = _saw(trees) * (0.13 + 0.05 * s.per_cell(trees)) + 0.012 * _saw(7 * trees)
        return tops - 0.05 + 0.05 * s.skyline(2)

    _landscape(s, s.between(0.3, 0.52), firs)


def city(s: Scene) -> None:
    depths = _landscape(s, s.between(0.58, 0.85), lambda n: 0.11 * s.per_cell(s.x * (8 - 2 * n)))
    across, up = s.x * 24, s.y * 20
    panes = s.inside((_saw(across) - 0.55) / 48) * s.inside((_saw(up) - 0.5) / 40)
    for depth in depths:
        s.paint((215, 180, 110), 0.45 * panes * (s.per_cell(across, up) > 0.2) * (depth > 0.03))


def dunes(s: Scene) -> None:
    def mesas(near: int) -> Array:
        return np.asarray(0.08 * np.tanh((7 - 3 * near) * s.skyline(3, 2)))

    far, *_ = _landscape(s, s.between(0.0, 0.1), mesas)
    s.light(0.1 * (far > 0) * np.sin(90 * s.y + 2 * s.noise(3, 2)))


def nebula(s: Scene) -> None:
    hue = s.between(0.45, 1.0)
    s.paint(s.color(hue, 0.8, 0.14))
    for turn in (0.0, 0.13, -0.16):
        glow = np.clip(0.6 * s.noise(2, 2, 5) + 0.2, 0, 1)
        s.paint(s.color(hue + turn, 0.85, 0.62), glow**1.4)
    s.light(0.22 * s.noise(5, 5, 3))
    x, y, radius = s.between(0.3, 1.7), s.between(0.25, 0.75), s.between(0.12, 0.22)
    globe = s.inside(radius - s.distance_to(x, y))
    s.paint(s.color(hue + s.between(0.2, 0.8), 0.5, 0.4), globe)
    night = np.clip(s.distance_to(x - radius / 2, y + radius / 2) / radius, 0, 1.6)
    s.light(globe * (0.25 + 0.16 * s.noise(2, 16, 2) - 0.55 * night))
    s.glints = 150 * (1 - globe) * s.dots(130, 0.003)


def _ripples(s: Scene, color: Color, across: int, up: int, strength: Array | float) -> None:
    s.paint(color, strength * np.exp(-7 * np.abs(s.noise(across, up, 2))))


def reef(s: Scene) -> None:
    hue = s.between(0.47, 0.62)
    s.paint(s.color(hue + 0.05, 0.9, 0.26))
    s.paint(s.color(hue, 0.85, s.between(0.5, 0.75)), s.y + 0.16 * s.noise(3, 3, 4))
    s.light(0.22 * s.y * np.sin(math.tau * (3 * s.x + s.y)) * np.sin(math.tau * (s.x + s.y / 3)))
    _ripples(s, hsv(hue, 0.4, 0.9), 5, 9, 0.3 * s.y**2)
    for near in range(_RANGES):
        floor = 0.3 - 0.1 * near + 0.07 * s.skyline(3, 3)
        stalks = (s.x + 0.012 * np.sin(30 * s.y + near)) % WIDTH * (13 - 2 * near)
        reach = floor + 0.4 * s.per_cell(stalks) - 0.08 - s.y
        weed = s.inside(np.minimum((_saw(stalks) - 0.72) / 24, reach))
        s.paint(s.color(s.between(0.3, 0.5), 0.8, 0.36), 0.75 * weed)
        bed = s.inside(floor - s.y)
        s.paint(s.color(hue + near * s.between(0, 0.15), 0.6, 0.3), 0.85 * bed)
        s.light(0.22 * bed * s.noise(9, 11, 2))
    s.paint((200, 230, 240), 0.4 * s.dots(40, 0.005))


def waves(s: Scene) -> None:
    hue = s.between(0.5, 0.62)
    s.paint(s.color(hue + 0.03, 0.9, 0.32))
    s.paint(s.color(hue - 0.03, 0.85, 0.55), 0.45 + 0.5 * s.noise(2, 2, 4))
    s.light(0.15 * np.sin(math.tau * 9 * s.y + 3 * s.noise(4, 3, 2)))
    _ripples(s, hsv(hue, 0.35, 0.8), 5, 11, 0.2)


def _floor(s: Scene, hue: float, saturation: float) -> None:
    s.paint(s.color(hue, saturation, s.between(0.28, 0.4)))
    s.paint(s.color(hue + 0.08, saturation, 0.3), 0.4 + 0.6 * s.noise(2, 2, 3))
    s.light(0.1 * s.noise(8, 8, 3))


def meadow(s: Scene) -> None:
    _floor(s, s.between(0.2, 0.42), 0.7)
    s.light(0.16 * s.noise(24, 9, 2))
    s.paint(s.color(s.between(0, 1), 0.4, 0.55), 0.7 * s.dots(60, 0.006))


def cobbles(s: Scene) -> None:
    _floor(s, s.between(0, 1), 0.3)
    depth, tone = s.cells(int(s.rng.integers(5, 10)))
    s.light(0.13 * tone - 0.4 * np.exp(-70 * depth))


def _courses(s: Scene, across: int, up: int) -> None:
    """Staggered slabs, so many to a frame each way."""
    rows = s.y * up
    columns = (s.x * across + np.floor(rows) % 2 / 2) % (WIDTH * across)
    joints = np.minimum(_saw(columns) / across, _saw(rows) / up)
    s.light(0.14 * s.per_cell(columns, rows) - 0.45 * np.exp(-70 * joints))


def planks(s: Scene) -> None:
    _floor(s, s.between(0.0, 0.08), 0.6)
    s.light(0.13 * s.noise(2, 30, 2))
    _courses(s, 2, 2 * int(s.rng.integers(3, 6)))


def paving(s: Scene) -> None:
    _floor(s, s.between(0.45, 0.95), 0.45)
    count = 2 * int(s.rng.integers(2, 5))
    _courses(s, count, count)


def sand(s: Scene) -> None:
    _floor(s, s.between(-0.05, 0.1), 0.5)
    s.light(0.14 * np.sin(math.tau * (8 * s.y + 2 * s.x) + 4 * s.noise(3, 3, 2)))
    s.light(-0.5 * s.dots(50, 0.008))


def abstract(s: Scene) -> None:
    s.paint(hsv(s.between(0, 1), 0.6, 0.3))
    for _ in range(4):
        across, up = s.rng.integers(1, 9, 2)
        patches = s.per_cell(s.x * across, s.y * up) > 0.2
        s.paint(hsv(s.between(0, 1), 0.7, s.between(0.2, 0.55)), 0.7 * patches)

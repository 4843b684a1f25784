"""Water, from within and from above: sunlit, or deep and dark."""

import math

import numpy as np

from gym3x.games.arcade.art.scenery.scene import Scene, length, saw
from gym3x.types_np import Array


def _ripples(s: Scene, hue: float, across: int, up: int, strength: Array | float) -> None:
    s.paint(s.color(hue, 0.5, 1.0), strength * np.exp(-7 * np.abs(s.noise(across, up, 2))))


def _water(s: Scene) -> float:
    """Shafts of light from a rippling surface. Returns the hue."""
    hue = s.between(0.46, 0.63)
    s.paint(s.color(hue + 0.04, 1.0, 0.15))
    s.paint(s.color(hue - 0.03, 1.0, s.between(0.6, 0.9)), s.y + 0.16 * s.noise(3, 3, 4))
    s.light(0.3 * s.y * np.sin(math.tau * (3 * s.x + s.y)) * np.sin(math.tau * (s.x + s.y / 3)))
    _ripples(s, hue, 5, 9, 0.7 * s.y**3)
    s.paint(s.color(hue, 0.3, 1.0), 0.7 * s.dots(40, 0.005))
    return hue


def _bed(s: Scene, hue: float, level: float, depth: Array) -> None:
    s.fill(s.color(hue, 0.7, level), depth)
    s.light(0.25 * (depth > 0) * s.noise(9, 11, 2))


def reef(s: Scene) -> None:
    hue = _water(s)
    _bed(s, hue, 0.15, 0.3 + 0.12 * s.skyline(2, 3) - s.y)
    for count in (4, 6):
        across, size = s.row_of(count)
        up = s.y - 0.3 / count
        fronds = saw(2.5 * np.arctan2(across, up))
        coral = (0.5 + 0.5 * size) / count * (0.7 + 0.6 * fronds) - length(across, 0.6 * up)
        s.fill(s.color(s.between(0.75, 1.12), 0.8, 0.3 if s.is_light else 0.6), coral)
    _bed(s, 0.12, 0.75, 0.08 + 0.04 * s.skyline(3) - s.y)


def kelp(s: Scene) -> None:
    hue = _water(s)
    for near in range(3):
        across, size = s.row_of(13 - 3 * near, 0.022 * np.sin(14 * s.y + 2 * near))
        width = 0.008 + 0.022 * saw(7 * s.y + size)
        color = s.color(hue - 0.1 * near - 0.05, 0.8, 0.35 - 0.15 * near)
        s.fill(color, np.minimum(width - across, 0.3 + 0.7 * size - s.y))
    _bed(s, hue - 0.2, 0.1, 0.07 + 0.05 * s.skyline(4, 2) - s.y)


def ruins(s: Scene) -> None:
    hue = _water(s)
    across, size = s.row_of(6)
    arches = np.minimum(length(across, (s.y - 0.42).clip(0, 1)) - 0.12, 0.62 - s.y)
    s.fill(s.color(hue, 0.7, 0.15), np.minimum(arches, 0.25 + size + 0.1 * s.skyline(9) - s.y))
    across, size = s.row_of(5)
    pillars = np.minimum(0.045 - across, 0.2 + 0.4 * size + 0.03 * s.skyline(16) - s.y)
    s.fill(s.color(0.13, 0.35, 0.8), pillars)
    s.light(-0.4 * (pillars > 0) * saw(32 * across))
    _bed(s, hue - 0.25, 0.4, 0.1 + 0.05 * s.skyline(3, 2) - s.y)


def trench(s: Scene) -> None:
    hue = _water(s)
    ridge, turn = s.skyline(2), s.between(0.05, 0.15)
    for near in range(3):
        cliffs = 0.45 - 0.2 * near + 0.5 * ridge + 0.09 * s.noise(4, 7, 2) - s.y
        _bed(s, hue + turn * (near + 1), 0.35 - 0.15 * near, cliffs)


def ice(s: Scene) -> None:
    hue = _water(s)
    for near in range(2):
        across, size = s.row_of(7 - 2 * near)
        depth = s.y - 0.93 + np.maximum(0.6 * size - 2.2 * across, 0) + 0.04 * s.skyline(8, 2)
        s.fill(s.color(hue, 0.5, 0.7 + 0.3 * near), depth)
        s.light(-0.3 * (depth > 0) * saw(8 * across + 2 * s.y))


def waves(s: Scene) -> None:
    hue = s.between(0.5, 0.68)
    s.paint(s.color(hue + 0.03, 0.9, 0.2))
    s.paint(s.color(hue - 0.03, 0.9, 0.6), 0.45 + 0.5 * s.noise(2, 2, 4))
    swell = np.sin(math.tau * (s.whole(4, 8) * s.y + s.whole(-2, 2) * s.x) + 3 * s.noise(4, 3, 2))
    s.light(0.25 * swell)
    _ripples(s, hue, 5, 11, 0.35 + 0.3 * swell)


def shoals(s: Scene) -> None:
    hue, height = s.between(0.48, 0.58), s.noise(2, 2, 4)
    s.paint(s.color(hue + 0.07, 1.0, 0.1))
    s.paint(s.color(hue - 0.04, 0.9, 0.55), 2 * height + 0.8)
    s.paint(s.color(0.14, 0.6, 0.85), 3 * height - 0.8)
    _ripples(s, hue, 8, 8, 0.4)


def lagoon(s: Scene) -> None:
    hue = s.between(0.35, 0.8)
    s.paint(s.color(hue, 0.8, 0.5))
    s.paint(s.color(hue + 0.12, 0.8, 0.25), 0.4 + s.noise(2, 2, 3))
    depth, tone = s.cells(s.whole(5, 8))
    s.light(0.1 * tone + 0.1 * s.noise(12, 12))
    s.paint(s.color(hue, 0.4, 0.95), 0.7 * np.exp(-50 * depth))


FROM_WITHIN = (reef, kelp, ruins, trench, ice)
FROM_ABOVE = (waves, shoals, lagoon)

"""Places seen from the side, by day or by night."""

import math
from collections.abc import Callable

import numpy as np

from gym3x.games.arcade.art.pen import Color
from gym3x.games.arcade.art.scenery.scene import WIDTH, Scene, length, saw
from gym3x.types_np import Array

# The hues overhead and at the horizon.
_DAYS = ((0.57, 0.5), (0.6, 0.14), (0.92, 0.13), (0.48, 0.2), (0.72, 0.98), (0.07, 0.15))
_NIGHTS = ((0.64, 0.55), (0.7, 0.98), (0.66, 0.84), (0.58, 0.42), (0.8, 0.04), (0.62, 0.68))
_RANGES = 3


def _sky(s: Scene) -> Color:
    """With a sun and clouds, or a moon and stars. Returns the colour of the horizon."""
    high, low = (_DAYS if s.is_light else _NIGHTS)[s.whole(0, len(_DAYS) - 1)]
    haze = s.color(low, 1.0, 0.92 if s.is_light else s.between(0.55, 0.9))
    s.paint(haze)
    s.paint(s.color(high, 1.0, s.between(0.35, 0.6) if s.is_light else 0.1), 1.7 * s.y - 0.6)
    to_sun = s.distance_to(s.between(0, WIDTH), s.between(0.65, 0.85))
    glow = s.color(0.14, 0.9, 1.0) if s.is_light else s.color(0.6, 0.55, 1.0)
    s.paint(glow, s.inside(0.08 - to_sun) + np.exp(-14 * to_sun))
    if s.is_light:
        s.paint(s.color(low, 0.2, 1.0), (4 * s.noise(2, 7, 3) - 1.2).clip(0, 1) * (3 * s.y - 1.3))
    else:
        s.stars = s.dots(50, 0.003) * (4 * s.y - 2.8).clip(0, 1)
    return haze


def _landscape(s: Scene, hue: float, outline: Callable[[int], Array]) -> list[Array]:
    """A sky, then ranges from far to near. Returns how far below each one's outline a point is."""
    haze, horizon, grain = _sky(s), s.between(0.42, 0.58), 0.1 * s.noise(6, 8, 2)
    depths: list[Array] = []
    for near in range(_RANGES):
        depth = horizon - 0.15 * near + outline(near) - s.y
        land = s.color(hue - 0.03 * near, 0.7, 0.36 - 0.13 * near)
        s.fill(tuple(np.add(land, np.subtract(haze, land) * (0.3 - 0.15 * near))), depth)
        s.light((depth > 0) * (grain + 0.3 * np.exp(-14 * np.abs(depth))))
        depths = [*[np.minimum(far, -depth) for far in depths], depth]
    return depths


def hills(s: Scene) -> None:
    _landscape(s, s.between(0.27, 0.42), lambda near: 0.09 * s.skyline(1 + near, 2))
    across, size = s.row_of(s.whole(4, 7))
    crown = 0.16 + 0.2 * size
    s.fill(s.color(0.07, 0.5, 0.0), np.minimum(0.012 - across, crown - s.y))
    leaves = 0.06 + 0.05 * size - length(across, s.y - crown) + 0.015 * s.noise(12, 12)
    s.fill(s.color(s.between(0.0, 0.45), 0.8, 0.05 if s.is_light else 0.55), leaves)


def mountains(s: Scene) -> None:
    def peaks(near: int) -> Array:
        ridge = saw(s.x * (1 + near / 2) + s.between(0, 1))
        return (0.34 - 0.07 * near) * ridge - 0.1 + 0.06 * s.skyline(3, 4)

    far, *_ = _landscape(s, s.between(0.55, 0.85), peaks)
    s.fill(s.color(0.6, 0.2, 1.0), np.minimum(far, s.y - 0.6 + 0.025 * s.skyline(12)))


def forest(s: Scene) -> None:
    def firs(near: int) -> Array:
        across, size = s.row_of(22 - 6 * near)
        return 0.05 + 0.16 * size - 3.2 * across + 0.015 * saw(60 * across) + 0.05 * s.skyline(2)

    _landscape(s, s.between(0.33, 0.52), firs)


def city(s: Scene) -> None:
    depths = _landscape(s, s.between(0.55, 1.05), lambda n: 0.36 * s.row_of(16 - 3 * n)[1] - 0.12)
    across, up = s.x * 16, s.y * 16
    panes = s.inside((0.5 - saw(across + 0.25)) / 32) * s.inside((0.5 - saw(up + 0.25)) / 32)
    is_wall = np.maximum.reduce(depths) > 0.02
    s.paint(s.color(0.13, 0.8, 0.95), 0.8 * panes * (s.per_cell(across, up) > 0) * is_wall)


def canyon(s: Scene) -> None:
    def mesas(near: int) -> Array:
        return np.asarray(0.14 * np.tanh((9 - 3 * near) * s.skyline(3, 2)))

    depths = _landscape(s, s.between(0.03, 0.1), mesas)
    s.light(0.18 * (np.maximum.reduce(depths) > 0) * np.sin(80 * s.y + 2 * s.noise(3, 2)))


def pyramids(s: Scene) -> None:
    _sky(s)
    hue = s.between(0.07, 0.13)
    for _ in range(3):
        across, top = s.offsets_from(s.between(0, WIDTH), 0)[0], s.between(0.5, 0.75)
        depth = top - s.y - np.abs(across)
        s.fill(s.color(hue, 0.8, 0.55), depth)
        s.fill(s.color(hue - 0.04, 0.6, 0.1), np.minimum(depth, across - 0.3 * (top - s.y)))
    for near in range(2):
        depth = 0.3 - 0.15 * near + 0.06 * s.skyline(2) - s.y
        s.fill(s.color(hue, 0.8, 0.65 - 0.3 * near), depth)
        s.light(0.15 * (depth > 0) * np.sin(90 * depth))


def castle(s: Scene) -> None:
    _sky(s)
    hue = s.between(0.5, 1.1)
    for near in range(2):
        stone = s.color(hue, 0.4, 0.45 - 0.35 * near)
        across, size = s.row_of(7 - 2 * near)
        top, radius = 0.42 - 0.14 * near + 0.25 * size, 0.05 + 0.02 * near
        s.fill(stone, 0.34 - 0.18 * near + 0.035 * (saw(12 * s.x) > 0.5) - s.y)
        s.fill(stone, np.minimum(radius - across, top - s.y))
        roof = np.minimum(s.y - top, radius + 0.02 - across - (s.y - top) / 2)
        s.fill(s.color(hue + 0.35, 0.8, 0.15), roof)
        s.fill(s.color(0.13, 0.8, 0.9), 0.018 - length(across, (s.y - top + 0.08) / 2))


def clouds(s: Scene) -> None:
    _sky(s)
    hue = s.between(0.55, 1.05)
    for near in range(4):
        across, size = s.row_of(8 - near)
        billows = np.sqrt(np.maximum((0.11 + 0.06 * size) ** 2 - across**2, 0))
        depth = 0.44 - 0.17 * near + billows + 0.06 * s.skyline(1) - s.y
        covered = s.inside(depth)
        s.paint(s.color(hue, 0.4, 1.0 if s.is_light else 0.7 - 0.12 * near), covered)
        s.paint(s.color(hue, 0.8, 0.5 if s.is_light else 0.05), covered * 4.5 * depth)


def coast(s: Scene) -> None:
    haze, horizon = _sky(s), s.between(0.35, 0.5)
    s.fill(s.color(s.between(0.25, 0.45), 0.5, 0.1), horizon + 0.2 * s.skyline(2, 3) - s.y)
    sea = s.inside(horizon - s.y)
    s.paint(s.color(s.between(0.48, 0.6), 1.0, 0.25), sea)
    s.paint(haze, sea * (s.noise(4, 24, 2) - 0.1) * 2 * s.y)
    shore = 0.1 + 0.09 * s.skyline(1, 2) - s.y
    s.fill(s.color(0.5, 0.2, 1.0), shore + 0.02)
    s.fill(s.color(0.12, 0.7, 0.6), shore)


def glacier(s: Scene) -> None:
    _sky(s)
    for hue in (0.4, s.between(0.5, 0.95)):
        above = s.y - s.between(0.5, 0.7) - 0.14 * s.skyline(1, 2)
        curtain = np.exp(-np.maximum(7 * above, -40 * above)) * (0.8 + 0.3 * s.skyline(14))
        s.paint(s.color(hue, 1.0, 0.55 if s.is_light else 1.0), curtain)
    for near in range(_RANGES):
        across, size = s.row_of(9 - 2 * near)
        depth = 0.3 - 0.13 * near + 0.16 * size - 0.9 * across - s.y
        s.fill(s.color(0.55, 0.7, 0.5 + 0.2 * near), depth)
        s.light(0.3 * (depth > 0) * (saw(9 * across + 2 * depth) - 0.8))


def _interior(s: Scene, hue: float) -> None:
    """A glow across the middle, to set shapes against."""
    s.paint(s.color(hue + 0.08, 0.9, 0.55 if s.is_light else 0.2))
    s.paint(s.color(hue, 1.0, 0.9), 1.1 - 2.4 * np.abs(s.y - 0.5) + 0.35 * s.noise(3, 2, 3))


def cavern(s: Scene) -> None:
    hue = s.between(0, 1)
    _interior(s, hue)
    for near in range(_RANGES):
        rock = s.color(hue + 0.06 * near, 0.7, (0.55, 0.3, 0.05)[near])
        for height in (s.y, 1 - s.y):
            across, size = s.row_of(15 - 4 * near)
            spikes = np.maximum(0.42 * size - 4 * across, 0.04 * s.skyline(4))
            s.fill(rock, 0.22 - 0.08 * near + spikes - height)


def toadstools(s: Scene) -> None:
    hue = s.between(0.2, 0.9)
    _interior(s, hue)
    spots = s.dots(70, 0.018) > 0.35
    for near in range(2):
        across, size = s.row_of(7 - 3 * near, 0.02 * np.sin(7 * s.y))
        rim, radius = 0.25 + (0.5 - 0.2 * near) * size, 0.13 + 0.08 * near
        s.fill(s.color(hue + 0.1, 0.4, 0.3), np.minimum(radius / 5 - across, rim - s.y))
        cap = s.inside(np.minimum(radius - length(across, 1.3 * (s.y - rim)), s.y - rim))
        s.paint(s.color(hue + s.between(0.25, 0.6), 0.9, 0.4 - 0.3 * near), cap)
        s.paint(s.color(hue, 0.3, 0.85), cap * spots)
    s.fill(s.color(hue, 0.7, 0.05), 0.08 + 0.05 * s.skyline(3, 4) - s.y)


def jungle(s: Scene) -> None:
    hue = s.between(0.08, 0.45)
    _interior(s, hue)
    for near in range(_RANGES):
        color = s.color(hue + 0.05 * near, 0.75, (0.55, 0.3, 0.05)[near])
        across, size = s.row_of(11 - 3 * near, 0.025 * np.sin(math.tau * s.y + 2 * near))
        s.fill(color, 0.008 + 0.03 * size + 0.3 * (s.y - 0.5) ** 4 - across)
        s.fill(color, np.abs(s.y - 0.45) - 0.26 - 0.08 * near + 0.08 * s.noise(5, 5, 2))


PAINTERS = (
    hills, mountains, forest, city, canyon, pyramids, castle, clouds, coast, glacier, cavern,
    toadstools, jungle,
)  # fmt: skip

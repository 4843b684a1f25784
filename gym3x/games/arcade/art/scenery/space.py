"""Space: in the dark, or within glowing gas."""

import math

import numpy as np

from gym3x.games.arcade.art.scenery.scene import WIDTH, Scene, length
from gym3x.types_np import Array


def _hue(s: Scene) -> float:
    """Dark oranges and yellows would be brown."""
    return s.between(0.45, 1.15) if s.is_light else s.between(0.55, 0.85)


def _void(s: Scene, clouds: int) -> float:
    """Stars, and so many clouds of gas. Returns the hue."""
    hue = _hue(s)
    s.paint(s.color(hue, 0.9, s.between(0.45, 0.75) if s.is_light else s.between(0.0, 0.15)))
    for turn, level in ((0.1, 0.9), (-0.14, 0.3 if s.is_light else 0.6), (0.3, 0.75))[:clouds]:
        s.paint(s.color(hue + turn, 1.0, level), (0.3 * clouds * s.noise(2, 2, 4) + 0.1))
    s.light(0.2 * s.noise(7, 7, 2))
    s.stars = s.dots(110, 0.003)
    return hue


def _globe(s: Scene, x: float, y: float, radius: float, hue: float, pattern: Array) -> Array:
    """A planet with a second colour where `pattern` is above 0. Returns its mask."""
    globe = s.inside(radius - s.distance_to(x, y))
    s.paint(s.color(hue, 0.9, 0.3 if s.is_light else 0.7), globe)
    s.paint(s.color(hue - 0.17, 0.7, 0.9), globe * 3 * pattern)
    night = (s.distance_to(x - radius / 2, y + radius / 2) / radius - 0.7).clip(0, 0.9)
    s.paint(s.color(hue + 0.08, 0.7, 0.03), globe * night)
    s.stars *= 1 - globe
    return globe


def _tilted(s: Scene, x: float, y: float, flatness: float) -> tuple[Array, Array]:
    """Places in a disc round a point, which is seen at a slant."""
    across, up = s.offsets_from(x, y)
    return across, (up + s.between(-0.35, 0.35) * across) * flatness


def nebula(s: Scene) -> None:
    hue = _void(s, 3)
    s.paint(s.color(hue, 0.6, 0.0), 0.8 * np.exp(-9 * np.abs(s.noise(1, 2, 4))))


def ringed_planet(s: Scene) -> None:
    hue = _void(s, 1) + s.between(0.3, 0.6)
    x, y, radius = s.between(0, WIDTH), s.between(0.35, 0.65), s.between(0.2, 0.28)
    globe = _globe(s, x, y, radius, hue, 0.4 * s.noise(1, 18, 2))
    across, up = _tilted(s, x, y, 3.5)
    out = length(across, up) / radius
    rings = s.inside((0.45 - np.abs(out - 1.8)) / 16) * (0.7 + 0.3 * np.sin(16 * out))
    s.paint(s.color(hue + 0.1, 0.6, 0.05 if s.is_light else 0.95), rings * (1 - globe * (up > 0)))
    _globe(s, x + 1, s.between(0, 1), 0.13, hue + 0.3, 0.3 * s.noise(9, 9))


def living_planet(s: Scene) -> None:
    _void(s, 1)
    x, y, hue = s.between(0, WIDTH), s.between(0, 1), s.between(0.45, 0.65)
    s.paint(s.color(hue, 0.8, 1.0), 12 * (0.49 - s.distance_to(x, y)))
    globe = _globe(s, x, y, 0.42, hue, 2 * s.noise(5, 5, 3))
    s.paint(s.color(hue, 0.1, 1.0), globe * (s.noise(3, 10, 2) - 0.3))
    _globe(s, x + 1, y + 0.4, 0.16, s.between(0, 1), 0.3 * s.noise(9, 9))


def galaxies(s: Scene) -> None:
    hue = _void(s, 1)
    for x, radius in ((0.5, 0.6), (1.5, 0.38)):
        across, up = _tilted(s, x, s.between(0, 1), s.between(1.5, 2.0))
        out = length(across, up) / radius
        arms = np.sin(2 * np.arctan2(up, across) + 11 * np.sqrt(out)) + 0.5 * s.noise(10, 10)
        color = s.color(hue + s.between(0.2, 0.7), 1.0, 0.05 if s.is_light else 0.9)
        s.paint(color, (1 - out).clip(0, 1) * (1.2 + 1.5 * arms))
        s.paint(s.color(0.12, 0.6, 1.0), 1.6 - 7 * out)


def sun(s: Scene) -> None:
    _void(s, 2)
    across, up = s.offsets_from(s.between(0, WIDTH), s.between(0, 1))
    out, hue = length(across, up), s.between(-0.05, 0.1)
    flares = 0.04 * np.sin(s.whole(9, 15) * np.arctan2(up, across)) + 0.04 * s.noise(6, 6, 2)
    s.paint(s.color(hue - 0.04, 1.0, 0.4 if s.is_light else 0.75), 7 * (0.44 - out + flares))
    disc = s.inside(0.25 - out)
    s.paint(s.color(hue + 0.05, 1.0, 0.9) if s.is_light else s.color(hue, 1.0, 0.03), disc)
    s.light(0.25 * disc * s.noise(14, 14))
    s.stars *= out > 0.4


def gas_giant(s: Scene) -> None:
    """So near that its belts fill the view."""
    hue, (across, up) = _hue(s), s.offsets_from(s.between(0, WIDTH), s.between(0, 1))
    storm = np.exp(-((length(across, 1.6 * up) / 0.24) ** 2))
    latitude = math.tau * (s.y + 0.045 * s.noise(3, 4, 4) + 0.5 * storm)
    s.paint(s.color(hue, 0.9, 0.85 if s.is_light else 0.1))
    for turn, level, belts in ((0.08, 0.45, 2), (-0.1, 0.2, 3), (0.15, 0.8, 7)):
        s.paint(s.color(hue + turn, 0.8, level), np.sin(belts * latitude + s.between(0, 6)) - 0.15)


PAINTERS = (nebula, ringed_planet, living_planet, galaxies, sun, gas_giant)

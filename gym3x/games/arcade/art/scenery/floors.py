"""Floors, seen from above. Their patterns are quiet, since walls and small things lie on them."""

import math

import numpy as np

from gym3x.games.arcade.art.scenery.scene import WIDTH, Scene, length, saw


def _floor(s: Scene, hue: float, vividness: float) -> None:
    level = s.between(0.4, 0.75) if s.is_light else s.between(0.4, 0.6)
    s.paint(s.color(hue, vividness, level))
    s.paint(s.color(hue + 0.06, vividness, level - 0.1), 0.4 + 0.6 * s.noise(2, 2, 3))
    s.light(0.12 * s.noise(8, 8, 3))


def _courses(s: Scene, across: int, up: int) -> None:
    """Staggered slabs, so many to a frame each way."""
    rows = s.y * up
    columns = (s.x * across + np.floor(rows) % 2 / 2) % (WIDTH * across)
    joints = np.minimum(saw(columns) / across, saw(rows) / up)
    s.light(0.18 * s.per_cell(columns, rows) - 0.55 * np.exp(-60 * joints))


def meadow(s: Scene) -> None:
    _floor(s, s.between(0.18, 0.4), 0.75)
    s.paint(s.color(0.11, 0.6, 0.6), 4 * s.noise(2, 2, 3) - 1.6)
    s.light(0.2 * s.noise(24, 9, 2))
    s.paint(s.color(s.between(0, 1), 0.4, 0.9), 0.7 * s.dots(60, 0.006))


def cobbles(s: Scene) -> None:
    _floor(s, s.between(0, 1), 0.35)
    depth, tone = s.cells(s.whole(4, 9))
    s.light(0.18 * tone - 0.55 * np.exp(-60 * depth))


def planks(s: Scene) -> None:
    _floor(s, s.between(0.03, 0.09), 0.7)
    s.light(0.16 * s.noise(2, 30, 2))
    _courses(s, 2, 2 * s.whole(3, 5))


def paving(s: Scene) -> None:
    _floor(s, s.between(0.45, 0.95), 0.6)
    count = 2 * s.whole(2, 4)
    _courses(s, count, count)


def sand(s: Scene) -> None:
    _floor(s, s.between(0.06, 0.12) if s.is_light else s.between(0.7, 0.95), 0.75)
    s.light(0.22 * np.sin(math.tau * (8 * s.y + s.whole(-3, 3) * s.x) + 4 * s.noise(3, 3, 2)))
    s.light(-0.5 * s.dots(50, 0.008))


def chequers(s: Scene) -> None:
    hue, count = s.between(0.3, 1.0), s.whole(2, 4)
    _floor(s, hue, 0.6)
    diamonds = s.inside((saw(count * s.x) - saw(count * s.y)) / (3 * count))
    s.paint(s.color(hue + 0.12, 0.6, 0.9 if s.is_light else 0.12), 0.7 * diamonds)


def carpet(s: Scene) -> None:
    hue, count = s.between(0.4, 1.0), s.whole(2, 3)
    _floor(s, hue, 0.75)
    across, up = saw(count * s.x), saw(count * s.y)
    petals = 0.12 * np.cos(4 * s.whole(1, 3) * np.arctan2(up, across))
    rosettes = np.sin(11 * length(across, up) * (1 + petals))
    s.paint(
        s.color(hue + s.between(0.1, 0.25), 0.6, 0.95 if s.is_light else 0.7),
        (2 * rosettes).clip(0, 0.7),
    )


def marble(s: Scene) -> None:
    hue = s.between(0.35, 0.65)
    _floor(s, hue, 0.55)
    for level in (0.95, 0.1):
        s.paint(s.color(hue, 0.5, level), 0.7 * np.exp(-10 * np.abs(s.noise(2, 2, 4))))


def abstract(s: Scene) -> None:
    s.paint(s.color(s.between(0, 1), 0.7, 0.5))
    for _ in range(4):
        patches = s.per_cell(s.x * s.whole(1, 8), s.y * s.whole(1, 8)) > 0.2
        s.paint(s.color(s.between(0, 1), 0.8, s.between(0.2, 0.8)), 0.7 * patches)


PAINTERS = (meadow, cobbles, planks, paving, sand, chequers, carpet, marble)

"""Shots, blasts and gauges."""

import functools

from gym3x.games.arcade.art.pen import (
    CLEAR,
    CYAN,
    INK,
    ORANGE,
    PINK,
    RED,
    STEEL,
    WHITE,
    YELLOW,
    Color,
    Pen,
    pick,
    shade,
)
from gym3x.games.arcade.art.sprite import Sprite

BAR_STEPS = 32


def blast_sprite(size: float, steps: int) -> Sprite:
    def blast(pen: Pen, look: int, pose: int) -> None:
        age = pose / steps
        for color, share in ((RED, 1.0), (ORANGE, 0.8), (YELLOW, 0.58), (WHITE, 0.32)):
            radius = share * (34 + 20 * age)
            pen.star(color, 9, radius, 0.66 * radius, age)
        pen.oval(CLEAR, 50, 50, 44 * age**2)

    return Sprite(blast, size, size, poses=steps, is_outlined=False)


def _glow(pen: Pen, color: Color) -> None:
    pen.oval(color, 50, 50, 49)
    pen.oval(shade(color, 0.75), 50, 50, 22)


def own_shot(pen: Pen, look: int, pose: int) -> None:
    _glow(pen, CYAN)


def enemy_shot(pen: Pen, look: int, pose: int) -> None:
    _glow(pen, pick((RED, ORANGE, PINK), look))


def throwing_star(pen: Pen, look: int, pose: int) -> None:
    pen.star(WHITE, 4, 52, 26, pose / 2)
    pen.oval(INK, 50, 50, 8)


def shield(pen: Pen, look: int, pose: int) -> None:
    """With pose 1 it is down."""
    rings = (50, (20, 70, 200, 255)), (46, (*CYAN, 230)), (43, (*CYAN, 70)), (39, (*CYAN, 25))
    for radius, color in () if pose else rings:
        pen.oval(color, 50, 50, radius)


def portal(pen: Pen, look: int, pose: int) -> None:
    for ring, radius in enumerate((50, 40, 30, 20, 10)):
        pen.oval(pick(((70, 255, 130), (16, 150, 90), (215, 255, 220)), ring), 50, 50, radius)


def _bar(color: Color, pen: Pen, look: int, pose: int) -> None:
    pen.fill(shade(color, -0.72))
    if pose:
        pen.box(color, 0, 0, 100 * pose / BAR_STEPS, 66)


def bar(color: Color, width: float) -> Sprite:
    """A gauge whose pose, up to `BAR_STEPS`, is how full it is."""
    paint = functools.partial(_bar, color)
    return Sprite(paint, width, 0.045, poses=BAR_STEPS + 1, is_gauge=True, is_outlined=False)


def dial(pen: Pen, look: int, pose: int) -> None:
    pen.oval(STEEL, 50, 50, 49)
    pen.oval((40, 44, 66), 50, 50, 43)
    pen.shape(YELLOW, 94, 50, 42, 37, 42, 63)
    pen.oval(WHITE, 50, 50, 8)


def speedometer(shades: int) -> Sprite:
    def square(pen: Pen, look: int, pose: int) -> None:
        pen.fill((round(255 * pose / (shades - 1)),) * 3)

    return Sprite(square, 0.2, 0.2, poses=shades, is_gauge=True, is_outlined=False)

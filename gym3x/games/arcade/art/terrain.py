"""Tiles. One level gives all its tiles the same look, so each look is a matching set."""

from gym3x.games.arcade.art import items
from gym3x.games.arcade.art.pen import (
    CYAN,
    INK,
    ORANGE,
    RED,
    STEEL,
    WHITE,
    WOOD,
    YELLOW,
    Pen,
    pick,
    shade,
)

_SOILS = (
    (196, 144, 92), (222, 184, 120), (150, 172, 206), (180, 150, 200), (166, 166, 160),
    (208, 138, 116),
)  # fmt: skip
_TURFS = (
    (110, 220, 80), (250, 228, 160), (245, 250, 255), (120, 230, 210), (170, 210, 110),
    (245, 195, 140),
)  # fmt: skip
_STONES = (
    (186, 176, 160), (150, 172, 200), (205, 160, 130), (150, 190, 160), (184, 160, 196),
    (140, 188, 194),
)  # fmt: skip
LOOKS = len(_SOILS)


def soil(pen: Pen, look: int, pose: int) -> None:
    color = shade(pick(_SOILS, look), -0.12)
    pen.fill(shade(color, -0.015 * pose))
    pen.speckle(shade(color, -0.2), 3, 11)
    pen.speckle(shade(color, 0.22), 3, 7)


def turf(pen: Pen, look: int, pose: int) -> None:
    soil(pen, look, pose)
    color = pick(_TURFS, look)
    for drop, tone in ((8, shade(pick(_SOILS, look), -0.35)), (0, color)):
        pen.box(tone, 0, 0, 100, 24 + drop)
        for tuft in range(3):
            pen.oval(tone, 17 + 33 * tuft, 24 + drop, 17, 8 + 4 * ((tuft + pose) % 3))
    pen.box(shade(color, 0.4), 0, 0, 100, 7)


def bricks(pen: Pen, look: int, pose: int) -> None:
    color = shade(pick(_STONES, look), -0.2)
    pen.fill(shade(color, -0.35))
    for left, top in ((0, 0), (-50, 50), (50, 50)):
        tone = shade(color, 0.1 * (pose - 1) if top == 0 else 0.0)
        pen.box(shade(tone, 0.3), left + 3, top + 3, left + 97, top + 46, 6)
        pen.box(tone, left + 3, top + 10, left + 97, top + 46, 6)


def coping(pen: Pen, look: int, pose: int) -> None:
    bricks(pen, look, pose)
    pen.box(shade(pick(_STONES, look), 0.55), 0, 0, 100, 26)


def crag(pen: Pen, look: int, pose: int) -> None:
    color = shade(pick(_STONES, look), -0.15)
    corners = (0, 0), (55, 0), (100, 0), (100, 45), (100, 100), (55, 100), (0, 100), (0, 45)
    peak = pen.rng.uniform(25, 75, 2)
    for facet, light in enumerate((0.12, 0.06, -0.04, -0.1, -0.14, -0.08, 0.0, 0.08)):
        tone = shade(color, light * pen.rng.uniform(0.2, 1.2))
        pen.shape(tone, *peak, *corners[facet], *pick(corners, facet + 1))


def dirt(pen: Pen, look: int, pose: int) -> None:
    color = pick(((150, 100, 58), (140, 108, 66), (156, 92, 66)), look)
    pen.fill(shade(color, -0.04 * pose))
    pen.speckle(shade(color, -0.25), 4, 9)
    pen.speckle(shade(color, 0.18), 3, 7)


def boulder(pen: Pen, look: int, pose: int) -> None:
    items.rock(pen, 2, pose)


def crate(pen: Pen, look: int, pose: int) -> None:
    pen.fill(shade(WOOD, -0.45))
    pen.box(shade(WOOD, 0.3), 3, 3, 96, 96)
    pen.box(shade(WOOD, -0.2), 16, 16, 83, 83)
    pen.line(shade(WOOD, 0.3), 13, 12, 12, 88, 88)
    pen.line(shade(WOOD, 0.3), 13, 12, 88, 88, 12)


def ledge(pen: Pen, look: int, pose: int) -> None:
    pen.box(shade(WOOD, -0.2), 0, 0, 100, 42, 8)
    pen.box(shade(WOOD, 0.35), 0, 0, 100, 28, 8)
    for x in (16, 84):
        pen.oval(INK, x, 16, 4)


def lava(pen: Pen, look: int, pose: int) -> None:
    pen.fill((255, 72, 24))
    pen.speckle(ORANGE, 3, 17)
    pen.speckle(YELLOW, 2, 7)


def spikes(pen: Pen, look: int, pose: int) -> None:
    for x in (0, 50):
        pen.shape(RED, x, 100, x + 25, 22, x + 50, 100)
        pen.shape(shade(RED, 0.6), x + 12, 100, x + 25, 22, x + 25, 100)


def fence(pen: Pen, look: int, pose: int) -> None:
    """Live, and lethal."""
    pen.fill(shade(STEEL, -0.1))
    pen.box(shade(STEEL, -0.55), 0, 24, 100, 76)
    pen.line(pick((YELLOW, ORANGE, WHITE), look), 18, 0, 50, 25, 34, 75, 66, 100, 50)


def gate(pen: Pen, look: int, pose: int) -> None:
    pen.fill(shade(CYAN, -0.45))
    for y in (16, 60):
        pen.box(CYAN, 0, y, 100, y + 24)


def pellet(pen: Pen, look: int, pose: int) -> None:
    pen.oval((170, 255, 120), 50, 50, 15)


def road(pen: Pen, look: int, pose: int) -> None:
    color = pick(((62, 62, 72), (74, 68, 66), (54, 62, 70)), look)
    pen.fill(shade(color, 0.02 * pose))
    pen.speckle(shade(color, 0.1), 5, 5)
    pen.box(shade(color, 0.55), 25, 0, 75, 5)


def water(pen: Pen, look: int, pose: int) -> None:
    color = pick(((36, 104, 214), (24, 124, 196), (56, 92, 204)), look)
    pen.fill(shade(color, -0.04 * pose))
    for x, y in pen.rng.uniform((4, 16), (50, 88), (2, 2)):
        pen.line(shade(color, 0.3), 5, x, y, x + 14, y - 7, x + 28, y, x + 42, y - 7)


def finish(pen: Pen, look: int, pose: int) -> None:
    pen.fill(WHITE)
    for corner in (0, 50):
        pen.box(INK, corner, corner, corner + 50, corner + 50)

"""Tiles. One level gives all its tiles the same look, so each look is a matching set.

Even looks are dark, for light backdrops, and odd looks are light. Look 0 is midway, since
`restrict_themes` puts it on every backdrop.
"""

from gym3x.games.arcade.art.pen import (
    CYAN,
    INK,
    ORANGE,
    RED,
    STEEL,
    WHITE,
    WOOD,
    YELLOW,
    Color,
    Pen,
    pick,
    shade,
)

_SOILS = (
    (168, 110, 66), (240, 206, 138), (112, 56, 46), (196, 218, 240), (52, 62, 92),
    (208, 204, 196), (88, 54, 118), (244, 184, 170), (36, 84, 74), (176, 222, 184),
)  # fmt: skip
_TURFS = (
    (70, 170, 50), (120, 226, 80), (200, 130, 50), (255, 255, 255), (60, 160, 130),
    (170, 226, 110), (176, 100, 210), (255, 240, 200), (110, 160, 50), (240, 250, 170),
)  # fmt: skip
_STONES = (
    (128, 130, 142), (232, 208, 160), (48, 58, 96), (206, 216, 232), (92, 56, 36),
    (236, 186, 156), (34, 80, 48), (180, 222, 170), (76, 48, 90), (198, 176, 226),
)  # fmt: skip
_DIRTS = (
    (176, 116, 60), (226, 172, 104), (112, 66, 40), (214, 196, 128), (92, 84, 40),
    (228, 160, 132), (124, 58, 50), (186, 196, 120),
)  # fmt: skip
LOOKS, DIRT_LOOKS = len(_SOILS), len(_DIRTS)


def _specks(pen: Pen, color: Color) -> None:
    pen.speckle(shade(color, -0.2), 3, 11)
    pen.speckle(shade(color, 0.22), 3, 7)


def _strata(pen: Pen, color: Color) -> None:
    for y, light in ((30, -0.18), (76, 0.14)):
        pen.line(shade(color, light), 18, -10, y, 50, y + pen.rng.uniform(-14, 14), 110, y)


def _pebbles(pen: Pen, color: Color) -> None:
    for x, y in pen.rng.uniform(((24,), (64,)), ((36,), (76,)), (2, 2)):
        pen.oval(shade(color, -0.25), x, y + 5, 24, 19)
        pen.oval(shade(color, 0.16), x, y, 22, 17)


def _facets(pen: Pen, color: Color) -> None:
    corners = (0, 0), (55, 0), (100, 0), (100, 45), (100, 100), (55, 100), (0, 100), (0, 45)
    peak = pen.rng.uniform(25, 75, 2)
    for facet, light in enumerate((0.16, 0.08, -0.05, -0.13, -0.18, -0.1, 0.0, 0.1)):
        tone = shade(color, light * pen.rng.uniform(0.2, 1.2))
        pen.shape(tone, *peak, *corners[facet], *pick(corners, facet + 1))


def _veins(pen: Pen, color: Color) -> None:
    x, y = pen.rng.uniform(25, 75, 2)
    pen.line(shade(color, -0.25), 11, 0, 50, x, y, 50, 0)
    pen.line(shade(color, 0.2), 11, 50, 100, x, y, 100, 50)


def _earth(pen: Pen, color: Color, grain: int, pose: int) -> None:
    pen.fill(shade(color, -0.02 * pose))
    pick((_specks, _strata, _pebbles, _facets, _veins), grain)(pen, color)


def soil(pen: Pen, look: int, pose: int) -> None:
    _earth(pen, pick(_SOILS, look), look, pose)


def crag(pen: Pen, look: int, pose: int) -> None:
    _earth(pen, pick(_STONES, look), look + 3, pose)


def dirt(pen: Pen, look: int, pose: int) -> None:
    _earth(pen, pick(_DIRTS, look), look // 4, pose)


def turf(pen: Pen, look: int, pose: int) -> None:
    soil(pen, look, pose)
    color = pick(_TURFS, look)
    for drop, tone in ((8, shade(pick(_SOILS, look), -0.35)), (0, color)):
        pen.box(tone, 0, 0, 100, 24 + drop)
        for tuft in range(3):
            pen.oval(tone, 17 + 33 * tuft, 24 + drop, 17, 8 + 4 * ((tuft + pose) % 3))


def _slabs(pen: Pen, color: Color, *boxes: tuple[int, int, int, int]) -> None:
    pen.fill(shade(color, -0.25))
    for left, top, right, bottom in boxes:
        pen.box(shade(color, 0.2), left + 3, top + 3, right - 3, bottom - 4, 6)
        pen.box(color, left + 3, top + 10, right - 3, bottom - 4, 6)


def _courses(pen: Pen, color: Color) -> None:
    _slabs(pen, color, (0, 0, 100, 50), (-50, 50, 50, 100), (50, 50, 150, 100))


def _blocks(pen: Pen, color: Color) -> None:
    _slabs(pen, color, (0, 0, 100, 100))
    pen.speckle(shade(color, -0.12), 2, 9)


def _boards(pen: Pen, color: Color) -> None:
    _slabs(pen, color, (0, -20, 50, 120), (50, -20, 100, 120))
    pen.speckle(shade(color, -0.2), 1, 7)


def _hedge(pen: Pen, color: Color) -> None:
    pen.fill(shade(color, -0.08))
    for light, count, radius in ((-0.25, 4, 15), (0.04, 4, 17), (0.2, 3, 10)):
        pen.speckle(shade(color, light), count, radius)


def _plates(pen: Pen, color: Color) -> None:
    _slabs(pen, color, (0, 0, 100, 100))
    pen.star(shade(color, -0.18), 2, 32, 32)
    pen.star(shade(color, 0.2), 2, 15, 15)


def bricks(pen: Pen, look: int, pose: int) -> None:
    """Or blocks, boards, a hedge or plates."""
    build = pick((_courses, _blocks, _boards, _hedge, _plates), look // 2)
    build(pen, shade(pick(_STONES, look), 0.04 * (pose - 1)))


def coping(pen: Pen, look: int, pose: int) -> None:
    bricks(pen, look, pose)
    pen.box(shade(pick(_STONES, look), -0.45), 0, 0, 100, 34)
    pen.box(shade(pick(_STONES, look), 0.7 if look % 2 else 0.25), 0, 0, 100, 24)


def boulder(pen: Pen, look: int, pose: int) -> None:
    """Both light and dark, so that it shows on any floor."""
    pen.star((26, 26, 32), 4, 58, 56, 0.25)
    pen.shape((124, 128, 140), 8, 30, 32, 6, 68, 6, 90, 32, 86, 66, 62, 86, 28, 84, 8, 62)
    pen.shape((214, 218, 228), 8, 30, 32, 6, 68, 6, 72, 32 + 4 * pose, 46, 60, 8, 62)


def crate(pen: Pen, look: int, pose: int) -> None:
    pen.fill(shade(WOOD, -0.6))
    pen.box(shade(WOOD, 0.45), 16, 16, 82, 82)
    pen.line(shade(WOOD, -0.1), 11, 20, 20, 80, 80)
    pen.line(shade(WOOD, -0.1), 11, 20, 80, 80, 20)


def ledge(pen: Pen, look: int, pose: int) -> None:
    pen.box(shade(WOOD, -0.65), 0, 0, 100, 54, 8)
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
        pen.shape(shade(RED, 0.6), x + 14, 62, x + 25, 22, x + 36, 62)
    pen.box(shade(RED, -0.7), 0, 88, 100, 100)


def fence(pen: Pen, look: int, pose: int) -> None:
    """Live, and lethal."""
    pen.fill(pick((INK, STEEL), look))
    pen.box(shade(STEEL, -0.55), 0, 24, 100, 76)
    pen.line(pick((ORANGE, YELLOW, RED), look // 2), 18, 0, 50, 25, 34, 75, 66, 100, 50)


def gate(pen: Pen, look: int, pose: int) -> None:
    pen.fill(shade(CYAN, -0.45))
    for y in (16, 60):
        pen.box(CYAN, 0, y, 100, y + 24)


def pellet(pen: Pen, look: int, pose: int) -> None:
    """Deep green on light floors, and pale on dark ones."""
    pen.oval(pick(((0, 146, 30), (170, 255, 120)), look), 50, 50, pick((19, 15), look))


def road(pen: Pen, look: int, pose: int) -> None:
    color = pick(((62, 62, 72), (112, 112, 120), (70, 62, 60), (104, 114, 122)), look)
    pen.fill(shade(color, 0.02 * pose))
    pen.speckle(shade(color, 0.1), 5, 5)
    pen.box(shade(color, 0.55), 25, 0, 75, 5)


def water(pen: Pen, look: int, pose: int) -> None:
    color = pick(((30, 90, 204), (40, 140, 240), (16, 106, 180), (70, 124, 244)), look)
    pen.fill(shade(color, -0.04 * pose))
    for x, y in pen.rng.uniform((4, 16), (50, 88), (2, 2)):
        pen.line(shade(color, 0.3), 5, x, y, x + 14, y - 7, x + 28, y, x + 42, y - 7)


def finish(pen: Pen, look: int, pose: int) -> None:
    pen.fill(WHITE)
    for corner in (0, 50):
        pen.box(INK, corner, corner, corner + 50, corner + 50)

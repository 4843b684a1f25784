"""Spacecraft, ships and cars."""

from gym3x.games.arcade.art.pen import (
    BLUE,
    CYAN,
    GREEN,
    INK,
    ORANGE,
    PINK,
    PURPLE,
    RED,
    STEEL,
    WHITE,
    WOOD,
    YELLOW,
    Pen,
    pick,
    shade,
)

FLAGS = (RED, YELLOW, GREEN, WHITE, PURPLE, CYAN)
_HOSTILE = (RED, ORANGE, PINK, YELLOW)


def starship(pen: Pen, look: int, pose: int) -> None:
    trim = pick((CYAN, (130, 190, 255), (120, 255, 200)), look)
    pen.shape(YELLOW, 0, 50, 20, 38, 20, 62)
    pen.paired(trim, 66, 42, 30, 8, 14, 10, 24, 44)
    pen.paired(WHITE, 99, 50, 72, 36, 34, 31, 16, 38, 16, 50)
    pen.oval((40, 110, 220), 62, 50, 15, 8)


def climbing_starship(pen: Pen, look: int, pose: int) -> None:
    starship(pen, look, pose)
    pen.image = pen.image.rotate(90)


def raider(pen: Pen, look: int, pose: int) -> None:
    color, sweep = pick(_HOSTILE, look), pick((92, 12, 56), look)
    pen.paired(color, 64, 44, sweep, 2, sweep - 12, 2, 8, 26, 16, 46)
    pen.paired(shade(color, 0.35), 90, 50, 62, 30, 14, 32, 4, 50)
    pen.oval(INK, 60, 50, 12, 8)
    pen.oval(shade(color, 0.7), 63, 48, 4, 3)


def dart(pen: Pen, look: int, pose: int) -> None:
    color = pick(((255, 110, 255), (225, 140, 255), (255, 100, 160)), look)
    pen.paired(color, 100, 50, 2, 4, 22, 50)
    pen.paired(shade(color, 0.55), 92, 50, 30, 34, 36, 50)


def saucer(pen: Pen, look: int, pose: int) -> None:
    color = pick((ORANGE, YELLOW, PINK), look)
    pen.oval((200, 240, 255), 50, 38, 26, 28)
    pen.oval(shade(color, -0.3), 50, 66, 44, 24)
    pen.oval(color, 50, 58, 50, 20)
    for x in (22, 50, 78):
        pen.oval(WHITE, x, 61, 6)


def turret(pen: Pen, look: int, pose: int) -> None:
    color = pick(_HOSTILE, look)
    pen.star(STEEL, 8, 50, 40)
    pen.oval(shade(STEEL, -0.5), 50, 50, 35)
    for y in (37, 54):
        pen.box(WHITE, 50, y, 98, y + 9, 2)
    pen.ball(color, 50, 50, 26)


def mothership(pen: Pen, look: int, pose: int) -> None:
    color = pick((RED, ORANGE, PINK, PURPLE), look)
    for x in (12, 88):
        pen.shape(shade(color, 0.2), x - 11, 22, x, 2, x + 11, 22, x + 7, 74, x, 98, x - 7, 74)
    pen.shape(shade(STEEL, -0.25), 14, 26, 50, 8, 86, 26, 86, 56, 50, 78, 14, 56)
    pen.shape(color, 24, 30, 50, 14, 76, 30, 68, 68, 50, 96, 32, 68)
    for x in (36, 64):
        pen.box(STEEL, x - 3, 62, x + 3, 92, 2)
    pen.oval(INK, 50, 46, 15, 21)
    pen.oval(YELLOW, 50, 46, 11, 16)
    pen.oval(INK, 50, 47, 3, 11)


def galleon(pen: Pen, look: int, pose: int) -> None:
    color = pick(FLAGS, look)
    pen.line(WOOD, 6, 48, 0, 48, 70)
    pen.shape(color, 50, 2, 74, 16, 88, 56, 50, 56)
    pen.shape(color, 45, 6, 45, 56, 12, 56, 22, 22)
    pen.shape(shade(color, -0.25), 0, 58, 100, 62, 82, 98, 12, 98)
    pen.line(WOOD, 8, 1, 62, 98, 65)
    for x in (28, 48, 68):
        pen.oval(INK, x, 80, 3, 5)


def wanted(pen: Pen, look: int, pose: int) -> None:
    pen.box(INK, 0, 0, 100, 100, 16)
    galleon(pen, look, pose)


def gunboat(pen: Pen, look: int, pose: int) -> None:
    """Seen from above, facing up."""
    color = pick(FLAGS, look)
    pen.shape(color, 50, 0, 88, 34, 90, 80, 76, 100, 24, 100, 10, 80, 12, 34)
    pen.shape(shade(color, -0.25), 50, 20, 72, 42, 70, 86, 30, 86, 28, 42)
    pen.box(STEEL, 43, 14, 57, 60, 4)
    pen.ball(STEEL, 50, 62, 16)


def car(pen: Pen, look: int, pose: int) -> None:
    color = pick((RED, ORANGE, PINK, YELLOW, WHITE, PURPLE), look)
    for x in (14, 64):
        pen.box(INK, x, 0, x + 20, 100, 6)
    pen.box(color, 0, 8, 100, 92, 28)
    pen.box(shade(BLUE, -0.45), 20, 20, 74, 80, 14)
    pen.box(shade(color, 0.25), 29, 20, 60, 80, 6)
    for y in (26, 74):
        pen.oval((255, 250, 200), 94, y, 4, 10)

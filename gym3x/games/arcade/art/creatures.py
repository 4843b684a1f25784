"""Players and enemies that are alive. Walkers' poses are standing, striding and leaping."""

from gym3x.games.arcade.art.pen import (
    BLUE,
    CYAN,
    GREEN,
    INK,
    ORANGE,
    PINK,
    PURPLE,
    RED,
    SKIN,
    STEEL,
    WHITE,
    YELLOW,
    Color,
    Pen,
    pick,
    shade,
)

_SUITS = (CYAN, WHITE, (150, 255, 190), (150, 190, 255), (225, 200, 255))
_VIVID = (
    (20, 220, 255),
    (10, 240, 215),
    (50, 190, 255),
)  # in corridors, white would pass for floor
_FOES = (RED, PINK, ORANGE, PURPLE)
_FEET = ((36, 64), (22, 78), (28, 60))


def _legs(pen: Pen, color: Color, pose: int) -> None:
    for hip, foot in zip((40, 60), pick(_FEET, pose)):
        pen.line(color, 17, hip, 70, foot, 90)
        pen.oval(shade(color, -0.2), foot + 4, 92, 14, 8)


def explorer(pen: Pen, look: int, pose: int) -> None:
    suit = pick(_SUITS, look)
    pen.box(shade(suit, -0.35), 8, 46, 34, 74, 8)
    _legs(pen, suit, pose)
    pen.box(suit, 24, 46, 78, 80, 14)
    pen.oval(shade(suit, 0.35), 52, 28, 38, 28)
    pen.box((40, 70, 130), 44, 16, 88, 40, 12)
    pen.oval(WHITE, 74, 24, 7, 4)
    pen.line(shade(suit, -0.25), 12, 48, 58, *((84, 50) if pose == 2 else (58, 72)))


def ninja(pen: Pen, look: int, pose: int) -> None:
    pen.shape(BLUE, 30, 18, 0, 8, 8, 22, 0, 36)
    _legs(pen, WHITE, pose)
    pen.box(WHITE, 24, 46, 78, 78, 14)
    pen.box(BLUE, 24, 66, 78, 73)
    pen.oval(WHITE, 54, 27, 34, 27)
    pen.box(BLUE, 22, 12, 84, 19)
    pen.box(SKIN, 46, 22, 87, 37, 6)
    for x in (62, 77):
        pen.oval(INK, x, 29, 4, 5)


def rabbit(pen: Pen, look: int, pose: int) -> None:
    for x in (46, 68):
        pen.oval(WHITE, x - 5 * pose, 20, 10, 20)
        pen.oval(PINK, x - 5 * pose, 20, 4, 13)
    _legs(pen, WHITE, pose)
    pen.oval(WHITE, 13, 74, 12, 10)
    pen.oval((235, 235, 245), 46, 72, 30, 20)
    pen.oval(WHITE, 60, 47, 31, 20)
    pen.oval(INK, 70, 43, 5)
    pen.oval(PINK, 89, 50, 6, 5)


def mouse(pen: Pen, look: int, pose: int) -> None:
    fur = pick(_VIVID, look)
    pen.line(PINK, 7, 20, 74, 4, 60, 8, 34)
    pen.oval(fur, 44, 66, 36, 30)
    pen.shape(fur, 54, 34, 98, 64, 58, 88)
    pen.oval(fur, 50, 28, 22)
    pen.oval(shade(fur, 0.6), 50, 28, 12)
    pen.oval(INK, 72, 57, 5)
    pen.oval(PINK, 93, 65, 6)


def digger(pen: Pen, look: int, pose: int) -> None:
    _legs(pen, BLUE, pose)
    suit = pick(_VIVID, look)
    pen.box(suit, 16, 52, 84, 82, 14)
    pen.oval(SKIN, 52, 38, 30, 24)
    pen.box(suit, 18, 2, 84, 30, 22)
    pen.box(suit, 10, 22, 96, 31, 4)
    pen.oval(YELLOW, 76, 14, 10)
    pen.oval(INK, 68, 42, 5)


def runner(pen: Pen, look: int, pose: int) -> None:
    """Seen from above."""
    suit = pick(_VIVID, look)
    for y in (18, 82):
        pen.oval(SKIN, 74, y, 14, 11)
    pen.oval(suit, 44, 50, 32, 48)
    pen.oval(shade(suit, -0.3), 52, 50, 30)
    pen.ball(WHITE, 52, 50, 27)
    pen.box(BLUE, 66, 34, 86, 66, 8)


def robot(pen: Pen, look: int, pose: int) -> None:
    pen.shape(ORANGE, 34, 80, 66, 80, 50, 100)
    pen.box(STEEL, 2, 50, 98, 66, 8)
    pen.box(pick(_SUITS, look), 22, 46, 78, 84, 10)
    pen.line(STEEL, 6, 50, 2, 50, 16)
    pen.box(WHITE, 16, 10, 84, 50, 14)
    pen.box((30, 60, 110), 25, 20, 75, 40, 8)
    for x in (38, 62):
        pen.oval(CYAN, x, 30, 6)


def frog(pen: Pen, look: int, pose: int) -> None:
    """Seen from above."""
    skin = (130, 255, 90)
    pen.paired(shade(skin, -0.2), 40, 40, 26, 4, 2, 10, 6, 24, 18, 22, 18, 46)
    pen.paired(shade(skin, -0.2), 56, 34, 72, 4, 88, 10, 70, 40)
    pen.oval(skin, 52, 50, 42, 30)
    pen.oval(shade(skin, 0.5), 42, 50, 20, 12)
    for y in (33, 67):
        pen.eye(78, y, 12)


def sprinter(pen: Pen, look: int, pose: int) -> None:
    pen.ball((120, 255, 235), 50, 50, 48)
    pen.oval(INK, 68, 68, 18, 6 + 7 * pose)
    for x in (48, 74):
        pen.eye(x, 36, 12, 1.2)


def critter(pen: Pen, look: int, pose: int) -> None:
    """Nine enemies that walk: three bodies in several colours."""
    color, squash = pick(_FOES, look), 6 * pose
    for x in (26 + 2 * squash, 72 - squash):
        pen.oval(shade(color, -0.35), x, 91, 15, 9)
    if look % 3 == 0:
        for x in (22, 46, 70):
            pen.shape(WHITE, x - 12, 46, x - 2, 4 + squash, x + 14, 40)
        pen.oval(color, 50, 60, 47, 32)
    elif look % 3 == 1:
        pen.box(color, 6, 14 + squash, 94, 90, 36)
        pen.oval(shade(color, 0.45), 30, 34 + squash, 12, 7)
    else:
        pen.oval(shade(color, 0.3), 66, 64, 32, 26)
        pen.ball(color, 38, 50 + squash / 2, 37)
    pen.eye(72, 54, 13)
    pen.line(INK, 6, 58, 38, 88, 47)
    pen.shape(WHITE, 62, 75, 88, 73, 76, 86)


def wasp(pen: Pen, look: int, pose: int) -> None:
    color = pick(_FOES, look)
    pen.shape(WHITE, 0, 66, 20, 54, 20, 76)
    pen.oval(color, 52, 64, 42, 32)
    for x in (28, 46):
        pen.box(shade(color, -0.55), x, 38, x + 7, 90)
    pen.oval((225, 240, 255), 44, 22 + 12 * pose, 20, 22 - 10 * pose)
    pen.eye(76, 58, 12)


def goblin(pen: Pen, look: int, pose: int) -> None:
    """With pose 1 it is frightened."""
    color = BLUE if pose else pick((RED, (255, 80, 150), (255, 110, 40)), look)
    for x, tip in ((28, 8), (72, 92)):
        pen.shape(WHITE, x - 14, 32, tip, 0, x + 14, 28)
    pen.ball(color, 50, 56, 44)
    for x in (34, 66):
        pen.eye(x, 48, 11)
    pen.line(WHITE if pose else INK, 7, 28, 78, 39, 71, 50, 79, 61, 71, 72, 78)


def egg(pen: Pen, look: int, pose: int) -> None:
    pen.oval((255, 225, 215), 50, 52, 38, 47)
    for x, y in ((40, 32), (64, 56), (38, 72)):
        pen.oval(RED, x, y, 9)


def _fish(pen: Pen, color: Color, stripes: Color, count: int) -> None:
    fin = shade(color, -0.2)
    pen.shape(fin, 32, 50, 0, 10, 9, 50, 0, 90)
    pen.paired(fin, 38, 30, 44, 0, 72, 20)
    pen.oval(color, 60, 50, 40, 38)
    pen.oval(shade(color, 0.45), 62, 70, 28, 15)
    for stripe in range(count):
        pen.oval(stripes, 62 - 13 * stripe, 50, 3.5, 35 - 5 * stripe)
    pen.shape(fin, 66, 56, 48, 56, 54, 76)
    pen.eye(82, 40, 8, 1.6)
    pen.line(INK, 4, 88, 64, 97, 60)


def own_fish(pen: Pen, look: int, pose: int) -> None:
    _fish(pen, (150, 255, 110), GREEN, 0)


def fish(pen: Pen, look: int, pose: int) -> None:
    color = pick((ORANGE, PINK, (255, 90, 80), YELLOW, (215, 160, 255)), look)
    _fish(pen, color, WHITE if look % 2 == 0 else shade(color, -0.35), 1 + look % 3)

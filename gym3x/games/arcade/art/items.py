"""Things to collect, reach or avoid."""

from gym3x.games.arcade.art.pen import (
    BLUE,
    CLEAR,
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
    Color,
    Pen,
    pick,
    shade,
)

KEY_COLORS = (RED, GREEN, BLUE)


def coin(pen: Pen, look: int, pose: int) -> None:
    pen.oval((255, 190, 20), 50, 50, 49)
    pen.oval(YELLOW, 50, 50, 39)
    pen.star((255, 250, 190), 5, 30, 13)


def _cut_stone(pen: Pen, color: Color) -> None:
    pen.shape(color, 24, 6, 76, 6, 100, 38, 50, 98, 0, 38)
    pen.shape(shade(color, 0.65), 24, 6, 50, 6, 32, 38, 0, 38)
    pen.shape(shade(color, 0.35), 50, 6, 68, 38, 50, 98, 32, 38)
    pen.shape(shade(color, -0.2), 68, 38, 100, 38, 50, 98)


def gem(pen: Pen, look: int, pose: int) -> None:
    _cut_stone(pen, YELLOW)


def diamond(pen: Pen, look: int, pose: int) -> None:
    _cut_stone(pen, (255, 110, 235))


def cheese(pen: Pen, look: int, pose: int) -> None:
    pen.shape((255, 244, 130), 0, 42, 68, 6, 100, 42)
    pen.box(YELLOW, 0, 42, 100, 92, 4)
    for x, y, radius in ((24, 64, 9), (58, 74, 10), (82, 56, 7)):
        pen.oval((240, 170, 20), x, y, radius)


def carrot(pen: Pen, look: int, pose: int) -> None:
    for tip in ((66, 0), (94, 6), (100, 34)):
        pen.line(GREEN, 12, 64, 36, *tip)
    pen.shape(ORANGE, 2, 98, 34, 28, 54, 18, 82, 46, 72, 66)
    pen.line(shade(ORANGE, -0.3), 4, 36, 46, 48, 58)
    pen.line(shade(ORANGE, -0.3), 4, 24, 70, 32, 78)


def mushroom(pen: Pen, look: int, pose: int) -> None:
    pen.oval((255, 200, 30), 50, 44, 50, 42)
    pen.box(CLEAR, 0, 60, 100, 100)
    pen.box((255, 245, 220), 32, 58, 68, 100, 10)
    for x, y in ((26, 38), (52, 20), (74, 42)):
        pen.oval(WHITE, x, y, 9)


def key(pen: Pen, look: int, pose: int) -> None:
    color = shade(pick(KEY_COLORS, look), 0.15)
    pen.box(color, 40, 38, 100, 60, 4)
    for x in (64, 86):
        pen.box(color, x, 50, x + 14, 82)
    pen.oval(color, 27, 50, 27, 36)
    pen.oval(CLEAR, 25, 50, 9, 12)


def padlock(pen: Pen, look: int, pose: int) -> None:
    color = pick(KEY_COLORS, look)
    pen.fill(shade(color, -0.25))
    pen.box(color, 8, 6, 92, 88, 10)
    pen.oval(INK, 50, 40, 12)
    pen.shape(INK, 50, 38, 61, 74, 39, 74)


def door(pen: Pen, look: int, pose: int) -> None:
    """With pose 1 it is open."""
    pen.box(WHITE, 4, 0, 96, 130, 44)
    pen.box((60, 255, 110) if pose else (120, 130, 255), 15, 11, 85, 130, 34)
    if pose:
        pen.shape(WHITE, 50, 32, 72, 60, 58, 60, 58, 86, 42, 86, 42, 60, 28, 60)
    else:
        for x in (34, 50, 66):
            pen.line(INK, 5, x, 18, x, 100)


def saw(pen: Pen, look: int, pose: int) -> None:
    pen.star(WHITE, 10, 50, 36, pose / 2)
    pen.oval(STEEL, 50, 50, 32)
    pen.ball(RED, 50, 50, 22)


def bomb(pen: Pen, look: int, pose: int) -> None:
    pen.star(STEEL, 8, 50, 28)
    pen.ball(RED, 50, 50, 37)
    pen.line(INK, 8, 38, 38, 62, 62)
    pen.line(INK, 8, 38, 62, 62, 38)


def rock(pen: Pen, look: int, pose: int) -> None:
    color = pick(((205, 195, 185), (215, 175, 140), (180, 190, 210)), look)
    pen.star(shade(color, -0.25), 5, 50, 45, pen.rng.random())
    pen.oval(color, 46, 45, 39)
    for x, y, radius in ((34, 36, 10), (62, 60, 12), (62, 26, 6), (32, 66, 6)):
        pen.oval(shade(color, 0.35), x + 1, y + 2, radius)
        pen.oval(shade(color, -0.3), x, y, radius)


def cloud(pen: Pen, look: int, pose: int) -> None:
    color = pick(((150, 150, 185), (140, 165, 180), (170, 145, 175)), look)
    for lift, tone in ((0, shade(color, -0.18)), (5, color)):
        for x, y, radius in ((22, 60, 21), (44, 38, 27), (74, 50, 25), (52, 70, 25)):
            pen.oval(tone, x, y - lift, radius - lift / 2)


def target(pen: Pen, look: int, pose: int) -> None:
    for ring, radius in enumerate((50, 34, 20)):
        pen.oval(pick((RED, WHITE), ring), 50, 50, radius)


def own_ball(pen: Pen, look: int, pose: int) -> None:
    pen.ball((170, 245, 255), 50, 50, 49)


def enemy_ball(pen: Pen, look: int, pose: int) -> None:
    pen.ball(YELLOW, 50, 50, 49)


def power_up(pen: Pen, look: int, pose: int) -> None:
    pen.star(YELLOW, 5, 52, 27)
    pen.star(WHITE, 5, 24, 11)


def fruit(pen: Pen, look: int, pose: int) -> None:
    color = pick((RED, YELLOW, (150, 240, 60), ORANGE, PURPLE, (255, 70, 120)), look)
    if look == 1:
        pen.oval(color, 50, 48, 48, 44)
        pen.oval(CLEAR, 62, 22, 44, 38)
        return
    bunch = ((28, 38, 22), (72, 38, 22), (36, 64, 21), (64, 64, 21), (50, 80, 19), (50, 44, 21))
    for x, y, radius in {4: bunch, 5: ((27, 68, 27), (73, 62, 27))}.get(look, ((50, 57, 42),)):
        pen.line(WOOD, 6, x, y, 52, 4)
        pen.ball(color, x, y, radius)
    pen.oval(GREEN, 68, 11, 17, 9)


def snack(pen: Pen, look: int, pose: int) -> None:
    """Pale, where fruit is vivid."""
    dough, icing = (235, 195, 140), pick((WHITE, (255, 215, 235), (200, 235, 255)), look // 2)
    if look % 3 == 0:
        pen.oval(dough, 50, 52, 48, 46)
        pen.oval(icing, 50, 47, 42, 38)
        pen.speckle(PINK, 9, 4)
        pen.oval(CLEAR, 50, 48, 12)
    elif look % 3 == 1:
        pen.shape(dough, 18, 46, 82, 46, 50, 100)
        pen.ball(icing, 50, 34, 34)
    else:
        pen.box(dough, 4, 28, 96, 92, 8)
        pen.box((130, 80, 50), 4, 58, 96, 70)
        pen.box(icing, 0, 14, 100, 46, 14)


def switch(pen: Pen, look: int, pose: int) -> None:
    pen.box(CYAN, 0, 0, 100, 100, 18)
    pen.ball(WHITE, 50, 50, 28)


def log(pen: Pen, look: int, pose: int) -> None:
    bark = pick(((225, 160, 90), (235, 185, 120), (215, 140, 85)), look)
    pen.box(bark, 0, 4, 100, 96, 22)
    for x, y in ((10, 28), (30, 52), (16, 76)):
        pen.line(shade(bark, -0.3), 5, x, y, x + 42, y)
    pen.oval(shade(bark, 0.5), 86, 50, 13, 42)
    pen.oval(shade(bark, -0.15), 86, 50, 6, 20)

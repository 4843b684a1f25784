"""A pen that draws in a box from (0, 0) at the top left to (100, 100), whatever its pixels."""

import colorsys
import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from PIL import Image, ImageDraw

Color = tuple[int, ...]
"""Red, green, blue and optionally opacity, from 0 to 255."""
Choice = TypeVar("Choice")

WHITE, INK, CLEAR = (255, 255, 255), (24, 20, 36), (0, 0, 0, 0)
RED, ORANGE, YELLOW, GREEN = (255, 64, 56), (255, 150, 40), (255, 222, 50), (96, 232, 80)
CYAN, BLUE, PURPLE, PINK = (70, 228, 240), (84, 150, 255), (190, 110, 255), (255, 125, 200)
STEEL, WOOD, SKIN = (200, 208, 222), (196, 134, 72), (255, 214, 170)
LUMA = (0.299, 0.587, 0.114)  # what red, green and blue each add to brightness


def pick(choices: Sequence[Choice], look: int) -> Choice:
    return choices[look % len(choices)]


def shade(color: Color, amount: float) -> Color:
    """Towards black at -1, and white at 1."""
    target = 255 if amount > 0 else 0
    return tuple(round(part + abs(amount) * (target - part)) for part in color[:3])


def hsv(hue: float, saturation: float, value: float) -> Color:
    return tuple(round(255 * part) for part in colorsys.hsv_to_rgb(hue % 1, saturation, value))


def with_luma(hue: float, vividness: float, luma: float) -> Color:
    """A colour of a given brightness: grey at vividness 0, and the purest that there is at 1."""
    pure = colorsys.hsv_to_rgb(hue % 1, 1, 1)
    own = sum(part * weight for part, weight in zip(pure, LUMA))
    chroma = vividness * min(luma / own, (255 - luma) / (1 - own))
    return tuple(round(luma + chroma * (part - own)) for part in pure)


def is_light(backdrop: int) -> bool:
    """Even backdrops are light, and odd ones dark. Tiles' even looks go with the light ones."""
    return backdrop % 2 == 0


class Pen:
    """Shapes replace what is under them, so `CLEAR` erases. `rng` is for irregular details."""

    def __init__(self, width: int, height: int, seed: int) -> None:
        self.image = Image.new("RGBA", (width, height))
        self.rng = np.random.default_rng(seed)
        self._draw = ImageDraw.Draw(self.image)
        self._scales = width / 100, height / 100

    def _pixels(self, numbers: Sequence[float]) -> list[float]:
        return [number * self._scales[index % 2] for index, number in enumerate(numbers)]

    def fill(self, color: Color) -> None:
        self.box(color, 0, 0, 100, 100)

    def box(
        self, color: Color, left: float, top: float, right: float, bottom: float, round_: float = 0
    ) -> None:
        corners = [round(number) for number in self._pixels((left, top, right, bottom))]
        radius = min(round_ * min(self._scales), *(np.subtract(corners[2:], corners[:2]) / 2 - 1))
        self._draw.rounded_rectangle(corners, max(int(radius), 0), color)

    def oval(self, color: Color, x: float, y: float, rx: float, ry: float | None = None) -> None:
        ry = rx if ry is None else ry
        self._draw.ellipse(self._pixels((x - rx, y - ry, x + rx, y + ry)), color)

    def shape(self, color: Color, *points: float) -> None:
        """A polygon, as x, y, x, y..."""
        self._draw.polygon(self._pixels(points), color)

    def paired(self, color: Color, *points: float) -> None:
        """A polygon, and its mirror image across the middle from top to bottom."""
        self.shape(color, *points)
        self.shape(color, *[100 - n if index % 2 else n for index, n in enumerate(points)])

    def line(self, color: Color, width: float, *points: float) -> None:
        pixels = max(round(width * min(self._scales)), 1)
        self._draw.line(self._pixels(points), color, pixels, "curve")

    def star(self, color: Color, tips: int, outer: float, inner: float, turn: float = 0) -> None:
        """About the middle. `turn` is in tips."""
        points: list[float] = []
        for corner in range(2 * tips):
            angle, radius = math.tau * (corner / 2 + turn) / tips, inner if corner % 2 else outer
            points += 50 + radius * math.sin(angle), 50 - radius * math.cos(angle)
        self.shape(color, *points)

    def ball(self, color: Color, x: float, y: float, radius: float) -> None:
        """A disc, lit from the top left."""
        self.oval(shade(color, -0.22), x, y, radius)
        self.oval(color, x - 0.08 * radius, y - 0.1 * radius, 0.85 * radius)
        self.oval(shade(color, 0.65), x - 0.36 * radius, y - 0.4 * radius, 0.24 * radius)

    def eye(self, x: float, y: float, radius: float, tall: float = 1.0) -> None:
        self.oval(WHITE, x, y, radius, radius * tall)
        self.oval(INK, x + 0.25 * radius, y, 0.52 * radius, 0.52 * radius * tall)

    def speckle(self, color: Color, count: int, radius: float, top: float = 0) -> None:
        for x, y, size in self.rng.uniform((12, top + 12, 0.6), (88, 88, 1.2), (count, 3)):
            self.oval(color, x, y, radius * size, 0.7 * radius * size)

"""Anti-aliased pictures from one primitive: a turned box with round corners, filled or outlined.

With equal sides and full rounding it is a disc, and long and thin it is a line.
"""

import functools
import itertools
import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from gym3x.compiling.jit import Record, inlined
from gym3x.compiling.memory import array_at
from gym3x.compiling.pixels import WIDE, stream
from gym3x.compiling.scratch import scratch
from gym3x.kit.lanes import fields, record
from gym3x.kit.memory import outgrows_cache
from gym3x.kit.passes import compiled_pass
from gym3x.pictures.fonts import font
from gym3x.types_np import Array

Point = tuple[float, float]
Color = Sequence[float]
"""Red, green and blue from 0 to 255, and optionally an opacity from 0 to 1."""

SHAPE = record(
    *fields("f8", "x y cos sin half_length half_width rounding outline red green blue opacity")
)
"""In pixels. An `outline` of 0 fills the shape."""
_CANVAS_BYTES = 2**15
_new_canvas = scratch((_CANVAS_BYTES,), np.uint8)


class Sketch:
    """Collects shapes in world units, where `origin` is the pixel of (0, 0) and y points down."""

    def __init__(self, scale: float = 1.0, origin: Point = (0.0, 0.0)) -> None:
        self.scale, self.origin = scale, origin
        self._rows: list[tuple[float, ...]] = []

    def box(
        self,
        centre: Point,
        half_size: Point,
        color: Color,
        rounding: float = 0.0,
        outline: float = 0.0,
        angle: float = 0.0,
    ) -> None:
        lengths = [self.scale * length for length in (*half_size, rounding, outline)]
        turn = math.cos(angle), math.sin(angle)
        self._rows.append((*self.pixel(centre), *turn, *lengths, *(*color, 1.0)[:4]))

    def disc(self, centre: Point, radius: float, color: Color, outline: float = 0.0) -> None:
        self.box(centre, (radius, radius), color, radius, outline)

    def line(self, points: Sequence[Point], width: float, color: Color) -> None:
        for (x0, y0), (x1, y1) in itertools.pairwise(points):
            half_size = (math.hypot(x1 - x0, y1 - y0) + width) / 2, width / 2
            angle = math.atan2(y1 - y0, x1 - x0)
            self.box(((x0 + x1) / 2, (y0 + y1) / 2), half_size, color, width / 2, angle=angle)

    def pixel(self, point: Point) -> Point:
        return self.origin[0] + self.scale * point[0], self.origin[1] + self.scale * point[1]

    def shapes(self) -> Array:
        return np.array(self._rows, SHAPE)

    def painted_on(self, background: Array) -> Array:
        """A new uint8 (H, W, 3) picture of the shapes, in order, over `background`."""
        shapes, picture = self.shapes()[np.newaxis], np.empty(background.shape, np.uint8)
        unmoved = np.zeros((*shapes.shape, 2))
        paint_batch(background[np.newaxis], shapes, unmoved, picture[np.newaxis])
        return picture


def plain(height: int, width: int, color: Color) -> Array:
    return np.full((height, width, 3), color, np.uint8)


def paint_batch(backgrounds: Array, shapes: Array, shifts: Array, pictures: Array) -> Array:
    """Fill `pictures`. They take turns at the backgrounds, and at the rows of SHAPE [rows, shapes].

    `shifts` [pictures, shapes, 2] moves each shape, in pixels.
    """
    _paint(len(pictures), pictures, backgrounds.reshape(len(backgrounds), -1), shapes, shifts)
    return pictures


def write(picture: Array, text: str, centre: Point, size: float, color: Color) -> None:
    """Write on a picture in place. `centre` and `size` are in pixels."""
    cover = _lettering(text, max(1, round(size)))
    top, left = (round(middle) - side // 2 for middle, side in zip(centre[::-1], cover.shape))
    cover = cover[max(-top, 0) :, max(-left, 0) :]
    patch = picture[max(top, 0) :, max(left, 0) :][: cover.shape[0], : cover.shape[1]]
    ink = np.array(color[:3], np.float32)
    patch[...] = patch + cover[: patch.shape[0], : patch.shape[1]] * (ink - patch) + 0.5


@functools.lru_cache(maxsize=512)
def _lettering(text: str, size: int) -> Array:
    """How much of each pixel the text covers, [H, W, 1], with its middle at the middle."""
    left, top, right, bottom = font(size).getbbox(text, anchor="mm")
    x, y = math.ceil(max(-left, right)), math.ceil(max(-top, bottom))
    image = Image.new("L", (2 * x, 2 * y))
    ImageDraw.Draw(image).text((x, y), text, 255, font(size), anchor="mm")
    return np.asarray(np.asarray(image)[..., np.newaxis] / np.float32(255))


@compiled_pass
def _paint(index: int, pictures: Array, backgrounds: Array, shapes: Array, shifts: Array) -> None:
    background, row = backgrounds[index % len(backgrounds)], shapes[index % len(shapes)]
    picture = array_at(pictures[index].ctypes.data, len(background), np.uint8)
    # A batch too big for the cache is drawn aside and written past it, which spares reading it.
    is_aside = outgrows_cache(pictures) and len(picture) <= _CANVAS_BYTES
    canvas = _new_canvas() if is_aside else picture
    for byte in range(len(background)):
        canvas[byte] = background[byte]
    for number in range(len(row)):
        x, y = row[number].x + shifts[index, number, 0], row[number].y + shifts[index, number, 1]
        _paint_shape(canvas, pictures.shape[1], pictures.shape[2], row[number], x, y)
    if is_aside:
        _write_past_cache(picture, canvas)


@inlined
def _write_past_cache(picture: Array, canvas: Array) -> None:
    start = min(-int(np.int64(picture.ctypes.data)) % WIDE, len(picture))
    stop = len(picture) - (len(picture) - start) % WIDE
    for byte in range(start):
        picture[byte] = canvas[byte]
    for line in range(start, stop, WIDE):
        stream(picture, line, canvas, line)
    for byte in range(stop, len(picture)):
        picture[byte] = canvas[byte]


@inlined
def _paint_shape(canvas: Array, height: int, width: int, shape: Record, x: float, y: float) -> None:
    cos, sin, margin = abs(shape.cos), abs(shape.sin), shape.outline / 2 + 0.5
    reach_x = cos * shape.half_length + sin * shape.half_width + margin
    reach_y = sin * shape.half_length + cos * shape.half_width + margin
    if not math.isfinite(x + y + reach_x + reach_y):
        return
    # A line thinner than a pixel covers only that share of it.
    most = min(1.0, shape.outline if shape.outline else 2 * shape.half_width)
    for row in range(_within(y - reach_y, height), _within(y + reach_y, height)):
        for column in range(_within(x - reach_x, width), _within(x + reach_x, width)):
            outside = _distance(shape, column + 0.5 - x, row + 0.5 - y)
            cover = min(0.5 - outside, most) * shape.opacity
            if cover > 0.0:
                at = 3 * (row * width + column)
                _blend(canvas, at, shape.red, cover)
                _blend(canvas, at + 1, shape.green, cover)
                _blend(canvas, at + 2, shape.blue, cover)


@inlined
def _blend(canvas: Array, at: int, color: float, cover: float) -> None:
    old = canvas[np.uint64(at)]
    canvas[np.uint64(at)] = np.uint8(old + cover * (color - old) + 0.5)


@inlined
def _within(place: float, size: int) -> int:
    """The first pixel whose middle is past `place`."""
    return int(min(max(place + 0.5, 0.0), size))


@inlined
def _distance(shape: Record, x: float, y: float) -> float:
    """From the shape's edge to a point, given from its centre. It is negative inside."""
    along = abs(x * shape.cos + y * shape.sin) - shape.half_length + shape.rounding
    across = abs(y * shape.cos - x * shape.sin) - shape.half_width + shape.rounding
    beyond = math.sqrt(max(along, 0.0) ** 2 + max(across, 0.0) ** 2)
    distance: float = beyond + min(max(along, across), 0.0) - shape.rounding
    return abs(distance) - shape.outline / 2 if shape.outline else distance

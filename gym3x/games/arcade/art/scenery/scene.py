"""A backdrop in the making: two frames wide and one high, and wrapping round both ways."""

import functools
import math

import numpy as np

from gym3x.games.arcade.art.pen import LUMA, Color, with_luma
from gym3x.types_np import Array

WIDTH = 2  # frames
DARK, LIGHT = (20, 108), (156, 250)
"""The ranges of luma that scenes keep to, so that terrain of the other tone always stands out."""
_MOST_CHROMA = 150  # the purest colours are left to the things that matter


class Scene:
    """`x` and `y` are in frames, with y up. A *mask* is an array over them from 0 to 1."""

    def __init__(self, size: int, seed: int, is_light: bool) -> None:
        self.size, self.rng, self.is_light = size, np.random.default_rng(seed), is_light
        self.x = ((np.arange(WIDTH * size, dtype=np.float32) + 0.5) / size)[np.newaxis]
        self.y = self.x[:, :size].T
        self.planes = np.zeros((3, size, WIDTH * size), np.float32)
        self.stars: Array | float = 0.0
        """A mask of white points, which alone may leave the range of luma."""

    def rgb(self) -> Array:
        """The finished picture, as uint8 [y, x, 3]."""
        planes = self.planes.clip(0, 255)
        luma = sum(plane * weight for plane, weight in zip(planes, LUMA))
        if self.is_light:
            planes = 255 - (255 - planes) * ((255 - LIGHT[0]) / (255 - np.minimum(luma, LIGHT[0])))
        else:
            planes *= DARK[1] / np.maximum(luma, DARK[1])
        return np.dstack(tuple((planes + 150 * self.stars).clip(0, 255).astype(np.uint8)))

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def whole(self, least: int, most: int) -> int:
        return int(self.rng.integers(least, most + 1))

    def color(self, hue: float, vividness: float, level: float) -> Color:
        """Near the hue given. `level` is from 0, the scene's darkest, to 1, its lightest."""
        low, high = LIGHT if self.is_light else DARK
        hue, luma = hue + self.between(-0.02, 0.02), low + (high - low) * level
        purest = with_luma(hue, 1.0, luma)
        limit = _MOST_CHROMA / max(max(purest) - min(purest), _MOST_CHROMA)
        return with_luma(hue, vividness * limit, luma)

    def paint(self, color: Color, mask: Array | float = 1.0) -> None:
        mask = np.asarray(mask, np.float32).clip(0, 1)
        self.planes += mask * (np.array(color, np.float32)[:, None, None] - self.planes)

    def fill(self, color: Color, depth: Array) -> None:
        """Paint where `depth`, in frames, is above 0."""
        self.paint(color, depth * self.size + 0.5)

    def light(self, gain: Array) -> None:
        """Brighten or darken, by about as many levels in a light scene as in a dark one."""
        self.planes *= (1 + gain * (0.3 if self.is_light else 1.0)).astype(np.float32, copy=False)

    def inside(self, depth: Array) -> Array:
        """A mask of where `depth`, in frames, is above 0, with a smooth edge."""
        return np.asarray((depth * self.size + 0.5).clip(0, 1))

    def noise(self, across: int, up: int, octaves: int = 1) -> Array:
        """Smooth bumps from about -1 to 1, so many to a frame each way, with finer ones on top."""
        total: Array = np.zeros_like(self.planes[0])
        for octave in range(octaves):
            columns, rows = WIDTH * across << octave, up << octave
            knots = self.rng.uniform(-1, 1, (rows, columns)).astype(np.float32) * 0.58**octave
            total += _stretched(_stretched(knots, self.x.size, axis=1), self.size)
        return total

    def skyline(self, across: int, octaves: int = 1) -> Array:
        """Noise that depends on x alone."""
        counts = [WIDTH * across << octave for octave in range(octaves)]
        lines = [
            _stretched(self.rng.uniform(-1, 1, n), self.x.size) * counts[0] / n for n in counts
        ]
        return np.asarray(sum(lines), np.float32)[np.newaxis]

    def per_cell(self, columns: Array, rows: Array | int = 0) -> Array:
        """One random number from -1 to 1 for each whole column and row."""
        table = self.rng.uniform(-1, 1, 1024).astype(np.float32)
        return np.asarray(table[(np.floor(rows).astype(int) * 67 + columns.astype(int)) & 1023])

    def row_of(self, count: int, sway: Array | float = 0.0) -> tuple[Array, Array]:
        """For things side by side, `count` in the whole scene, that bend sideways by `sway`.

        Returns how far across a point is from the nearest one, and a number from 0 to 1 for each.
        """
        place = (self.x + sway + self.between(0, WIDTH)) * (count / WIDTH)
        whole = np.floor(place)
        numbers = self.rng.random(count, np.float32)[whole.astype(int) % count]
        return np.abs(place - whole - 0.5) * (WIDTH / count), numbers

    def offsets_from(self, x: float, y: float) -> tuple[Array, Array]:
        return _wrapped(self.x - x, WIDTH), _wrapped(self.y - y, 1)

    def distance_to(self, x: float, y: float) -> Array:
        return length(*self.offsets_from(x, y))

    def dots(self, count: int, radius: float) -> Array:
        """A mask of soft dots, of many strengths."""
        x, y, strength = self.rng.uniform((0, 0, 0.2), (WIDTH, 1, 1), (count, 3)).T
        x, y = x.astype(np.float32), y.astype(np.float32)
        blur = math.hypot(radius, 0.45 / self.size)
        across = np.exp(-np.minimum((_wrapped(self.x - x[:, None], WIDTH) / blur) ** 2, 30))
        up = np.exp(-np.minimum((_wrapped(self.y - y, 1) / blur) ** 2, 30))
        up *= strength * radius / blur
        return np.asarray(np.einsum("yd,dx->yx", up, across))

    def cells(self, count: int) -> tuple[Array, Array]:
        """Irregular cells, `count` to a frame: the depth inside each, and a random number each."""
        x, y = self.x * count, self.y * count
        seeds = self.rng.uniform((0.15, 0.15, -1), (0.85, 0.85, 1), (count, WIDTH * count, 3))
        nearest = second = np.full(self.planes[0].shape, 9.0, np.float32)
        tone = np.zeros_like(nearest)
        for up, across in np.ndindex(3, 3):
            column, row = x.astype(int) + across - 1, y.astype(int) + up - 1
            seed = seeds[row[:, 0] % count][:, column[0] % (WIDTH * count)]
            distance = np.sqrt((column + seed[..., 0] - x) ** 2 + (row + seed[..., 1] - y) ** 2)
            tone = np.where(distance < nearest, seed[..., 2], tone)
            second = np.minimum(second, np.maximum(nearest, distance))
            nearest = np.minimum(nearest, distance)
        return (second - nearest) / count, tone


def saw(x: Array) -> Array:
    """From 0 at whole numbers to 1 halfway between."""
    return np.asarray(2 * np.abs(x - np.round(x)))


def length(x: Array, y: Array) -> Array:
    """As `np.hypot`, which is several times slower."""
    return np.asarray(np.sqrt(x * x + y * y))


def _wrapped(offset: Array, period: float) -> Array:
    return np.asarray(offset - period * np.round(offset / period))


def _stretched(knots: Array, pixels: int, axis: int = 0) -> Array:
    """A ring of values, joined smoothly. A matrix would do it too, but BLAS wakes every core."""
    before, after, share = _between_knots(knots.shape[axis], pixels)
    start = knots.take(before, axis)
    share = share.reshape(-1, *[1] * (knots.ndim - 1 - axis))
    return np.asarray(start + share * (knots.take(after, axis) - start))


@functools.cache
def _between_knots(knots: int, pixels: int) -> tuple[Array, Array, Array]:
    before, way = np.divmod((np.arange(pixels) + 0.5) * knots / pixels, 1)
    eased = (way**2 * (3 - 2 * way)).astype(np.float32)
    return before.astype(int), (before.astype(int) + 1) % knots, eased

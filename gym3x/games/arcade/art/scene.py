"""A backdrop in the making: two frames wide and one high, and wrapping round both ways."""

import functools

import numpy as np

from gym3x.games.arcade.art.pen import Color, hsv
from gym3x.types_np import Array

WIDTH = 2  # frames


class Scene:
    """`x` and `y` are in frames, with y up. A *mask* is an array over them from 0 to 1."""

    def __init__(self, size: int, seed: int) -> None:
        self.size, self.rng = size, np.random.default_rng(seed)
        self.x = ((np.arange(WIDTH * size, dtype=np.float32) + 0.5) / size)[np.newaxis]
        self.y = self.x[:, :size].T
        self.planes = np.zeros((3, size, WIDTH * size), np.float32)
        self.glints: Array | float = 0.0
        """Added last, and not dimmed."""

    def between(self, low: float, high: float) -> float:
        return float(self.rng.uniform(low, high))

    def color(self, hue: float, saturation: float, value: float) -> Color:
        """Near the one given."""
        return hsv(hue + self.between(-0.04, 0.04), saturation * self.between(0.75, 1.1), value)

    def paint(self, color: Color, mask: Array | float = 1.0) -> None:
        mask = np.clip(mask, 0, 1).astype(np.float32)
        self.planes += mask * (np.array(color, np.float32)[:, None, None] - self.planes)

    def light(self, gain: Array) -> None:
        self.planes *= (1 + gain).astype(np.float32)

    def inside(self, depth: Array) -> Array:
        """A mask of where `depth`, in frames, is above 0, with a smooth edge."""
        return np.asarray(np.clip(depth * self.size + 0.5, 0, 1))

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
        table = self.rng.uniform(-1, 1, (128, 128)).astype(np.float32)
        return np.asarray(table[np.floor(rows).astype(int) % 128, columns.astype(int) % 128])

    def distance_to(self, x: float, y: float) -> Array:
        return np.asarray(np.hypot(_wrapped(self.x - x, WIDTH), _wrapped(self.y - y, 1)))

    def dots(self, count: int, radius: float) -> Array:
        """A mask of soft dots, of many strengths."""
        x, y, strength = self.rng.uniform((0, 0, 0.2), (WIDTH, 1, 1), (count, 3)).T
        blur = np.hypot(radius, 0.45 / self.size)
        across = np.exp(-np.minimum((_wrapped(self.x - x[:, None], WIDTH) / blur) ** 2, 30))
        up = np.exp(-np.minimum((_wrapped(self.y - y, 1) / blur) ** 2, 30))
        up *= strength * radius / blur
        return np.asarray(np.einsum("yd,dx->yx", up, across, dtype=np.float32, casting="unsafe"))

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

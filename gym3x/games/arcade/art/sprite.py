"""Sprites and tiles: a painter each, and how to turn its work into pixels at any scale.

The pictures that come out are uint8 RGBA, with the colours multiplied by their opacity.
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image

from gym3x.games.arcade.art.pen import INK, Pen, hsv, is_light
from gym3x.types_np import Array

Painter = Callable[[Pen, int, int], None]
"""Draws a look and a pose, facing right."""

_OVERSAMPLING, _LEAST_CANVAS = 3, 40
_OUTLINED_FROM = 128  # pixels a frame; in a smaller one a rim goes round a sprite, and not within
_OUTLINE = 1 / 320  # of the frame
_RIM_OPACITY = 180  # of 255
_CRISPNESS = 1.35  # a sprite of a few pixels is mostly edge, and would fade into the backdrop
_TILE_VARIANTS = 3
_MEANINGFUL = "meaningful 0"  # one name for all whose looks must still match when restyled
_HUE_A_KIND = 0.3  # which keeps ten kinds apart


class Style(NamedTuple):
    """The options that change only how a game looks."""

    center_agent: bool = True
    use_backgrounds: bool = True
    restrict_themes: bool = False
    use_monochrome_assets: bool = False
    use_generated_assets: bool = False
    paint_vel_info: bool = False


@dataclass(frozen=True, eq=False)
class Sprite:
    """How one kind of entity is drawn. Sizes are in cells, and may be given `by_mode`."""

    paint: Painter
    width: float | Array
    height: float | Array
    looks: int = 1
    poses: int = 1
    turns: int = 0
    """If set, the poses are this many headings of one painting."""
    scales: tuple[float, ...] = ()
    """If set, the poses are these sizes of one painting."""
    look_matters: bool = False
    """Then `restrict_themes` keeps every look."""
    pose_matters: bool = False
    """Then the poses after the first stay distinct in every style."""
    is_gauge: bool = False
    """Then its sizes are shares of the frame."""
    is_effect: bool = False
    """Then no option restyles it, since a box would hide what is behind it."""
    is_outlined: bool = True
    """Then it has a dark edge, which sets it off from light backdrops."""

    def pictures(
        self, name: str, mode: int, style: Style, size: int, view: int, one_look: bool
    ) -> list[list[Array]]:
        """For each look, each pose, in a frame of `size` pixels and `view` cells."""
        cells = np.array([np.broadcast_to(side, 4)[mode] for side in (self.width, self.height)])
        extent = cells * (size if self.is_gauge else size / view)
        keeps_style = self.is_effect or (self.is_gauge and not self.look_matters)
        name = _MEANINGFUL if self.look_matters else name
        paint = self.paint if keeps_style else _restyled(self.paint, name, style, self.pose_matters)
        has_edge = self.is_outlined and (style.use_backgrounds or not style.use_monochrome_assets)
        outline = _OUTLINE * size if has_edge and size >= _OUTLINED_FROM else 0.0
        is_restricted = one_look or (style.restrict_themes and not self.look_matters)
        looks = range(1 if is_restricted else self.looks)
        pictures = [self._poses(paint, look, extent, outline) for look in looks]
        if has_edge and not outline:
            return [list(map(_rimmed, poses)) for poses in pictures]
        return pictures

    def _poses(self, paint: Painter, look: int, extent: Array, outline: float) -> list[Array]:
        largest = extent * max(self.scales, default=1.0)
        paintings = [_painting(paint, look, pose, largest, outline) for pose in range(self.poses)]
        if self.turns:
            angles = np.arange(self.turns) * 360 / self.turns
            paintings = [paintings[0].rotate(angle, Image.Resampling.BILINEAR) for angle in angles]
        scaled = [(paintings[0], extent * scale) for scale in self.scales]
        return [
            _crisp(_shrunk(painting, *np.maximum(sides.round(), 1)))
            for painting, sides in scaled or [(painting, extent) for painting in paintings]
        ]


@dataclass(frozen=True, eq=False)
class Tile:
    """How one kind of tile is drawn. Its painter's poses are variants, mixed at random.

    If it has an even number of looks, even ones go on light backdrops and odd ones on dark.
    """

    paint: Painter
    looks: int = 1
    color: int | None = None
    """If set, its one look, which has a meaning and matches that look of sprites."""

    def sheets(self, name: str, style: Style, size: int, view: int, one_look: bool) -> Array:
        """For each look, a frame full of the tile, from the bottom row up."""
        edges = (np.arange(view + 1) * size + view // 2) // view
        cells = np.repeat(np.arange(view), np.diff(edges))  # that each pixel lies in
        within = np.arange(size) - edges[cells]
        side = size // view
        extra = np.diff(edges)[cells] - side  # cells are `side` pixels wide, or one more
        variants = _rng(name).integers(_TILE_VARIANTS, size=(view, view))[np.ix_(cells, cells)]
        paint = _restyled(self.paint, name if self.color is None else _MEANINGFUL, style)
        looks = range(1 if one_look or style.restrict_themes else self.looks)
        shape = _TILE_VARIANTS, 2, 2, side + 1, side + 1
        places = np.ravel_multi_index(
            (variants, extra[:, None], extra, within[:, None], within), shape
        )
        sheets = []
        for look in looks if self.color is None else [self.color]:
            cuts = np.zeros((*shape, 4), np.uint8)
            for variant in range(_TILE_VARIANTS):
                painting = _painting(paint, look, variant, np.array([side, side]), 0.0)
                for tall, wide in np.ndindex(2, 2):
                    cut = _shrunk(painting, side + wide, side + tall)
                    cuts[variant, tall, wide, : side + tall, : side + wide] = cut[::-1]
            sheets.append(_crisp(cuts).reshape(-1, 4).take(places, axis=0))
        return np.stack(sheets)


def _rng(name: str) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(name.encode()))


def _restyled(paint: Painter, name: str, style: Style, pose_matters: bool = False) -> Painter:
    """A name ends in its kind's number, which spaces out the hues of one game."""
    family, _, kind = name.rpartition(" ")
    hue_a_look = 1 / 6.5 if name == _MEANINGFUL else 1 / 150

    def flat(pen: Pen, look: int, pose: int) -> None:
        hue = _rng(family).random() + int(kind) * _HUE_A_KIND + look * hue_a_look
        if "tile" in family:
            saturation, value = (0.9, 0.6) if is_light(look) else (0.45, 0.9)
        else:
            saturation, value = 0.2 if pose and pose_matters else 0.9, 1.0
        pen.fill(hsv(hue, saturation, value - 0.04 * (look % 4)))

    def abstract(pen: Pen, look: int, pose: int) -> None:
        flat(pen, look, pose)
        rng = _rng(f"{name} {look}")
        for hue, x, y, rx, ry in rng.uniform((0, 10, 10, 8, 8), (1, 90, 90, 30, 30), (4, 5)):
            pen.box(hsv(hue, 0.7, 0.95), x - rx, y - ry, x + rx, y + ry, 30 * int(rng.integers(2)))

    if style.use_monochrome_assets:
        return flat
    return abstract if style.use_generated_assets else paint


def _painting(paint: Painter, look: int, pose: int, extent: Array, outline: float) -> Image.Image:
    zoom = max(_OVERSAMPLING, _LEAST_CANVAS / extent.max())
    width, height = np.maximum(extent * zoom, 8).astype(int)
    rim = round(outline * zoom)
    pen = Pen(max(width - 2 * rim, 8), max(height - 2 * rim, 8), seed=1000 * look + pose)
    paint(pen, look, pose)
    return (_outlined(pen.image, rim) if rim else pen.image).convert("RGBa")


def _outlined(image: Image.Image, rim: int) -> Image.Image:
    """Grown by a dark rim, and shaded a little from top to bottom."""
    rgba = np.pad(np.asarray(image), ((rim, rim), (rim, rim), (0, 0)))
    rgba[..., :3] = rgba[..., :3] * np.linspace(1.0, 0.84, len(rgba))[:, None, None]
    grown = rgba[..., 3] == 255
    for _ in range(rim):
        grown = np.any([np.roll(grown, by, axis) for by in (-1, 0, 1) for axis in (0, 1)], axis=0)
    rgba[grown & (rgba[..., 3] < 255)] = (*INK, 255)
    return Image.fromarray(rgba)


def _rimmed(rgba: Array) -> Array:
    """A pixel larger all round, on a black shadow of itself."""
    height, width, _ = rgba.shape
    grown = np.zeros((height + 4, width + 4, 4), np.uint8)
    grown[2:-2, 2:-2] = rgba
    opacity, inner = grown[..., 3], grown[1:-1, 1:-1]
    beside = opacity[:-2, 1:-1], opacity[2:, 1:-1], opacity[1:-1, :-2], opacity[1:-1, 2:]
    shadow = np.minimum(np.maximum.reduce(beside), _RIM_OPACITY)
    inner[..., 3] += (shadow * (1 - inner[..., 3] / 255)).astype(np.uint8)
    return inner


def _shrunk(painting: Image.Image, width: float, height: float) -> Array:
    small = painting.resize((int(width), int(height)), Image.Resampling.BOX)
    return np.frombuffer(small.tobytes(), np.uint8).reshape(int(height), int(width), 4)


def _crisp(rgba: Array) -> Array:
    gain = np.minimum(_CRISPNESS, 255 / np.maximum(rgba[..., 3:], 1))
    return np.asarray((rgba * gain).round().clip(0, 255), np.uint8)

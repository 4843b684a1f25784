"""What a display shows, and the same as one picture."""

from collections.abc import Sequence
from dataclasses import dataclass

import imageio.v3 as iio
import numpy as np
from PIL import Image, ImageDraw

from gym3x.pictures.fonts import font
from gym3x.types_np import Array

BACKDROP, PANEL = (14, 17, 22), (26, 32, 40)
TEXT, DIM, ACCENT = (232, 236, 241), (138, 148, 162), (96, 200, 160)
PLOT_SIZE = 160, 44
_FOOTER, _MARGIN = 72, 14


@dataclass(frozen=True)
class Screen:
    """With no `status`, the overlay is off."""

    picture: Array
    status: str = ""
    keys: str = ""
    info: str = ""
    rewards: Sequence[float] = ()
    banner: str = ""

    def plot_points(self) -> list[tuple[float, float]]:
        """The rewards as a line within `PLOT_SIZE`, on a scale that always holds 0."""
        rewards = np.nan_to_num(np.array(self.rewards, float), posinf=0, neginf=0)
        low, high = rewards.min(initial=0), rewards.max(initial=0)
        heights = (rewards - low) / (high - low) if high > low else rewards + 0.5
        x = np.linspace(0, PLOT_SIZE[0], len(rewards))
        return list(zip(x.round(1).tolist(), (PLOT_SIZE[1] * (1 - heights)).round(1).tolist()))


def png(picture: Array) -> bytes:
    return bytes(iio.imwrite("<bytes>", picture, extension=".png", compress_level=1))


def compose(screen: Screen, width: int, height: int) -> Array:
    sheet = Image.new("RGB", (width, height), BACKDROP)
    room = max(1, height - _FOOTER * bool(screen.status))
    picture = _fitted(screen.picture, width, room)
    sheet.paste(picture, ((width - picture.width) // 2, (room - picture.height) // 2))
    draw = ImageDraw.Draw(sheet, "RGBA")
    if screen.status:
        _draw_footer(draw, screen, width, room)
    _draw_label(draw, screen.info, (_MARGIN, _MARGIN), 14, "la")
    _draw_label(draw, screen.banner, (width // 2, room // 2), 24, "mm")
    return np.asarray(sheet)


def _fitted(picture: Array, width: int, height: int) -> Image.Image:
    """Small pictures grow by a whole factor, so that their pixels stay square and sharp."""
    image = Image.fromarray(picture)
    scale = min(width / image.width, height / image.height)
    scale, method = (
        (int(scale), Image.Resampling.NEAREST) if scale >= 2 else (scale, Image.Resampling.HAMMING)
    )
    return image.resize(
        (max(1, int(image.width * scale)), max(1, int(image.height * scale))), method
    )


def _draw_footer(draw: ImageDraw.ImageDraw, screen: Screen, width: int, top: int) -> None:
    draw.rectangle((0, top, width, top + _FOOTER), PANEL)
    draw.text((_MARGIN, top + 13), screen.status, TEXT, font(16))
    draw.text((_MARGIN, top + 43), screen.keys, DIM, font(12))
    left = width - PLOT_SIZE[0] - _MARGIN
    draw.rectangle((left - 6, top + 8, width - _MARGIN + 6, top + _FOOTER - 8), BACKDROP)
    draw.line([(left + x, top + _MARGIN + y) for x, y in screen.plot_points()], ACCENT, 2)


def _draw_label(
    draw: ImageDraw.ImageDraw, text: str, at: tuple[int, int], size: int, anchor: str
) -> None:
    if text:
        left, top, right, bottom = draw.multiline_textbbox(at, text, font(size), anchor)
        pad = size // 2
        draw.rounded_rectangle((left - pad, top - pad, right + pad, bottom + pad), 6, (*PANEL, 215))
        draw.multiline_text(at, text, TEXT, font(size), anchor)

"""A moment as the window shows it: one picture with a footer."""

import textwrap
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from gym3x.pictures.colors import ACCENT, BACKDROP, DIM, PANEL, TEXT
from gym3x.pictures.fonts import font
from gym3x.types_np import Array
from gym3x.viewing.bars import Bars
from gym3x.viewing.model.history import Moment, Seen, Tile, pixels_of
from gym3x.viewing.model.show import Show
from gym3x.viewing.model.words import as_text, brief

_FOOTER, _MARGIN, _PLOT_SIZE, _PLOTTED_STEPS = 72, 14, (160, 24), 160
_KEYS = {
    "watch": "P pause   Left/Right step   [ ] endings   Up/Down agent   G grid   F fast   -/+",
    "play": "P pause, then Left/Right step   -/+ speed",
    "replay": "P pause   Left/Right step   [ ] endings   -/+ speed",
}


class Screen:
    def __init__(self, show: Show) -> None:
        self._show, self._bars, self.has_overlay = show, Bars(), show.kind in _KEYS

    def compose(self, moment: Moment | None, width: int, height: int) -> Array:
        show, sheet = self._show, Image.new("RGB", (width, height), BACKDROP)
        if moment is None or (seen := moment.seen.get(show.slot)) is None:
            return np.asarray(sheet)
        room, draw = max(1, height - _FOOTER * self.has_overlay), ImageDraw.Draw(sheet, "RGBA")
        columns = int(np.ceil(np.sqrt(len(moment.tiles))))
        across, down = width // columns, room // -(-len(moment.tiles) // columns)
        for index, tile in enumerate(moment.tiles):
            left, top = index % columns * across, index // columns * down
            picture = _fitted(self._pixels(tile, moment.seen.get(tile.slot, seen)), across, down)
            left, top = left + (across - picture.width) // 2, top + (down - picture.height) // 2
            sheet.paste(picture, (left, top))
            if columns > 1:
                box = left, top, left + picture.width - 1, top + picture.height - 1
                draw.rectangle(box, None, ACCENT if tile.slot == show.slot else BACKDROP, 2)
                _draw_label(draw, f"{tile.label}  {tile.result}".strip(), (left + 9, top + 6), 11)
        if self.has_overlay:
            self._draw_footer(draw, moment, seen, width, room)
            _draw_label(draw, seen.info * (columns == 1), (_MARGIN, _MARGIN), 14)
        _draw_label(draw, self._banner(seen, width), (width // 2, room // 2), 20, "mm")
        return np.asarray(sheet)

    def _pixels(self, tile: Tile, seen: Seen) -> Array:
        if tile.picture is None:
            return self._bars.picture(seen.ob, seen.action, seen.reward)
        return pixels_of(tile.picture)

    def _banner(self, seen: Seen, width: int) -> str:
        if seen.result:
            return f"{seen.result}\nReturn {as_text(seen.total)} in {seen.step:,} steps"
        if not self._show.awaits_key:
            return ""
        guide = self._show.guide
        lines = guide.goal, guide.controls, seen.agent and f"You are {seen.agent}."
        texts = [textwrap.fill(line, max(width // 11, 20)) for line in lines if line]
        return "\n\n".join([*texts, "Press a key to start."])

    def _draw_footer(
        self, draw: ImageDraw.ImageDraw, moment: Moment, seen: Seen, width: int, top: int
    ) -> None:
        show = self._show
        where = [f"world {show.slot // show.group_size}" * (show.num > show.group_size), seen.agent]
        pace = "paused" if show.is_paused else f"{show.rate:,.0f} steps/s" * (show.rate > 0)
        first = [*where, f"step {seen.step:,}", f"return {as_text(seen.total)}", pace]
        first += ["fast" * show.is_fast, f"speed {show.speed:g}x" * (show.speed != 1)]
        draw.rectangle((0, top, width, top + _FOOTER), PANEL)
        draw.text((_MARGIN, top + 6), "    ".join(filter(None, first)), TEXT, font(15))
        if seen.reward is not None:
            action = brief(seen.action, show.guide.action_names)
            text = f"reward {as_text(seen.reward)}    for action {action}"
            draw.text((_MARGIN, top + 28), text, TEXT, font(13))
        draw.text((_MARGIN, top + 51), f"{_KEYS[show.kind]}   O overlay   F2 save", DIM, font(12))
        recent = show.history.of_slot(show.slot, moment.number - 2 * _PLOTTED_STEPS)
        rewards = [m.seen[show.slot].reward or 0 for m in recent if m.number <= moment.number]
        _draw_plot(draw, rewards[-_PLOTTED_STEPS:], width - _PLOT_SIZE[0] - _MARGIN, top + 14)


def _draw_plot(draw: ImageDraw.ImageDraw, values: Sequence[float], left: int, top: int) -> None:
    """On a scale that always holds 0."""
    rewards = np.nan_to_num(np.array(values, float), posinf=0, neginf=0)
    low, high, (width, height) = rewards.min(initial=0), rewards.max(initial=0), _PLOT_SIZE
    shares = (rewards - low) / (high - low) if high > low else rewards + 0.5
    draw.rectangle((left - 6, top - 6, left + width + 6, top + height + 6), BACKDROP)
    points = [
        (left + width - len(shares) + x, top + height * (1 - y)) for x, y in enumerate(shares)
    ]
    draw.line(points, ACCENT, 2)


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


def _draw_label(
    draw: ImageDraw.ImageDraw, text: str, at: tuple[int, int], size: int, anchor: str = "la"
) -> None:
    if text:
        left, top, right, bottom = draw.multiline_textbbox(at, text, font(size), anchor)
        pad = size // 2
        draw.rounded_rectangle((left - pad, top - pad, right + pad, bottom + pad), 6, (*PANEL, 215))
        draw.multiline_text(at, text, TEXT, font(size), anchor)

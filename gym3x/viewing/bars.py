"""A picture for an env that has none: one step's numbers as bars."""

import numpy as np
from PIL import Image, ImageDraw

from gym3x.pictures.colors import ACCENT, BACKDROP, DIM, PANEL, TEXT
from gym3x.pictures.fonts import font
from gym3x.types import Tree, leaves
from gym3x.types_np import Array

_WIDTH, _ROW, _MARGIN = 640, 128, 16
_MOST_TENSORS, _MOST_BARS, _MOST_LABELS = 4, 96, 12
_COLORS = {"observation": (98, 160, 234), "action": (240, 180, 80), "reward": ACCENT}


class Bars:
    """Each tensor's scale covers 0 to 1, and all the values seen so far."""

    def __init__(self) -> None:
        self._ranges: dict[str, tuple[float, float]] = {}

    def picture(self, ob: Tree, action: Tree, reward: float | None) -> Array:
        """One slot's observation, the action that answered it, and the reward that followed."""
        rows = [
            *list(leaves(ob, "observation"))[:_MOST_TENSORS],
            *list(leaves(action, "action"))[:_MOST_TENSORS],
            ("reward", reward),
        ]
        sheet = Image.new("RGB", (_WIDTH, _ROW * len(rows) + _MARGIN), BACKDROP)
        draw = ImageDraw.Draw(sheet)
        for row, (name, value) in enumerate(rows):
            values = np.ravel([] if value is None else value).astype(float)
            self._draw_row(draw, name, values, _MARGIN + row * _ROW)
        return np.asarray(sheet)

    def _draw_row(self, draw: ImageDraw.ImageDraw, name: str, values: Array, top: int) -> None:
        title = name if len(values) <= _MOST_BARS else f"{name} ({_MOST_BARS} of {len(values):,})"
        values = values[:_MOST_BARS]
        heights = np.nan_to_num(values, posinf=0, neginf=0)
        low, high = self._ranges.get(name, (0.0, 1.0))
        low, high = self._ranges[name] = heights.min(initial=low), heights.max(initial=high)
        right = _WIDTH - _MARGIN
        draw.rounded_rectangle((_MARGIN, top, right, top + _ROW - 12), 8, PANEL)
        draw.text((2 * _MARGIN - 4, top + 8), title, TEXT, font(15))
        draw.text((right - 12, top + 10), f"{low:.3g} to {high:.3g}", DIM, font(12), "ra")
        zero, *tips = top + 94 - 60 * (np.append(0, heights) - low) / (high - low or 1)
        pitch = min(72.0, (_WIDTH - 4 * _MARGIN) / max(len(values), 1))
        color = next(color for kind, color in _COLORS.items() if name.startswith(kind))
        for index, (value, tip) in enumerate(zip(values, tips)):
            left = 2 * _MARGIN + index * pitch
            draw.rectangle((left, min(zero, tip), left + 0.8 * pitch, max(zero, tip) + 1), color)
            if len(values) <= _MOST_LABELS:
                draw.text((left + 0.4 * pitch, top + 99), f"{value:.3g}", DIM, font(11), "ma")

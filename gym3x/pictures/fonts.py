"""The typeface of every picture."""

import functools
from typing import Any


@functools.cache
def font(size: int) -> Any:
    """Pillow's own scalable font, so that pictures need none from the system."""
    from PIL import ImageFont

    return ImageFont.load_default(size)

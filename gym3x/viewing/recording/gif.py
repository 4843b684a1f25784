"""A GIF, written frame by frame. Pillow's and imageio's writers hold every frame to the end."""

import io
from typing import BinaryIO

import numpy as np
from PIL import GifImagePlugin, Image

from gym3x.types_np import Array

_UNCHANGED = 255  # the transparent colour
_LEAVE_IN_PLACE = 1
_SHORTEST_DELAY = 2  # hundredths of a second; browsers play anything shorter at a crawl


class GifWriter:
    """Each frame holds only the pixels that changed, with a palette of its own."""

    def __init__(self, file: BinaryIO, fps: float) -> None:
        self._file = io.BufferedWriter(file)
        self._delay = max(100 / fps, _SHORTEST_DELAY)
        self._frames = 0
        self._last: Array | None = None

    def write(self, frame: Array) -> None:
        if self._last is None:
            canvas = Image.new("P", (frame.shape[1], frame.shape[0]))
            self._file.writelines(GifImagePlugin.getheader(canvas, info={"loop": 0})[0])
            changed = np.ones(frame.shape[:2], bool)
        else:
            changed = np.logical_or.reduce([*np.moveaxis(frame != self._last, 2, 0)])
            changed[0, 0] |= not changed.any()
        rows, columns = (np.flatnonzero(changed.any(axis)) for axis in (1, 0))
        box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        pixels = Image.fromarray(frame[box][changed[box]][np.newaxis])
        colors = pixels.quantize(_UNCHANGED, Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE)
        indexes = np.full(changed[box].shape, _UNCHANGED, np.uint8)
        indexes[changed[box]] = np.asarray(colors)[0]
        patch = Image.fromarray(indexes)
        patch.putpalette(bytes(colors.getpalette() or ()).ljust(768, b"\0"))
        delay = round((self._frames + 1) * self._delay) - round(self._frames * self._delay)
        chunks = GifImagePlugin.getdata(
            patch,
            (int(columns[0]), int(rows[0])),
            duration=10 * delay,
            transparency=_UNCHANGED,
            disposal=_LEAVE_IN_PLACE,
            include_color_table=True,
        )
        self._file.writelines(chunks)
        self._file.flush()
        self._last, self._frames = frame, self._frames + 1

    def close(self) -> None:
        with self._file:
            self._file.write(b";")

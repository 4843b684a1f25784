"""An mp4 that is playable at every moment, since it is written in short fragments."""

import io
import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from fractions import Fraction
from typing import Any, BinaryIO

import numpy as np

from gym3x.core.options import finite_number, one_of, whole_number
from gym3x.system.extras import needs_extra
from gym3x.types_np import Array

with needs_extra("video"):
    import av

_FRAGMENTS = {
    "movflags": "hybrid_fragmented+empty_moov",  # which closing turns into an ordinary mp4
    "frag_duration": "500000",  # microseconds
    "flush_packets": "1",
}
_KEYWORDS = (
    *("fps", "codec", "quality", "bitrate", "pixelformat", "macro_block_size"),
    *("output_params", "ffmpeg_params", "ffmpeg_log_level"),
)
_CODEC_FLAGS = {"vcodec": "codec", "c:v": "codec", "codec:v": "codec", "pix_fmt": "pixelformat"}
_WORST_CRF = 51


class Mp4Settings:
    """imageio-ffmpeg's writer keywords, which gym3 takes, as av's."""

    def __init__(self, keywords: Mapping[str, Any]) -> None:
        given = {one_of("writer_kwargs key", k, _KEYWORDS): v for k, v in keywords.items()}
        given = {key: value for key, value in given.items() if value is not None}
        self.options = {}
        if "bitrate" in given:
            self.options["b"] = str(given["bitrate"])
        elif "quality" in given:
            quality = finite_number("quality", given["quality"], 0, 10)
            self.options["crf"] = str(int((1 - quality / 10) * _WORST_CRF))
        words = [
            *map(str, given.get("output_params", ())),
            *map(str, given.get("ffmpeg_params", ())),
        ]
        if len(words) % 2 or not all(flag.startswith("-") for flag in words[::2]):
            raise ValueError(f"output_params must be pairs such as '-crf', '18', not {words}")
        for flag, value in zip(words[::2], words[1::2]):
            if flag[1:] in _CODEC_FLAGS:
                given[_CODEC_FLAGS[flag[1:]]] = value
            elif (flag, value) != ("-f", "mp4") and flag != "-movflags":
                self.options[flag[1:].removesuffix(":v")] = value
        self.codec = given.get("codec", "libx264")
        self.pixel_format = given.get("pixelformat", "yuv420p")
        block = whole_number("macro_block_size", given.get("macro_block_size", 2), 0, 256)
        self.block = int(np.lcm(block or 1, 2))  # colour is stored for pairs of pixels
        if self.codec in ("libx264", "libx264rgb", "h264"):  # hold no frames back from the file
            self.options = {"tune": "zerolatency", "preset": "veryfast", "crf": "20"} | self.options
            if "b" in self.options:
                del self.options["crf"]
        self._try_out()

    def _try_out(self) -> None:
        try:
            writer = Mp4Writer(io.BytesIO(), 15, self)
            with warnings.catch_warnings():  # newer versions warn of what is refused below
                warnings.simplefilter("ignore")
                writer.write(np.zeros((16, 16, 3), np.uint8))
            unused = writer.unused_options()
            writer.close()
        except (ValueError, av.FFmpegError) as error:
            chosen = f"{self.codec}, {self.pixel_format}, {self.options}"
            raise ValueError(f"writer_kwargs cannot make an mp4 with {chosen}: {error}") from None
        if unused:
            raise ValueError(f"the encoder {self.codec} has no option {', '.join(unused)}")


class Mp4Writer:
    def __init__(self, file: BinaryIO, fps: float, settings: Mp4Settings) -> None:
        self._file, self._settings, self._frames = _Checked(file), settings, 0
        self._container = av.open(self._file, "w", "mp4", container_options=_FRAGMENTS)
        rate = Fraction(fps).limit_denominator(1001)
        self._stream = self._container.add_stream(settings.codec, rate, dict(settings.options))

    def write(self, frame: Array) -> None:
        margins = [(0, -side % self._settings.block) for side in frame.shape[:2]]
        padded = np.pad(frame, [*margins, (0, 0)], mode="edge")
        if not self._frames:
            encoder = self._stream.codec_context
            encoder.height, encoder.width = padded.shape[:2]
            encoder.pix_fmt = self._settings.pixel_format
        picture = av.VideoFrame.from_ndarray(padded, "rgb24")
        picture.pts, self._frames = self._frames, self._frames + 1
        self._container.mux(self._stream.encode(picture))
        self._file.raise_any_error()

    def unused_options(self) -> list[str]:
        return list(self._stream.codec_context.options)

    def close(self) -> None:
        with ExitStack() as stack:
            stack.callback(self._file.raise_any_error)
            stack.callback(self._file.file.close)
            stack.callback(self._container.close)
            self._container.mux(self._stream.encode())


class _Checked:
    """Keeps a failed write's error, which av would print or blur, to be raised as it is."""

    def __init__(self, file: BinaryIO) -> None:
        self.file, self.seek, self.tell = file, file.seek, file.tell
        self._error: OSError | None = None

    def write(self, data: bytes) -> int:
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[self.file.write(rest) :]
        except OSError as error:
            self._error = error
        return len(data)

    def raise_any_error(self) -> None:
        error, self._error = self._error, None
        if error:
            raise error

"""One video file, of either format."""

from collections.abc import Callable, Mapping
from typing import Any, BinaryIO, Protocol

from gym3x.core.options import finite_number, one_of
from gym3x.types_np import Array
from gym3x.viewing.recording.gif import GifWriter


class _Writer(Protocol):
    def write(self, frame: Array) -> None: ...

    def close(self) -> None: ...


class Video:
    """Takes uint8 (H, W, 3) frames of one size, and closes its file with itself."""

    def __init__(self, writer: _Writer) -> None:
        self._writer, self.close = writer, writer.close
        self._shape: tuple[int, ...] | None = None

    def write(self, frame: Array) -> None:
        self._shape = self._shape or frame.shape
        if frame.shape != self._shape:
            raise ValueError(f"a video's frames must stay {self._shape}, but one is {frame.shape}")
        self._writer.write(frame)


def video_maker(
    kind: str, fps: float, writer_kwargs: Mapping[str, Any] | None = None
) -> Callable[[BinaryIO], Video]:
    """Check the settings now, and return a function that starts a video in an open file."""
    keywords = dict(writer_kwargs or {})
    fps = finite_number("fps", keywords.pop("fps", fps), 0.01, 1000)
    if one_of("video format", kind, ("mp4", "gif")) == "gif":
        if keywords:
            raise ValueError(
                f"a GIF takes no writer_kwargs but fps, and was given {list(keywords)}"
            )
        return lambda file: Video(GifWriter(file, fps))
    from gym3x.viewing.recording.mp4 import Mp4Settings, Mp4Writer

    settings = Mp4Settings(keywords)
    return lambda file: Video(Mp4Writer(file, fps, settings))

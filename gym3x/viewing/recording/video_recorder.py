"""A video of each episode."""

import os
import weakref
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from gym3x.core.asking import guides_of, pace_of
from gym3x.core.checkpoints import Progress, Rebuilt
from gym3x.core.frames import as_picture
from gym3x.core.options import whole_number
from gym3x.core.stateful import StatefulWrapper
from gym3x.types import Tree
from gym3x.types_np import Array
from gym3x.viewing.camera import Camera, checked_size, count_tiles, scaled
from gym3x.viewing.displays.opening import open_display
from gym3x.viewing.model.history import Moment, Seen, Tile
from gym3x.viewing.model.show import Show
from gym3x.viewing.recording.numbered import NumberedFiles
from gym3x.viewing.recording.video import Video, video_maker


class VideoRecorderWrapper(Rebuilt, StatefulWrapper):
    """Writes `{prefix}{n:05d}.mp4` for each episode of one slot, with a frame before each action.

    Numbers count on from the files already there. A video that lacks part of its episode, because
    of `close`, `restart` or a failed write, is renamed to end in `.unfinished.mp4`. A subclass may
    override `_process_frame`.

    Args:
        env_index, ob_key, info_key, grid: what to show, as for `ViewerWrapper`. A grid's videos
            follow the episodes of `env_index`.
        fps: the default is the env's own pace, or 15.
        writer_kwargs: for an mp4, imageio-ffmpeg's `fps`, `codec`, `quality`, `bitrate`,
            `pixelformat`, `macro_block_size`, and encoder options in `output_params`.
        render: also show the frames as they are written.
        format: "mp4", which needs the `video` extra, or "gif".
        every: record the first episode, and then every n-th.
        size: pixels on the longer side. By default, only a small picture is enlarged.
    """

    keeps_additions = True

    def __init__(
        self,
        env: Any,
        directory: str | os.PathLike[str],
        env_index: int = 0,
        ob_key: str | None = None,
        info_key: str | None = None,
        prefix: str = "",
        fps: float | None = None,
        writer_kwargs: Mapping[str, Any] | None = None,
        render: bool = False,
        format: str = "mp4",
        grid: bool | int = False,
        every: int = 1,
        size: int | None = None,
    ) -> None:
        super().__init__(env)
        self._slot = whole_number("env_index", env_index, 0, self.num - 1)
        self._tiles, self._every = count_tiles(grid), whole_number("every", every, least=1)
        self._camera = Camera(self._inner, ob_key, info_key)
        self._size = checked_size("size", size)
        fps = pace_of(self._inner) if fps is None else fps
        self._start_video = video_maker(format, fps, writer_kwargs)
        if Path(directory).suffix in (".gif", ".mp4") and not Path(directory).is_dir():
            raise ValueError(f"directory is a folder for numbered videos, not a file: {directory}")
        self._files = NumberedFiles(directory, prefix, 5, f".{format}")
        self._display = None
        if render:
            show = Show("frames", guides_of(self._inner)[0], fps)
            self._display = open_display("auto", show, 768, 768)
        self.videopath: str | None = None
        """The file being written, or the last one."""
        self._video: Video | None = None
        self._episodes, self._has_begun, self._is_whole = 0, False, True

    def _process_frame(self, frame: Array) -> Array:
        """Hook: change a frame before it is written."""
        return frame

    def act(self, ac: Tree) -> None:
        if self.waiting is not None and self._slot in self.waiting:
            self._step_inner(ac)
            return
        is_recorded = self._episodes % self._every == 0
        develop = self._camera.shoot(self._slot, self._tiles, ac) if is_recorded else None
        rew, _, first = self._step_inner(ac)
        self._has_begun = True
        try:
            if develop and (frame := develop(rew)) is not None:
                frame = as_picture(self._process_frame(frame), "a processed frame")
                self._write(scaled(frame, self._size))
        except BaseException:
            self._is_whole = False
            raise
        finally:
            if first[self._slot]:
                self._end_episode(is_finished=True)

    def _write(self, frame: Array) -> None:
        if self._video is None:
            path, file = self._files.create()
            self._video, self.videopath = self._start_video(file), str(path)
            # Programs written for gym3 never call close.
            self._abandon = weakref.finalize(self, _close, self._video, self._files, path)
        self._video.write(frame)
        if self._display and self._display.is_open:
            seen = Seen("", self._episodes + 1, 0, 0.0, {})
            self._display.show.history.present = Moment([Tile(0, "", lambda: frame)], {0: seen})
            self._display.show.note_visit(0)
            self._display.refresh()
            self._display.poll()

    def _end_episode(self, is_finished: bool) -> None:
        self._episodes += self._has_begun
        video, self._video, self._has_begun = self._video, None, False
        is_whole, self._is_whole = self._is_whole and is_finished, True
        if video and (ending := self._abandon.detach()):
            self.videopath = str(_close(video, self._files, ending[2][-1], is_whole))

    def get_progress(self) -> Progress:
        return {"episodes": self._episodes, "has_begun": self._has_begun}

    def set_progress(self, progress: Progress) -> None:
        self._end_episode(is_finished=False)
        self._episodes, self._has_begun = progress["episodes"], progress["has_begun"]
        self._is_whole = not self._has_begun

    def clear_slots(self, slots: Array) -> None:
        if self._slot in slots:
            self._end_episode(is_finished=False)

    def close(self) -> None:
        with ExitStack() as stack:
            stack.callback(super().close)
            if self._display:
                stack.callback(self._display.close)
            self._end_episode(is_finished=False)


def _close(video: Video, files: NumberedFiles, path: Path, is_whole: bool = False) -> Path:
    try:
        video.close()
    except BaseException:
        files.mark_unfinished(path)
        raise
    return path if is_whole else files.mark_unfinished(path)

"""Watch an env while any loop drives it."""

import math
from time import perf_counter, sleep
from typing import Any, NoReturn

from gym3x.core.checkpoints import Progress
from gym3x.core.options import whole_number
from gym3x.core.stateful import StatefulWrapper
from gym3x.types import Tree
from gym3x.types_np import Array
from gym3x.viewing.camera import DEFAULT_GRID, Camera, count_tiles
from gym3x.viewing.displays.display import open_display
from gym3x.viewing.stage import FRAME_SECONDS, Stage, Tally, checked_tps, describe_info

_KEYS = "P pause   S step   F fast   -/+ speed   G grid   arrows slot   O overlay   F2 screenshot"
_POLL_SECONDS = 0.02
_FAST_FRAME_SECONDS, _FAST_DRAWING_SHARE = 0.1, 0.02


class ViewerWrapper(StatefulWrapper):
    """Shows one slot, or a grid, after each `act`, and holds the loop to `tps` steps a second.

    Once the viewer is closed, or while no browser shows its page, the loop runs at full speed.

    Args:
        env_index: the slot to show.
        ob_key: the observation's key for the picture.
        info_key: the info's key for it. With neither key, it is the observation if that is a
            picture, or else from `env.render`, or else bars.
        display: "window", "browser", or "auto" for a window where one can open.
        grid: start with this many slots, or worlds, side by side. True is 16.
        fast: start in fast mode, which never waits and draws only now and then.
        port: for the browser. 0 is any free one.
    """

    keeps_additions = True

    def __init__(
        self,
        env: Any,
        env_index: int = 0,
        ob_key: str | None = None,
        info_key: str | None = None,
        width: int = 768,
        height: int = 768,
        tps: float = 15,
        display: str = "auto",
        grid: bool | int = False,
        fast: bool = False,
        port: int = 0,
    ) -> None:
        super().__init__(env)
        self._slot = whole_number("env_index", env_index, 0, self.num - 1)
        self._tiles, self._is_fast = count_tiles(grid), fast
        self._grid_tiles = self._tiles if self._tiles > 1 else DEFAULT_GRID
        self._camera = Camera(self._inner, ob_key, info_key)
        picture, tps = self._camera.picture(self._slot, self._tiles), checked_tps(tps)
        self._stage = Stage(open_display(display, width, height, port), tps, _KEYS)
        self._display = self._stage.display
        self.url = self._display.url
        """The page's address, or None for a window."""
        self._next_look = self._next_frame = self._stepped_at = 0.0
        self._lacks_picture = picture is None
        self._stage.show(picture, "")

    @property
    def is_open(self) -> bool:
        return self._display.is_open

    @property
    def is_watched(self) -> bool:
        """Whether the window is open, or a browser shows the page."""
        return self._display.is_watched

    def act(self, ac: Tree) -> None:
        rew, _, first = self._step_inner(ac)  # one slot's ending needs no search of the batch
        if self.waiting is None or self._slot not in self.waiting:
            self._stage.tally.add(rew.item(self._slot), first.item(self._slot))
        if perf_counter() >= self._next_look:
            self._attend(ac)

    def clear_slots(self, slots: Array) -> None:
        if self._slot in slots:
            self._stage.tally.start_episode()

    def _attend(self, ac: Tree) -> None:
        """Draw and read keys, until the next step is due."""
        stage, is_stale = self._stage, True
        if self._lacks_picture:  # a wrong key must fail now, not when somebody first looks
            self._lacks_picture = self._camera.picture(self._slot) is None
        while self._display.is_open:
            clicked = self._display.poll()[0]
            if not self._display.is_watched:
                break
            for key in clicked:
                self._press(key)
            is_hurried = self._is_fast and not stage.is_paused
            is_stale |= bool(clicked)
            if is_stale and self._display.is_ready and perf_counter() >= self._next_frame:
                self._draw(ac, is_hurried)
                is_stale = False
            due, now = self._stepped_at + stage.step_seconds, perf_counter()
            if is_hurried:
                break
            if "S" in clicked or (now >= due and not stage.is_paused):
                self._stepped_at = due if abs(now - due) < stage.step_seconds else now
                self._next_look = 0.0
                return
            sleep(_POLL_SECONDS if stage.is_paused else min(due - now, _POLL_SECONDS))
        self._next_look = perf_counter() + _POLL_SECONDS if self._display.is_open else math.inf

    def _press(self, key: str) -> None:
        self._next_frame = 0.0
        if key == "F":
            self._is_fast = not self._is_fast
        elif key == "S":
            self._stage.is_paused = True
        elif key == "G":
            self._tiles = 1 if self._tiles > 1 else self._grid_tiles
        elif key in ("LEFT", "RIGHT", "UP", "DOWN"):
            strides = {"LEFT": -1, "RIGHT": 1, "UP": -self.group_size, "DOWN": self.group_size}
            self._slot = (self._slot + strides[key]) % self.num
            steps, self._stage.tally = self._stage.tally.steps, Tally()
            self._stage.tally.steps = steps
        else:
            self._stage.press(key)

    def _draw(self, ac: Tree, is_hurried: bool) -> None:
        started, stage = perf_counter(), self._stage
        info = describe_info(self._inner.get_info()[self._slot]) if stage.has_overlay else ""
        notes = f"slot {self._slot}" * (self.num > 1) + "    fast" * is_hurried
        stage.show(self._camera.picture(self._slot, self._tiles, ac), info, notes.strip())
        rest = max(_FAST_FRAME_SECONDS, (perf_counter() - started) / _FAST_DRAWING_SHARE)
        self._next_frame = started + (rest if is_hurried else 0.9 * FRAME_SECONDS)

    def get_progress(self) -> Progress:
        return {}

    def set_progress(self, progress: Progress) -> None:
        self._stage.tally.start_episode()

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"{self!r} has a display, so it cannot be copied; copy its env instead")

    def close(self) -> None:
        self._display.close()
        super().close()

    def _repr_html_(self) -> str | None:
        return self._stage.as_html()

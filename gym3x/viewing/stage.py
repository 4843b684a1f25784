"""What `ViewerWrapper` and `Interactive` share: a display, its overlay and its keys."""

import html
import sys
from collections import deque
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from gym3x.core.options import finite_number
from gym3x.types_np import Array
from gym3x.viewing.displays.display import Display
from gym3x.viewing.displays.screen import Screen, compose, png
from gym3x.viewing.recording.numbered import NumberedFiles

FRAME_SECONDS = 1 / 60
_PLOTTED_STEPS, _RATE_SECONDS = 160, 0.5
_MOST_INFO_LINES, _LONGEST_LINE = 12, 72
_SLOWEST, _FASTEST = 1 / 64, 1024


class Tally:
    """One slot's rewards, since it was first watched."""

    def __init__(self) -> None:
        self.steps = self.episode_steps = 0
        self.episode_return = 0.0
        self.last_episode: tuple[float, int] | None = None
        self.rewards: deque[float] = deque([0.0] * _PLOTTED_STEPS, _PLOTTED_STEPS)

    def add(self, reward: float, has_ended: bool) -> None:
        self.rewards.append(reward)
        self.steps += 1
        self.episode_steps += 1
        self.episode_return += reward
        if has_ended:
            self.last_episode = self.episode_return, self.episode_steps
            self.start_episode()

    def start_episode(self) -> None:
        self.episode_return, self.episode_steps = 0.0, 0


class Stage:
    def __init__(self, display: Display, tps: float, keys: str) -> None:
        self.display, self.tally = display, Tally()
        self.is_paused, self.has_overlay = False, True
        self._tps, self._speed, self._keys = tps, 1.0, keys
        self._screen: Screen | None = None
        self._rate, self._rate_since = 0.0, (perf_counter(), 0)

    @property
    def step_seconds(self) -> float:
        return 1 / (self._tps * self._speed)

    def press(self, key: str) -> None:
        if key == "P":
            self.is_paused = not self.is_paused
        elif key == "O":
            self.has_overlay = not self.has_overlay
        elif key in ("EQUAL", "KP_ADD"):
            self._speed = min(self._speed * 2, _FASTEST)
        elif key in ("MINUS", "KP_SUBTRACT"):
            self._speed = max(self._speed / 2, _SLOWEST)
        elif key == "F2" and self._screen:
            self._save_screenshot(self._screen)

    def show(self, picture: Array | None, info: str, notes: str = "", banner: str = "") -> None:
        """With no picture, the last one stays."""
        if picture is None:
            picture = self._screen.picture if self._screen else np.zeros((1, 1, 3), np.uint8)
        self._screen = Screen(picture, banner=banner)
        if self.has_overlay:
            status, rewards = self._status(notes), tuple(self.tally.rewards)
            self._screen = Screen(picture, status, self._keys, info, rewards, banner)
        self.display.show(self._screen)

    def _status(self, notes: str) -> str:
        tally, now, (then, steps) = self.tally, perf_counter(), self._rate_since
        if now - then > _RATE_SECONDS:
            self._rate, self._rate_since = (tally.steps - steps) / (now - then), (now, tally.steps)
        parts = [
            f"step {tally.episode_steps:,}",
            f"reward {tally.rewards[-1]:.3g}",
            f"return {tally.episode_return:.4g}",
            "paused" if self.is_paused else f"{self._rate:,.0f} steps/s",
            f"speed {self._speed:g}x" if self._speed != 1 else "",
            notes,
        ]
        return "    ".join(filter(None, parts))

    def _save_screenshot(self, screen: Screen) -> None:
        try:
            files = NumberedFiles(Path.cwd(), "gym3x-screenshot-", 3, ".png")
            path = files.add(lambda file: file.write(png(compose(screen, *self.display.size))))
        except OSError as error:  # which must not end a training run
            print(f"gym3x: no screenshot was saved: {error}", file=sys.stderr)
        else:
            print(f"gym3x: saved {path}", file=sys.stderr)

    def as_html(self) -> str | None:
        """The page inside a notebook."""
        url, height = self.display.url, self.display.size[1]
        return url and f'<iframe src="{html.escape(url)}" width="100%" height="{height}"></iframe>'


def checked_tps(tps: float) -> float:
    return finite_number("tps", tps, 1e-3)


def describe_info(info: dict[str, Any]) -> str:
    """A few short lines, however much the info holds."""
    lines = []
    for key, value in list(info.items())[:_MOST_INFO_LINES]:
        if isinstance(value, np.ndarray) and value.size > 8:
            value = f"{value.dtype} {value.shape}"
        line = (
            f"{key}: {value:.5g}" if isinstance(value, (float, np.floating)) else f"{key}: {value}"
        )
        lines.append(" ".join(line[:_LONGEST_LINE].split()))
    return "\n".join(lines)

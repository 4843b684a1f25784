"""The desktop window."""

import os
import sys
import threading
import weakref
from pathlib import Path
from time import perf_counter

from gym3x.system.extras import needs_extra
from gym3x.types_np import Array
from gym3x.viewing.camera import keep_signals
from gym3x.viewing.displays.cursor import Cursor
from gym3x.viewing.displays.display import Display
from gym3x.viewing.displays.errors import NoWindowError
from gym3x.viewing.displays.keys import BY_SCANCODE, UNKNOWN
from gym3x.viewing.displays.screen import Screen
from gym3x.viewing.model.history import as_png
from gym3x.viewing.model.show import Show
from gym3x.viewing.recording.numbered import NumberedFiles

keep_signals()
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_VIDEO_X11_WMCLASS", "gym3x")
with needs_extra("window"):
    import pygame
    from pygame.window import Window as _SdlWindow  # which the original pygame lacks

_SHORTCUTS = pygame.KMOD_LCTRL | pygame.KMOD_ALT | pygame.KMOD_GUI  # the right Control is a kick
_FRAME_SECONDS = 1 / 90
_UNSEEN_DRIVERS = ("offscreen", "dummy")
_windows: "weakref.WeakSet[Window]" = weakref.WeakSet()
_left_for_exit: list[_SdlWindow] = []  # closed on a thread that may not destroy them


def _is_wrong_thread() -> bool:
    """macOS aborts a process that touches a window from any thread but the main one."""
    return sys.platform == "darwin" and threading.current_thread() is not threading.main_thread()


def _check_thread() -> None:
    if _is_wrong_thread():
        raise NoWindowError('on macOS only the main thread can use a window; try display="browser"')


class Window(Display):
    def __init__(self, show: Show, width: int, height: int, must_be_seen: bool) -> None:
        super().__init__(show)
        _check_thread()
        try:
            pygame.display.init()
            was_asked_for = "SDL_VIDEODRIVER" in os.environ and not must_be_seen
            if pygame.display.get_driver() in _UNSEEN_DRIVERS and not was_asked_for:
                raise pygame.error("there is no screen")
            self._window = _SdlWindow(f"{show.guide.name} - gym3x", (width, height), resizable=True)
        except pygame.error as error:
            raise NoWindowError(f'no window can open ({error}); try display="browser"') from None
        self._held: set[str] = set()
        self._screen, self._cursor = Screen(show), Cursor(show)
        self._drawn: object = None
        self._drawn_at = 0.0
        _windows.add(self)
        self.refresh()

    @property
    def is_watched(self) -> bool:
        return self.is_open

    def refresh(self) -> None:
        _check_thread()
        show, moment, surface = self.show, self._cursor.moment, self._window.get_surface()
        wanted = moment and moment.number, show.is_paused, show.awaits_key, surface.get_size()
        if wanted != self._drawn and perf_counter() - self._drawn_at > _FRAME_SECONDS:
            self._drawn, self._drawn_at = wanted, perf_counter()
            surface.blit(pygame.image.frombuffer(self._pixels().data, wanted[-1], "RGB"), (0, 0))
            self._window.flip()

    def _pixels(self) -> Array:
        return self._screen.compose(self._cursor.moment, *self._window.get_surface().get_size())

    def _held_keys(self) -> set[str]:
        _check_thread()
        for event in pygame.event.get():  # one queue serves every window
            for window in list(_windows):
                if getattr(event, "window", None) is window._window:
                    window._take(event)
        if self.is_open:
            self._cursor.advance()
            self.refresh()
        return set(self._held)

    def _take(self, event: pygame.Event) -> None:
        if event.type == pygame.KEYDOWN:
            name = BY_SCANCODE.get(event.scancode, UNKNOWN)
            self._held.add(name)
            self._clicks.append(name)
            if not event.mod & _SHORTCUTS:
                self._press(name)
        elif event.type == pygame.KEYUP:
            self._held.discard(BY_SCANCODE.get(event.scancode, UNKNOWN))
        elif event.type == pygame.WINDOWCLOSE:
            self.close()
        elif event.type == pygame.WINDOWEXPOSED:
            self._drawn = None

    def _press(self, key: str) -> None:
        self._drawn = None
        if key == "O":
            self._screen.has_overlay = not self._screen.has_overlay and self.show.kind != "frames"
        elif key == "F2":
            self._save_screenshot()
        else:
            self._cursor.press(key)

    def _save_screenshot(self) -> None:
        try:
            files = NumberedFiles(Path.cwd(), "gym3x-screenshot-", 3, ".png")
            path = files.add(lambda file: file.write(as_png(self._pixels())))
        except OSError as error:  # which must not end a training run
            print(f"gym3x: no screenshot was saved: {error}", file=sys.stderr)
        else:
            print(f"gym3x: saved {path}", file=sys.stderr)

    def close(self) -> None:
        if self.is_open:
            _windows.discard(self)
            if _is_wrong_thread():
                _left_for_exit.append(self._window)
            else:
                self._window.destroy()
        super().close()

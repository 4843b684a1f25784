"""The desktop window."""

import os
import sys
import threading
import weakref

from gym3x.system.extras import needs_extra
from gym3x.viewing.displays.display import Display, NoWindowError
from gym3x.viewing.displays.keys import BY_SCANCODE, UNKNOWN
from gym3x.viewing.displays.screen import Screen, compose

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # or SIGTERM would only close the window
os.environ.setdefault("SDL_VIDEO_X11_WMCLASS", "gym3x")
with needs_extra("window"):
    import pygame
    from pygame.window import Window as _SdlWindow  # which the original pygame lacks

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
    def __init__(self, width: int, height: int, must_be_seen: bool) -> None:
        super().__init__(width, height)
        _check_thread()
        try:
            pygame.display.init()
            was_asked_for = "SDL_VIDEODRIVER" in os.environ and not must_be_seen
            if pygame.display.get_driver() in _UNSEEN_DRIVERS and not was_asked_for:
                raise pygame.error("there is no screen")
            self._window = _SdlWindow("gym3x", self.size, resizable=True)
        except pygame.error as error:
            raise NoWindowError(f'no window can open ({error}); try display="browser"') from None
        self._held: set[str] = set()
        self._screen: Screen | None = None
        _windows.add(self)

    def show(self, screen: Screen) -> None:
        _check_thread()
        self._screen, surface = screen, self._window.get_surface()
        self.size = surface.get_size()
        pixels = compose(screen, *self.size).data
        surface.blit(pygame.image.frombuffer(pixels, self.size, "RGB"), (0, 0))
        self._window.flip()

    def _held_keys(self) -> set[str]:
        _check_thread()
        for event in pygame.event.get():  # one queue serves every window
            for window in list(_windows):
                if getattr(event, "window", None) is window._window:
                    window._take(event)
        return set(self._held)

    def _take(self, event: pygame.Event) -> None:
        if event.type == pygame.KEYDOWN:
            name = BY_SCANCODE.get(event.scancode, UNKNOWN)
            self._held.add(name)
            self._clicks.append(name)
        elif event.type == pygame.KEYUP:
            self._held.discard(BY_SCANCODE.get(event.scancode, UNKNOWN))
        elif event.type == pygame.WINDOWCLOSE:
            self.close()
        elif event.type in (pygame.WINDOWSIZECHANGED, pygame.WINDOWEXPOSED) and self._screen:
            self.show(self._screen)

    def close(self) -> None:
        if self.is_open:
            _windows.discard(self)
            if _is_wrong_thread():
                _left_for_exit.append(self._window)
            else:
                self._window.destroy()
        super().close()

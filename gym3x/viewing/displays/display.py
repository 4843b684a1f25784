"""What the desktop window and the web page have in common, and the choice between them."""

import sys
from collections import deque
from typing import TYPE_CHECKING

from gym3x.core.options import one_of, whole_number

if TYPE_CHECKING:
    from gym3x.viewing.displays.screen import Screen

_LARGEST_SIDE = 8192
_MOST_CLICKS = 64  # kept while the env's loop is away


class NoWindowError(RuntimeError):
    """No desktop window can open here."""


class Display:
    """Shows screens and gathers keys. Escape closes it."""

    url: str | None = None

    def __init__(self, width: int, height: int) -> None:
        self.size = width, height
        self.is_open = True
        self._clicks: deque[str] = deque(maxlen=_MOST_CLICKS)

    @property
    def is_watched(self) -> bool:
        """Whether anybody can see it now."""
        return self.is_open

    @property
    def is_ready(self) -> bool:
        """Whether a new screen would be shown at once."""
        return self.is_open

    def show(self, screen: "Screen") -> None:
        raise NotImplementedError

    def poll(self) -> tuple[list[str], set[str]]:
        """The keys that went down since the last poll, in order, and those that are down now."""
        held = self._held_keys()
        clicked = [self._clicks.popleft() for _ in range(len(self._clicks))]
        if "ESCAPE" in clicked:
            self.close()
        return clicked, held

    def _held_keys(self) -> set[str]:
        raise NotImplementedError

    def close(self) -> None:
        self.is_open = False


def open_display(kind: str, width: int, height: int, port: int = 0) -> Display:
    """`kind` is "window", "browser", or "auto" for a window where one can open."""
    kind = one_of("display", kind, ("auto", "window", "browser"))
    width = whole_number("width", width, 1, _LARGEST_SIDE)
    height = whole_number("height", height, 1, _LARGEST_SIDE)
    port = whole_number("port", port, 0, 65535)
    if kind != "browser":
        try:
            from gym3x.viewing.displays.window import Window

            return Window(width, height, must_be_seen=kind == "auto")
        except (ModuleNotFoundError, NoWindowError):
            if kind == "window":
                raise
    from gym3x.viewing.displays.browser import Browser

    browser = Browser(width, height, port)
    print(
        f"gym3x: watch at {browser.url}\n"
        f"       From another machine, first: ssh -L {browser.port}:127.0.0.1:{browser.port} HOST",
        file=sys.stderr,
        flush=True,
    )
    return browser

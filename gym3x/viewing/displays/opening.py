"""The choice between the displays."""

import sys

from gym3x.core.options import one_of, whole_number
from gym3x.viewing.displays.display import Display
from gym3x.viewing.displays.errors import NoWindowError
from gym3x.viewing.model.show import Show

_LARGEST_SIDE = 8192


def open_display(kind: str, show: Show, width: int, height: int, port: int = 0) -> Display:
    """`kind` is "window", "browser", or "auto" for a window where one can open."""
    kind = one_of("display", kind, ("auto", "window", "browser"))
    width = whole_number("width", width, 1, _LARGEST_SIDE)
    height = whole_number("height", height, 1, _LARGEST_SIDE)
    port = whole_number("port", port, 0, 65535)
    if kind != "browser":
        try:
            from gym3x.viewing.displays.window import Window

            return Window(show, width, height, must_be_seen=kind == "auto")
        except (ModuleNotFoundError, NoWindowError):
            if kind == "window":
                raise
    from gym3x.viewing.displays.browser import Browser

    browser = Browser(show, port)
    print(
        f"gym3x: watch at {browser.url}\n"
        f"       From another machine, first: ssh -L {browser.port}:127.0.0.1:{browser.port} HOST",
        file=sys.stderr,
        flush=True,
    )
    return browser

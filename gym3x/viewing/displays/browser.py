"""The web page: a server on loopback, on a thread of its own.

A page asks for each screen once it has shown the one before, and gets the newest. So nothing queues
up for a slow page, and the env's loop never waits for one.
"""

import asyncio
import json
import logging
import secrets
import socket
import threading
from contextlib import suppress
from http import HTTPStatus
from importlib import resources
from urllib.parse import parse_qs, urlsplit

from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response

from gym3x.viewing.displays.display import Display
from gym3x.viewing.displays.keys import BY_BROWSER_CODE, UNKNOWN
from gym3x.viewing.displays.screen import Screen, png

_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")  # a tunnel's end may be any of them
_LONGEST_MESSAGE = 256
_quiet = logging.Logger("gym3x.browser", logging.CRITICAL)  # browsers drop spare connections


class Browser(Display):
    def __init__(self, width: int, height: int, port: int) -> None:
        super().__init__(width, height)
        listener = socket.create_server(("127.0.0.1", port))
        self.port, self._token = listener.getsockname()[1], secrets.token_urlsafe(24)
        self.url = f"http://127.0.0.1:{self.port}/?token={self._token}"
        self._screen: Screen | None = None
        self._held: dict[ServerConnection, frozenset[str]] = {}
        self._waiting: set[asyncio.Event] = set()
        self._loop, self._closing = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(
            target=self._loop.run_until_complete,
            args=(self._serve(listener),),
            name="gym3x-browser",
            daemon=True,
        )
        self._thread.start()

    @property
    def is_watched(self) -> bool:
        return bool(self._held)

    @property
    def is_ready(self) -> bool:
        return bool(self._waiting)

    def show(self, screen: Screen) -> None:
        self._screen = screen
        for waiter in self._waiting.copy():
            self._loop.call_soon_threadsafe(waiter.set)

    def _held_keys(self) -> set[str]:
        return set().union(*self._held.copy().values())

    def close(self) -> None:
        if self.is_open:
            super().close()
            self._loop.call_soon_threadsafe(self._closing.set)
            self._thread.join()
            self._loop.close()

    async def _serve(self, listener: socket.socket) -> None:
        async with serve(
            self._talk,
            sock=listener,
            process_request=self._admit,
            compression=None,
            max_size=_LONGEST_MESSAGE,
            open_timeout=2,
            close_timeout=0.2,
            logger=_quiet,
        ):
            await self._closing.wait()
            for page in self._held:
                if page.transport.get_write_buffer_size():  # it has stopped reading
                    page.transport.abort()

    def _admit(self, connection: ServerConnection, request: Request) -> Response | None:
        """Refuse, serve the page, or with None let the socket open."""
        host = ",".join(request.headers.get_all("Host"))
        token = parse_qs(urlsplit(request.path).query).get("token", [""])[0]
        if not (
            (host in _LOOPBACK_NAMES or host.rpartition(":")[0] in _LOOPBACK_NAMES)
            and set(request.headers.get_all("Origin")) <= {f"http://{host}"}
            and secrets.compare_digest(token.encode(errors="replace"), self._token.encode())
        ):
            return connection.respond(HTTPStatus.FORBIDDEN, "Use the address that gym3x printed.\n")
        return None if "Upgrade" in request.headers else _page(connection)

    async def _talk(self, page: ServerConnection) -> None:
        self._held[page], asked = frozenset(), asyncio.Event()
        sender = asyncio.create_task(self._send_screens(page, asked))
        try:
            with suppress(ConnectionClosed):
                async for message in page:
                    kind, _, code = str(message).partition(" ")
                    key = BY_BROWSER_CODE.get(code, UNKNOWN)
                    if kind == "ready":
                        asked.set()
                    elif kind == "down":
                        self._held[page] |= {key}
                        self._clicks.append(key)
                    elif kind == "up":
                        self._held[page] -= {key}
        finally:
            sender.cancel()
            del self._held[page]

    async def _send_screens(self, page: ServerConnection, asked: asyncio.Event) -> None:
        sent, changed = None, asyncio.Event()
        with suppress(ConnectionClosed):
            while await asked.wait():
                asked.clear()
                self._waiting.add(changed)
                try:
                    while (screen := self._screen) is sent or screen is None:
                        await changed.wait()
                        changed.clear()
                finally:
                    self._waiting.discard(changed)
                sent = screen
                words = {name: getattr(sent, name) for name in ("status", "keys", "info", "banner")}
                await page.send(json.dumps({"words": words, "plot": sent.plot_points()}))
                await page.send(png(sent.picture))


def _page(connection: ServerConnection) -> Response:
    nonce = secrets.token_urlsafe()
    html = resources.files(__package__).joinpath("page.html").read_text("utf-8")
    response = connection.respond(HTTPStatus.OK, html.replace("NONCE", nonce))
    del response.headers["Content-Type"]
    response.headers.update(
        {
            "Content-Type": "text/html; charset=utf-8",
            "Content-Security-Policy": f"default-src 'none'; connect-src 'self'; "
            f"script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'",
            "Referrer-Policy": "no-referrer",
            "Cache-Control": "no-store",
        }
    )
    return response

"""The live page's server: on loopback, on a thread of its own.

A page acknowledges each update, and only a few may be under way. So nothing queues up for a slow
page, a distant one still gets every frame, and the env's loop never waits for either.
"""

import asyncio
import atexit
import json
import logging
import os
import secrets
import socket
import sys
import threading
from contextlib import suppress
from http import HTTPStatus
from time import perf_counter
from typing import Any
from urllib.parse import parse_qs, urlsplit

from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response

from gym3x.viewing.displays.display import Display
from gym3x.viewing.displays.keys import BY_BROWSER_CODE, UNKNOWN
from gym3x.viewing.model.show import Show
from gym3x.viewing.page.document import live_page, saved_page
from gym3x.viewing.page.messages import Feed

_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")  # a tunnel's end may be any of them
_LONGEST_MESSAGE, _UPDATES_UNDER_WAY = 1024, 14
_HEARTBEAT_SECONDS, _FAREWELL_SECONDS = 0.5, 2.0
# How long the loop is still held once the last page has gone, since it may only be reloading.
_RUNNING_GRACE, _PAUSED_GRACE, _DROPPED_GRACE = 2.0, 10.0, 600.0
_quiet = logging.Logger("gym3x.browser", logging.CRITICAL)  # browsers drop spare connections


class _Page:
    def __init__(self, connection: ServerConnection, show: Show) -> None:
        self.connection, self.feed = connection, Feed(show)
        self.held: frozenset[str] = frozenset()
        self.room, self.changed = _UPDATES_UNDER_WAY, asyncio.Event()

    async def send(self, message: dict[str, Any]) -> None:
        await self.connection.send(json.dumps(message, separators=(",", ":")))


class Browser(Display):
    def __init__(self, show: Show, port: int) -> None:
        super().__init__(show)
        listener = socket.create_server(("127.0.0.1", port))
        self.port, self._token = listener.getsockname()[1], secrets.token_urlsafe(24)
        self.url = f"http://127.0.0.1:{self.port}/?token={self._token}"
        self._pages: tuple[_Page, ...] = ()
        self._held_until, self._farewell = 0.0, ""
        self._loop, self._closing = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(
            target=self._loop.run_until_complete,
            args=(self._serve(listener),),
            name="gym3x-browser",
            daemon=True,
        )
        self._thread.start()
        self._owner = os.getpid()
        atexit.register(self._close_at_exit)

    @property
    def is_watched(self) -> bool:
        return bool(self._pages)

    @property
    def holds_loop(self) -> bool:
        return self.is_open and (bool(self._pages) or perf_counter() < self._held_until)

    def refresh(self) -> None:
        if self._pages and self.is_open:
            self._loop.call_soon_threadsafe(self._wake_senders)

    def _wake_senders(self) -> None:
        for page in self._pages:
            page.changed.set()

    def _held_keys(self) -> set[str]:
        return set().union(*(page.held for page in self._pages))

    def close(self) -> None:
        self._close(sys.exc_info()[1])  # `with` and `finally` close while the error is on its way

    def _close_at_exit(self) -> None:
        self._close(getattr(sys, "last_value", None))

    def _close(self, error: BaseException | None) -> None:
        if self.is_open and os.getpid() == self._owner:
            super().close()
            atexit.unregister(self._close_at_exit)
            is_failure = isinstance(error, Exception)
            self._farewell = f"{type(error).__name__}: {error}"[:1000] if is_failure else ""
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
            ping_interval=5,
            close_timeout=0.2,
            logger=_quiet,
        ):
            await self._closing.wait()
            await asyncio.gather(*map(self._take_leave, self._pages))

    async def _take_leave(self, page: _Page) -> None:
        """Say how the run ended, and hand over the steps that the page lacks, to browse on."""

        async def hand_over() -> None:
            await page.send(page.feed.update() | {"end": {"error": self._farewell}})
            for view in page.feed.unsent_views():
                await page.send({"views": [view]})
                await asyncio.sleep(0)  # or the time limit could not interrupt
            await page.send({"goodbye": True})
            await page.connection.wait_closed()

        with suppress(ConnectionClosed, asyncio.TimeoutError):
            await asyncio.wait_for(hand_over(), _FAREWELL_SECONDS)
        if page.connection.transport.get_write_buffer_size():  # it has stopped reading
            page.connection.transport.abort()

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
        if "Upgrade" in request.headers:
            return None
        response = connection.respond(HTTPStatus.OK, live_page())
        del response.headers["Content-Type"]
        response.headers["Content-Type"] = "text/html; charset=utf-8"
        response.headers["Cache-Control"] = "no-store"
        return response

    async def _talk(self, connection: ServerConnection) -> None:
        self._pages += ((page := _Page(connection, self.show)),)
        sender = asyncio.create_task(self._send_updates(page))
        try:
            with suppress(ConnectionClosed):
                async for message in connection:
                    await self._hear(page, *str(message).partition(" ")[::2])
        finally:
            sender.cancel()
            has_left = connection.close_code in (CloseCode.NORMAL_CLOSURE, CloseCode.GOING_AWAY)
            grace = _PAUSED_GRACE if has_left else _DROPPED_GRACE
            self._held_until = perf_counter() + (grace if self.show.is_paused else _RUNNING_GRACE)
            self._pages = tuple(other for other in self._pages if other is not page)

    async def _hear(self, page: _Page, command: str, rest: str) -> None:
        """A message is a word, then a key's code or whole numbers."""
        numbers = [int(word) for word in rest.split() if word.removeprefix("-").isdecimal()]
        if command == "got":
            page.room = min(page.room + 1, _UPDATES_UNDER_WAY)
            if page.room == 1:
                page.changed.set()
        elif command == "down":
            page.held |= {key := BY_BROWSER_CODE.get(rest, UNKNOWN)}
            self._clicks.append(key)
        elif command == "up":
            page.held -= {BY_BROWSER_CODE.get(rest, UNKNOWN)}
        elif command == "want":
            await page.send({"views": page.feed.views(numbers), "answered": numbers})
        elif command == "save":
            await page.send({"file": saved_page(self.show)})
        else:
            self.show.obey(command, *numbers[:1])
            self._wake_senders()

    async def _send_updates(self, page: _Page) -> None:
        with suppress(ConnectionClosed):
            while self.is_open:
                page.changed.clear()
                if page.room:
                    page.room -= 1
                    await page.send(page.feed.update())
                alarm = self._loop.call_later(_HEARTBEAT_SECONDS, page.changed.set)
                await page.changed.wait()
                alarm.cancel()

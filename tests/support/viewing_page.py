"""Ways to stand where a viewer's page stands: a bare socket, and a slow or broken link."""

import asyncio
import json
import socket
import threading
from contextlib import closing, contextmanager, suppress
from urllib.parse import urlsplit

import numpy as np
from websockets.sync.client import connect

from support.viewing import eventually


def socket_of(url, **options):
    return connect(url.replace("http", "ws", 1), max_size=None, proxy=None, **options)


class Reader:
    """Keeps what a page would know."""

    def __init__(self, link):
        self.link, self.send = link, link.send
        self.about, self.state, self.rows, self.views, self.newest = None, {}, [], {}, None

    def read(self):
        message = json.loads(self.link.recv(60))
        if "about" in message:
            self.about, self.rows, self.views = message["about"], [], {}
        if "state" in message:
            self.state, self.newest = message["state"], message["newest"]
            self.rows += message["rows"]
            self.send("got")
        self.views |= {view["id"]: view for view in message.get("views", ())}
        return message

    def until(self, condition):
        return eventually(lambda: self.read() and self.about and condition(), pause=0)

    @property
    def row(self):
        return next((row for row in self.rows if row["id"] == self.newest), {})


@contextmanager
def reading(url):
    with socket_of(url) as link:
        yield Reader(link)


@contextmanager
def looping(viewer, policy=lambda viewer: np.zeros(viewer.num, int)):
    stop = threading.Event()

    def loop():
        viewer.wait_until_watched()
        while not stop.is_set():
            viewer.act(policy(viewer))

    thread = threading.Thread(target=loop, daemon=True)
    thread.start()
    with viewer:
        try:
            yield viewer
        finally:
            stop.set()
            viewer._show.obey("close")
            thread.join(60)


class Relay:
    """A tunnel to `url` on loopback that delays each way. While `is_down`, it drops everything."""

    def __init__(self, url, delay):
        self._port, self._delay, self.is_down = urlsplit(url).port, delay, False
        self._loop, self._stop = asyncio.new_event_loop(), asyncio.Event()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = url.replace(f":{self._port}", f":{self._listener.getsockname()[1]}")
        self._thread = threading.Thread(target=self._loop.run_until_complete, args=(self._run(),))

    async def _run(self):
        server = await asyncio.start_server(self._join, sock=self._listener)
        await self._stop.wait()
        server.close()
        while others := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(others)
        await asyncio.sleep(0.01)  # transports close a turn later

    async def _join(self, near_reader, near_writer):
        with suppress(OSError), closing(near_writer):
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._port)
            pumps = self._pump(near_reader, far_writer), self._pump(far_reader, near_writer)
            await asyncio.gather(*pumps)

    async def _pump(self, reader, writer):
        while not (self.is_down or self._stop.is_set() or writer.is_closing()):
            try:
                data = await asyncio.wait_for(reader.read(2**16), 0.05)
            except asyncio.TimeoutError:
                continue
            except OSError:
                break
            if not data:
                break
            self._loop.call_later(
                self._delay, lambda d=data: writer.is_closing() or writer.write(d)
            )
        await asyncio.sleep(self._delay + 0.01)
        writer.close()

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *error):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()
        self._loop.close()


def recording_in(html):
    """The data of a saved page."""
    return json.loads(html.partition('id="recording">')[2].partition("</script>")[0])

"""The page's server through a real socket, and the page in a real Chromium."""

import http.client
import io
import json
import shutil
import threading
import tracemalloc
from contextlib import contextmanager
from urllib.parse import urlsplit

import numpy as np
import psutil
import pytest
from PIL import Image
from support.envs import WalkEnv
from support.viewing import Slides, eventually, printed_url, running
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import gym3x
from gym3x.testing import check_env


def socket_of(url, **options):
    return connect(url.replace("http", "ws", 1), max_size=None, proxy=None, **options)


def next_screen(page):
    page.send("ready")
    words = json.loads(page.recv(60))["words"]
    return words, np.array(Image.open(io.BytesIO(page.recv(60))))


def screen_when(page, condition):
    return eventually(lambda: condition(*(screen := next_screen(page))) and screen)


def tap(page, code):
    page.send(f"down {code}")
    page.send(f"up {code}")


@contextmanager
def looping(viewer):
    stop = threading.Event()

    def loop():
        while not stop.is_set():
            viewer.act(np.zeros(viewer.num, int))

    thread = threading.Thread(target=loop, daemon=True)
    thread.start()
    with viewer:
        try:
            yield viewer
        finally:
            stop.set()
            thread.join(60)


def test_it_keeps_the_rules():
    threads = threading.active_count()
    report = check_env(lambda seed: gym3x.ViewerWrapper(WalkEnv(seed=seed), display="browser"))
    assert not report.unchecked
    assert threading.active_count() == threads


def test_only_the_token_from_its_own_origin_on_loopback_gets_in(capsys):
    with gym3x.ViewerWrapper(Slides(), display="browser") as viewer:
        address = urlsplit(viewer.url)

        def status(query=address.query, **headers):
            connection = http.client.HTTPConnection(address.netloc)
            connection.request("GET", f"/?{query}", headers=headers)
            with connection.getresponse() as response:
                connection.close()
                return response.status

        assert viewer.url in capsys.readouterr().err
        assert viewer.url in viewer._repr_html_()
        listening = [
            c.laddr.ip for c in psutil.Process().net_connections() if c.laddr.port == address.port
        ]
        assert listening == ["127.0.0.1"]
        assert status() == status(Host="localhost:9", Origin="http://localhost:9") == 200
        assert status("") == status(address.query[:-1]) == status("token=%C3%A9") == 403
        assert status(Origin="http://example.test") == status(Host="example.test") == 403
        for url, origin in ((viewer.url, "http://localhost:1"), (viewer.url[:-1], None)):
            with pytest.raises(InvalidStatus, match="403"), socket_of(url, origin=origin):
                pass


def test_an_absent_or_stalled_page_costs_no_wait_and_no_memory():
    inner = Slides(size=(200, 200))
    with gym3x.ViewerWrapper(inner, display="browser", tps=0.001) as viewer:
        for _ in range(50):  # each would take a quarter of an hour, if it were paced
            viewer.act([0])
    with gym3x.ViewerWrapper(Slides(size=(200, 200)), display="browser", tps=1e6) as viewer:
        with socket_of(viewer.url, max_queue=1) as page:
            next_screen(page)
            for _ in range(20):
                page.send("ready")
            tracemalloc.start()
            for _ in range(3000):
                viewer.act([0])
            grown = tracemalloc.get_traced_memory()[0]
            tracemalloc.stop()
        assert grown < 2_000_000  # a frame is 120,000 bytes


def test_the_keys():
    inner = Slides(num=4, length=10**9)
    with (
        looping(gym3x.ViewerWrapper(inner, display="browser", tps=200)) as viewer,
        socket_of(viewer.url) as page,
    ):
        tap(page, "KeyP")
        screen_when(page, lambda words, _: "paused" in words["status"])
        steps = inner.steps
        tap(page, "KeyS")
        screen_when(page, lambda words, _: f"step {steps + 1:,} " in words["status"])
        tap(page, "ArrowLeft")
        _, picture = screen_when(page, lambda words, _: "slot 3" in words["status"])
        assert (inner.steps, picture.shape, picture[1, 1, 1]) == (steps + 1, (8, 12, 3), 120)
        tap(page, "KeyG")
        _, picture = screen_when(page, lambda _, picture: len(picture) > 8)
        assert picture[1::10, 1::14, 1].tolist() == [[120, 0], [40, 80]]
        tap(page, "Minus")
        screen_when(page, lambda words, _: "speed 0.5x" in words["status"])
        tap(page, "KeyP"), tap(page, "KeyF")
        screen_when(page, lambda words, _: "fast" in words["status"])
        tap(page, "KeyO")
        screen_when(page, lambda words, _: not words["status"])
        page.send("down KeyP"), page.send("down Escape")
        eventually(lambda: not viewer.is_open)
        steps = inner.steps
        eventually(lambda: inner.steps > steps + 100)


def test_closing_a_paused_page_lets_the_loop_go_on():
    inner = Slides()
    with looping(gym3x.ViewerWrapper(inner, display="browser")) as viewer:
        with socket_of(viewer.url) as page:
            tap(page, "KeyP")
            screen_when(page, lambda words, _: "paused" in words["status"])
            steps = inner.steps
        eventually(lambda: inner.steps > steps + 100)


@pytest.mark.parametrize(
    "name", ["identity", "timing", "haxball", "arena", "arcade/maze", "gym/CartPole-v1"]
)
@pytest.mark.parametrize("command", ["view", "play"])
def test_the_commands(command, name):
    with running(
        "-m", "gym3x", command, name, "--tps", "50", DISPLAY="", WAYLAND_DISPLAY=""
    ) as process:
        with socket_of(printed_url(process)) as page:
            screen_when(
                page,
                lambda w, _: (
                    w["banner"]
                    or not w["status"].startswith(("step 0", "x"))
                    or "reward 1" in w["status"]
                ),
            )
            page.send("down Escape")
        assert process.wait(60) == 0, process.stderr.read()


@pytest.fixture(scope="module")
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=["--disable-quic"])
        yield browser
        browser.close()


def test_the_page_shows_pictures_and_info_as_text_and_loads_nothing_else(chromium):
    note = "<img src=x onerror=document.title=1><b>"
    with looping(gym3x.ViewerWrapper(Slides(info={"note": note}), display="browser")) as viewer:
        page, asked = chromium.new_page(viewport={"width": 600, "height": 500}), []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(viewer.url)
        eventually(lambda: page.inner_text("#info") == f"note: {note}")
        assert (page.title(), page.locator("img, b").count()) == ("gym3x", 0)
        page.keyboard.press("p")
        eventually(lambda: "paused" in page.inner_text("#status"))
        shot = np.array(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))
        assert len(np.unique(shot[55:400, 10], axis=0)) == 2  # the white pixel has a hard edge
        assert asked == [viewer.url]
        page.close()


def test_two_people_play_haxball_in_the_page(chromium):
    with running(
        "-m", "gym3x", "play", "haxball", "--people", "2", "--display", "browser"
    ) as process:
        page = chromium.new_page()
        page.goto(printed_url(process))
        read = """([x, y]) => [...document.querySelector("canvas").getContext("2d")
            .getImageData(x, y, 1, 1).data].slice(0, 3)"""
        page.keyboard.down("w"), page.keyboard.down("ArrowDown")
        eventually(lambda: page.evaluate(read, [152, 55]) == [229, 96, 80])
        eventually(lambda: page.evaluate(read, [687, 425]) == [76, 134, 232])
        page.keyboard.press("Escape")
        assert process.wait(60) == 0
        eventually(lambda: "closed" in page.inner_text("#banner"))

"""The page's server, through a real socket."""

import http.client
import signal
import threading
import time
import tracemalloc
from urllib.parse import urlsplit

import numpy as np
import psutil
import pytest
from support.envs import WalkEnv
from support.viewing import Slides, eventually, printed_url, running
from support.viewing_page import looping, reading, socket_of
from websockets.exceptions import InvalidStatus

import gym3x
from gym3x.testing import check_env
from gym3x.viewing.displays import browser

NO_SCREEN = {"DISPLAY": "", "WAYLAND_DISPLAY": ""}


@pytest.mark.parametrize("display", ["browser", "none"])
def test_it_keeps_the_rules(display):
    threads = threading.active_count()
    report = check_env(lambda seed: gym3x.ViewerWrapper(WalkEnv(seed=seed), display=display))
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
        process = psutil.Process()
        sockets = getattr(process, "net_connections", None) or process.connections  # before 6.0
        listening = [c.laddr.ip for c in sockets() if c.laddr.port == address.port]
        assert listening == ["127.0.0.1"]
        assert status() == status(Host="localhost:9", Origin="http://localhost:9") == 200
        assert status("") == status(address.query[:-1]) == status("token=%C3%A9") == 403
        assert status(Origin="http://example.test") == status(Host="example.test") == 403
        for url, origin in ((viewer.url, "http://localhost:1"), (viewer.url[:-1], None)):
            with pytest.raises(InvalidStatus, match="403"), socket_of(url, origin=origin):
                pass
        assert address.query.partition("=")[2] not in viewer.page().html


@pytest.mark.slow
def test_an_absent_or_stalled_page_costs_no_wait_and_no_memory():
    with gym3x.ViewerWrapper(Slides(size=(200, 200)), display="browser", tps=0.001) as viewer:
        assert not viewer.wait_until_watched(timeout=0.05)
        for _ in range(50):  # each would take a quarter of an hour, if it were paced
            viewer.act([0])
    with gym3x.ViewerWrapper(Slides(size=(200, 200)), display="browser", tps=1e6) as viewer:
        with socket_of(viewer.url, max_queue=1):
            assert viewer.wait_until_watched()
            tracemalloc.start()
            for _ in range(1000):
                viewer.act([0])
            grown = tracemalloc.get_traced_memory()[0]
            tracemalloc.stop()
        assert grown < 12_000_000  # a tenth of the frames, had they been kept


def test_the_commands_of_a_page():
    inner = Slides(num=4, length=10**9)
    with (
        looping(gym3x.ViewerWrapper(inner, display="browser", tps=100)) as viewer,
        reading(viewer.url) as page,
    ):
        page.until(lambda: page.row.get("step", 0) > 2)
        page.send("pause 1"), page.send("choose -1")
        page.until(lambda: page.state["slot"] == 3 and page.row)
        steps = inner.steps
        assert (page.row["step"], page.row["total"]) == (steps, str(steps))
        page.send("step"), page.send("step")
        page.until(lambda: page.row["step"] == steps + 2)
        page.send("grid 1")
        page.until(lambda: len(page.views[page.newest]["tiles"]) == 4)
        assert [tile["label"] for tile in page.views[page.newest]["tiles"]][1] == "world 1"
        for word in ("speed -1", "nonsense", "choose x", "want 999999999", "fast 1", "pause 0"):
            assert inner.steps == steps + 2
            page.send(word)
        page.until(lambda: page.state["speed"] == 0.5 and page.row["step"] > steps + 1000)
        page.send("pause 1"), page.send("close")
        eventually(lambda: not viewer.is_open)
        steps = inner.steps
        eventually(lambda: inner.steps > steps + 100)


def test_a_paused_loop_outlasts_a_reload_but_not_a_page_that_has_left(monkeypatch):
    inner = Slides()
    with looping(gym3x.ViewerWrapper(inner, display="browser")) as viewer:
        with reading(viewer.url) as page:
            page.send("step")
            page.until(lambda: page.state["isPaused"])
            time.sleep(0.3)
            steps = inner.steps
        time.sleep(0.2)
        with reading(viewer.url) as page:
            page.until(lambda: page.state["isPaused"])
            assert inner.steps == steps
            monkeypatch.setattr(browser, "_PAUSED_GRACE", 0.1)
        eventually(lambda: inner.steps > steps + 100)


@pytest.mark.parametrize(
    ("ending", "error"),
    [
        ("with viewer: pass", ""),
        ("pass", ""),
        ("with gym3x.ClipActionWrapper(viewer): 1 / 0", "ZeroDivisionError: division by zero"),
        ("1 / 0", "ZeroDivisionError: division by zero"),
    ],
)
def test_the_page_is_told_how_the_program_ended(ending, error):
    script = f"""
        import gym3x
        viewer = gym3x.ViewerWrapper(gym3x.make("gym/Pendulum-v1"), display="browser")
        viewer.wait_until_watched()
        {ending}
    """
    with running("-c", script) as process, socket_of(printed_url(process)) as socket:
        assert f'"end":{{"error":"{error}"}}' in next(text for text in socket if '"end"' in text)


@pytest.mark.parametrize("name", ["identity", "haxball", "arena", "arcade/maze", "gym/CartPole-v1"])
@pytest.mark.parametrize("command", ["view", "play"])
def test_the_commands(command, name):
    with running("-m", "gym3x", command, name, "--tps", "50", **NO_SCREEN) as process:
        with reading(printed_url(process)) as page:
            if command == "play":
                page.until(lambda: page.state["awaitsKey"])
                assert page.about["controls"]
                assert [row["step"] for row in page.rows] == [0]
                page.send("down ArrowLeft")
            page.until(lambda: any("reward" in row for row in page.rows))
            page.send("close")
        assert process.wait(60) == 0, process.stderr.read()


def test_a_short_view_waits_for_its_page_and_hands_it_every_step():
    words = "view", "identity", "--episode-len", "99", "--steps", "9", "--tps", "100"
    with running("-m", "gym3x", *words, **NO_SCREEN) as process:
        url = printed_url(process)
        time.sleep(0.5)
        with reading(url) as page:
            eventually(lambda: "goodbye" in page.read(), pause=0)
        assert [row["step"] for row in page.rows if "reward" in row] == list(np.arange(1, 10))
        assert page.views.keys() >= {row["id"] for row in page.rows[1:]}
        assert process.wait(60) == 0


def test_sigterm_ends_a_view_that_pygame_draws():
    pytest.importorskip("pygame")
    with running("-m", "gym3x", "view", "gym/CartPole-v1", **NO_SCREEN) as process:
        printed_url(process)
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM

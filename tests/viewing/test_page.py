"""The page in a real Chromium: live, saved and in a notebook."""

import io
import shutil
import time

import numpy as np
import pytest
from PIL import Image
from support.helpers import play
from support.viewing import Slides, eventually, printed_url, running
from support.viewing_page import Relay, looping

import gym3x

MARKUP = "</script><!--<img src=x onerror=document.title=1><b>{style}"
PIXEL = """([x, y]) => [...document.querySelector(".tile canvas").getContext("2d")
    .getImageData(x, y, 1, 1).data].slice(0, 3)"""
PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=["--disable-quic"])
        yield browser
        browser.close()


@pytest.fixture
def visit(chromium):
    """Opens a page. Any error in it, and any request but for itself, fails the test."""
    pages, faults = [], []

    def open_page(url, **options):
        pages.append(page := chromium.new_page(**options))
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda request: request.url == url or faults.append(request.url))
        page.goto(url)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def says(page, selector, words):
    eventually(lambda: words in page.inner_text(selector))


def step_on_show(page):
    return int(page.inner_text("#title").split()[1].replace(",", ""))


def paused(page, inner):
    page.keyboard.press("p")
    says(page, "#status", "Paused")
    eventually(lambda: page.inner_text("#title").startswith(f"Step {inner.steps:,} "))
    return inner.steps


def test_going_back_shows_the_past_and_never_moves_the_env(visit):
    inner = Slides(length=20, info={"note": MARKUP})
    with looping(gym3x.ViewerWrapper(inner, display="browser", tps=60)) as viewer:
        page = visit(viewer.url)
        eventually(lambda: inner.steps > 45)
        page.keyboard.press("[")
        says(page, "#card", "Return 20 in 20 steps")
        says(page, "#status", "paused")
        time.sleep(0.2)
        steps = inner.steps
        for step in (20, 19, 18):
            page.keyboard.press("ArrowLeft")
            says(page, "#title", f"Step {step} return {step}")
            assert page.evaluate(PIXEL, [5, 5]) == [10 * (step - 1), 0, 0]
        assert page.inner_text("#info") == f"note: {MARKUP}"
        assert (page.title(), page.locator("img, #info b").count()) == ("Slides · gym3x", 0)
        page.click("#timeline", position={"x": 1, "y": 40})
        says(page, "#title", "Step 1 ")
        page.keyboard.press("]")
        says(page, "#title", "End, after step 20")
        page.reload()
        says(page, "#status", "Paused")
        for shortcut in ("f", "s", "p", "Equal"):
            page.keyboard.press(f"Control+{shortcut}")
        with page.expect_download() as download:
            page.keyboard.press("F2")
        says(page, "#toast", download.value.suggested_filename)
        assert download.value.path().read_bytes().startswith(b"\x89PNG")
        show = viewer._show
        assert (inner.steps, show.is_paused, show.is_fast, show.speed) == (steps, True, False, 1)
        page.keyboard.press("End")
        eventually(lambda: inner.steps > steps + 5)


def test_every_command_has_a_button_that_fits_a_phone(visit):
    inner = Slides(num=4, length=10**9)
    with looping(gym3x.ViewerWrapper(inner, display="browser", tps=30)) as viewer:
        page = visit(viewer.url, **PHONE)
        eventually(lambda: inner.steps > 3)
        page.tap("[data-do=play]")
        says(page, "#status", "Paused")
        eventually(lambda: step_on_show(page) == inner.steps)
        steps = inner.steps
        page.tap("[data-do=grid]")
        page.tap(".tile >> text=world 2")
        says(page, "#where", "world 2")
        says(page, ".tile.chosen", "world 2")
        says(page, "#title", f"After step {steps} return {steps}")
        page.tap("[data-do=step]")
        says(page, "#title", f"Step {steps + 1} return {steps + 1}")
        offered = page.evaluate("Object.keys(COMMANDS).filter(n => COMMANDS[n].keys.length)")
        for name in set(offered) - {"lastAgent", "nextAgent"}:  # a world here has one agent
            box = page.locator(f"button[data-do={name}]").bounding_box()
            assert 0 <= box["x"] <= 375 - box["width"] <= 375 - 40, name
        assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_a_slow_link_gets_every_frame_and_a_dropped_one_comes_back(visit):
    inner = Slides(length=10**9)
    with (
        looping(gym3x.ViewerWrapper(inner, display="browser", tps=10)) as viewer,
        Relay(viewer.url, delay=0.1) as relay,
    ):
        page = visit(relay.url)
        eventually(lambda: inner.steps > 25)
        steps = paused(page, inner)
        # One frame for each round trip would be half of them.
        assert page.evaluate("source.rows.filter(row => source.view(row.id)).length") > 0.75 * steps
        relay.is_down = True
        says(page, "#notice", "The connection is lost")
        relay.is_down = False
        says(page, "#status", "Paused")
        page.keyboard.press("ArrowLeft")
        says(page, "#title", f"Step {steps - 1} ")
        assert inner.steps == steps


def test_a_busy_program_and_then_a_crash_are_named(visit):
    script = f"""
        import sys, gym3x
        with gym3x.ViewerWrapper(gym3x.make("identity", episode_len=9), display="browser") as env:
            env.wait_until_watched()
            for _ in range(3):
                env.act([0])
            input()
            raise RuntimeError({MARKUP!r})
    """
    with running("-c", script) as process:
        page = visit(printed_url(process))
        says(page, "#notice", "compiling a kernel")
        process.stdin.write("\n"), process.stdin.flush()
        says(page, "#status", "Crashed")
        says(page, "#notice", f"RuntimeError: {MARKUP}")
        assert process.wait(60) == 1
        page.keyboard.press("ArrowLeft")
        says(page, "#title", "Step 2 ")


def test_two_people_play_haxball_in_the_page(visit):
    words = "play", "haxball", "--people", "2", "--display", "browser"
    with running("-m", "gym3x", *words) as process:
        page = visit(printed_url(process))
        says(page, "#card", "You are red 1")
        says(page, "#guide", "are for blue 1")
        page.keyboard.down("w"), page.keyboard.down("ArrowDown")
        eventually(lambda: page.evaluate(PIXEL, [152, 55]) == [229, 96, 80])
        eventually(lambda: page.evaluate(PIXEL, [687, 425]) == [76, 134, 232])
        page.keyboard.press("Escape")
        assert process.wait(60) == 0
        says(page, "#status", "Finished")


def test_a_finger_plays_a_maze_one_cell_a_tap(visit):
    with running("-m", "gym3x", "play", "arcade/maze", "--display", "browser") as process:
        page = visit(printed_url(process), **PHONE)
        says(page, "#guide", "Reach the cheese")
        says(page, "#guide", "You are the mouse")
        moves = "source.rows.map(row => row.action).filter(name => name && name !== 'nothing (4)')"
        for taps in range(1, 4):
            page.tap("[data-keys=ArrowLeft]")
            eventually(lambda taps=taps: page.evaluate(moves) == ["left (1)"] * taps)


class Late(gym3x.testing.IdentityEnv):
    def __init__(self):
        super().__init__(gym3x.types.discrete_scalar(3), episode_len=6, delay_steps=2)
        names = {"": ["zero", MARKUP, "two"]}
        self.guide = gym3x.Guide(name=MARKUP, goal=MARKUP, action_names=names, reward_delay=2)


def test_a_saved_page_is_whole_and_keeps_text_as_text(visit, tmp_path):
    seen = []

    def policy(ob):
        seen.append(int(ob[0]))
        return [1], {"value": [np.nan], "probabilities": [[0.25, 0.5, 0.25]], MARKUP: MARKUP}

    gym3x.record_page(Late(), tmp_path / "a.html", policy, steps=6, tps=100)
    page = visit((tmp_path / "a.html").as_uri())
    says(page, "#card", "in 6 steps")  # it plays by itself
    page.keyboard.press("ArrowLeft")
    says(page, "#title", "Step 6 ")
    assert page.inner_text("#observation") == str(seen[5])
    assert page.inner_text("#action") == f"{MARKUP} (1)"
    assert page.inner_text("#reward") == str(int(seen[3] == 1))
    assert page.inner_text("#cause").endswith(f"step 4: {seen[3]}")
    assert page.inner_text("#notes .taken").split("\n") == [MARKUP, "0.500"]
    assert page.inner_text("#notes .broken").split() == ["value", "nan"]
    assert (page.inner_text("#name"), page.locator("img").count()) == (MARKUP, 0)


def test_a_live_page_saves_itself_with_its_grid_and_its_stacked_frames(visit, tmp_path):
    stack = gym3x.FrameStackWrapper(gym3x.GrayscaleWrapper(Slides(3, 99, (16, 24))), 4)
    twin = gym3x.FrameStackWrapper(gym3x.GrayscaleWrapper(Slides(3, 99, (16, 24))), 4)
    play(twin, 4)
    with looping(gym3x.ViewerWrapper(stack, display="browser", grid=True, tps=60)) as viewer:
        page = visit(viewer.url)
        eventually(lambda: step_on_show(page) > 5 if "Step" in page.inner_text("#title") else 0)
        with page.expect_download() as download:
            page.click("[data-do=save]")
        download.value.save_as(tmp_path / "a.html")
    page = visit((tmp_path / "a.html").as_uri())
    page.click(".tile >> text=world 2")
    page.click("#timeline", position={"x": 1, "y": 40})
    for _ in range(4):
        page.keyboard.press("ArrowRight")
    says(page, "#title", "Step 5 ")
    says(page, "#where", "world 2")
    greys = [
        Image.open(io.BytesIO(frame.screenshot())).getpixel((50, 50))[0]
        for frame in page.locator("#observation canvas").all()
    ]
    assert greys == twin.observe()[1]["rgb"][2, 5, 5].tolist()


def test_a_replay_steps_back_and_ends_on_its_last_observation(visit, tmp_path):
    env = gym3x.make("haxball", seed=0, opponent="random")
    with gym3x.TrajectoryRecorderWrapper(env, tmp_path, format="npz") as env:
        for _ in range(50):
            env.act([0])
    words = "view", str(tmp_path / "000000000.npz"), "--display", "browser", "--tps", "200"
    with running("-m", "gym3x", *words) as process:
        page = visit(printed_url(process))
        says(page, "#card", "Forfeit")
        assert page.inner_text("#name") == "haxball: 000000000.npz"
        says(page, "#observation", "ball_x")
        page.keyboard.press("ArrowLeft")
        says(page, "#title", "Step 50 ")
        assert page.evaluate(PIXEL, [420, 240]) == [255, 255, 255]  # the ball
        page.keyboard.press("Escape")
        assert process.wait(60) == 0


def test_a_saved_notebook_still_shows_its_page_and_its_standings(visit, tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    cells = [
        "import gym3x, numpy as np\n"
        "gym3x.record_page(gym3x.make('identity', episode_len=5), steps=5, tps=100)",
        f"gym3x.Standings(('a', {MARKUP!r}), np.eye(2)[::-1], np.zeros((2, 2)), *np.ones((2, 2)))",
    ]
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
    nbformat.write(nbclient.execute(notebook, cwd=tmp_path), tmp_path / "a.ipynb")
    saved = nbformat.read(tmp_path / "a.ipynb", 4)  # its kernel has gone
    outputs = "".join(cell.outputs[0].data["text/html"] for cell in saved.cells)
    (tmp_path / "a.html").write_text(f"<!doctype html><meta charset=utf-8>{outputs}", "utf-8")
    page = visit((tmp_path / "a.html").as_uri())
    says(frame := page.frames[1], "#card", "in 5 steps")
    frame.click("[data-do=back]")
    says(frame, "#title", "Step 5 ")
    assert page.locator("tbody td").all_inner_texts()[7:10] == [MARKUP, "1", "2"]

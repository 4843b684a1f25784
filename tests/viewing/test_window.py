"""A real window on a virtual screen, with real key presses."""

import os
import shutil
import signal
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageGrab
from support.helpers import python
from support.viewing import eventually, running


@pytest.fixture(scope="module")
def screen():
    pytest.importorskip("pygame")
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1000x900x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        yield f":{int(server.stdout.readline())}"
        server.terminate()


def xdotool(screen, *words):
    return subprocess.check_output(
        ["xdotool", *words], env={**os.environ, "DISPLAY": screen}, text=True, timeout=60
    )


def focused_window(screen):
    window = xdotool(screen, "search", "--sync", "--onlyvisible", "--class", "gym3x").split()[-1]
    xdotool(screen, "windowmove", window, "0", "0", "windowfocus", "--sync", window)
    return window


VIEWER = """
    import gym3x
    from support.viewing import Slides
    viewer = gym3x.ViewerWrapper(Slides(length=10**9), width=600, height=472, tps=30)
    print(viewer.url)
    while viewer.is_open:
        viewer.act([0])
    for _ in range(1000):
        viewer.act([0])
    print("went on")
"""


def test_the_viewer_draws_crisply_resizes_saves_a_screenshot_and_closes(screen, tmp_path):
    def white_square():
        return int((np.array(ImageGrab.grab(xdisplay=screen))[:200] == 255).all(axis=2).sum())

    (tmp_path / "gym3x-screenshot-000.png").write_text("mine")
    with running("-c", VIEWER, cwd=tmp_path, DISPLAY=screen) as process:
        assert process.stdout.readline() == "None\n"
        window = focused_window(screen)
        eventually(lambda: white_square() == 50 * 50)
        xdotool(screen, "key", "p", "windowsize", window, "840", "632")
        eventually(lambda: white_square() == 70 * 70)
        xdotool(screen, "key", "F2")
        eventually((tmp_path / "gym3x-screenshot-001.png").exists)
        xdotool(screen, "key", "Escape")
        assert process.communicate(timeout=60)[0] == "went on\n"
    with Image.open(tmp_path / "gym3x-screenshot-001.png") as saved:
        assert saved.size == (840, 632)
    assert (tmp_path / "gym3x-screenshot-000.png").read_text() == "mine"


def test_keys_have_gym3s_names_and_sigterm_still_ends_the_program(screen):
    script = """
        import gym3x
        from support.viewing import Slides
        gym3x.Interactive(Slides(), lambda keys: print(*keys), synchronous=True).run()
    """
    keys = {"a": "A", "7": "7", "F1": "F1", "Left": "LEFT", "space": "SPACE", "Return": "ENTER"}
    keys |= {"Shift_L": "LEFT_SHIFT", "KP_Enter": "KP_ENTER", "grave": "GRAVE_ACCENT"}
    keys |= {"Prior": "PAGE_UP", "bracketleft": "LEFT_BRACKET", "KP_Add": "KP_ADD"}
    with running("-c", script, DISPLAY=screen) as process:
        focused_window(screen)
        for key, name in keys.items():
            xdotool(screen, "key", key)
            assert process.stdout.readline().split() == [name]
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM


def test_with_no_screen_a_window_is_refused():
    pytest.importorskip("pygame")
    words = "-m", "gym3x", "view", "identity", "--display", "window"
    with running(*words, DISPLAY="", WAYLAND_DISPLAY="") as process:
        assert "no window can open" in process.communicate(timeout=60)[1]


def test_on_macos_no_other_thread_touches_a_window(screen):
    script = """
        import sys
        from concurrent.futures import ThreadPoolExecutor
        import gym3x, pytest
        from gym3x.viewing.displays import browser, window

        def viewer(display):
            return gym3x.ViewerWrapper(gym3x.make("identity"), display=display)

        def elsewhere(function, *arguments):
            with ThreadPoolExecutor() as pool:
                return pool.submit(function, *arguments).result()

        on_main, sys.platform = viewer("window"), "darwin"
        with elsewhere(viewer, "auto") as fallen_back:
            assert fallen_back.url.startswith("http")
        for call in ((viewer, "window"), (on_main.act, [0])):
            with pytest.raises(RuntimeError, match="only the main thread"):
                elsewhere(*call)
        on_main.act([0])
        elsewhere(on_main.close)
        assert not on_main.is_open and on_main._display._window.title  # not destroyed
    """
    python(script, DISPLAY=screen)

import numpy as np
import pytest
from support.envs import WalkEnv
from support.helpers import assert_same, play
from support.viewing import Slides

import gym3x
from gym3x.types import DictType, Real, TensorType, discrete_scalar
from gym3x.viewing.camera import Camera
from gym3x.viewing.default_keys import default_action
from gym3x.viewing.displays.cursor import Cursor
from gym3x.viewing.model.history import pixels_of
from gym3x.viewing.seats import Seats


@pytest.fixture
def interactive():
    made = []

    def make(*args, **options):
        made.append(gym3x.Interactive(*args, display="browser", tps=10, **options))
        return made[-1]

    yield make
    for player in made:
        player._display.close()


def test_real_time_uses_held_keys_and_catches_up_four_steps_at_most(interactive):
    player = interactive(Slides(length=99), lambda keys: np.array([2]) if "A" in keys else None)
    player._update(0.25, set(), {"A"})
    player._update(9.0, set(), set())
    player._update(0.05, {"A"}, set())  # a tap between steps
    player._update(0.15, set(), set())
    assert player._env.actions == [2, 2, 0, 0, 0, 0, 2, 0]


@pytest.mark.parametrize("frames_down", [0, 1, 5, 9, 14])
def test_a_tap_is_one_cell_and_a_held_key_repeats(interactive, frames_down):
    env = Slides(length=999)
    env.guide = gym3x.Guide(moves_by_cells=True)
    player = interactive(env)
    for _ in range(12):
        for frame in range(17):
            player._update(
                1 / 60, {"2"} if frame == 0 else (), {"2"} if frame < frames_down else ()
            )
    assert env.actions.count(2) == 12
    for frame in range(60):
        player._update(1 / 60, {"3"} if frame == 0 else (), {"3"})
    assert env.actions[-6:] == [3] * 6


def test_a_subclasss_hooks_reach_the_display():
    class Own(gym3x.Interactive):
        def _get_image(self):
            return np.full((2, 2, 3), 9, np.uint8)

        def _format_info(self):
            return f"own {self._env.steps}"

    player = Own(Slides(), display="browser", tps=10)
    player._update(0.1, (), ())
    player._draw_step()
    player._display.close()
    for moment in player._show.history.everything():
        assert (pixels_of(moment.tiles[0].picture).max(), moment.seen[0].info) == (9, "own 1")


def test_the_windows_keys_walk_the_history_and_then_ask_for_a_step():
    play(viewer := gym3x.ViewerWrapper(Slides(length=3), display="none"), 8)
    cursor, places = Cursor(show := viewer._show), []
    for key in ("LEFT", "LEFT_BRACKET", "LEFT_BRACKET", "LEFT", "RIGHT_BRACKET", "P", "RIGHT"):
        cursor.press(key)
        seen = cursor.moment.seen[0]
        places.append(f"{seen.episode}.{'end' if seen.result else seen.step}")
    assert places == ["3.1", "2.end", "1.end", "1.3", "1.end", "3.2", "3.2"]
    assert (show.is_paused, show.steps_asked) == (True, 1)


def test_catching_up_stops_at_an_ending_which_is_then_shown(interactive):
    player = interactive(Slides(length=2))
    player._update(0.4, set(), set())
    player._draw_step()
    shown = player._show.history.newest(0).seen[0]
    assert (player._env.steps, shown.result, shown.total, shown.step) == (2, "Ended", 2, 2)
    for seconds, steps in ((2.9, 2), (0.2, 2), (0.1, 3)):
        player._update(seconds, set(), set())
        assert player._env.steps == steps


def test_synchronous_steps_only_on_fresh_presses_that_mean_something(interactive):
    player = interactive(Slides(), synchronous=True)
    for clicked, held in (((), {"1"}), ({"3"}, {"1", "3"}), ({"Q"}, {"Q"}), ({"LEFT"}, ())):
        player._update(1.0, clicked, held)
    assert player._env.actions == [3, 0]


def test_default_keys():
    space = DictType(a=discrete_scalar(12), b=TensorType(Real(low=-2, high=np.inf), (2,)))
    assert default_action(space, ["Z"]) is None
    assert_same(default_action(space, ["B"]), {"a": np.array([11]), "b": np.zeros((1, 2), "f")})
    assert default_action(space, ["LEFT", "UP"])["b"].tolist() == [[-2, 1]]


def test_the_opponent_reacts_late():
    env = Seats(gym3x.make("haxball", ticks_per_step=1), 1, lambda ob: [3], reaction_steps=4)
    moved = []
    for _ in range(5):
        env.act(env.keys_to_act([["UP"]])[0])
        moved.append((env.env.discs[0, 1:, 2:] != 0).any(axis=1).tolist())
    assert moved == [[True, False]] * 4 + [[True, True]]


def test_an_env_with_no_picture_gets_bars_that_move():
    env = WalkEnv()
    camera = Camera(env, None, None)
    before = camera.shoot(1, 1, [0, 0, 0])(np.zeros(3))
    env.act([0, 1, 0])
    after = camera.shoot(1, 1, [0, 1, 0])(np.ones(3))
    assert (before != after).any(axis=(1, 2))[:384].reshape(3, -1).any(axis=1).all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"ob_key": "rgb", "info_key": "rgb"}, "not both"),
        ({"ob_key": "rbg"}, "Did you mean 'rgb'"),
        ({"info_key": "note"}, r"info\['note'\] must be a grey, RGB"),
        ({"env_index": 1}, "env_index"),
        ({"display": "browse"}, "Did you mean 'browser'"),
        ({"tps": 0}, "tps"),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(ValueError, match=words):
        gym3x.ViewerWrapper(Slides(info={"note": 1}), **{"display": "browser", **options})

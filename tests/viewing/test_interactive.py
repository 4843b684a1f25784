import numpy as np
import pytest
from support.envs import WalkEnv
from support.helpers import assert_same
from support.viewing import Slides

import gym3x
from gym3x.types import DictType, Real, TensorType, discrete_scalar
from gym3x.viewing.camera import Camera
from gym3x.viewing.default_keys import default_action
from gym3x.viewing.seats import Seats


@pytest.fixture
def interactive():
    made = []

    def make(*args, **options):
        made.append(gym3x.Interactive(*args, display="browser", tps=10, **options))
        return made[-1]

    yield make
    for player in made:
        player._stage.display.close()


def test_real_time_uses_held_keys_and_catches_up_four_steps_at_most(interactive):
    player = interactive(Slides(length=99), lambda keys: np.array([2]) if "A" in keys else None)
    player._update(0.25, set(), {"A"})
    player._update(9.0, set(), set())
    player._update(0.05, {"A"}, set())  # a tap between steps
    player._update(0.15, set(), set())
    assert player._env.actions == [2, 2, 0, 0, 0, 0, 2, 0]


def test_catching_up_stops_at_an_ending_which_is_then_shown(interactive):
    player = interactive(Slides(length=2))
    player._update(0.4, set(), set())
    player._draw_step()
    assert (player._env.steps, player._stage._screen.banner) == (2, "Return 2 in 2 steps")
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
    before = camera.picture(1)
    env.act([0, 1, 0])
    after = camera.picture(1, ac=[0, 1, 0])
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

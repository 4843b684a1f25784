"""What a newcomer tries first either works, or says what to do."""

import gymnasium
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import gym3x
from gym3x.cli.app import app
from gym3x.games.haxball import HaxballEnv, load_stadium
from gym3x.types import Discrete, discrete_scalar


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        (lambda: gym3x.make("coinrun"), "Did you mean 'arcade/coinrun'"),
        (lambda: gym3x.make("CartPole-v1"), "Did you mean 'gym/CartPole-v1'"),
        (lambda: gym3x.make("mine.py"), "file.py:function"),
        (lambda: gym3x.benchmark("haxball"), r"make\('haxball'\)"),
        (lambda: gym3x.vectorize_gym(2, "CartPole-v1"), "gym/ID"),
        (lambda: gym3x.check_env(gymnasium.make("CartPole-v1")), "FromGymEnv"),
        (lambda: gym3x.check_learner(lambda env: None), r"train\(env, \*, steps, gamma, seed\)"),
        (lambda: gym3x.Env(Discrete(2), Discrete(2), 1), "discrete_scalar"),
        (lambda: gym3x.types_np.sample(discrete_scalar(2), 4), r"\(4,\)"),
        (lambda: gym3x.VideoRecorderWrapper(gym3x.make("timing"), "a.gif", format="gif"), "folder"),
    ],
)
def test_the_error_gives_the_next_step(mistake, advice):
    with pytest.raises((TypeError, ValueError), match=advice):
        mistake()


def test_a_wrong_info_key_fails_before_anybody_watches():
    env = gym3x.make("identity", episode_len=9)
    viewer = gym3x.ViewerWrapper(env, info_key="rgb", display="browser")
    with viewer, pytest.raises(ValueError, match="render_mode"):
        viewer.act([0])


def test_check_env_asks_a_class_for_several_worlds():
    class SharedGenerator(gym3x.Env):
        def __init__(self, num=1, seed=0):
            super().__init__(discrete_scalar(99), discrete_scalar(2), num)
            self.rng, self.check = (
                np.random.default_rng(seed),
                gym3x.action_checker(self.ac_space, num),
            )
            self.ob = self.rng.integers(99, size=num)

        def observe(self):
            return np.zeros(self.num, np.float32), self.ob.copy(), np.ones(self.num, bool)

        def act(self, ac):
            self.check(ac)
            self.ob = self.rng.integers(99, size=self.num)

    assert "generator of its own" in str(gym3x.check_env(SharedGenerator))
    assert "the env has only one" in str(gym3x.check_env(SharedGenerator()))


def test_a_learners_policy_need_not_take_first():
    def train(env, *, steps, gamma, seed):
        return lambda ob: (np.zeros(len(ob), int), None)

    report = gym3x.check_learner(train, verbose=False)
    assert {finding.verdict for finding in report.findings} == {"FAIL", "skipped"}


def test_the_profile_says_which_call_waits_for_a_background_step():
    with gym3x.ThreadEnv(lambda: gym3x.make("timing", delay_seconds=0.05)) as inner:
        env = gym3x.ProfileWrapper(inner)
        for _ in range(3):
            env.observe(), env.act([0]), env.get_endings()
    assert "get_endings includes the wait" in str(env.report())


@pytest.mark.parametrize(("flags", "side"), [([], 256), (["--size", "40"], 40)])
def test_a_recording_has_a_useful_size(flags, side, tmp_path):
    out = tmp_path / "out.gif"
    CliRunner().invoke(app, ["record", "timing", str(out), "--steps", "2", *flags])
    with Image.open(out) as gif:
        assert gif.size == (side, side)


def test_names_that_people_guess():
    listing = CliRunner().invoke(app, ["list", "arcade"]).stdout
    assert "coinrun" in listing
    assert "haxball" not in listing
    assert load_stadium("Big") == HaxballEnv(stadium="big").stadium
    assert gym3x.FromGymnasiumEnv(gymnasium.make("CartPole-v1")).num == 1

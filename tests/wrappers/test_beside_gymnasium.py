"""Where Gymnasium has the same wrapper, the values are the same."""

import copy

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium import wrappers as theirs

import gym3x


class Noise(gymnasium.Env):
    """Random observations; the reward tells the action that arrived."""

    def __init__(self, space, length=1000):
        self.observation_space, self.length = space, length
        self.action_space = spaces.Box(np.float32([-2, 0]), np.float32([2, 5]))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.space, self.time = copy.deepcopy(self.observation_space), 0
        self.space.seed(int(self.np_random.integers(10**6)))
        return self.space.sample(), {}

    def step(self, action):
        self.time += 1
        return self.space.sample(), float(action @ [1, 10]), self.time == self.length, False, {}


VECTOR = spaces.Box(-3, 9, (3,))
NESTED = spaces.Dict(
    [
        ("z", spaces.Discrete(3, start=2)),
        ("a", spaces.Tuple([VECTOR, spaces.MultiDiscrete([2, 4]), spaces.MultiBinary(2)])),
        ("rgb", spaces.Box(0, 255, (2, 2, 3), np.uint8)),
    ]
)


def picture(*shape):
    return spaces.Box(0, 255, shape, np.uint8)


def compare(space, wrap_theirs, wrap_ours, length=7, tolerance=1e-5, skip=0):
    expected = gym3x.FromGymEnv(wrap_theirs(Noise(space, length)), seed=0)
    env, rng = wrap_ours(gym3x.FromGymEnv(Noise(space, length), seed=0)), np.random.default_rng(0)
    for step in range(20):
        action = 4 * rng.normal(size=(1, 2)) if "Clip" in repr(env) else rng.random((1, 2))
        env.act(action)
        expected.act(action)
        pairs = [*zip(env.observe(), expected.observe())]
        for name in ("final_ob", "truncated"):
            pairs.append([getattr(e.get_endings(), name) for e in (env, expected)])
        for got, wanted in pairs * (step >= skip):
            np.testing.assert_allclose(got.astype(float), wanted, atol=tolerance)
    return env, expected


SAME = {
    "stack": (
        VECTOR,
        lambda e: theirs.FrameStackObservation(e, 3),
        lambda e: gym3x.FrameStackWrapper(e, 3),
    ),
    "limit": (VECTOR, lambda e: theirs.TimeLimit(e, 4), lambda e: gym3x.TimeLimitWrapper(e, 4)),
    "grey": (
        picture(30, 40, 3),
        lambda e: theirs.GrayscaleObservation(e, True),
        gym3x.GrayscaleWrapper,
    ),
    "flatten": (NESTED, theirs.FlattenObservation, gym3x.FlattenObservationWrapper),
    "clip": (VECTOR, theirs.ClipAction, gym3x.ClipActionWrapper),
    "rescale": (
        VECTOR,
        lambda e: theirs.RescaleAction(e, np.float32(-1), np.float32(1)),
        gym3x.RescaleActionWrapper,
    ),
}


@pytest.mark.parametrize("name", SAME)
def test_equal_through_endings(name):
    compare(*SAME[name])


def test_delay_once_gymnasiums_zeros_have_passed():
    pair = lambda e: theirs.DelayObservation(e, 2), lambda e: gym3x.DelayWrapper(e, ob_delay=2)
    compare(VECTOR, *pair, length=1000, skip=1)


def test_normalising_within_an_episode():
    compare(VECTOR, theirs.NormalizeObservation, gym3x.NormalizeObservationWrapper, 1000, 1e-3)
    compare(VECTOR, theirs.NormalizeReward, gym3x.NormalizeRewardWrapper, 1000, 1e-3)


def test_episode_statistics():
    env, expected = compare(VECTOR, theirs.RecordEpisodeStatistics, gym3x.EpisodeStatsWrapper, 5)
    ours, wanted = (e.get_info()[0]["episode"] for e in (env, expected))
    assert ours == pytest.approx({"r": wanted["r"], "l": wanted["l"]})


@pytest.mark.parametrize("size", [(84, 84), (105, 80), (30, 17), (210, 160)])
@pytest.mark.parametrize("shape", [(210, 160, 3), (210, 160)])
def test_resizing_is_opencvs_area_mean(shape, size):
    pytest.importorskip("cv2")
    pair = lambda e: theirs.ResizeObservation(e, size), lambda e: gym3x.ResizeWrapper(e, *size)
    compare(picture(*shape), *pair, tolerance=1)

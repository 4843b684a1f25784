import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from PIL import Image
from support.helpers import ONE_WORLD, assert_same, play, python

import gym3x
from gym3x.testing import check_env


class Scripted(gymnasium.Env):
    """Reuses its array and dict, as careless envs do. Action 1 ends it; step 3 truncates it."""

    observation_space, action_space = spaces.Box(0, 9, (2,)), spaces.Discrete(2)
    render_mode = "rgb_array"

    def __init__(self):
        self.ob, self.info = np.zeros(2), {}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.ob[:] = 0, self.np_random.random()
        self.info.update(step=0)
        return self.ob, self.info

    def step(self, action):
        self.ob[0] += 1
        self.info.update(step=int(self.ob[0]))
        return self.ob, 1, action == 1, self.ob[0] == 3, self.info

    def render(self):
        return np.full((2, 2, 3), self.ob[0], np.uint8)

    def add(self, x):
        return x + 1


class FourTuple:
    observation_space, action_space = Scripted.observation_space, Scripted.action_space

    def __init__(self):
        self.inner, self.next_seed = Scripted(), None

    def seed(self, seed):
        self.next_seed = seed

    def reset(self):
        seed, self.next_seed = self.next_seed, None
        return self.inner.reset(seed=seed)[0]

    def step(self, action):
        ob, rew, ended, cut, info = self.inner.step(action)
        return ob, rew, ended or cut, {**info, "TimeLimit.truncated": cut and not ended}

    def render(self, mode="human"):
        return self.inner.render()


@pytest.mark.parametrize("env_fn", [Scripted, FourTuple])
def test_endings_infos_and_frames(env_fn):
    env = gym3x.vectorize_gym(3, env_fn, use_subproc=False, render_mode="rgb_array", seed=0)
    for action in ([0, 0, 0], [0, 0, 1], [0, 1, 0]):
        env.act(action)
    endings = env.get_endings()
    assert (endings.slots.tolist(), endings.truncated.tolist()) == ([0, 1], [True, False])
    assert endings.final_ob[:, 0].tolist() == [3, 3]
    assert env.observe()[1][:, 0].tolist() == [0, 0, 1]
    assert [(info["step"], info["rgb"].max()) for info in env.get_info()] == [
        (3, 0),
        (3, 0),
        (1, 1),
    ]
    assert check_env(lambda seed: gym3x.FromGymEnv(env_fn(), seed=seed)).unchecked == ONE_WORLD


def test_results_ignore_the_worker_count_and_match_gymnasium():
    run = play(gym3x.make("gym/CartPole-v1", 5, seed=3, max_episode_steps=15), 60)
    for workers in (1, 3):
        with gym3x.make("gym/CartPole-v1", 5, 3, workers=workers, max_episode_steps=15) as env:
            assert_same(play(env, 60), run)
    assert_same(
        run[0]["ob"][4], gymnasium.make("CartPole-v1").reset(seed=gym3x.world_seed(3, 4))[0]
    )
    truncated = np.concatenate([step["endings"]["truncated"] for step in run])
    assert 0 < truncated.sum() < len(truncated)


@pytest.mark.parametrize("name", ["Pendulum-v1", "Blackjack-v1", "FrozenLake-v1"])
def test_stock_envs_keep_the_rules(name):
    check_env(lambda seed: gym3x.make(f"gym/{name}", 2, seed), steps=10)


class Echo(gymnasium.Env):
    observation_space = action_space = spaces.Tuple(
        [
            spaces.MultiDiscrete([2, 3], start=[5, -1]),
            spaces.Dict(
                a=spaces.Discrete(3, start=-1), b=spaces.Box(-1, 1, ()), c=spaces.MultiBinary(2)
            ),
        ]
    )

    def reset(self, *, seed=None, options=None):
        return self.observation_space.sample(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        return action, np.ones(1), False, False, {}


def test_nested_and_shifted_spaces_go_both_ways():
    env = gym3x.vectorize_gym(4, Echo, workers=0)
    env.act(action := gym3x.types_np.sample(env.ac_space, (4,)))
    assert_same(env.observe()[1], action)


@pytest.mark.parametrize(
    ("space", "ob"),
    [
        (spaces.Box(0, 1, (2,)), np.zeros(3)),
        (spaces.Box(0, 1, (2,)), 0.5),
        (spaces.Box(0, 1, (2,)), None),
        (spaces.Box(0, 255, (2,), np.uint8), np.array([0.5, 0.1])),
        (spaces.Box(0, 255, (2,), np.uint8), np.array([300, 0])),
        (spaces.Discrete(3), 3),
        (spaces.Dict(a=spaces.Discrete(2)), {"b": 0}),
    ],
)
def test_an_observation_that_does_not_fit_is_refused(space, ob):
    env = Echo()
    env.observation_space, env.reset = space, lambda: (ob, {})
    with pytest.raises(ValueError, match="does not fit its space"):
        gym3x.FromGymEnv(env).observe()


def test_callmethod_reaches_through_wrappers():
    env = gym3x.FromGymEnv(gymnasium.wrappers.TimeLimit(Scripted(), 9))
    assert env.callmethod("add", [1]) == [2]


def test_a_step_that_raised_half_way_must_be_restarted():
    class Fragile(Scripted):
        def step(self, action):
            return super().step(1 // (1 - action) - 1)

    env = gym3x.vectorize_gym(2, Fragile, workers=0)
    with pytest.raises(ZeroDivisionError):
        env.act([0, 1])
    with pytest.raises(RuntimeError, match="restart"):
        env.act([0, 0])
    env.restart()
    env.act([0, 0])


def test_a_subclass_keeps_its_observe_in_a_pool():
    class Blind(gym3x.FromGymEnv):
        def observe(self):
            rew, ob, first = super().observe()
            return rew, ob * 0, first

    with gym3x.SubprocEnv(lambda: Blind(gymnasium.make("CartPole-v1"))) as env:
        assert not env.observe()[1].any()


def test_an_env_registered_in_an_unguarded_script_reaches_the_workers():
    python("""
        import gymnasium, gym3x
        from gymnasium.envs.classic_control import CartPoleEnv
        class Mine(CartPoleEnv): ...
        gymnasium.register("Mine-v0", "__main__:Mine")
        gym3x.vectorize_gym(2, lambda: gymnasium.make("Mine-v0")).act([0, 1])
    """)


def test_an_unknown_id_offers_the_nearest():
    with pytest.raises(ValueError, match="CartPole"):
        gym3x.make("gym/CartPol-v1")


@pytest.mark.filterwarnings("ignore")  # gym says that it is unmaintained
def test_the_real_old_gym():
    gym = pytest.importorskip("gym")
    old = gym3x.FromGymEnv(gym.make("CartPole-v1", disable_env_checker=True), seed=1)
    new = gym3x.make("gym/CartPole-v1", seed=1)
    for theirs, ours in zip(play(old, 50), play(new, 50)):
        assert theirs["ob"] == pytest.approx(ours["ob"])


def test_gyms_wrappers_do_not_make_a_vector_env():
    gym = pytest.importorskip("gym")

    class Plain(gym.Env):
        observation_space = action_space = gym.spaces.Box(-1, 1, (1,))

        def reset(self, seed=None):
            return np.zeros(1, np.float32), {}

    inner = gym.wrappers.NormalizeReward(gym.wrappers.RecordEpisodeStatistics(Plain()))
    assert gym3x.FromGymEnv(inner).num == 1


@pytest.mark.parametrize(
    "frame",
    [
        np.full((4, 4, 4), (255, 0, 51, 0), np.uint8),
        np.full((4, 4, 3), (1, 0, 0.2)),
        np.full((4, 4, 4), (255, 0, 51, 255), np.float32),
    ],
)
def test_rgba_and_float_frames_render_and_record(frame, tmp_path):
    inner = gymnasium.make("CartPole-v1", render_mode="rgb_array").unwrapped
    inner.render = lambda: frame
    with gym3x.VideoRecorderWrapper(gym3x.FromGymEnv(inner), tmp_path, format="gif") as env:
        env.act([0])
        assert_same(env.render(), np.full((4, 4, 3), (255, 0, 51), np.uint8))
    with Image.open(env.videopath) as video:
        assert video.convert("RGB").getpixel((0, 0)) == (255, 0, 51)

"""The same Gymnasium envs through an adapter and through that library's own vector env."""

from collections import deque
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from support.envs import WalkEnv
from support.taxi import TAXI

import gym3x

NUM, SEEDS = 3, [3, 3, 8]


class Chatty(gymnasium.Wrapper):
    """Its resets and its steps have keys of their own, and one in common."""

    def reset(self, **kwargs):
        ob, info = super().reset(**kwargs)
        return ob, {**info, "start": int(np.sum(ob) * 1000), "both": "reset"}

    def step(self, action):
        *step, info = super().step(action)
        return *step, {**info, "nested": {"action": int(action)}, "both": "step"}


def taxi():
    return Chatty(gymnasium.make(TAXI, max_episode_steps=7))


def cartpole():
    return Chatty(gymnasium.make("CartPole-v1", max_episode_steps=14))


SOURCES = {
    "local": lambda make: gym3x.vectorize_gym(NUM, make, workers=0),
    "workers": lambda make: gym3x.vectorize_gym(NUM, make, workers=2),
    "wrapped": lambda make: gym3x.ActionRepeatWrapper(SOURCES["local"](make), 1),
    **{
        mode.name: lambda make, mode=mode: gym3x.FromGymnasiumVectorEnv(
            SyncVectorEnv([make] * NUM, autoreset_mode=mode)
        )
        for mode in AutoresetMode
    },
}
each_env = pytest.mark.parametrize("make", [taxi, cartpole])
ACTIONS = np.random.default_rng(0).integers(2, size=(45, NUM))


def plain(value):
    if isinstance(value, dict):
        return {key: plain(part) for key, part in value.items()}
    if isinstance(value, (list, tuple)) or getattr(value, "dtype", None) == np.dtype(object):
        return [plain(part) for part in value]
    return np.asarray(value).tolist()


@each_env
@pytest.mark.parametrize("source", SOURCES)
def test_gymnasiums_vector_env(make, source):
    def run(envs, mode):
        seen = [envs.reset(seed=SEEDS)]
        for action in ACTIONS:
            seen.append(step := envs.step(action))
            if mode is AutoresetMode.DISABLED and (done := step[2] | step[3]).any():
                seen.append(envs.reset(options={"reset_mask": done}))
        return plain(seen)

    with SOURCES[source](make) as env:
        for mode in AutoresetMode:
            if mode is AutoresetMode.NEXT_STEP and not env.waits_natively and source != "wrapped":
                continue  # a vector env cannot hold a sub-env still, so it is reset once more
            theirs = SyncVectorEnv([make] * NUM, autoreset_mode=mode)
            assert run(gym3x.ToGymnasiumVectorEnv(env, mode), mode) == run(theirs, mode)


@each_env
def test_one_gymnasium_env(make):
    def run(env):
        seen = [env.reset(seed=4)]
        for action in ACTIONS[:, 0]:
            seen.append(step := env.step(action))
            seen += [env.reset()] if step[2] or step[3] else []
        return plain(seen)

    assert run(gym3x.ToGymnasiumEnv(gym3x.FromGymEnv(make()))) == run(make())


def episodes(make, seed, actions):
    """What one env shows when it is reset as soon as it ends: (step, reset or None) each time."""
    env = make()
    env.reset(seed=seed)
    for action in actions:
        step = env.step(action)
        yield step, env.reset() if step[2] or step[3] else None


@each_env
def test_formats_with_one_done(make):
    def source():
        return gym3x.vectorize_gym(NUM, make, seed=SEEDS, workers=0)

    baselines, harl, env = (
        gym3x.ToBaselinesVecEnv(source()),
        gym3x.ToShareVecEnv(source()),
        source(),
    )
    baselines.reset(), harl.reset()
    own = zip(*[episodes(make, *pair) for pair in zip(SEEDS, ACTIONS.T)])
    for action, expected in zip(ACTIONS, own):
        infos = baselines.step(action)[3], harl.step(action[:, None, None])[4][:, 0]
        env.act(action)
        endings, ended = env.get_endings(), [pair for pair in expected if pair[1]]
        assert plain([*endings.final_info]) == plain([step[4] for step, _ in ended])
        assert plain([*endings.first_info]) == plain([reset[1] for _, reset in ended])
        for slot, (step, reset) in enumerate(expected):
            for given in infos:
                ours = ("TimeLimit", "original_", "bad_transition")
                kept = {k: v for k, v in given[slot].items() if not k.startswith(ours)}
                assert plain(kept) == plain(step[4])
            first = reset[1] if reset else {}
            on_show = {key: first[key] for key in first.keys() & {"action_mask"}}
            assert plain(env.get_info()[slot]) == plain({**first, **step[4], **on_show})


@each_env
@pytest.mark.parametrize("source", ["local", "workers"])
def test_stable_baselines(make, source):
    vec_env = pytest.importorskip("stable_baselines3.common.vec_env")

    def run(venv):
        seen = [venv.reset(), list(venv.reset_infos)]
        return plain(seen + [(venv.step(action), list(venv.reset_infos)) for action in ACTIONS])

    theirs = vec_env.DummyVecEnv([make] * NUM)
    with SOURCES[source](make) as env:
        theirs._seeds = (ours := gym3x.ToSB3VecEnv(env)).seed(5).copy()
        assert run(ours) == run(theirs)


def test_set_attr_reaches_the_envs():
    pytest.importorskip("stable_baselines3")
    with gym3x.vectorize_gym(NUM, cartpole, workers=2) as env:
        venv = gym3x.ToSB3VecEnv(limit := gym3x.TimeLimitWrapper(env, 50))
        venv.set_attr("force_mag", 0.0, indices=[2, 0]), venv.set_attr("max_steps", 9)
        venv.set_attr("new", 1)
        assert venv.get_attr("force_mag", [1, 0, -1]) == [10, 0, 0]
        assert (limit.max_steps, venv.get_attr("new")) == (9, [1] * NUM)
        assert (venv.has_attr("gravity"), venv.has_attr("nonsense")) == (True, False)
        venv.reset()
        assert (abs(venv.step(np.ones(NUM, int))[0][:, 1]) > 0.1).tolist() == [False, True, False]
        with pytest.raises(ValueError, match="only some slots"):
            venv.set_attr("max_steps", 3, indices=0)


def test_a_cut_level_is_named_in_each_info():
    game = gym3x.make("arcade/bossfight", 1, 0)
    game.set_levels([[7, 8]]), game.restart()
    (env := gym3x.EpisodeStatsWrapper(gym3x.TimeLimitWrapper(game, 1))).act([4])
    endings = env.get_endings()
    infos = env.get_info()[0], endings.final_info[0], endings.first_info[0]
    assert [(i["level_seed"], i["prev_level_seed"], "episode" in i) for i in infos] == [
        (8, 7, True),
        (7, 7, True),
        (8, 8, False),
    ]


def test_what_users_add_to_get_info_reaches_the_endings():
    class Adding(gym3x.Wrapper):
        asked = 0

        def get_info(self):
            self.asked += 1
            return [{**info, "endings": len(self.get_endings())} for info in super().get_info()]

    (env := Adding(WalkEnv(2))).act([0, 2])
    assert env.get_endings().final_info == [{"length": 1, "endings": 1}]
    envs = gym3x.ToGymnasiumVectorEnv(env := Adding(WalkEnv(2)), infos=False)
    envs.reset(), envs.step([0, 2]), envs.step([0, 2])
    assert env.asked == 0


@pytest.mark.parametrize("workers", [0, 1])
def test_all_that_a_gymnasium_env_returns_is_copied(workers):
    class Reusing(gymnasium.Env):
        observation_space = action_space = gymnasium.spaces.Discrete(4)

        def __init__(self):
            self.hits, self.rew = deque(), np.zeros(())

        def reset(self, seed=None, options=None):
            self.hits.clear()
            self.rew[...] = 0
            return 0, {}

        def step(self, action):
            self.hits.append(1)
            self.rew[...] = 1
            return 0, None if action else self.rew, len(self.hits) == 2, False, {"hits": self.hits}

    with gym3x.vectorize_gym(1, Reusing, workers=workers) as env:
        kept = [(env.act([0]), env.observe()[0], env.get_info())[1:] for _ in range(3)]
        assert [(rew[0], len(infos[0]["hits"])) for rew, infos in kept] == [(1, 1), (1, 2), (1, 1)]
        env.act([1])
        with pytest.raises((ValueError, gym3x.SubprocError), match="slot 0's is None"):
            env.observe()


def test_the_autoreset_mode_is_each_vector_envs_own():
    make = partial(gymnasium.make_vec, "CartPole-v1", 2, "sync", max_episode_steps=2)
    same_step = make(vector_kwargs={"autoreset_mode": AutoresetMode.SAME_STEP})
    make()
    envs = gym3x.FromGymnasiumVectorEnv(same_step, 0), gym3x.FromGymnasiumVectorEnv(make(), 0)
    for env in envs:
        env.act([0, 1]), env.act([0, 1])
    np.testing.assert_equal(*(env.get_endings().final_ob for env in envs))


def test_a_vector_env_that_would_add_a_phantom_step_is_refused():
    options = {"shared_memory": False, "context": "spawn"}
    envs = gymnasium.make_vec("CartPole-v1", 1, "async", vector_kwargs=options)
    with pytest.raises(ValueError, match="shared_memory=False"):
        gym3x.FromGymnasiumVectorEnv(envs)
    envs.close()

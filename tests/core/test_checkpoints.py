import copy
import pickle
import threading
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.envs import PlainEnv, WalkEnv
from support.helpers import assert_same, play, python
from support.stored import STACKS

import gym3x
from gym3x import load_checkpoint, save_checkpoint
from gym3x.games.haxball import HaxballEnv
from gym3x.testing.env_check.snapshots import snapshot

TESTS = Path(__file__).parent.parent


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.checkpoint"


def test_a_pool_resumes_in_a_new_process_with_other_workers(path):
    with STACKS["cartpoles"](0, workers=2) as env:
        play(env, 25)
        save_checkpoint(env, path)
        expected = play(env, 40)
    script = f"""
        import pickle, sys, gym3x
        sys.path.append({str(TESTS)!r})
        from support.helpers import play
        from support.stored import STACKS
        gym3x.load_checkpoint(env := STACKS["cartpoles"](None, workers=0), {str(path)!r})
        open({str(path)!r}, "wb").write(pickle.dumps(play(env, 40)))
    """
    python(script)
    assert_same(pickle.loads(path.read_bytes()), expected)


def test_wrappers_inside_workers_are_saved(path):
    def make(seed):
        return gym3x.PoolEnv([partial(STACKS["haxball"], seed + n) for n in range(2)], workers=1)

    with make(0) as env, make(5) as other:
        play(env, 9)
        save_checkpoint(env, path), load_checkpoint(other, path)
        assert_same(play(other), play(env))
        with pytest.raises(TypeError, match="use save_checkpoint"):
            copy.deepcopy(env)


def test_settings_changed_in_mid_run_are_saved(path):
    def make():
        game = gym3x.make("haxball", 8, 0, max_ticks=60)
        return gym3x.OpponentWrapper(game, gym3x.OpponentPool(bots=[game.bot()], keep=1))

    env, arena = make(), gym3x.make("arena", 6, 0, max_steps=3)
    env.env.set_start("random"), env.env.set_rewards({"ball_distance": -1})
    env.pool.shares = {"past": 1}
    env.pool.add_past(lambda ob: np.full(len(ob), 3)), env.restart()
    env.pool.add_past(lambda ob: np.full(len(ob), 7))  # the first has left, but is still playing
    arena.home_team = [{"rewardFunction": {"timeSpentHomeBase": 1, "timeSpentHomeTerritory": 1}}]
    for saved, new in [(env, make()), (arena, gym3x.make("arena", max_steps=3))]:
        save_checkpoint(saved, path), load_checkpoint(new, path)
        assert_same(play(new), play(saved))


class Tallied(HaxballEnv):
    acts = 0

    def act(self, ac):
        super().act(ac)
        self.acts += 1


class Noisy(gym3x.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.game, self.shift = gym3x.unwrap(env), np.random.default_rng().random(dtype=np.float32)

    def observation(self, ob):
        return ob + self.shift


@pytest.mark.parametrize("inner", [WalkEnv, PlainEnv, Tallied])
def test_users_envs_and_wrappers_need_no_code(inner, path):
    env, new = (Noisy(gym3x.EpisodeStatsWrapper(inner())) for _ in range(2))
    for _ in range(4):
        env.act([1] * env.num)
    save_checkpoint(env, path), load_checkpoint(new, path)
    assert new.game is gym3x.unwrap(new)
    assert getattr(new.game, "acts", 4) == 4
    assert_same(vars(new.get_endings()), vars(env.get_endings()))
    assert_same(new.observe(), env.observe())


class Counter(gymnasium.Env, gymnasium.utils.EzPickle):
    observation_space = action_space = gymnasium.spaces.Discrete(99)

    def __init__(self):
        gymnasium.utils.EzPickle.__init__(self)

    def reset(self, seed=None, options=None):
        self.count = 0
        return 0, {}

    def step(self, action):
        self.count += 1
        return self.count, 0.0, False, False, {}


def test_an_env_that_pickles_as_its_arguments_keeps_its_run(path):
    env, new = gym3x.FromGymEnv(Counter()), gym3x.FromGymEnv(held := Counter())
    play(env, 4)
    save_checkpoint(env, path), load_checkpoint(new, path)
    for other in (new, copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
        assert play(other, 1)[1]["ob"] == 5
    assert held.count == 5


def test_an_env_that_cannot_be_saved_is_named_and_the_old_file_stays(path):
    class Locked(WalkEnv):
        def __init__(self):
            super().__init__()
            self.lock = threading.Lock()

    def with_a_lock():
        (env := Counter()).lock = threading.Lock()
        return env

    path.write_text("older")
    with gym3x.PoolEnv([WalkEnv, Locked], workers=1) as pool:
        for env, name in [(pool, "Locked"), (gym3x.FromGymEnv(with_a_lock()), "Counter")]:
            with pytest.raises(TypeError, match=f"{name}.* cannot be saved.*lock"):
                save_checkpoint(gym3x.Wrapper(env), path)
            play(env, 2)
    assert [(file.name, file.read_text()) for file in path.parent.iterdir()] == [
        (path.name, "older")
    ]
    Locked.not_saved = ("lock",)
    save_checkpoint(Locked(), path)


def limited(steps=9, num=4, **options):
    return gym3x.TimeLimitWrapper(gym3x.make("haxball", num, 0, **options), steps)


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (partial(limited, steps=8), "max_steps 9, but this one has 8"),
        (partial(limited, num=2), "4 slots of TimeLimitWrapper"),
        (partial(limited, stadium="easy"), "stadium"),
        (partial(limited, ticks_per_step=5), "ticks_per_step"),
        (partial(limited, state=True), "ob_space"),
        (lambda: limited().env, "TimeLimitWrapper where this has HaxballEnv"),
        (lambda: gym3x.Wrapper(limited()), "where this has Wrapper"),
    ],
)
def test_another_stacks_checkpoint_changes_nothing(make, why, path):
    save_checkpoint(gym3x.ConcatEnv([limited(), limited()]), path)
    first = limited()
    other = make()
    env = gym3x.ConcatEnv([first, other]) if other.ob_space == first.ob_space else other
    if env is other or other.num != 4:
        save_checkpoint(limited(), path)
        env = other
    before = play(env, 2)[-1]
    with pytest.raises(ValueError, match=why):
        load_checkpoint(env, path)
    assert_same(snapshot(env), before)


@given(st.data())
def test_a_damaged_file_changes_nothing(tmp_path_factory, data):
    path, env = tmp_path_factory.mktemp("damaged") / "run", WalkEnv()
    save_checkpoint(env, path)
    before, content = play(env, 2)[-1], bytearray(path.read_bytes())
    at = data.draw(st.integers(0, len(content) - 1))
    if data.draw(st.booleans()):
        content[at] ^= data.draw(st.integers(1, 255))
    else:
        del content[at:]
    path.write_bytes(content)
    with pytest.raises(ValueError, match="damaged|not a gym3x checkpoint|format"):
        load_checkpoint(env, path)
    assert_same(snapshot(env), before)


def test_a_recorder_finishes_the_episode_that_it_was_in(path, tmp_path):
    def make(folder):
        game = gym3x.make("identity", 2, 0, episode_len=7)
        return gym3x.TrajectoryRecorderWrapper(game, tmp_path / folder, format="npz")

    with make("whole") as env, make("resumed") as new:
        play(env, 3)
        save_checkpoint(env, path), load_checkpoint(new, path)
        play(env, 4), play(new, 4)
    whole, resumed = (sorted((tmp_path / name).iterdir()) for name in ("whole", "resumed"))
    assert_same(*([*map(gym3x.load_trajectory, files)] for files in (whole, resumed)))
    assert len(whole) == 2


def test_restoring_a_plain_envs_state_ends_no_episode():
    class Clock(PlainEnv):
        def get_state(self):
            return [self.time] * self.num

        def set_state(self, states):
            self.time = states[0]

    env = gym3x.EpisodeStatsWrapper(Clock())
    states = env.get_state()
    env.act([0, 0]), env.set_state(states)
    assert (len(env.get_endings()), env.get_info()) == (0, [{}, {}])
    with pytest.raises(NotImplementedError, match="PlainEnv has no saved states"):
        gym3x.Wrapper(PlainEnv()).get_state()

"""The interface: Procgen's options, and what the arcade adds to them."""

import inspect

import numpy as np
import pytest
from support.helpers import assert_same, play, python

import gym3x
from gym3x.games.arcade import ArcadeEnv, ProcgenGym3Env, make_arcade
from gym3x.games.arcade.planner import plan
from gym3x.games.arcade.rules.motion import IDLE, RIGHT
from gym3x.procgen import ProcgenEnv


def levels(env, key="level_seed"):
    return [info[key] for info in env.get_info()]


def frames(game="coinrun", num=12, **options):
    return ArcadeEnv(num, game, seed=0, **options).observe()[1]["rgb"]


def colors(pictures):
    return len(np.unique(pictures.reshape(-1, 3) @ [1, 256, 65536]))


def test_a_procgen_script_runs():
    env = ProcgenGym3Env(num=2, env_name="coinrun", num_levels=1, start_level=7, num_threads=0)
    assert (str(env.ob_space), str(env.ac_space)) == ("Dict(rgb=D256[64,64,3])", "D15[]")
    env.act(gym3x.types_np.sample(env.ac_space, bshape=(env.num,)))
    info = env.get_info()[0]
    assert info == {"level_seed": 7, "prev_level_seed": 7, "prev_level_complete": 0}
    assert [value.dtype for value in info.values()] == [np.int32, np.int32, np.uint8]


def test_the_names_load_without_numba():
    python("import sys; from gym3x.games.arcade import GAMES; assert 'numba' not in sys.modules")


def test_the_maker_lists_its_options():
    names = list(inspect.signature(make_arcade).parameters)
    assert names[:4] == ["game", "num", "seed", "rand_seed"]
    assert make_arcade("maze", distribution_mode="easy").worlds["width"].tolist() == [15]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"env_name": "coinrum"}, "Did you mean 'coinrun'"),
        ({"env_name": None}, "env_name must be"),
        ({"env_name": "maze,coinrun", "num": 3}, "multiple of 2"),
        ({"num": 2**16 + 1}, "num must be from 1 to 65536"),
        ({"distribution_mode": "extreme"}, "maze has no distribution_mode 'extreme'"),
        ({"distribution_mode": "hrad"}, "Did you mean 'hard'"),
        ({"distribution_mode": "exploration", "num_levels": 5}, "one fixed level"),
        ({"num_levels": -1}, "num_levels must be"),
        ({"num_levels": 9, "start_level": 2**31 - 5}, "num_levels must be from 0 to 4"),
        ({"center_agent": "no"}, "center_agent must be True or False"),
        ({"render_mode": "human"}, "Unknown render_mode"),
        ({"seed": 1, "rand_seed": 1}, "not both"),
        ({"threads": 1, "num_threads": 1}, "not both"),
        ({"threads": 0}, "threads must be"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ArcadeEnv(**{"num": 2, "env_name": "maze", **options})


def test_levels_are_drawn_from_the_range():
    assert set(levels(ArcadeEnv(200, "maze", seed=0, num_levels=3, start_level=10))) == {10, 11, 12}
    assert len(set(levels(ArcadeEnv(200, "maze", seed=0, num_levels=0, start_level=10)))) == 200
    assert len(set(levels(ArcadeEnv(9, "maze", distribution_mode="exploration")))) == 1
    assert levels(ArcadeEnv(3, "maze", rand_seed=4)) == levels(ArcadeEnv(3, "maze", seed=4))


def test_threads_change_nothing():
    runs = [play(ArcadeEnv(42, "starpilot,maze", seed=1, threads=n), 80) for n in (1, 3)]
    assert_same(*runs)


def test_slots_take_the_games_in_turn():
    mixed = frames("maze,bigfish", 4)
    assert (mixed[::2] == frames("maze", 4)[::2]).all()
    assert (mixed[1::2] == frames("bigfish", 4)[1::2]).all()


def test_a_win_ends_the_episode_and_shows_its_last_frame():
    env = ArcadeEnv(1, "maze", num_levels=1, start_level=3)
    opening = env.observe()[1]["rgb"]
    for action in plan("maze", "hard", 3).actions:
        env.act([action])
    (rew, ob, first), endings = env.observe(), env.get_endings()
    assert (rew[0], first[0], levels(env, "prev_level_complete")) == (10, True, [1])
    assert (endings.truncated.tolist(), endings.known.tolist()) == ([False], [True])
    assert (ob["rgb"] == opening).all()
    assert 0 < (endings.final_ob["rgb"] != opening).mean() < 0.01


def test_a_time_out_is_a_truncation():
    env = ArcadeEnv(1, "maze", seed=0)
    for _ in range(500):
        assert len(env.get_endings()) == 0
        env.act([IDLE])
    assert (env.get_endings().truncated.tolist(), env.observe()[0][0]) == ([True], 0)


def test_sequential_levels_follow_a_win_within_the_episode():
    env = ArcadeEnv(1, "maze", num_levels=1, start_level=3, use_sequential_levels=True)
    for action in plan("maze", "hard", 3).actions:
        env.act([action])
    rew, _, first = env.observe()
    assert (rew[0], first[0], len(env.get_endings())) == (10, False, 0)
    assert (levels(env), levels(env, "prev_level_seed")) == ([1000], [3])
    for _ in range(500):
        env.act([IDLE])
    assert (env.observe()[2][0], levels(env)) == (True, [3])


def test_set_levels_queues_each_slots_next_episodes():
    env = ArcadeEnv(3, "maze", num_levels=1, start_level=9)
    env.callmethod("set_levels", [np.int32(5), [6, 7], None])
    assert levels(env) == [9, 9, 9]
    env.restart(seed=0)
    assert levels(env) == [5, 6, 9]
    for _ in range(500):
        env.act([IDLE] * 3)
    assert levels(env) == [9, 7, 9]


@pytest.mark.parametrize("bad", [[1], 3, [1, -1], [1, 2.0], [1, 2**31 - 1], [1, range(257)]])
def test_bad_levels_change_nothing(bad):
    env = ArcadeEnv(2, "maze", seed=0)
    before = env.get_state()
    with pytest.raises((ValueError, TypeError), match="slot"):
        env.set_levels(bad)
    assert env.get_state() == before


def test_the_longest_combination_of_keys_wins():
    held = [[], ["RIGHT"], ["UP", "RIGHT"], ["D"], ["D", "LEFT", "DOWN"], ["X"]]
    actions = ArcadeEnv(1, "maze").callmethod("keys_to_act", held)
    assert [action.tolist() for action in actions] == [[4], [7], [8], [9], [0], [4]]


@pytest.mark.parametrize("option", [{"render_mode": "rgb_array"}, {"render_human": True}])
def test_the_large_picture_can_ride_in_the_info(option):
    env = ArcadeEnv(2, "bigfish", seed=0, **option)
    assert env.render(1).shape == (512, 512, 3)
    assert (env.get_info()[1]["rgb"] == env.render(1)).all()


def test_each_look_option_does_what_it_says():
    usual, bare = frames(), frames(use_backgrounds=False)
    assert (bare[:, 0, 40] == 0).all(axis=-1).mean() > 0.8 > (usual[:, 0, 40] == 0).mean()
    plain = frames(use_backgrounds=False, restrict_themes=True)
    assert (plain[:, :, :10] == plain[0, :, :10]).all()
    assert (bare[:, :, :10] != bare[0, :, :10]).any()
    assert colors(frames(use_backgrounds=False, use_monochrome_assets=True)[0]) <= 8
    assert (frames(use_generated_assets=True) != usual).mean() > 0.9
    whole = frames(use_backgrounds=False, center_agent=False)
    assert whole[:, -3:, :].any(axis=-1).mean() > 0.9 > bare[:, :, 20:].any(axis=-1).mean()
    assert (frames("bigfish", center_agent=False) == frames("bigfish")).all()


def test_velocity_shows_as_two_grey_squares():
    env = ArcadeEnv(1, "bigfish", seed=0, paint_vel_info=True)
    assert (env.observe()[1]["rgb"][0, :13, :26] == 128).all()
    env.act([RIGHT])
    frame = env.observe()[1]["rgb"][0]
    assert (frame[:13, :13] > 140).all()
    assert (frame[:13, 13:26] == 128).all()
    assert (frames("maze", paint_vel_info=True) == frames("maze")).all()


def test_the_baselines_form_has_callmethod():
    venv = ProcgenEnv(2, "maze", rand_seed=0)
    opening, states = venv.reset()["rgb"], venv.callmethod("get_state")
    venv.callmethod("set_levels", [5, 6])
    venv.reset()
    assert [info["level_seed"] for info in venv.step(np.full(2, IDLE))[3]] == [5, 6]
    venv.callmethod("set_state", states)
    assert (venv.step(np.full(2, IDLE))[0]["rgb"] == opening).all()

"""Our CEnv and Procgen beside gym3's and the procgen package's."""

import itertools

import numpy as np
import pytest
from support.helpers import assert_same, play, python
from support.libenv import (
    RECORDED_DIGEST,
    build_counter,
    digest_of_games,
    play_procgen,
)

import gym3x
from gym3x.libenv.procgen import GAMES, make_procgen, with_checksum

gym3 = pytest.importorskip("gym3")
procgen = pytest.importorskip("procgen")
ALL_GAMES = ",".join(GAMES)


def assert_plays_the_same(game, num, steps, **options):
    real = procgen.ProcgenGym3Env(num, game, rand_seed=11, **options)
    with make_procgen(game, num, seed=11, **options) as ours:
        assert (ours.ob_space, ours.ac_space) == (real.ob_space, real.ac_space)
        assert_same(play_procgen(ours, steps), play_procgen(real, steps))


def test_either_header_serves_either_loader(tmp_path):
    runs = []
    for maker in (gym3x, gym3):
        folder = tmp_path / maker.__name__
        folder.mkdir()
        build_counter(folder, header_dir=maker.libenv.get_header_dir())
        for loader in (gym3x, gym3):
            env = gym3x.Wrapper(loader.libenv.CEnv(3, str(folder), options={"goal": 4}))
            runs.append([str(env.ob_space), str(env.ac_space), play(env)])
    for run in runs[1:]:
        assert_same(run, runs[0])


def test_the_games_and_the_recorded_digest_are_procgens():
    assert list(GAMES) == procgen.env.ENV_NAMES
    assert digest_of_games(procgen.ProcgenGym3Env(16, ALL_GAMES, rand_seed=7)) == RECORDED_DIGEST


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"distribution_mode": "easy", "num_levels": 200, "start_level": 50},
        {"start_level": 200, "num_levels": 0},
        {"center_agent": False},
        {"use_backgrounds": False},
        {"restrict_themes": True},
        {"use_monochrome_assets": True},
        {"use_generated_assets": True},
        {"paint_vel_info": True},
        {"use_sequential_levels": True, "distribution_mode": "easy"},
    ],
    ids=str,
)
def test_every_game_matches_byte_for_byte(options):
    assert_plays_the_same(ALL_GAMES, 16, 100, **options)


@pytest.mark.parametrize(
    ("mode", "games"),
    [
        ("extreme", ["chaser", "dodgeball", "leaper", "starpilot"]),
        ("memory", ["caveflyer", "dodgeball", "heist", "jumper", "maze", "miner"]),
        ("exploration", list(procgen.env.EXPLORATION_LEVEL_SEEDS)),
    ],
)
def test_the_other_modes_match(mode, games):
    for game in games:
        assert_plays_the_same(game, 2, 20, distribution_mode=mode)


def test_large_pictures_match():
    assert_plays_the_same("coinrun", 2, 5, render_mode="rgb_array")


def test_states_travel_both_ways():
    ours, real = make_procgen("miner", 2, seed=0), procgen.ProcgenGym3Env(2, "miner", rand_seed=1)
    real.set_state(ours.get_state())
    assert_same(play_procgen(ours, 20), play_procgen(real, 20))
    play_procgen(real, 20)
    ours.set_state([with_checksum(state) for state in real.get_state()])
    assert_same(play_procgen(ours, 20), play_procgen(real, 20))


def test_keys_match():
    ours, real = make_procgen("maze"), procgen.ProcgenGym3Env(1, "maze")
    keys = ["LEFT", "RIGHT", "UP", "DOWN", "D", "A", "W", "S", "Q", "E"]
    held = [combo for count in range(5) for combo in itertools.combinations(keys, count)]
    assert ours.get_combos() == real.get_combos()
    assert np.array_equal(ours.keys_to_act(held), real.keys_to_act(held))


def test_procgens_own_code_runs_on_our_cenv():
    script = """
        import gym3, gym3x, numpy as np
        gym3.libenv.CEnv = gym3x.libenv.CEnv
        from procgen import ProcgenGym3Env
        env = ProcgenGym3Env(2, "maze", rand_seed=0)
        env.act(np.array([1, 7]))
        env.set_state(env.get_state())
        print(isinstance(env, gym3x.Env), env.observe()[1]["rgb"].sum())
    """
    ours = make_procgen("maze", 2, seed=0)
    ours.act([1, 7])
    assert python(script).stdout.split() == ["True", str(ours.observe()[1]["rgb"].sum())]

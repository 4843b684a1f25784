"""Saved states."""

import hashlib
import pickle
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.helpers import assert_same, play, python

from gym3x.games.arcade import GAMES, ArcadeEnv
from gym3x.games.arcade.rules.motion import RIGHT
from gym3x.games.arcade.rules.world import ENTITY, WORLD
from gym3x.games.arcade.saving import _ENTITY, _WORLD

ALL = ",".join(GAMES)


def test_a_state_leaves_out_only_what_a_step_or_the_mode_sets():
    left_out = set(WORLD.names) - {field[0] for field in _WORLD} - {"player", "entities", "tiles"}
    left_out -= {"parameter_words", "own_words"}  # which are saved under each game's names
    assert left_out == {"mode", "width", "height", "action", "reward", "status"}
    assert {field[0] for field in _ENTITY} == set(ENTITY.names)


@given(game=st.sampled_from(GAMES), seed=st.integers(0, 2**64), steps=st.integers(0, 200))
def test_a_restored_env_goes_on_as_the_saved_one_does(game, seed, steps):
    saved, other = (ArcadeEnv(2, game, seed=s, use_backgrounds=False) for s in (seed, 1))
    saved.set_levels([[3, 4], None])
    for action in np.random.default_rng(seed).integers(15, size=(steps, 2)):
        saved.act(action)
        other.act(action)
    other.callmethod("set_state", saved.callmethod("get_state"))
    assert_same((saved.observe(), saved.get_info()), (other.observe(), other.get_info()))
    assert_same(play(saved, 20)[1:], play(other, 20)[1:])
    assert saved.get_state() == other.get_state()


def test_every_game_restores_exactly_in_another_process(tmp_path):
    env, actions = ArcadeEnv(32, ALL, seed=5), np.random.default_rng(0).integers(15, size=(200, 32))
    play(env, 40)
    (tmp_path / "saved").write_bytes(pickle.dumps((env.get_state(), actions.tolist())))
    for action in actions:
        env.act(action)
    done = python(
        f"""
        import hashlib, pickle
        from gym3x.games.arcade import ArcadeEnv

        env = ArcadeEnv(32, {ALL!r})
        states, actions = pickle.load(open("saved", "rb"))
        env.set_state(states)
        for action in actions:
            env.act(action)
        print(hashlib.sha256(env.observe()[1]["rgb"]).hexdigest())
        """,
        cwd=tmp_path,
    )
    assert done.stdout.strip() == hashlib.sha256(env.observe()[1]["rgb"]).hexdigest()
    assert done.stderr == ""  # it compiled nothing


@given(place=st.floats(0, 1, exclude_max=True), bit=st.integers(0, 7), is_cut=st.booleans())
def test_a_damaged_state_changes_nothing(place, bit, is_cut):
    env = ArcadeEnv(2, "maze,bigfish", seed=0)
    before, states = env.get_state(), ArcadeEnv(2, "maze,bigfish", seed=9).get_state()
    damaged = bytearray(states[1])
    at = int(place * len(damaged))
    damaged[at] ^= 1 << bit
    with pytest.raises(ValueError, match="the state for slot 1"):
        env.set_state([states[0], bytes(damaged[:at] if is_cut else damaged)])
    assert env.get_state() == before


@pytest.mark.parametrize(
    ("game", "num", "mode", "message"),
    [
        ("bigfish", 1, "hard", "saved with game 'arcade/bigfish'"),
        ("maze", 1, "easy", "saved with distribution_mode 'easy'"),
        ("maze", 2, "hard", "a list of 1 states"),
    ],
)
def test_a_foreign_state_is_refused(game, num, mode, message):
    with pytest.raises(ValueError, match=message):
        ArcadeEnv(1, "maze").set_state(ArcadeEnv(num, game, distribution_mode=mode).get_state())


def test_a_stored_version_1_state_still_loads():
    """It is coinrun's level 5, a few steps' run from the coin."""
    env = ArcadeEnv(1, "coinrun")
    env.set_state([zlib.decompress((Path(__file__).parent / "format_1.state.zlib").read_bytes())])
    assert env.get_info()[0]["level_seed"] == 5
    rewards = []
    for _ in range(6):
        env.act([RIGHT])
        rewards.append(env.observe()[0][0])
    assert sum(rewards) == 10


@pytest.mark.parametrize("game", ["bossfight", "jumper", "leaper", "miner", "ninja", "plunder"])
def test_version_1_states_of_games_with_their_own_fields_go_on_as_they_did(game):
    """Each was saved by 0.1.0 after these actions on level 11."""
    env, loaded = (ArcadeEnv(1, game, num_levels=1, start_level=11, seed=0) for _ in range(2))
    for action in (5, 7, 5, 8, 3, 5):
        env.act([action])
    with zipfile.ZipFile(Path(__file__).parent / "format_1_states.zip") as stored:
        loaded.set_state([stored.read(game)])
    assert loaded.get_state() == env.get_state()

import numpy as np
import pytest
from support.envs import WalkEnv
from support.helpers import play
from support.scripts import NESTED, identity

import gym3x
from gym3x.adapters.base.values import from_gym_values
from gym3x.adapters.gymnasium_spaces import from_gym_space
from gym3x.types_np import take

minari = pytest.importorskip("minari")
GAMES = {
    "walk": lambda: WalkEnv(2),
    "nested": lambda: identity(NESTED, 2),
    "arena": lambda: gym3x.make("arena", 6, 0, max_steps=4),
    "pictures": lambda: gym3x.make("arcade/bigfish", 2, 0),
}


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))


def recorded(env, folder):
    with gym3x.DatasetRecorderWrapper(env, folder) as env:
        play(env, 10)
    return gym3x.load_dataset(folder)


@pytest.mark.parametrize("name", GAMES)
def test_minari_loads_every_episode_exactly(name, tmp_path):
    ours = recorded(GAMES[name](), tmp_path / "ours")
    ours.to_minari("test/random-v0", author="A. Tester")
    theirs = minari.load_dataset("test/random-v0", download=False)
    assert from_gym_space(theirs.observation_space) == ours.ob_space
    assert theirs.total_steps == len(ours.arrays()["reward"])
    notes = theirs.storage.get_episode_metadata(theirs.episode_indices)
    for episode, loaded, note in zip(ours.episodes(), theirs, notes, strict=True):
        obs = from_gym_values(ours.ob_space)(loaded.observations)
        np.testing.assert_equal(take(obs, slice(-1)), episode["ob"])
        np.testing.assert_equal(take(obs, -1), episode["final_ob"])
        np.testing.assert_equal(from_gym_values(ours.ac_space)(loaded.actions), episode["act"])
        np.testing.assert_equal(loaded.rewards, episode["reward"])
        early = [False] * (len(loaded) - 1)
        assert loaded.truncations.tolist() == [*early, episode["truncated"]]
        assert loaded.terminations.tolist() == [*early, not episode["truncated"]]
        for key in ("outcome", "finished"):
            np.testing.assert_equal(note[key], episode[key])


def test_a_failed_export_leaves_nothing_and_harms_nothing(tmp_path):
    ours = recorded(WalkEnv(2), tmp_path / "ours")
    with pytest.raises(ValueError, match="Malformed"):
        ours.to_minari("../outside-v0")
    ours.to_minari("kept-v0")
    with pytest.raises(ValueError, match="already exists"):
        ours.to_minari("kept-v0")
    ours.paths[0].write_bytes(ours.paths[0].read_bytes()[:-1] + b"?")
    with pytest.raises(ValueError, match="damaged"):
        ours.to_minari("half-v0")
    assert [path.name for path in (tmp_path / "minari").iterdir()] == ["kept-v0"]
    assert minari.load_dataset("kept-v0", download=False).total_steps == 20

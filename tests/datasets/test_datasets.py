import copy
import pickle
import shutil
import signal
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.envs import PlainEnv, WalkEnv
from support.helpers import assert_same, play, python
from support.scripts import NESTED, identity
from support.strategies import spaces

import gym3x
from gym3x import DatasetRecorderWrapper, load_dataset, types_np
from gym3x.datasets import files, recorder
from gym3x.types import DictType, discrete_scalar

SHARED_KEYS = ("ob", "act", "reward", "final_ob", "truncated", "known", "outcome", "finished")


def episodes(folder):
    return list(load_dataset(folder).episodes())


def steps_in(folder):
    return len(load_dataset(folder).arrays()["reward"])


def in_any_order(found):
    return sorted(repr([types_np.copy(each[key]) for key in SHARED_KEYS]) for each in found)


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(recorder, "PIECE_BYTES", 300)


@settings(max_examples=25)
@given(st.lists(st.sampled_from(["act", "act", "act", "wait", "restart", "flush"]), max_size=40))
def test_episodes_are_the_trajectory_recorders(tmp_path_factory, events):
    folder, rng = tmp_path_factory.mktemp("run"), np.random.default_rng(0)
    inner = gym3x.TrajectoryRecorderWrapper(WalkEnv(3), folder / "each")
    with DatasetRecorderWrapper(inner, folder / "set") as env:
        for event in events:
            ac, some = rng.integers(3, size=3), rng.random(3) < 0.6
            if event == "act":
                env.act(ac)
            elif event == "wait":
                env.act_except(ac, env.observe()[2] & some)
            else:
                env.restart(some) if event == "restart" else env.flush()
    expected = [pickle.loads(path.read_bytes()) for path in (folder / "each").iterdir()]
    assert in_any_order(episodes(folder / "set")) == in_any_order(expected)


@settings(max_examples=25)
@given(spaces)
def test_any_space_comes_back(tmp_path_factory, space):
    folder = tmp_path_factory.mktemp("run")
    with DatasetRecorderWrapper(identity(space), folder) as env:
        shown = [env.observe()[1]]
        for _ in range(2):
            env.act(shown[-1])
            shown.append(env.observe()[1])
    dataset = load_dataset(folder)
    assert dataset.ob_space == dataset.ac_space == space
    rows = dataset.arrays()
    for key, expected in {"ob": shown[:2], "act": shown[:2], "next_ob": shown[1:]}.items():
        assert_same(rows[key], types_np.concat(expected))


def test_arrays_keep_endings(tmp_path, small_pieces):
    with DatasetRecorderWrapper(WalkEnv(1), tmp_path) as env:
        for ac in [1, 2, 0, 1, 0, 1, 1, 0, 1]:
            env.act(ac)
    rows = load_dataset(tmp_path).arrays()
    assert rows["episode"].tolist() == [0, 0, 1, 1, 1, 1, 1, 2, 2]
    assert rows["ob"][:, 0].tolist() == [0, 1, 0, 1, 2, 3, 4, 0, 1]
    assert rows["next_ob"][:, 0].tolist() == [1, 2, 1, 2, 3, 4, 5, 1, 2]
    where = {key: np.flatnonzero(rows[key]).tolist() for key in rows if rows[key].dtype == bool}
    assert where == {
        "first": [0, 2, 7],
        "terminated": [1],
        "truncated": [6, 8],
        "finished": [1, 6],
        "known": [*range(9)],
    }
    assert [e["final_info"] for e in episodes(tmp_path)] == [{"length": 2}, {"length": 5}, {}]


def test_the_size_of_pieces_changes_nothing(tmp_path, monkeypatch):
    for size in (1, 1000, 2**20):
        monkeypatch.setattr(recorder, "PIECE_BYTES", size)
        with DatasetRecorderWrapper(WalkEnv(5), tmp_path / str(size)) as env:
            play(env)
        assert_same(episodes(tmp_path / str(size)), episodes(tmp_path / "1"))


def test_a_games_outcomes_and_infos(tmp_path):
    with DatasetRecorderWrapper(gym3x.make("haxball", 2, 0, max_ticks=96), tmp_path) as env:
        env.act([0, 0]), env.act([0, 0])
        endings = env.get_endings()
    red, blue = episodes(tmp_path)
    assert load_dataset(tmp_path).teams == (0, 1)
    assert [red["outcome"], blue["outcome"]] == endings.outcome.tolist() != [0, 0]
    assert red["final_info"]["ended_by"] == "forfeit"
    assert blue["final_info"]["score"] == list(endings.final_info[1]["score"])


def test_unknown_endings_and_a_late_start(tmp_path):
    (inner := PlainEnv(1)).act(0)
    with DatasetRecorderWrapper(inner, tmp_path) as env:
        play(env, 5)
    found = [(len(e["act"]), e["first"], e["known"], e["truncated"]) for e in episodes(tmp_path)]
    assert found == [(2, False, False, False), (3, True, False, False)]


def test_it_keeps_the_rules(tmp_path):
    gym3x.check_env(lambda: DatasetRecorderWrapper(WalkEnv(3), tmp_path), steps=20)


@pytest.mark.parametrize("is_inside", [True, False], ids=["in the workers", "around the pool"])
def test_an_adapters_learner_played_what_is_recorded(tmp_path, is_inside):
    def make(env_id):
        env = gym3x.make("gym/CartPole-v1", 2, gym3x.world_seed(0, 2 * env_id))
        return DatasetRecorderWrapper(env, tmp_path) if is_inside else env

    env = gym3x.PoolEnv([make] * 2)
    envs = gym3x.ToGymnasiumVectorEnv(env if is_inside else DatasetRecorderWrapper(env, tmp_path))
    envs.reset()
    total, finals = 0, []
    for _ in range(40):
        obs, rewards, terminated, *_ = envs.step(np.ones(4, int))
        total += rewards.sum()  # 1 a step, and 0 for a step sat out
        finals += obs[terminated].tolist()
    envs.close()
    rows = load_dataset(tmp_path).arrays()
    assert len(rows["reward"]) == total < 160
    assert sorted(rows["next_ob"][rows["terminated"]].tolist()) == sorted(finals)


def test_checkpoints_copies_and_states_split_episodes(tmp_path):
    def build():
        return DatasetRecorderWrapper(gym3x.make("haxball", 1, 0, blue=0), tmp_path / "set")

    with build() as env, build() as resumed:
        env.act(3), env.act(3)
        gym3x.save_checkpoint(env, tmp_path / "checkpoint")
        assert steps_in(tmp_path / "set") == 2
        resumed.act(5)
        gym3x.load_checkpoint(resumed, tmp_path / "checkpoint")
        resumed.act(3)
        with copy.deepcopy(env) as twin:
            twin.act(3)
        env.set_state(resumed.get_state())
        env.act(3)
    before, after_state, dropped, after_load, copied = episodes(tmp_path / "set")
    assert (dropped["act"].tolist(), after_load["first"]) == ([5], False)
    assert_same(after_load["ob"][0], before["final_ob"])
    assert_same(copied, after_load)
    assert_same(after_state["ob"][0], after_load["final_ob"])


RECORDING = """
    import multiprocessing, os, signal, gym3x

    def make(env_id=0):
        return gym3x.DatasetRecorderWrapper(gym3x.make("identity", 2, episode_len=4), "set")

    def run(env=None):
        global kept
        kept = env = env or make()
        for _ in range(10):
            env.act([0] * env.num)
"""


@pytest.mark.parametrize(
    "ending",
    [
        "run()",
        "run(); 1 / 0",
        "run(gym3x.PoolEnv([make]))",
        "run(gym3x.ThreadEnv(make))",
        "run(); os.fork() and os.wait()",
        "child = multiprocessing.get_context('fork').Process(target=run); child.start()",
    ],
)
def test_a_plain_exit_loses_nothing(tmp_path, ending):
    python(f"{RECORDING}\n    {ending}", cwd=tmp_path, check="1 / 0" not in ending)
    assert steps_in(tmp_path / "set") == 20


def test_a_kill_loses_only_the_last_piece(tmp_path):
    kill = "run(); kept.flush(); run(kept); os.kill(os.getpid(), signal.SIGKILL)"
    assert python(f"{RECORDING}\n    {kill}", tmp_path, check=False).returncode == -signal.SIGKILL
    assert [len(e["act"]) for e in episodes(tmp_path / "set")] == [4, 4, 4, 4, 2, 2]


def test_a_slow_env_is_written_by_the_clock(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "PIECE_SECONDS", -1)
    with DatasetRecorderWrapper(WalkEnv(1), tmp_path) as env:
        play(env, 4)
        assert steps_in(tmp_path) == 3


def test_a_file_cut_anywhere_keeps_its_whole_pieces_and_damage_raises(tmp_path):
    with DatasetRecorderWrapper(WalkEnv(1), tmp_path) as env:
        (path,) = tmp_path.iterdir()
        sizes = [path.stat().st_size]
        for _ in range(2):
            env.act(1), env.flush()
            sizes.append(path.stat().st_size)
    whole = path.read_bytes()
    for size in range(sizes[0], len(whole), 3):
        path.write_bytes(whole[:size])
        assert steps_in(tmp_path) == (size >= sizes[1])
    for place in range(0, len(whole), 3):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        with pytest.raises(ValueError, match=path.name):
            steps_in(tmp_path)


def test_a_full_disk_loses_nothing(tmp_path, monkeypatch, small_pieces):
    def fill_up(piece, file):
        file.write(b"half a piece")
        raise OSError("No space left on device")

    with DatasetRecorderWrapper(WalkEnv(3), tmp_path / "full") as env:
        with monkeypatch.context() as patch:
            patch.setattr(files, "write_piece", fill_up)
            for _ in range(4):  # which fill a piece
                env.act([1] * 3)
            with pytest.raises(OSError, match="No space"):
                env.act([1] * 3)
        env.act([1] * 3)
    assert [e["ob"][:, 0].tolist() for e in episodes(tmp_path / "full")] == [[0, 1, 2, 3, 4]] * 3


def test_no_episode_spans_a_step_that_raised(tmp_path):
    class Interrupted(gym3x.Wrapper):
        keeps_additions = True

        def act(self, ac):
            super().act(ac)
            if ac == 0:
                raise KeyboardInterrupt

    with DatasetRecorderWrapper(Interrupted(WalkEnv(1)), tmp_path) as env:
        env.act(1)
        with pytest.raises(KeyboardInterrupt):
            env.act(0)
        env.act(1)
    assert [(e["ob"][0, 0], e["final_ob"][0]) for e in episodes(tmp_path)] == [(0, 1), (2, 3)]


def test_memory_is_flat(tmp_path):
    with DatasetRecorderWrapper(gym3x.make("timing", 16, episode_len=5), tmp_path) as env:
        ac = types_np.zeros(env.ac_space, (16,))
        tracemalloc.start()
        for _ in range(500):
            env.act(ac)
    assert sum(1 for _ in load_dataset(tmp_path).episodes()) == 1600
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < next(tmp_path.iterdir()).stat().st_size / 2
    shutil.rmtree(tmp_path)


def test_bad_input(tmp_path):
    with pytest.raises(FileNotFoundError, match="no folder with a data set"):
        load_dataset(tmp_path)
    with pytest.raises(TypeError, match="keys are text or ints"):
        DatasetRecorderWrapper(identity(DictType({(1, 2): discrete_scalar(2)})), tmp_path)
    DatasetRecorderWrapper(WalkEnv(2), tmp_path).close()
    assert (episodes(tmp_path), load_dataset(tmp_path).arrays()["ob"].shape) == ([], (0, 2))
    with pytest.raises(ValueError, match="one kind of env.*ob_space"):
        DatasetRecorderWrapper(identity(NESTED), tmp_path)
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes().replace(b"set 1", b"set 2"))
    with pytest.raises(ValueError, match="format version 2"):
        load_dataset(tmp_path)


def test_format_1_still_opens():
    stored = episodes(Path(__file__).parents[1] / "stored" / "dataset_1")
    assert [e["act"].tolist() for e in stored] == [[1, 2], [0, 1, 0, 1, 1], [1]]
    assert [e["final_info"] for e in stored] == [{"length": 2}, {"length": 5}, {}]
    assert_same(stored[0]["ob"][:1], WalkEnv(1).observe()[1])

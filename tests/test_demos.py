"""Each demo's short mode."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import gym3x
from gym3x.testing.probes import PROBES

DEMOS = Path(__file__).parent.parent / "demos"


def demo(name, *words, cwd=None):
    return subprocess.check_output([sys.executable, DEMOS / name, *words], text=True, cwd=cwd)


def test_compare_runs_without_its_peers():
    table = demo("benchmarks/compare.py", "--seconds", "0.01", "--only", "1v1")
    assert "1v1, 4,096 matches, ball in play" in table


def test_learner_ceiling():
    assert "times as fast" in demo("learner_ceiling.py", "--steps", "20")


@pytest.mark.slow
def test_a_first_ready_learner_passes_the_probes_for_slots_and_timing():
    train = runpy.run_path(str(DEMOS / "first_ready.py"))["train"]
    skip = set(PROBES) - {"slot_mixing", "reward_timing", "action_timing", "truncation"}
    assert gym3x.check_learner(train, observations="discrete", num=4, skip=skip).passed


@pytest.mark.slow
def test_fit_simulator():
    assert "is off by" in demo("fit_simulator.py", "gym/CartPole-v1", "--seconds", "0.1")


def test_atari_is_compared():
    pytest.importorskip("ale_py"), pytest.importorskip("cv2")
    table = demo("benchmarks/compare.py", "--seconds", "0.01", "--only", "Breakouts, first-ready")
    assert re.search(r"ale-py's vector env \| [\d,]+ \|", table)


def test_ways_in():
    table = demo("benchmarks/ways_in.py", "--only", "haxball", "--worlds", "1", "--seconds", "0")
    for way in ("bare", "PoolEnv", "viewer, fast", "trajectories", "HARL", "states, out and in"):
        assert re.search(rf"\| {way} \| [\d,.]+ \|", table)


def test_the_data_set_benchmark():
    words = "--steps", "640", "--slots", "64", "--rounds", "1"
    assert "| 64 |" in demo("benchmarks/recording_datasets.py", *words)


@pytest.mark.slow
def test_soak():
    assert "'children': 0" in demo(
        "benchmarks/soak.py", "haxball", "--minutes", "0", "--worlds", "4"
    )


@pytest.mark.parametrize(
    ("name", "results"),
    [
        ("haxball_self_play", ["checkpoint-12.pt", "curve.png"]),
        ("haxball_team", ["checkpoint.pt"]),
        ("arena_league", ["ratings.json", "ratings.png"]),
        ("arcade_generalisation", ["curve.png"]),
    ],
)
def test_training_demos_run_and_their_agents_play(name, results, tmp_path):
    for module in ("torch", "matplotlib", "scipy"):
        pytest.importorskip(module)
    demo(f"{name}.py", "--minutes", "0.1", "--games", "2", cwd=tmp_path)
    (folder,) = tmp_path.iterdir()
    assert all((folder / result).stat().st_size for result in results)
    if name in ("haxball_self_play", "arena_league"):
        words = name.split("_")[0], "a.gif", "--steps", "3", "--policy", f"{DEMOS / name}.py:agent"
        subprocess.run([sys.executable, "-m", "gym3x", "record", *words], cwd=tmp_path, check=True)


@pytest.mark.slow
def test_time_to_win(tmp_path):
    pytest.importorskip("torch")
    words = "--minutes", "0.02", "--games", "8", "--seed", "1"
    assert "| 1 | not in " in demo("haxball_time_to_win.py", *words, cwd=tmp_path)


@pytest.mark.slow
def test_the_stacks_benchmark():
    words = "--seconds", "0.01", "--rounds", "1", "--only", "against"
    assert demo("benchmarks/stacks.py", *words).count("| Haxball") == 3


@pytest.mark.slow
def test_level_replay():
    pytest.importorskip("torch")
    words = "--game", "maze", "--levels", "8", "--steps", "5000", "--seeds", "1", "--games", "4"
    assert "| **replay** | mean |" in demo("arcade_level_replay.py", *words)


def test_memory_ladder(tmp_path):
    pytest.importorskip("torch"), pytest.importorskip("matplotlib")
    table = demo("memory_ladder.py", "--delays", "2", "--steps", "12000", cwd=tmp_path)
    without, remembering = map(float, table.splitlines()[1].split()[1:])
    assert without < 0.6 < 0.95 < remembering


@pytest.mark.parametrize(
    ("needs", "words"),
    [
        ("torch", "ppo.py:train"),
        ("torch", "ppo.py:train --actions continuous --observations discrete"),
        ("torch", "ppo.py:train_recurrent --recurrent --budget 0.5"),
        ("torch", "off_policy.py:dqn --masks --multi-agent --budget 0.5"),
        ("stable_baselines3", "check_sb3.py:td3 --actions box"),
        ("stable_baselines3", "check_sb3.py:sac --actions box"),
        ("stable_baselines3", "check_sb3.py:ppo"),
        ("stable_baselines3", "check_sb3.py:dqn"),
    ],
)
def test_real_learners_pass_the_check(needs, words):
    pytest.importorskip(needs)
    subprocess.run([sys.executable, "-m", "gym3x", "check", *words.split()], cwd=DEMOS, check=True)


@pytest.mark.parametrize("row", ["PPO: Advantage negated", "TD3: Actions 50", "SAC: No tanh"])
def test_a_planted_bug_is_named_and_its_run_is_kept(row, tmp_path):
    pytest.importorskip("torch")
    results = tmp_path / "results.jsonl"
    words = "planted_bugs.py", "--only", row, "--budget", "0.5", "--results", results
    table = demo(*words)
    assert "| 1 | 1 | 1 |" in table
    assert (demo(*words), len(results.read_text().splitlines())) == (table, 1)


def test_wrapper_benchmark():
    pytest.importorskip("torch")
    assert "| Flatten |" in demo("benchmarks/wrappers.py", "--only", "Flat", "--seconds", "0.01")

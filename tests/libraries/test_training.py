"""Each library's demo learns."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

DEMOS = Path(__file__).parents[2] / "demos"


def output_of(words, cwd):
    name, *options = words.split()
    return subprocess.check_output([sys.executable, DEMOS / name, *options], text=True, cwd=cwd)


def gain(printed):
    early, late = re.search(r"return: (\S+) in the first .*, (\S+) in the last", printed).groups()
    return float(late) - float(early)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("needs", "words", "least_gain"),
    [
        ("sb3_contrib", "train_sb3_extras.py masked", 0.1),
        ("sb3_contrib", "train_sb3_extras.py her", 2),
        ("supersuit", "train_sb3_extras.py copies", 0.3),
        ("torchrl", "train_torchrl.py", 0.4),
        ("jax", "train_jax.py --timed-slots 64", 0.4),
        ("tianshou", "train_tianshou.py", 0.4),
    ],
)
def test_it_learns(needs, words, least_gain, tmp_path):
    pytest.importorskip(needs)
    assert gain(output_of(f"libraries/{words}", tmp_path)) > least_gain


@pytest.mark.slow
def test_the_bot_is_cloned_and_exported(tmp_path, monkeypatch):
    minari = pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    printed = output_of("clone_the_bot.py --steps 102400 --updates 600 --minari bot-v0", tmp_path)
    untrained, clone = map(int, re.findall(r"(\d+) wins", printed))
    assert clone > untrained + 30
    assert minari.load_dataset("bot-v0", download=False).total_steps == 102400


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")  # Ray leaves files and processes for the collector
def test_rllib_learns(request, monkeypatch, capsys, tmp_path):
    pytest.importorskip("ormsgpack")  # which comes with ray[rllib]
    request.getfixturevalue("cluster")
    monkeypatch.setenv("HOME", str(tmp_path))  # for its logs
    monkeypatch.syspath_prepend(DEMOS / "libraries")
    runpy.run_path(str(DEMOS / "libraries" / "train_rllib.py"))["train"]()
    assert gain(capsys.readouterr().out) > 0.4

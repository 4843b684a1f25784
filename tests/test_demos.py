"""Each demo's short mode."""

import subprocess
import sys
from pathlib import Path

import pytest

DEMOS = Path(__file__).parent.parent / "demos"


def demo(name, *words, cwd=None):
    return subprocess.check_output([sys.executable, DEMOS / name, *words], text=True, cwd=cwd)


def test_compare_runs_without_its_peers():
    table = demo("benchmarks/compare.py", "--seconds", "0.01", "--only", "1v1")
    assert "1v1, 4,096 matches, ball in play" in table


def test_learner_ceiling():
    assert "times as fast" in demo("learner_ceiling.py", "--steps", "20")


def test_adapter_benchmark():
    assert "| HARL |" in demo("benchmarks/adapters.py", "--num", "8", "--seconds", "0.01")


def test_wrapper_benchmark():
    pytest.importorskip("torch")
    assert "| Flatten |" in demo("benchmarks/wrappers.py", "--only", "Flat", "--seconds", "0.01")

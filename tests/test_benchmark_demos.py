import subprocess
import sys
from pathlib import Path

BENCHMARKS = Path(__file__).parent.parent / "demos" / "benchmarks"


def test_compare_runs_without_its_peers():
    command = [sys.executable, BENCHMARKS / "compare.py", "--seconds", "0.01", "--only", "1v1"]
    assert "1v1, 4,096 matches, ball in play" in subprocess.check_output(command, text=True)

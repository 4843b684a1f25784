import subprocess
import sys
from pathlib import Path

import pytest

DEMO = Path(__file__).parents[2] / "demos" / "outside_simulators.py"


@pytest.mark.parametrize(
    ("simulator", "module", "shape"),
    [("highway", "highway_env", "(2, 5, 5)"), ("atari", "ale_py", "(2, 4, 84, 84)")],
)
def test_the_demo_finishes_episodes(simulator, module, shape):
    pytest.importorskip(module)
    output = subprocess.check_output([sys.executable, DEMO, simulator, "--short"], text=True)
    assert f"observations {shape}" in output
    assert "episode ended" in output

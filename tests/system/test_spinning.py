import itertools

import pytest

from gym3x.system import spinning


@pytest.mark.parametrize("pause", [0, 0.005])
def test_only_time_on_the_processor_counts(monkeypatch, pause):
    """A turn takes a microsecond, and after each 500 another thread may get the processor."""
    turns = itertools.count()
    clock = (turn * 1e-6 + turn // 500 * pause for turn in turns)
    monkeypatch.setattr(spinning, "perf_counter", clock.__next__)
    spinning.spin(0.002)
    assert next(turns) == pytest.approx(2000, rel=0.05)

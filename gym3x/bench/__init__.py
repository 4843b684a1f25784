"""Time any env, and say where the time goes."""

from gym3x.bench.measuring import Measurement, benchmark

__all__ = ["Measurement", "benchmark"]

"""What every game shares: vector lanes, random streams, threads and saved states."""

from gym3x.kit import lanes_llvm  # noqa: F401  (teaches Numba the vector types)

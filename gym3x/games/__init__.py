"""Fast games, compiled by Numba."""

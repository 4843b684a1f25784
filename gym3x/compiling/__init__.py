"""Compile kernels with Numba, and cache them on disk."""

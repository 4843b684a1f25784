"""The ways in: `make`, the benchmark and the `gym3x` command."""

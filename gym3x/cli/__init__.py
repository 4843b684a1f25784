"""The `gym3x` command."""

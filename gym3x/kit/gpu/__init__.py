"""Run a compiled game on a GPU."""

"""Compile a game's own source for a GPU, with one thread a world."""

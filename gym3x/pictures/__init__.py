"""Fonts, plots and tiled pictures."""

"""Stadiums: their values, the standard ten, and .hbs files."""

"""Opponents and tournaments, for any env with teams."""

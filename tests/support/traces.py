"""Recordings of the real Haxball."""

from pathlib import Path

TRACES = Path(__file__).parents[1] / "games" / "haxball" / "traces"
EXACT = {"actions": "keys", "ticks_per_step": 1, "kickoff": "red", "max_ticks": 10**9}


def trace_options(trace):
    stadium = str(trace["stadium"])
    stadium = str(TRACES / stadium) if stadium.endswith(".hbs") else stadium
    return {"red": int(trace["red"]), "blue": int(trace["blue"]), "stadium": stadium, **EXACT}

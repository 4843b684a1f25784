"""Haxball: exact physics for any stadium, thousands of matches at a time."""

from gym3x.games.haxball.env import HaxballEnv
from gym3x.games.haxball.snapshot import Snapshot
from gym3x.games.haxball.stadiums.hbs import load_stadium
from gym3x.games.haxball.stadiums.stadium import Stadium
from gym3x.games.haxball.stadiums.standard import STANDARD_STADIUMS

__all__ = ["STANDARD_STADIUMS", "HaxballEnv", "Snapshot", "Stadium", "load_stadium"]

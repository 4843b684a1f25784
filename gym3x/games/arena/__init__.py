"""A battle of three units and a statue a side, thousands of arenas at a time."""

from gym3x.games.arena.balance import ITEMS
from gym3x.games.arena.env import ArenaEnv
from gym3x.games.arena.rewards import DEFAULT_REWARDS

__all__ = ["DEFAULT_REWARDS", "ITEMS", "ArenaEnv"]

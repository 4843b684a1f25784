"""Checks for the options that the arcade shares with Procgen."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gym3x.core.options import whole_number
from gym3x.games.arcade.engine.layout import MOST_QUEUED
from gym3x.games.arcade.game import Game, load_game
from gym3x.procgen_interface import LEVELS, check_levels, game_names
from gym3x.system.cores import usable_cores


def find_games(env_name: str | Game, num: int) -> tuple[Game, ...]:
    if isinstance(env_name, Game):
        return (env_name,)
    if not isinstance(env_name, str):
        raise TypeError(f"env_name must be names joined by commas, or a Game, not {env_name!r}")
    return tuple(map(load_game, game_names(env_name, num)))


def find_levels(
    games: Sequence[Game], mode: str, num_levels: int | None, start_level: int | None
) -> tuple[str, int, int]:
    """The mode that is played, the first level and the number of levels."""
    offered = {game.name: game.mode_names for game in games}
    count, start = check_levels(offered, mode, num_levels, start_level)
    if mode == "exploration":
        return "hard", games[0].exploration_level or 0, 1
    return (mode, start, count) if count else (mode, 0, LEVELS)


def thread_count(threads: int | None, num_threads: int | None) -> int | None:
    """Procgen's `num_threads` is a ceiling, and its 0 means the caller's thread alone."""
    if num_threads is None:
        return threads
    if threads is not None:
        raise ValueError("pass threads or num_threads, not both: they are one option")
    return min(max(whole_number("num_threads", num_threads), 1), usable_cores())


def level_queues(levels: Any, num: int) -> list[list[int] | None]:
    """What `set_levels` was given, as a list of levels or None for each slot."""
    if isinstance(levels, (str, bytes)) or not hasattr(levels, "__len__") or len(levels) != num:
        raise ValueError(f"set_levels needs a list of {num} entries, one a slot")
    queues: list[list[int] | None] = []
    for slot, entry in enumerate(levels):
        name = f"a level for slot {slot}"
        given = entry if isinstance(entry, (list, tuple, range)) or np.ndim(entry) else [entry]
        if len(given) > MOST_QUEUED:
            raise ValueError(f"slot {slot} can queue {MOST_QUEUED} levels, not {len(given)}")
        is_skipped = entry is None
        queues.append(None if is_skipped else [whole_number(name, n, 0, LEVELS - 1) for n in given])
    return queues

"""Checks for the options that the arcade shares with Procgen."""

from collections.abc import Mapping, Sequence
from typing import Any

from gym3x.core.options import one_of, whole_number
from gym3x.games.arcade.game import Game, load_game
from gym3x.games.arcade.records import Parameters
from gym3x.procgen_interface import LEVELS, check_levels, game_names
from gym3x.system.cores import usable_cores


def find_games(env_name: str | Game | Sequence[str | Game], num: int) -> tuple[Game, ...]:
    if isinstance(env_name, Game):
        return (env_name,)
    if isinstance(env_name, str):
        return tuple(map(load_game, game_names(env_name, num)))
    if not isinstance(env_name, (list, tuple)) or not env_name:
        raise TypeError(
            f"env_name must be names joined by commas, a Game, or a list of both, not {env_name!r}"
        )
    games = tuple(map(load_game, env_name))
    game_names(",".join(game.name for game in games), num)
    return games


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


def parameters_by_game(games: Sequence[Game], parameters: Any) -> list[Parameters]:
    """Each game takes those of the env's parameters that it has."""
    known = dict.fromkeys(name for game in games for name in game.records.declared)
    for name in as_parameters("parameters", parameters):
        one_of("parameter", name, known)
    return [{n: v for n, v in parameters.items() if n in game.records.declared} for game in games]


def as_parameters(name: str, given: Any) -> Parameters:
    if not isinstance(given, Mapping):
        raise TypeError(f"{name} must be a dict of numbers by name, not {given!r}")
    return given

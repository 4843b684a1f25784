"""OpenAI's own Procgen binary, on any Python.

The binary exits the process on a bad option, so each one is checked here first.
"""

import os
from pathlib import Path
from typing import Any

from gym3x.core.options import flag, one_of, whole_number
from gym3x.libenv.options import INT32_MAX
from gym3x.libenv.procgen_binary import ASSETS_FOLDER, LIBRARY_FOLDER, check_assets, find_procgen
from gym3x.libenv.procgen_env import ProcgenBinaryEnv, as_rand_seed
from gym3x.libenv.procgen_states import with_checksum
from gym3x.procgen_interface import COMBOS, GAMES, check_levels, game_names, one_seed

__all__ = ["GAMES", "ProcgenBinaryEnv", "make_procgen", "with_checksum"]

_EXPLORATION_LEVELS = {
    "caveflyer": 1259048185,
    "climber": 1561126160,
    "coinrun": 1949448038,
    "heist": 876640971,
    "jumper": 1434825276,
    "leaper": 1318677581,
    "maze": 158988835,
    "ninja": 1123500215,
}
# Each mode's number in the binary, and the games that have it. Exploration is one hard level.
_MODES = {
    "easy": (0, GAMES),
    "hard": (1, GAMES),
    "extreme": (2, ("chaser", "dodgeball", "leaper", "starpilot")),
    "memory": (10, ("caveflyer", "dodgeball", "heist", "jumper", "maze", "miner")),
    "exploration": (1, tuple(_EXPLORATION_LEVELS)),
}
_MOST_THREADS = 1024  # the binary aborts if the system refuses it one
_assets_in_use: dict[Path, Path] = {}


def make_procgen(
    game: str,
    num: int = 1,
    seed: int | None = None,
    *,
    distribution_mode: str = "hard",
    num_levels: int | None = None,
    start_level: int | None = None,
    use_sequential_levels: bool = False,
    center_agent: bool = True,
    use_backgrounds: bool = True,
    restrict_themes: bool = False,
    use_monochrome_assets: bool = False,
    use_generated_assets: bool = False,
    paint_vel_info: bool = False,
    render_mode: str | None = None,
    num_threads: int = 4,
    rand_seed: int | None = None,
    resource_root: str | os.PathLike[str] | None = None,
    debug_mode: int = 0,
) -> ProcgenBinaryEnv:
    """What `ProcgenGym3Env(num, game, rand_seed=seed, ...)` plays, byte for byte.

    `game` is one of `GAMES`, or several joined by commas, which the slots take in turn. The
    options are Procgen's, and `rand_seed` is another name for `seed`.
    """
    num = whole_number("num", num, least=1)
    games = [one_of("Procgen game", name, GAMES) for name in game_names(str(game), num)]
    if render_mode is not None:
        one_of("render_mode", render_mode, ["rgb_array"])
    options = {
        "env_name": game,
        "num_actions": len(COMBOS),
        "rand_seed": as_rand_seed(one_seed(seed, rand_seed)),
        "render_human": render_mode is not None,
        "num_threads": min(whole_number("num_threads", num_threads, 0, _MOST_THREADS), num),
        "debug_mode": whole_number("debug_mode", debug_mode, 0, INT32_MAX),
        **_levels(games, distribution_mode, num_levels, start_level),
        **_flags(
            use_sequential_levels=use_sequential_levels,
            center_agent=center_agent,
            use_backgrounds=use_backgrounds,
            restrict_themes=restrict_themes,
            use_monochrome_assets=use_monochrome_assets,
            use_generated_assets=use_generated_assets,
            paint_vel_info=paint_vel_info,
        ),
    }
    package = find_procgen().resolve()
    options["resource_root"] = os.fsencode(f"{_assets(package, resource_root)}{os.sep}")
    return ProcgenBinaryEnv(num, package / LIBRARY_FOLDER, options)


def _levels(games: list[str], mode: str, count: int | None, start: int | None) -> dict[str, int]:
    offered = {game: [name for name in _MODES if game in _MODES[name][1]] for game in games}
    count, start = check_levels(offered, mode, count, start)
    if mode == "exploration":
        count, start = 1, _EXPLORATION_LEVELS[games[0]]
    return {"distribution_mode": _MODES[mode][0], "num_levels": count, "start_level": start}


def _flags(**flags: Any) -> dict[str, bool]:
    return {name: flag(name, value) for name, value in flags.items()}


def _assets(package: Path, resource_root: str | os.PathLike[str] | None) -> Path:
    folder = originals = package / ASSETS_FOLDER
    if resource_root is not None:
        folder = Path(resource_root).resolve()
        check_assets(folder, originals)
    if (in_use := _assets_in_use.setdefault(package, folder)) != folder:
        raise ValueError(
            f"Procgen reads its pictures once a process, so resource_root must stay {in_use}"
        )
    return folder

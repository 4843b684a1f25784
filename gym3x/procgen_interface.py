"""The names, keys and options that real Procgen and our arcade have in common."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gym3x.core.options import one_of, whole_number
from gym3x.core.seeding import seed_or_random
from gym3x.types_np import Array

GAMES = (
    "bigfish", "bossfight", "caveflyer", "chaser", "climber", "coinrun", "dodgeball", "fruitbot",
    "heist", "jumper", "leaper", "maze", "miner", "ninja", "plunder", "starpilot",
)  # fmt: skip
DISTRIBUTION_MODES = ("easy", "hard", "extreme", "memory", "exploration")
LEVELS = 2**31 - 1
MOST_QUEUED = 256
_MOVES = [(*x, *y) for x in (["LEFT"], [], ["RIGHT"]) for y in (["DOWN"], [], ["UP"])]
COMBOS = (*_MOVES, *((key,) for key in "DAWSQE"))
"""The keys that stand for each action."""


class ProcgenKeys:
    """The keyboard methods of an env with Procgen's actions."""

    combos = COMBOS

    def get_combos(self) -> list[tuple[str, ...]]:
        """The keys that stand for each action."""
        return list(COMBOS)

    def keys_to_act(self, keys_list: Sequence[Collection[str]]) -> list[Array]:
        """For each set of held keys, the action with the longest combination among them."""
        fitting = ([combo for combo in COMBOS if set(combo) <= set(held)] for held in keys_list)
        return [np.array([COMBOS.index(max(combos, key=len))], np.int32) for combos in fitting]


class Benchmark(NamedTuple):
    """What an env of one game sets a learner."""

    levels: range
    """Those that it draws from."""
    baselines: tuple[float, float] | None
    """The returns that normalise to 0 and 1, if they are known for its mode and parameters."""


class LevelChoice:
    """An env whose episodes are numbered levels. `evaluate` needs no more of it than this."""

    def set_levels(self, levels: Sequence[int | Sequence[int] | None]) -> list[None]:
        """Choose the levels of each slot's next episodes; after those it draws as usual.

        An entry is a level seed or a list of up to 256, and replaces any earlier choice. None
        leaves a slot as it is. Episodes in progress go on: `restart` begins the new ones at once,
        with or without a seed.
        """
        raise NotImplementedError

    def fingerprint_levels(self, levels: Sequence[int]) -> Array:
        """A uint64 for each level of slot 0's game. Levels that differ only in looks share one."""
        raise NotImplementedError

    def get_benchmark(self) -> Benchmark:
        """The levels that it draws from, and the baselines of slot 0's game."""
        raise NotImplementedError


def per_slot(method: str, entries: Any, num: int) -> Sequence[Any]:
    """The argument of a method that takes one entry a slot."""
    is_list = hasattr(entries, "__len__") and not isinstance(entries, (str, bytes, Mapping))
    if not is_list or len(entries) != num:
        raise ValueError(f"{method} needs a list of {num} entries, one a slot")
    return list(entries)


def level_seeds(levels: Sequence[int], name: str = "a level") -> list[int]:
    return [whole_number(name, level, 0, LEVELS - 1) for level in levels]


def level_queues(levels: Any, num: int) -> dict[int, list[int]]:
    """What `set_levels` was given, for the slots that it changes."""
    queues = {}
    for slot, entry in enumerate(per_slot("set_levels", levels, num)):
        if entry is None:
            continue
        given = entry if isinstance(entry, (list, tuple, range)) or np.ndim(entry) else [entry]
        if len(given) > MOST_QUEUED:
            raise ValueError(f"slot {slot} can queue {MOST_QUEUED} levels, not {len(given)}")
        queues[slot] = level_seeds(given, f"a level for slot {slot}")
    return queues


def check_levels(
    modes_by_game: Mapping[str, Sequence[str]], mode: str, count: int | None, start: int | None
) -> tuple[int, int]:
    """Refuse a mode that a game lacks. Returns `num_levels` and `start_level`, with 0 for None."""
    one_of("distribution_mode", mode, DISTRIBUTION_MODES)
    for game, modes in modes_by_game.items():
        if mode not in modes:
            raise ValueError(f"{game} has no distribution_mode {mode!r}, only {', '.join(modes)}")
    if mode == "exploration" and ((count, start) != (None, None) or len(modes_by_game) > 1):
        raise ValueError(
            "distribution_mode 'exploration' is one fixed level of one game, so it takes no "
            "num_levels, start_level or list of games"
        )
    start = 0 if start is None else whole_number("start_level", start, 0, LEVELS - 1)
    return 0 if count is None else whole_number("num_levels", count, 0, LEVELS - start), start


def game_names(env_name: str, num: int) -> Sequence[str]:
    """The names, joined by commas, that the slots take in turn."""
    names = env_name.split(",")
    if num % len(names):
        raise ValueError(f"num must be a multiple of {len(names)} for {env_name!r}, not {num}")
    return names


def one_seed(seed: int | None, rand_seed: int | None) -> int:
    if rand_seed is None:
        return seed_or_random(seed)
    if seed is not None:
        raise ValueError("pass seed or rand_seed, not both: they are one option")
    return whole_number("rand_seed", rand_seed, -(2**31)) % 2**64

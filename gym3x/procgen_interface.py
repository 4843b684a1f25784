"""The names, keys and options that real Procgen and our arcade have in common."""

from collections.abc import Collection, Mapping, Sequence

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

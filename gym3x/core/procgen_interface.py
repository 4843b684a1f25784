"""The keys and options that real Procgen and our arcade have in common."""

from collections.abc import Collection, Sequence

import numpy as np

from gym3x.core.options import whole_number
from gym3x.core.seeding import seed_or_random
from gym3x.types_np import Array

_MOVES = [(*x, *y) for x in (["LEFT"], [], ["RIGHT"]) for y in (["DOWN"], [], ["UP"])]
COMBOS = (*_MOVES, *((key,) for key in "DAWSQE"))
"""The keys that stand for each action."""


def action_for_keys(held: Collection[str]) -> Array:
    """A batch of one: the action with the longest combination among the held keys."""
    fitting = [combo for combo in COMBOS if all(key in held for key in combo)]
    return np.array([COMBOS.index(max(fitting, key=len))], np.int32)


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

"""Ways to name some of a batch's slots."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from gym3x.types_np import Array

if TYPE_CHECKING:
    from gym3x.core.env import Env

NO_SLOTS = np.zeros(0, np.int64)


def chosen_slots(env: Env, slots: ArrayLike | None) -> Array:
    """What `restart` was given (None, slot numbers or a bool mask) as ascending slot numbers."""
    if slots is None:
        return np.arange(env.num)
    given = np.atleast_1d(list(slots) if isinstance(slots, (set, frozenset)) else slots)
    if given.dtype == bool and given.shape == (env.num,):
        given = np.flatnonzero(given)
    if given.ndim != 1 or (given.size and given.dtype.kind not in "iu"):
        raise TypeError(f"slots must be slot numbers or a bool mask of {env.num}, not {slots!r}")
    chosen = given.astype(np.int64)
    if np.count_nonzero(chosen[1:] <= chosen[:-1]):
        chosen = np.unique(chosen)
    if chosen.size and not 0 <= chosen[0] <= chosen[-1] < env.num:
        raise ValueError(f"slots must be from 0 to {env.num - 1}, not {slots!r}")
    size = env.group_size
    firsts, lasts = chosen[::size], chosen[size - 1 :: size]
    if size > 1 and (len(chosen) % size or np.count_nonzero(firsts // size != lasts // size)):
        raise ValueError(f"slots must be whole groups of {env.group_size}, not {slots!r}")
    return chosen


def worlds_of(env: Env, slots: Array) -> Array:
    """The worlds that these whole groups of slots make up."""
    return slots[:: env.group_size] // env.group_size


def slots_of(env: Env, worlds: Array) -> Array:
    return np.ravel(worlds[:, np.newaxis] * env.group_size + np.arange(env.group_size))


def mask_of(slots: Sequence[int] | Array, num: int) -> Array:
    mask = np.zeros(num, bool)
    mask[slots] = True
    return mask


def slots_within(slots: Array, span: slice) -> Array:
    """Those in a part of the batch, as that part numbers them."""
    return np.asarray(slots[(span.start <= slots) & (slots < span.stop)] - span.start)

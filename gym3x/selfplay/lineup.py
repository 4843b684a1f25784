"""Many policies in one batch."""

from collections.abc import Iterable

import numpy as np

from gym3x import types_np
from gym3x.core.actions import action_checker
from gym3x.core.env import Env
from gym3x.policies import Player
from gym3x.system.latest_crew import pays_to_compile
from gym3x.types import Tree, ValType
from gym3x.types_np import Array


def team_seats(env: Env) -> list[Array]:
    """For each team, its agents' places within a world."""
    teams = np.array(env.teams)
    seats = [np.flatnonzero(teams == team) for team in np.unique(teams)]
    if len(seats) < 2:
        raise ValueError(f"this needs an env with two teams or more, but {env!r} has {env.teams}")
    return seats


def take_rows(ob: Tree, rows: Array) -> Tree:
    """`types_np.take`, for an array of row numbers, and quicker."""
    if not isinstance(ob, np.ndarray):
        is_dict = isinstance(ob, dict)
        return {key: take_rows(part, rows) for key, part in ob.items()} if is_dict else ob[rows]
    is_plain = ob.flags.c_contiguous and not (ob.dtype.hasobject or ob.strides[0] % 8)
    if not (is_plain and ob.ndim > 1 and len(rows) and pays_to_compile(ob)):
        return ob.take(rows, axis=0)
    from gym3x.kit.passes import copy_rows  # Numba has been loaded by a game

    out = np.empty((len(rows), *ob.shape[1:]), ob.dtype)
    source, target = (part.reshape(len(part), -1).view(np.int64) for part in (ob, out))
    copy_rows(len(rows), target, source, rows)
    return out


class Lineup:
    """Asks players for their rows of a batch's actions."""

    def __init__(self, ac_space: ValType, num: int) -> None:
        self._ac_space, self._num = ac_space, num
        self._zeros = types_np.nearest_zeros(ac_space, (num,))

    def play(self, parts: Iterable[tuple[Player, Array]], ob: Tree, first: Array) -> Tree:
        """The batch's actions, with one call for each player that has rows. Others are zeros."""
        actions = types_np.copy(self._zeros)
        for player, own in parts:
            if not len(own):
                continue
            # Rows change hands only on `first`, so one that is shown them all has the right memory.
            shown = np.arange(self._num) if player.needs_fixed_rows else own
            check = action_checker(self._ac_space, len(shown), f"{player.name}'s action")
            chosen = check(player(take_rows(ob, shown), first.take(shown), shown))
            if len(shown) > len(own):
                chosen = types_np.take(chosen, own)
            types_np.put(actions, own, chosen)
        return actions

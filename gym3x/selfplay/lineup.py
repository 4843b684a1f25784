"""Many policies in one batch."""

from collections.abc import Mapping

import numpy as np

from gym3x import types_np
from gym3x.core.actions import action_checker
from gym3x.core.env import Env
from gym3x.policies import Player
from gym3x.types import Tree, ValType
from gym3x.types_np import Array

NOBODY = -1


def team_seats(env: Env) -> list[Array]:
    """For each team, its agents' places within a world."""
    teams = np.array(env.teams)
    seats = [np.flatnonzero(teams == team) for team in np.unique(teams)]
    if len(seats) < 2:
        raise ValueError(f"this needs an env with two teams or more, but {env!r} has {env.teams}")
    return seats


def play_all(
    players: Mapping[int, Player], owners: Array, ac_space: ValType, ob: Tree, first: Array
) -> Tree:
    """The batch's actions, with one call for each player that owns a row. Other rows are zeros."""
    actions = types_np.nearest_zeros(ac_space, (len(owners),))
    for number, player in players.items():
        if not len(own := np.flatnonzero(owners == number)):
            continue
        # Rows change hands only on `first`, so one that is shown them all has the right memory.
        shown = np.arange(len(owners)) if player.needs_fixed_rows else own
        check = action_checker(ac_space, len(shown), f"{player.name}'s action")
        chosen = check(player(types_np.take(ob, shown), first[shown], shown))
        types_np.put(actions, own, types_np.take(chosen, own) if len(shown) > len(own) else chosen)
    return actions

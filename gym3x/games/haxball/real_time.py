"""A match that a person plays tick by tick, against a policy that keeps its own step length."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gym3x.core.actions import action_checker
from gym3x.games.haxball.actions import AFRESH
from gym3x.games.haxball.env import HaxballEnv
from gym3x.games.haxball.settings import TICKS_A_SECOND
from gym3x.policies import Player, Policy
from gym3x.types import Tree
from gym3x.types_np import Array

_PATIENT_TICKS = 3 * 60 * TICKS_A_SECOND  # which gives a person 22 seconds to kick off


def in_real_time(
    trained_on: HaxballEnv, options: Mapping[str, Any], policy: Policy, slots: Array
) -> tuple[HaxballEnv, Policy]:
    """The env that `options` made, at one tick a step; and `policy`, for these slots of that."""
    changes: dict[str, Any] = {"ticks_per_step": 1, "actions": "presses"}
    if not {"max_ticks", "score_limit", "time_limit"} & options.keys():
        changes["max_ticks"] = _PATIENT_TICKS
    player, teams = Player(policy), np.array(trained_on.teams)[slots]
    ticks = round(TICKS_A_SECOND / trained_on.steps_per_second)
    check_action = action_checker(trained_on.ac_space, len(slots), f"{player.name}'s action")
    keys, ticks_left = np.zeros(len(slots), np.int64), 0

    def paced(ob: Tree, first: Array) -> Array:
        nonlocal keys, ticks_left
        if ticks_left == 0 or first.any():
            trained_on.set_state(played.get_state())  # for a bot that looks at the match itself
            actions = check_action(player(ob, first, slots))
            keys, ticks_left = trained_on.presses[teams, actions], ticks
        else:
            keys = keys & ~AFRESH
        ticks_left -= 1
        return keys

    played = HaxballEnv(**{**options, **changes})
    return played, paced

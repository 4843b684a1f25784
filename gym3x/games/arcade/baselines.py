"""What chance and what skill earn in a game, for normalising scores."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gym3x.games.arcade.env import ArcadeEnv
from gym3x.games.arcade.game import Game
from gym3x.games.arcade.records import Parameters
from gym3x.games.arcade.rules.motion import ACTIONS
from gym3x.types_np import Array


class Episodes(NamedTuple):
    """`returns`, `lengths` and `won`, with one entry for each of the levels 0, 1, 2..."""

    returns: Array
    lengths: Array
    won: Array


def play_levels(
    game: str | Game,
    mode: str,
    levels: int,
    player: Callable[[Array], Array] | None = None,
    parameters: Parameters | None = None,
) -> Episodes:
    """One episode on each level. `player` turns `env.worlds` into actions; None plays at random."""
    rng = np.random.default_rng(0)
    episodes = Episodes(np.zeros(levels), np.zeros(levels, int), np.zeros(levels, bool))
    with ArcadeEnv(
        levels, game, distribution_mode=mode, seed=0, threads=1, parameters=parameters
    ) as env:
        env.set_levels(range(levels))
        env.restart()
        playing = np.ones(levels, bool)
        while playing.any():
            env.act(player(env.worlds) if player else rng.integers(ACTIONS, size=levels))
            rew, first, won = env.observe_results()
            episodes.returns[playing] += rew[playing]
            episodes.lengths[playing] += 1
            episodes.won[playing] = won[playing]
            playing &= ~first
    return episodes

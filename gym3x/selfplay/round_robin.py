"""Every policy against every other, in one batch."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.core.foreign import as_env
from gym3x.core.options import whole_number
from gym3x.policies import Player, Policy, random_policy
from gym3x.selfplay.lineup import Lineup, team_seats
from gym3x.selfplay.standings import Standings, require_scipy
from gym3x.types import leaves

_MOST_POLICIES = 256
_NOBODY = -1
_REPLAY_AGE, _RANDOM_STEPS = 10, 5  # in a shorter game, equal moves are no sign of a replay


def tournament(
    policies: Mapping[str, Policy] | Sequence[Policy],
    env: Any,
    games: int = 100,
    seed: int | None = None,
    on_games: Callable[[int], None] = lambda count: None,
) -> Standings:
    """Play `games` games for each pair of policies, half on each side, and rate them.

    `env` has two teams and any number of worlds; it is restarted with `seed`, by default its own,
    and left open. The
    games are shared out beforehand, so short ones count no more than long ones. The winner is the
    env's `outcome`, or else the team with the larger mean return. `on_games` is told of each few
    games that end. It needs the `ratings` extra.

    A replay of an earlier game says nothing new. So a game that after ten steps stands exactly
    where another between the same policies stood is played at random for the next five.
    """
    require_scipy()
    named = policies.items() if isinstance(policies, Mapping) else enumerate(policies)
    players = {number: Player(policy, str(name)) for number, (name, policy) in enumerate(named)}
    count = whole_number("the number of policies", len(players), 2, _MOST_POLICIES)
    env = as_env(env)
    if len(seats := team_seats(env)) != 2:
        raise ValueError(f"a tournament needs two teams, but {env!r} has {env.teams}")
    pairs = np.array([*itertools.combinations(range(count), 2)])
    rounds = range(whole_number("games", games, 1, 10**6))
    schedule = np.concatenate([pairs[:, ::-1] if number % 2 else pairs for number in rounds])
    if env.can_restart:
        env.restart(seed=env.get_seeds().tolist() if seed is None else seed)
    elif not env.observe()[2].all():
        raise ValueError(f"{env!r} cannot restart, so it must be at the start of its episodes")

    worlds, group = env.num // env.group_size, env.group_size
    is_second = np.isin(np.arange(group), seats[1])
    lead_weights = np.where(is_second, -1 / len(seats[1]), 1 / len(seats[0]))
    game, leads = np.arange(worlds), np.zeros(worlds)
    wins, draws = np.zeros((2, count, count), np.int64)
    ages, is_replay, positions = np.zeros(worlds, np.int64), np.zeros(worlds, bool), set()
    at_random = random_policy(env.ac_space, int(env.get_seeds()[0]) if seed is None else seed)
    lineup, (_, ob, first) = Lineup(env.ac_space, env.num), env.observe()
    while (is_playing := game < len(schedule)).any():
        sides = np.where(is_playing[:, np.newaxis], schedule[game % len(schedule)], _NOBODY)
        for world in np.flatnonzero(is_playing & (ages == _REPLAY_AGE)).tolist():
            shown = [array[world * group :][:group] for _, array in leaves(ob)]
            position = hash((*sides[world].tolist(), *(array.tobytes() for array in shown)))
            is_replay[world] = position in positions
            positions.add(position)
        owners = sides[:, is_second * 1].ravel()
        parts = ((player, np.flatnonzero(owners == number)) for number, player in players.items())
        actions = lineup.play(parts, ob, first)
        is_replay &= ages < _REPLAY_AGE + _RANDOM_STEPS
        if len(replayed := np.flatnonzero(is_replay.repeat(group))):
            types_np.put(actions, replayed, at_random(types_np.take(ob, replayed)))
        env.act(actions)
        ages += 1
        rew, ob, first = env.observe()
        leads += rew.reshape(worlds, group) @ lead_weights
        if len(ended := np.flatnonzero(first[::group] & is_playing)):
            endings = env.get_endings()
            outcome = endings.outcome[np.searchsorted(endings.slots, ended * group + seats[0][0])]
            result = np.where(np.isnan(outcome), leads[ended].round(6), outcome)
            home, away = sides[ended].T
            for a, b, sign in ((home, away, 1), (away, home, -1)):
                np.add.at(wins, (a, b), sign * result > 0)
                np.add.at(draws, (a, b), result == 0)
            game[ended] += worlds
            leads[ended], ages[ended], is_replay[ended] = 0, 0, False
            on_games(len(ended))
    return Standings.fit([player.name for player in players.values()], wins, draws)

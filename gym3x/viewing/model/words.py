"""Names and sentences for what an env gives as numbers."""

import dataclasses
import math
import string
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gym3x.core.actions import choice_count
from gym3x.core.asking import ask_games, guides_of
from gym3x.core.env import Env
from gym3x.core.guide import Guide
from gym3x.types import DictType, Tree, ValType
from gym3x.types_np import Array

Names = Mapping[str, Sequence[str]]
_MOST_INFO_LINES, _LONGEST_LINE, _BRIEF_NUMBERS = 24, 160, 6


class Seat(NamedTuple):
    """Who a slot is within its game's world."""

    agent: int = 0
    name: str = ""
    team: str = ""
    rival: str = ""


def seats_of(env: Env, slots: Array) -> list[Seat]:
    """For these ascending slots. Against an opponent, they change with each episode."""
    seats: list[Seat | None] = []
    for count, known in ask_games(env, slots, _seats_in_game):
        seats += known or [None] * count
    agents = (slots % env.group_size).tolist()
    return [s or Seat(n, f"agent {n}" * (env.group_size > 1)) for s, n in zip(seats, agents)]


def _seats_in_game(game: Env, slots: Array) -> list[Seat] | None:
    if game.group_size == 1:
        return None
    names = game.guide.team_names if isinstance(game.guide, Guide) else ()
    teams = [names[team] if names else f"team {team}" for team in game.teams]
    seats = []
    for agent, team in enumerate(teams):
        rivals = set(teams) - {team}
        name = f"{team} {teams[: agent + 1].count(team)}" if names else f"agent {agent}"
        name = str(game.agent_names[agent]) if game.agent_names else name
        seats.append(Seat(agent, name, team, rivals.pop() if len(rivals) == 1 else ""))
    return [seats[agent] for agent in (slots % game.group_size).tolist()]


def guide_for(env: Env, slot: int) -> Guide:
    return fitted(guides_of(env, np.array([slot]))[0], env.ob_space, env.ac_space)


def fitted(guide: Guide, ob_space: ValType, ac_space: ValType) -> Guide:
    """With names under the paths of these spaces' parts, where wrappers have left them the size."""
    ob_names, action_names = _fit(guide.ob_names, ob_space), _fit(guide.action_names, ac_space)
    return dataclasses.replace(guide, ob_names=ob_names, action_names=action_names)


def _fit(names: Names, space: ValType) -> Names:
    found = {}
    for path, tensor in parts(space):
        size = tensor.shape[-1] if tensor.shape else choice_count(tensor)
        fitting = [
            list(map(str, listed))
            for key, listed in names.items()
            if len(listed) == size and ("" in (key, path) or f"/{path}".endswith(f"/{key}"))
        ]
        if len(fitting) == 1:
            found[path] = fitting[0]
    return found


def parts(tree: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each leaf of a tree or space, with a path such as "a/b"."""
    if isinstance(tree, (Mapping, DictType)):
        for key in sorted(tree.keys(), key=str):
            yield from parts(tree[key], f"{path}/{key}" if path else str(key))
    else:
        yield path, tree


def describe_result(
    guide: Guide, seat: Seat, info: Mapping[str, Any], truncated: bool, outcome: float
) -> str:
    """Such as "Goal: red wins", "Died" or "Time up: a draw"."""
    if isinstance(cause := info.get("ended_by"), str):
        how = {"time": "Time up", **guide.endings}.get(cause, cause.replace("_", " ").capitalize())
    elif truncated:
        how = "Time up"
    elif guide.won_key in info:
        how = "Won" if info[guide.won_key] else "Died"
    else:
        how = "Ended"
    if math.isnan(outcome):
        return how
    if outcome == 0:
        return f"{how}: a draw"
    winner = seat.team if outcome > 0 else seat.rival
    return f"{how}: {winner} wins" if winner else f"{how}: {'won' if outcome > 0 else 'lost'}"


def describe_info(info: Mapping[Any, Any]) -> str:
    """A few short lines, however much the info holds."""
    lines = []
    for key, value in list(info.items())[:_MOST_INFO_LINES]:
        if isinstance(value, np.ndarray) and value.size > 8:
            value = f"{value.dtype} {value.shape}"
        text = as_text(value) if isinstance(value, (float, np.floating)) else value
        lines.append(" ".join(f"{key}: {text}"[:_LONGEST_LINE].split()))
    if (more := len(info) - _MOST_INFO_LINES) > 0:
        lines.append(f"and {more:,} more")
    return "\n".join(lines)


def as_text(value: Any) -> str:
    if not isinstance(value, (float, np.floating)):
        return str(int(value) if isinstance(value, (bool, np.bool_)) else value)[:_LONGEST_LINE]
    return f"{value + 0.0:.0f}" if 1e4 <= abs(float(value)) < 1e9 else f"{value + 0.0:.4g}"


def as_map(value: Array, kinds: Sequence[str]) -> str:
    """A row of kinds by name, or a grid of them as letters over a key. Other values give ""."""
    is_kinds = value.dtype.kind in "iu" and value.ndim in (1, 2) and value.size
    if not (is_kinds and 0 <= value.min() <= value.max() < len(kinds)):
        return ""
    if value.ndim == 1:
        return ", ".join(kinds[kind] for kind in value)
    letters = ["."]
    for name in kinds[1:]:
        choices = filter(str.isalnum, name[:1] + name.upper() + name + string.printable)
        letters.append(next((letter for letter in choices if letter not in letters), "?"))
    key = [f"{letters[kind]} {kinds[kind]}" for kind in np.unique(value)]
    return "\n".join([*("".join(letters[kind] for kind in row) for row in value), "", *key])


def largest_first(tree: Tree) -> list[tuple[str, Array]]:
    arrays = [(path, np.asarray(value)) for path, value in parts(tree)]
    return sorted(arrays, key=lambda part: -part[1].size)


def brief(tree: Tree, names: Names) -> str:
    """An observation or action in one line. Of many parts, those that are 0 are left out."""
    listed = largest_first(tree)
    texts = [
        f"{path} {_brief_part(value, names.get(path, ()))}".strip()
        for path, value in listed
        if len(listed) <= 2 or value.any()
    ]
    return ", ".join(texts)[:_LONGEST_LINE] or "all 0" * bool(listed)


def _brief_part(value: Array, names: Sequence[str]) -> str:
    if value.ndim == 0:
        is_named = value.dtype.kind in "iu" and 0 <= value < len(names)
        return f"{names[int(value)]} ({value})" if is_named else as_text(value[()])
    if value.ndim > 2:
        return "x".join(map(str, value.shape))
    if value.shape == (len(names),) and np.count_nonzero(value) == 1 == value.max():
        return names[int(value.argmax())]  # one-hot
    numbers = " ".join(map(as_text, value.flat[:_BRIEF_NUMBERS]))
    return f"[{numbers}{' ...' * (value.size > _BRIEF_NUMBERS)}]"

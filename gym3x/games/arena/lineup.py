"""Teams and reward functions as users write them, checked and turned into the kernel's recruits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np
from PIL import ImageColor

from gym3x.core.options import finite_number, one_of
from gym3x.games.arena.balance import ITEM_NAMES, ITEMS
from gym3x.games.arena.layout import RANDOM_ITEM, RECRUIT, REWARD_KEYS, SLOTS, TEAM_SIZE
from gym3x.games.arena.rewards import DEFAULT_REWARDS
from gym3x.types_np import Array

Unit = Mapping[str, Any]
Team = Sequence[Unit]
RewardFunction = Mapping[str, float]

MOST_WEIGHT = 1e6
_WEIGHT_RANGES = {"teamSpirit": (0.0, 1.0), "timeScaling": (0.0, MOST_WEIGHT)}
_COLOR_KEYS = ("primaryColor", "secondaryColor")
_TEAM_COLORS = (("#3d8bfd", "#dcebff"), ("#f0523f", "#ffe3d6"))


@dataclass(frozen=True)
class Lineup:
    """A checked configuration. It is a read-only copy, so an edit in place fails loudly."""

    home_team: Team
    away_team: Team
    reward_function: RewardFunction

    @classmethod
    def checked(cls, home_team: Any, away_team: Any, reward_function: Any) -> "Lineup":
        shared = _weights("reward_function", reward_function)
        return cls(
            _team("home_team", home_team),
            _team("away_team", away_team),
            MappingProxyType({**DEFAULT_REWARDS, **shared}),
        )

    def as_given(self) -> dict[str, Any]:
        """The arguments of `checked`, as plain dicts and lists."""
        return {name: _plain(value) for name, value in vars(self).items()}

    def recruits(self, arenas: int) -> Array:
        """RECRUIT [slots]. Each team's list repeats across that side's units."""
        sides = []
        for team, colors in zip((self.home_team, self.away_team), _TEAM_COLORS):
            listed = np.array([self._recruit(unit, colors) for unit in team], RECRUIT)
            sides.append(listed[np.arange(arenas * TEAM_SIZE).reshape(arenas, -1) % len(team)])
        return np.hstack(sides).ravel()

    def _recruit(self, unit: Unit, team_colors: tuple[str, str]) -> tuple[Any, ...]:
        items = [ITEM_NAMES.index(name) for name in unit.get("slots", ())] or [RANDOM_ITEM] * SLOTS
        colors = [_color(key, unit.get(key, usual)) for key, usual in zip(_COLOR_KEYS, team_colors)]
        weights = {**self.reward_function, **unit.get("rewardFunction", {})}
        return items, colors, [weights[key] for key in REWARD_KEYS]


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(part) for key, part in value.items()}
    return [*map(_plain, value)] if isinstance(value, tuple) else value


def is_list(value: Any) -> bool:
    return isinstance(value, (list, tuple)) or (isinstance(value, np.ndarray) and value.ndim == 1)


def _team(name: str, team: Any) -> Team:
    if team is None:
        team = [{}]
    if not is_list(team):
        raise TypeError(f"{name} must be a list with a dict for each unit, not {team!r}")
    if not len(team):
        raise ValueError(f"{name} is empty; pass None for units with random items")
    return tuple(_unit(f"{name}[{index}]", unit) for index, unit in enumerate(team))


def _unit(name: str, unit: Any) -> Unit:
    if not isinstance(unit, Mapping):
        raise TypeError(f"{name} must be a dict, not {unit!r}")
    checked: dict[str, Any] = {}
    for key, value in unit.items():
        one_of(f"{name} key", key, ("slots", "rewardFunction", *_COLOR_KEYS))
        path = f"{name}[{key!r}]"
        if value is None:
            continue
        if key == "slots":
            checked[key] = _slots(path, value)
        elif key == "rewardFunction":
            checked[key] = _weights(path, value)
        else:
            _color(path, value)
            checked[key] = value
    return MappingProxyType(checked)


def _slots(name: str, slots: Any) -> tuple[str | None, ...]:
    if not is_list(slots):
        raise TypeError(f"{name} must be a list of {SLOTS} item names or None, not {slots!r}")
    if len(slots) != SLOTS:
        raise ValueError(f"{name} must have {SLOTS} entries, with None for no item, not {slots!r}")
    return tuple(None if item is None else one_of(f"{name} item", item, ITEMS) for item in slots)


def _weights(name: str, weights: Any) -> RewardFunction:
    if weights is None:
        weights = {}
    if not isinstance(weights, Mapping):
        raise TypeError(f"{name} must be a dict from reward keys to numbers, not {weights!r}")
    checked = {}
    for key, weight in weights.items():
        one_of(f"{name} key", key, DEFAULT_REWARDS)
        limits = _WEIGHT_RANGES.get(key, (-MOST_WEIGHT, MOST_WEIGHT))
        checked[key] = finite_number(f"{name}[{key!r}]", weight, *limits)
    return MappingProxyType(checked)


def _color(name: str, color: Any) -> int:
    """A CSS colour as 0xRRGGBB."""
    problem = f"{name} must be a CSS colour such as '#ff00ff' or 'navy', not {color!r}"
    if not isinstance(color, str):
        raise TypeError(problem)
    try:
        return int.from_bytes(bytes(ImageColor.getrgb(color)[:3]), "big")
    except ValueError:
        raise ValueError(problem) from None

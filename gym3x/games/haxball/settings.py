"""The env's options, checked, as fields of the kernel's records."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from gym3x.core.options import finite_number, one_of, whole_number
from gym3x.games.haxball.kernel.layout import AS_GIVEN, AT_KICKOFF, AT_RANDOM, REWARDS, MatchArrays
from gym3x.games.haxball.kernel.pitch import Plan
from gym3x.games.haxball.stadiums.stadium import BLUE, RED, Stadium
from gym3x.types_np import Array

Settings = dict[str, Any]
Start = str | Mapping[str, Any]
TICKS_A_SECOND = 60
MOST_SLOTS = 2**24
MOST_TICKS_PER_STEP = 3600
ONE_GOAL_TICKS = 2400
_FULL_MATCH_TICKS = 36_000
_LARGEST = 1e9  # for any number that a user gives


def count_matches(num: int | None, red: int, blue: int) -> int:
    if not red + blue:
        raise ValueError("red and blue are both 0, but a match needs a player")
    slots = whole_number("num", red + blue if num is None else num, 1, MOST_SLOTS)
    if slots % (red + blue):
        raise ValueError(
            f"num counts players, so with red={red} and blue={blue} it must be a multiple of "
            f"{red + blue}, not {num}"
        )
    return slots // (red + blue)


def stadium_settings(stadium: Stadium, plan: Plan) -> Settings:
    settings = {
        **vars(stadium.player),
        "resets_all_discs": stadium.full_reset,
        "position_scale": 1 / plan.half_size,
        "grid_left": plan.grid.left,
        "grid_top": plan.grid.top,
        "cells_a_pixel": 1 / plan.grid.cell_size,
    }
    for name, team in (("red", RED), ("blue", BLUE)):
        x, y = stadium.goal_posts(team).mean(axis=0)
        settings |= {f"{name}_goal_x": x, f"{name}_goal_y": y}
    return settings


def kick_settings(kickoff: str, rate_limit: tuple[int, int, int], red: int, blue: int) -> Settings:
    if not isinstance(rate_limit, (tuple, list)) or len(rate_limit) != 3:
        raise TypeError(f"kick_rate_limit must be (min, rate, burst), not {rate_limit!r}")
    cooldown, rate, burst = (
        whole_number(f"kick_rate_limit's {name}", value, 0, most)
        for name, value, most in zip(("min", "rate", "burst"), rate_limit, (255, 255, 100))
    )
    chances = {"random": 0.5 if red and blue else float(blue > 0), "red": 0.0, "blue": 1.0}
    return {
        "blue_kickoff_chance": chances[one_of("kickoff", kickoff, chances)],
        "kick_cooldown": cooldown,
        "kick_cost": rate,
        "most_credit": rate * burst,
    }


def step_settings(ticks: int | tuple[int, int]) -> Settings:
    bounds = ticks if isinstance(ticks, (tuple, list)) else (ticks, ticks)
    if len(bounds) != 2:
        raise ValueError(f"ticks_per_step must be a number or a (low, high) pair, not {ticks!r}")
    fewest = whole_number("ticks_per_step", bounds[0], 1, MOST_TICKS_PER_STEP)
    most = whole_number("ticks_per_step", bounds[1], fewest, MOST_TICKS_PER_STEP)
    return {"fewest_ticks": fewest, "most_ticks": most}


def match_settings(
    score_limit: int, time_limit: float, celebration_ticks: int, max_ticks: int | None
) -> Settings:
    score_limit = whole_number("score_limit", score_limit, 0, _LARGEST)
    clock_limit = math.ceil(TICKS_A_SECOND * finite_number("time_limit", time_limit))
    is_full = score_limit != 1 or clock_limit > 0
    if max_ticks is None:
        max_ticks = max(_FULL_MATCH_TICKS, 3 * clock_limit) if is_full else ONE_GOAL_TICKS
    max_ticks = whole_number("max_ticks", max_ticks, 1, 2**63)
    return {
        "is_full_match": is_full,
        "score_limit": score_limit or math.inf,
        "clock_limit": clock_limit or math.inf,
        "celebration_ticks": whole_number("celebration_ticks", celebration_ticks, 0, _LARGEST),
        "max_ticks": max_ticks,
        "forfeit_ticks": (min(max_ticks, ONE_GOAL_TICKS) if is_full else max_ticks) // 8,
    }


def reward_settings(weights: Mapping[str, float]) -> Settings:
    if not isinstance(weights, Mapping):
        raise TypeError(
            f"rewards must be a dict of weights, such as {{'goal': 1}}, not {weights!r}"
        )
    settings: Settings = dict.fromkeys(REWARDS, 0.0)
    for name, weight in weights.items():
        label = f"rewards[{one_of('reward', name, REWARDS)!r}]"
        settings[name] = finite_number(label, weight, -_LARGEST, _LARGEST)
    return {**settings, "is_shaped": any(settings[name] for name in REWARDS[2:])}


def store_start(game: MatchArrays, start: Start) -> None:
    """Check `start` whole, then make it how every match begins from now on."""
    given = dict(start) if isinstance(start, Mapping) else {"discs": start}
    for key in given:
        one_of("part of start", key, ("discs", "score", "clock"))
    rules, matches = game.rules[0], len(game.starts)
    score = _each_match("score", given.get("score", (0, 0)), matches, (2,))
    clock = _each_match("clock", given.get("clock", 0), matches, ())
    last_tick = _LARGEST if rules["is_full_match"] else rules["max_ticks"]
    for name, values, limit in (
        ("score", score, rules["score_limit"]),
        ("clock", clock, last_tick),
    ):
        if not np.all((values >= 0) & (values < limit) & (values % 1 == 0)):
            why = "the score_limit" if name == "score" else "max_ticks"
            raise ValueError(f"start's {name} must be whole, from 0 to below {why} of {limit:g}")
    discs, placing = given.get("discs", "kickoff"), AS_GIVEN
    if isinstance(discs, str):
        placings = {"kickoff": AT_KICKOFF, "random": AT_RANDOM}
        placing = placings[one_of("start", discs, placings)]
        if placing == AT_RANDOM and not np.diff(game.pitch.spot_edges).all():
            raise ValueError(
                "this stadium has no free room around the ball or a team's first place, so it "
                "cannot start at random; give start={'discs': ...} instead"
            )
    else:
        game.start_discs[:] = _each_match("discs", discs, matches, game.start_discs.shape[1:])
    game.starts["placing"], game.starts["clock"] = placing, clock
    game.starts["red_score"], game.starts["blue_score"] = score.T


def _each_match(name: str, value: Any, matches: int, shape: tuple[int, ...]) -> Array:
    expected = f"start's {name} must be numbers of shape {shape} or {(matches, *shape)}"
    try:
        array = np.array(value, np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{expected}, not {value!r}") from None
    if array.shape not in (shape, (matches, *shape)):
        raise ValueError(f"{expected}, not {array.shape}")
    if not np.all(np.abs(array) <= _LARGEST):
        raise ValueError(f"start's {name} must be finite, and within {_LARGEST:g} of 0")
    return np.broadcast_to(array, (matches, *shape))

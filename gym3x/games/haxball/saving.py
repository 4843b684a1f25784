"""Matches to and from saved states, whose fields are the game's own and not the kernel's."""

import hashlib
from collections.abc import Sequence

import numpy as np

from gym3x.games.haxball.layout import MOTION, NO_ENDING, STIRRED, Game
from gym3x.games.haxball.pitch import Plan
from gym3x.games.haxball.stadium import Solid, Stadium
from gym3x.games.kit.lanes import as_lane_sets, by_lane, by_world, flags_by_world
from gym3x.games.kit.states import StateFormat
from gym3x.types_np import Array

VERSION = 1
_MATCH_NUMBERS = ("tick", "clock", "phase_ends", "red_score", "blue_score")
_MATCH_FLAGS = (
    "kickoff",
    "blue_kicks_off",
    "barrier",
    "first",
    "celebrating",
    "red_ball",
    "blue_ball",
)
_PLAYER_FLAGS = ("kick_held", "armed", "touched")


def state_format(stadium: Stadium, red: int, blue: int) -> StateFormat:
    players = red + blue
    fields = [
        ("discs", "<f8", (len(stadium.discs) + players, len(MOTION))),
        *[(name, "<i8") for name in _MATCH_NUMBERS],
        ("wins", "<i8", (2,)),
        *[(name, "?") for name in _MATCH_FLAGS],
        *[(name, "?", (players,)) for name in _PLAYER_FLAGS],
        ("cooldown", "<i2", (players,)),
        ("credit", "<i2", (players,)),
        ("rew", "<f4", (players,)),
        ("key", "<u8"),
        ("draws", "<u8"),
    ]
    setup = {"stadium": _fingerprint(stadium), "red": red, "blue": blue}
    return StateFormat("haxball", VERSION, setup, np.dtype(fields), players)


def motion(discs: Array, matches: int) -> Array:
    """DISC [blocks, n] as float64 [matches, n, 4]."""
    return np.stack([by_world(discs[part], matches) for part in MOTION], axis=-1)


def save(game: Game, plan: Plan, dtype: np.dtype[np.void]) -> Array:
    matches = len(game.endings)
    saved = np.zeros(matches, dtype)
    saved["discs"] = [(*disc.pos, *disc.speed) for disc in plan.discs]
    saved["discs"][:, plan.movers] = motion(game.discs, matches)
    saved["wins"] = game.endings["wins"]
    for name in (*_MATCH_NUMBERS, "key", "draws"):
        saved[name] = by_world(game.matches[name], matches)
    for holder, names in ((game.matches, _MATCH_FLAGS), (game.players, _PLAYER_FLAGS)):
        for name in names:
            saved[name] = flags_by_world(holder[name], matches)
    tick = saved["tick"][:, np.newaxis]
    saved["cooldown"] = np.maximum(by_world(game.players["cooldown_ends"], matches) - tick, 0)
    credit = tick - by_world(game.players["credit_is_zero"], matches)
    saved["credit"] = np.minimum(credit, game.rules["most_credit"])
    saved["rew"] = game.rew.reshape(matches, -1)
    return saved


def restore(game: Game, plan: Plan, saved: Array) -> None:
    for index, part in enumerate(MOTION):
        game.discs[part] = by_lane(saved["discs"][:, plan.movers, index])
    game.discs["left"], game.discs["stirred"] = np.inf, STIRRED  # forget the safe boxes
    game.endings["wins"] = saved["wins"]
    game.matches["paid"] = game.matches["present"]
    for name in (*_MATCH_NUMBERS, "key", "draws"):
        game.matches[name] = by_lane(saved[name])
    for holder, names in ((game.matches, _MATCH_FLAGS), (game.players, _PLAYER_FLAGS)):
        for name in names:
            holder[name] = as_lane_sets(saved[name])
    tick = saved["tick"][:, np.newaxis]
    game.players["cooldown_ends"] = by_lane(tick + saved["cooldown"])
    game.players["credit_is_zero"] = by_lane(tick - saved["credit"])
    game.rew[:] = saved["rew"].ravel()
    game.first[:] = saved["first"].repeat(game.players.shape[1])
    game.endings["cause"] = NO_ENDING


def _fingerprint(stadium: Stadium) -> str:
    """A hash of all that affects play. It is part of the format, so its order must not change."""

    def solid(part: Solid) -> tuple[float, ...]:
        return part.bounce, part.group, part.mask

    p = stadium.player
    tables: list[Sequence[Sequence[float]]] = [
        [(v.x, v.y, *solid(v)) for v in stadium.vertexes],
        [
            (s.v0, s.v1, s.curve, s.curve_factor is None, s.curve_factor or 0, s.bias, *solid(s))
            for s in stadium.segments
        ],
        [(*plane.normal, plane.dist, *solid(plane)) for plane in stadium.planes],
        [
            (*d.pos, *d.speed, *d.gravity, d.radius, d.inv_mass, d.damping, *solid(d))
            for d in stadium.discs
        ],
        [(*goal.p0, *goal.p1, goal.team) for goal in stadium.goals],
        [(j.d0, j.d1, j.shortest, j.longest, j.strength) for j in stadium.joints],
        [
            (p.radius, p.inv_mass, p.bounce, p.damping, p.acceleration, p.kicking_acceleration),
            (p.kicking_damping, p.kick_strength, p.kickback, *p.gravity, p.group),
            (stadium.spawn_distance, stadium.full_reset),
        ],
        stadium.red_spawn_points,
        stadium.blue_spawn_points,
    ]
    exact = [[[(value + 0.0).hex() for value in row] for row in table] for table in tables]
    return hashlib.sha256(repr(exact).encode()).hexdigest()[:16]

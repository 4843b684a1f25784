"""Matches to and from saved states, whose fields are the game's own and not the kernel's."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np

from gym3x.games.haxball.kernel.layout import AWAKE_TICKS, MOTION, NO_ENDING, MatchArrays
from gym3x.games.haxball.kernel.pitch import Plan
from gym3x.games.haxball.stadiums.stadium import Solid, Stadium
from gym3x.kit.field_copies import per_bit, per_lane, per_world
from gym3x.kit.lanes import LANES, flags_by_world
from gym3x.kit.saving import Saver
from gym3x.kit.states import StateFormat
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


class MatchSaver(Saver):
    def __init__(self, game: MatchArrays, plan: Plan, states: StateFormat) -> None:
        self._game, matches, players = game, len(game.endings), game.players.shape[1]
        self._cooldown, self._credit = np.zeros((2, *game.players.shape, LANES), np.int16)
        saved = np.zeros((), states.dtype)
        saved["discs"] = [(*disc.pos, *disc.speed) for disc in plan.discs]
        copies = [
            *[
                per_lane(saved["discs"][disc, index, ...], game.discs[part][:, mover])
                for mover, disc in enumerate(plan.movers)
                for index, part in enumerate(MOTION)
            ],
            *[per_lane(saved[n], game.matches[n]) for n in (*_MATCH_NUMBERS, "key", "draws")],
            *[per_bit(saved[name], game.matches[name]) for name in _MATCH_FLAGS],
            *[per_bit(saved[name], game.players[name]) for name in _PLAYER_FLAGS],
            per_lane(saved["cooldown"], self._cooldown),
            per_lane(saved["credit"], self._credit),
            per_world(saved["wins"], game.endings["wins"]),
            per_world(saved["rew"], game.rew.reshape(matches, players)),
        ]
        super().__init__(states, saved, copies, matches)

    def save(self) -> list[bytes]:
        players, tick = self._game.players, self._game.matches["tick"][:, np.newaxis]
        self._cooldown[...] = np.maximum(players["cooldown_ends"] - tick, 0)
        most_credit = self._game.rules["most_credit"]
        self._credit[...] = np.minimum(tick - players["credit_is_zero"], most_credit)
        return super().save()

    def restore(self, chunks: Iterable[Array]) -> None:
        super().restore(chunks)
        game = self._game
        tick = game.matches["tick"][:, np.newaxis]
        game.players["cooldown_ends"] = tick + self._cooldown
        game.players["credit_is_zero"] = tick - self._credit
        game.discs["left"], game.discs["awake_ticks"] = np.inf, AWAKE_TICKS  # forget the safe boxes
        game.matches["paid"] = game.matches["present"]
        first = flags_by_world(game.matches["first"], len(game.endings))
        game.first[:] = first.repeat(game.players.shape[1])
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

"""A scripted player for any team size, that sees only what an agent sees.

The player nearest the ball gets behind it, and pushes or kicks it towards the goal. Its team-mates
keep between the ball and their own goal, or offer themselves up the pitch.
"""

import math
from collections.abc import Callable

import numpy as np

from gym3x.compiling.jit import Record, inlined, kernel
from gym3x.core.seeding import random_bits, seed_or_random
from gym3x.games.haxball.actions import AFRESH, press_table
from gym3x.games.haxball.kernel.observations import SPEED_SCALE
from gym3x.games.haxball.kernel.physics import KICK_REACH
from gym3x.games.haxball.stadiums.stadium import BLUE, Stadium
from gym3x.kit.lanes import record
from gym3x.types import Tree, leaves
from gym3x.types_np import Array

_FACTS = record(
    *[(name, "f8") for name in ("scale", "goal_x", "goal_y", "mouth", "contact", "top_speed")],
    ("mates", "i8"),
    ("their_kickoff", "i8"),  # its column
)
_LOOK_AHEAD = 25.0  # ticks, at most, for guessing where the ball will be
_BRAKING = 14.0  # ticks to close the last of a gap
_LINED_UP = 0.75  # the cosine between the run at the ball and the shot
_WOBBLE = 0.15  # pixels a tick, in its steering
_KICK = 9
# The compact observation as the full one's first columns and kick-off flag, facing the other way.
_FROM_COMPACT = [0, 1, 2, 3, 8, 9, 10, 11, 13]
_FLIPPED = np.array([0, 1, 8, 7, 6, 5, 4, 3, 2])


class Bot:
    """`bot(ob) -> action` for any rows of one env's observations. See `env.bot()`."""

    def __init__(
        self,
        stadium: Stadium,
        scale: float,
        names: tuple[str, ...],
        can_move_and_kick: bool,
        seeds: Array | None,
        players: int,
    ) -> None:
        self._size, self._can_move_and_kick = len(names), can_move_and_kick
        self._seeds, self._players = seeds, players  # one a world, which the env may change
        self.is_compact = "blocked" in names
        self._is_spent = np.array([name == "kick_spent" for name in names])
        posts, player = stadium.goal_posts(BLUE), stadium.player
        facts = (
            scale,
            *posts.mean(axis=0),
            np.ptp(posts[:, 1]) / 2,
            player.radius + stadium.discs[0].radius,
            player.acceleration / max(1 - player.damping, 0.01),
            sum(name.startswith("mate") for name in names) // 4,
            len(_FROM_COMPACT) - 1 if self.is_compact else names.index("their_kickoff"),
        )
        self._facts = np.array([facts], _FACTS)
        units = np.array([-1 / scale, 1 / scale, -SPEED_SCALE, SPEED_SCALE], np.float32)
        self._compact_units = np.array([*units, *units, 1], np.float32)

    def __call__(self, ob: Tree, _first: Array | None = None, slots: Array | None = None) -> Array:
        rows = np.ascontiguousarray(ob["ob"] if isinstance(ob, dict) else ob, np.float32)
        if rows.shape[1:] != (self._size,):
            raise ValueError(f"the bot needs rows of {self._size} numbers, not {rows.shape}")
        if self.is_compact:
            rows = np.ascontiguousarray(rows[:, _FROM_COMPACT] * self._compact_units)
        actions = np.empty(len(rows), np.int64)
        # Drawn from what it sees, so that a seeded bot remembers nothing and a replay is exact.
        seeds = np.array([seed_or_random(None)], np.uint64) if self._seeds is None else self._seeds
        keys = seeds[0] if slots is None else seeds.take(slots // self._players, mode="wrap")
        bits = random_bits(keys, rows.view(np.uint32).sum(axis=1, dtype=np.uint64))
        wobbles = (bits.view(np.int32) * (_WOBBLE / 2**31)).view(complex)
        _decide_all(self._facts, rows, wobbles, actions)
        if self.is_compact:
            actions = _FLIPPED[actions % _KICK] + actions // _KICK * _KICK
        return actions if self._can_move_and_kick else np.minimum(actions, _KICK)

    def has_kicked(self, rows: Array) -> Array:
        """Whose kick key is still down from its last kick."""
        return np.asarray(rows[:, self._is_spent].any(axis=1))


class SightedBot:
    """The bot where `ob` would not do: it reads the matches, and can press keys."""

    __name__ = "Bot"

    def __init__(
        self, bot: Bot, read_numbers: Callable[[], Array], teams: tuple[int, ...], actions: str
    ) -> None:
        self._bot, self._read_numbers, self._teams = bot, read_numbers, np.array(teams)
        presses = press_table("move_kick", bot.is_compact)
        self._keys = {"presses": presses, "keys": presses & ~AFRESH}.get(actions)
        self._can_press_afresh = actions != "keys"

    def __call__(self, ob: Tree, _first: Array | None = None, slots: Array | None = None) -> Array:
        numbers, rows = self._read_numbers(), len(next(leaves(ob))[1])
        if slots is None and rows != len(numbers):
            raise ValueError(f"this bot needs all {len(numbers)} rows, or their slots, not {rows}")
        slots = np.arange(rows) if slots is None else slots
        actions = self._bot(numbers[slots], None, slots)
        if self._keys is None:
            return actions
        if not self._can_press_afresh:  # a key that has kicked must be let go to kick again
            actions = np.where(self._bot.has_kicked(numbers[slots]), actions % _KICK, actions)
        return np.asarray(self._keys[self._teams[slots % len(self._teams)], actions])


@kernel
def _decide_all(facts: Array, rows: Array, wobbles: Array, actions: Array) -> None:
    for index in range(len(rows)):
        actions[index] = _decide(facts[0], rows[index], wobbles[index])


@inlined
def _place(facts: Record, row: Array, disc: int) -> complex:
    return complex(row[4 * disc] * facts.scale, row[4 * disc + 1] * facts.scale)


@inlined
def _velocity(row: Array, disc: int) -> complex:
    return complex(row[4 * disc + 2] / SPEED_SCALE, row[4 * disc + 3] / SPEED_SCALE)


@inlined
def _length(vector: complex) -> float:
    return math.sqrt(vector.real**2 + vector.imag**2) + 1e-9


@inlined
def _decide(facts: Record, row: Array, wobble: complex) -> int:
    """Places are complex numbers, x + iy in pixels, with the opponents' goal on the right."""
    me, ball = _place(facts, row, 0), _place(facts, row, 1)
    gap, rank, behind = _length(ball - me), 0, 0
    for mate in range(2, 2 + facts.mates):
        place = _place(facts, row, mate)
        is_present = place != 0 or _velocity(row, mate) != 0
        rank += is_present and _length(ball - place) < gap
        behind += is_present and place.real < me.real
    ahead = min((gap - facts.contact) / (facts.top_speed + 1e-9), _LOOK_AHEAD)
    soon = ball + _velocity(row, 1) * max(ahead, 0.0)
    if rank or row[facts.their_kickoff]:
        target, speed = _supporting_place(facts, me, soon, rank, behind), 0j
    else:
        target, speed = _run_at_ball(facts, me, soon)
    wanted = (target - me) / _BRAKING + speed
    wanted *= min(1.0, 1.3 * facts.top_speed / _length(wanted))
    in_reach = gap < facts.contact + KICK_REACH + 2 * _length(_velocity(row, 0) - _velocity(row, 1))
    kicks = in_reach and _is_good_kick(facts, ball, ball - me)
    return _direction(wanted + wobble - _velocity(row, 0)) + _KICK * kicks


@inlined
def _supporting_place(facts: Record, me: complex, ball: complex, rank: int, behind: int) -> complex:
    """The nearest waits out a kick-off, the hindmost keeps goal, and the rest take a wing."""
    home = complex(-facts.goal_x, facts.goal_y)
    if rank == 0 or behind == 0:
        return home + (ball - home) * (0.25 if rank else 0.6)
    wing = math.copysign(facts.mouth * (1 + rank / 8), me.imag)
    return 0.7 * ball.real + complex(-0.1 * rank * facts.goal_x, wing)


@inlined
def _run_at_ball(facts: Record, me: complex, ball: complex) -> tuple[complex, complex]:
    """Where to go, and how fast to be going there."""
    aim = complex(facts.goal_x, facts.goal_y) - ball
    aim /= _length(aim)
    offset = (me - ball) / aim  # along the shot, and beside it
    if -offset.real > _LINED_UP * _length(offset):
        return ball - aim * 0.8 * facts.contact, aim * 0.3 * facts.top_speed
    if offset.real < -0.3 * facts.contact:
        return ball - aim * 1.5 * facts.contact, 0j
    around = complex(-facts.contact, math.copysign(1.4 * facts.contact, offset.imag))
    return ball + aim * around, -aim * 0.3 * facts.top_speed


@inlined
def _is_good_kick(facts: Record, ball: complex, heading: complex) -> bool:
    """On target; or, in the own half, anywhere forward."""
    if heading.real <= 0:
        return False
    miss = ball.imag + heading.imag * (facts.goal_x - ball.real) / heading.real - facts.goal_y
    return bool(abs(miss) < 0.9 * facts.mouth or ball.real < -0.2 * facts.goal_x)


@inlined
def _direction(push: complex) -> int:
    if not _length(push) > 0.1:
        return 0
    return 1 + (round(math.atan2(push.imag, push.real) * 4 / math.pi) + 2) % 8

"""A scripted player for any team size, that sees only what an agent sees. See `tactics`."""

from collections.abc import Callable

import numpy as np

from gym3x.core.seeding import seed_or_random
from gym3x.games.haxball.actions import AFRESH, press_table
from gym3x.games.haxball.kernel.observations import SPEED_SCALE
from gym3x.games.haxball.kernel.tactics import FACTS, KICK, decide
from gym3x.games.haxball.stadiums.stadium import BLUE, Stadium
from gym3x.kit.lanes import LANES
from gym3x.types import Tree, leaves
from gym3x.types_np import Array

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
        self._facts = np.array([facts], FACTS)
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
        slots = np.zeros(len(rows), np.int64) if slots is None else np.asarray(slots)
        if slots.shape != (len(rows),):
            raise ValueError(f"the bot was given {len(rows)} rows, but slots {slots.shape}")
        keys = seeds.take(slots // self._players, mode="wrap")
        decide(-(-len(rows) // LANES), rows, rows.view(np.uint32), keys, self._facts, actions)
        if self.is_compact:
            actions = _FLIPPED[actions % KICK] + actions // KICK * KICK
        return actions if self._can_move_and_kick else np.minimum(actions, KICK)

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
            actions = np.where(self._bot.has_kicked(numbers[slots]), actions % KICK, actions)
        return np.asarray(self._keys[self._teams[slots % len(self._teams)], actions])

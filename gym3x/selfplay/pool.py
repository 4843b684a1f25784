"""The opponents that a learner meets, and how often."""

from collections import deque
from collections.abc import Mapping, Sequence

import numpy as np

from gym3x.core.options import finite_number, one_of, whole_number
from gym3x.policies import Player, Policy
from gym3x.types_np import Array

_KINDS = ("current", "past", "bots")


class OpponentPool:
    """Each episode draws a kind by its share, and then one policy of that kind, evenly.

    Args:
        current: the learner's own policy, as it is now.
        bots: fixed policies, as a list or by name.
        shares: how often each kind is met. An empty kind's share goes to the others. It can be
            replaced during training.
        keep: how many past selves to keep. The oldest leave first.

    >>> pool = OpponentPool(current=lambda ob: ..., shares={"current": 0.7, "past": 0.3})
    >>> pool.add_past(lambda ob: ...)  # a frozen copy of the learner
    """

    def __init__(
        self,
        current: Policy | None = None,
        bots: Sequence[Policy] | Mapping[str, Policy] = (),
        shares: Mapping[str, float] | None = None,
        keep: int = 16,
    ) -> None:
        named = bots.items() if isinstance(bots, Mapping) else [("", bot) for bot in bots]
        self._past: deque[Player] = deque(maxlen=whole_number("keep", keep, least=1))
        self._players: dict[str, Sequence[Player]] = {
            "current": [] if current is None else [Player(current, "current")],
            "past": self._past,
            "bots": [Player(bot, name) for name, bot in named],
        }
        self._added = 0
        self.shares = {"current": 0.5, "past": 0.3, "bots": 0.2} if shares is None else shares

    @property
    def shares(self) -> Mapping[str, float]:
        return dict(self._shares)

    @shares.setter
    def shares(self, shares: Mapping[str, float]) -> None:
        self._shares = {
            one_of("kind of opponent", kind, _KINDS): finite_number(f"shares[{kind!r}]", share)
            for kind, share in shares.items()
        }

    def add_past(self, policy: Policy, name: str | None = None) -> None:
        """Add a past self. It must be a copy that training no longer changes."""
        self._past.append(Player(policy, name or f"past {self._added}"))
        self._added += 1

    def draw(self, uniforms: Array) -> tuple[list[Player], Array]:
        """The candidates, and the one that each number in [0, 1) picks."""
        candidates = [player for kind in _KINDS for player in self._players[kind]]
        weights = np.cumsum(
            [
                self._shares.get(kind, 0) / len(self._players[kind])
                for kind in _KINDS
                for _ in self._players[kind]
            ]
        )
        if not (candidates and weights[-1]):
            raise ValueError(f"the pool has no opponent of any kind with a share: {self._shares}")
        return candidates, np.searchsorted(weights / weights[-1], uniforms, side="right")

"""The opponents that a learner meets, and how often."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gym3x.core.checkpoints import Part, Progress
from gym3x.core.options import finite_number, one_of, whole_number
from gym3x.policies import Player, Policy
from gym3x.types_np import Array

_KINDS = ("current", "past", "bots")


class OpponentPool(Part):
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
        self._keep = whole_number("keep", keep, least=1)
        # Each player has a number of its own: 0 for the current one, then the bots, then the past.
        self._players: dict[str, dict[int, Player]] = {
            "current": {} if current is None else {0: Player(current, "current")},
            "past": {},
            "bots": {1 + n: Player(bot, name) for n, (name, bot) in enumerate(named)},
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
        past, number = self._players["past"], 1 + len(self._players["bots"]) + self._added
        past[number] = Player(policy, name or f"past {self._added}")
        if len(past) > self._keep:
            del past[min(past)]
        self._added += 1

    def draw(self, uniforms: Array) -> tuple[dict[int, Player], Array]:
        """The candidates by number, and the one that each value in [0, 1) picks."""
        candidates = {n: player for kind in _KINDS for n, player in self._players[kind].items()}
        weights = np.cumsum(
            [
                self._shares.get(kind, 0) / len(self._players[kind])
                for kind in _KINDS
                for _ in self._players[kind]
            ]
        )
        if not (candidates and weights[-1]):
            raise ValueError(f"the pool has no opponent of any kind with a share: {self._shares}")
        picks = np.searchsorted(weights / weights[-1], uniforms, side="right")
        return candidates, np.array([*candidates])[picks]

    @property
    def lineup(self) -> list[str]:
        """The names of the players that the pool was made with."""
        return [player.name for player in self._given().values()]

    def _given(self) -> dict[int, Player]:
        return self._players["current"] | self._players["bots"]

    def saved_players(self, players: Mapping[int, Player]) -> dict[int, Any]:
        """For a checkpoint: past selves whole, and the others, which are made anew, as None."""
        given = self._given()
        return {n: None if n in given else (p.policy, p.name) for n, p in players.items()}

    def loaded_players(self, saved: Mapping[int, Any]) -> dict[int, Player]:
        return {n: Player(*past) if past else self._given()[n] for n, past in saved.items()}

    def get_progress(self) -> Progress:
        past = self.saved_players(self._players["past"])
        return {"shares": self.shares, "added": self._added, "past": past}

    def set_progress(self, progress: Progress) -> None:
        self.shares, self._added = progress["shares"], progress["added"]
        self._players["past"] = self.loaded_players(progress["past"])

"""Returns and lengths of finished episodes."""

from collections import deque
from typing import Any

import numpy as np

from gym3x.core.endings import Endings
from gym3x.core.infos import Columns, columns_at, overlaid
from gym3x.core.options import whole_number
from gym3x.core.stateful import StatefulWrapper
from gym3x.types import Tree
from gym3x.types_np import Array


class EpisodeStatsWrapper(StatefulWrapper):
    """Adds `info["episode"] = {"r": return, "l": length}` on the step that ends an episode.

    `returns` and `lengths` hold the last `keep` episodes, and `episodes` counts them all. An
    episode abandoned by `restart` is not counted, so put this outside `TimeLimitWrapper`.

    >>> import gym3x
    >>> env = EpisodeStatsWrapper(gym3x.make("identity"))
    >>> env.act(env.observe()[1])
    >>> env.get_info()
    [{'episode': {'r': 1.0, 'l': 1}}]
    """

    must_match = ("_keep",)

    def __init__(self, env: Any, keep: int = 100) -> None:
        super().__init__(env)
        self.returns: deque[float] = deque(maxlen=whole_number("keep", keep, least=1))
        self.lengths: deque[int] = deque(maxlen=keep)
        self.episodes = self._step = 0
        self._return, self._started = np.zeros(self.num), np.zeros(self.num, np.int64)
        self._finals = np.zeros(self.num, [("r", np.float64), ("l", np.int64)])
        self._keep, self._has_ended = int(keep), np.zeros(self.num, bool)

    def after_step(self, rew: Array, ob: Tree, first: Array) -> None:
        self._step += 1
        self._return += rew
        self._has_ended = first.copy()
        if len(ended := first.nonzero()[0]):
            returns = self._finals["r"][ended] = self._return[ended]
            lengths = self._finals["l"][ended] = self._step - self._started[ended]
            self.returns.extend(returns[-self._keep :].tolist())
            self.lengths.extend(lengths[-self._keep :].tolist())
            self.episodes += len(ended)

    def clear_slots(self, slots: Array) -> None:
        self._return[slots], self._started[slots] = 0, self._step

    def _begin_anew(self, slots: Array) -> None:
        self._has_ended[slots] = False
        super()._begin_anew(slots)

    def _info_columns(self) -> Columns:
        slots = self._has_ended.nonzero()[0]
        return overlaid(super()._info_columns(), columns_at(slots, episode=self._finals[slots]))

    def get_endings(self) -> Endings:
        if not (endings := super().get_endings()):
            return endings
        own = columns_at(np.arange(len(endings)), episode=self._finals[endings.slots])
        return endings.with_infos(endings.final_info.adding(own), endings.first_info)

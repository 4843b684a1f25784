"""Returns and lengths of finished episodes."""

from collections import deque
from typing import Any

import numpy as np

from gym3x.core.infos import Columns, columns_at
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

    def __init__(self, env: Any, keep: int = 100) -> None:
        super().__init__(env)
        self.returns: deque[float] = deque(maxlen=whole_number("keep", keep, least=1))
        self.lengths: deque[int] = deque(maxlen=keep)
        self.episodes = self._step = 0
        self._return, self._started = np.zeros(self.num), np.zeros(self.num, np.int64)
        self._finals = np.zeros(self.num, [("r", np.float64), ("l", np.int64)])
        self._keep = keep

    def after_step(self, rew: Array, ob: Tree, first: Array) -> None:
        self._step += 1
        self._return += rew
        if len(ended := first.nonzero()[0]):
            returns = self._finals["r"][ended] = self._return[ended]
            lengths = self._finals["l"][ended] = self._step - self._started[ended]
            self.returns.extend(returns[-self._keep :].tolist())
            self.lengths.extend(lengths[-self._keep :].tolist())
            self.episodes += len(ended)

    def clear_slots(self, slots: Array) -> None:
        self._return[slots], self._started[slots] = 0, self._step

    def _added_info(self) -> Columns:
        slots = self.get_endings().slots
        return columns_at(slots, episode=self._finals[slots])

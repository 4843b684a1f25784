"""The base of wrappers that restart slots in the middle of their own step."""

import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym3x.core.endings import Endings
from gym3x.core.env import HOW_TO_RESTART, Step, chosen_slots
from gym3x.core.infos import Columns, mask_of, overlaid, select
from gym3x.core.stateful import StatefulWrapper
from gym3x.types_np import Array


class RestartingWrapper(StatefulWrapper):
    """A restart wipes a slot's reward, ending and info, so this keeps them until the next act."""

    keeps_additions = True

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        if not self.can_restart:
            raise NotImplementedError(
                f"{type(self).__name__} needs an env that can restart, and {self._inner!r} cannot. "
                + HOW_TO_RESTART
            )
        self._forget_kept()

    def _forget_kept(self) -> None:
        self._rew: Array | None = None
        self._kept: Endings | None = None  # then these are all of the step's endings
        self._kept_infos: Columns = {}

    def _keep(self, endings: Endings) -> None:
        merged = endings if self._kept is None else Endings.join([self._kept, endings], [0, 0])
        self._kept = merged.take(np.argsort(merged.slots))
        infos = select(self._inner.get_info_columns(), mask_of(endings.slots, self.num))
        self._kept_infos = overlaid(self._kept_infos, infos)

    def _restart_inner(self, slots: Array) -> None:
        self._unseen = None
        self._inner.restart(slots)

    def observe(self) -> Step:
        rew, ob, first = super().observe()
        return rew if self._rew is None else self._rew.copy(), ob, first

    def _added_info(self) -> Columns:
        return copy.deepcopy(self._kept_infos) if self._kept_infos else {}

    def change_endings(self, endings: Endings) -> Endings:
        return endings if self._kept is None else self._kept.take(np.arange(len(self._kept)))

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        super().restart(slots, seed)
        chosen = chosen_slots(self, slots)
        if self._rew is not None:
            self._rew[chosen] = 0
        if self._kept is not None:
            self._kept = self._kept.take(~np.isin(self._kept.slots, chosen))
            self._kept_infos = select(self._kept_infos, ~mask_of(chosen, self.num))

    def callmethod(self, method: str, *args: Any, **kwargs: Any) -> Any:
        result = super().callmethod(method, *args, **kwargs)
        if method == "set_state":
            self._forget_kept()
        return result

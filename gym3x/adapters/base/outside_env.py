"""The base of the adapters that bring in another library's batch or world."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym3x import types_np
from gym3x.adapters.base.fillers import with_rows
from gym3x.adapters.base.values import from_gym_values, stack_rows
from gym3x.core.actions import action_checker
from gym3x.core.endings import Endings
from gym3x.core.env import Env, Step
from gym3x.core.infos import Infos
from gym3x.core.storing import store
from gym3x.types import Tree, ValType
from gym3x.types_np import Array


class OutsideEnv(Env):
    """Keeps its own copy of what the outside env last showed, which that env may write over."""

    def __init__(self, ob_space: ValType, ac_space: ValType, num: int) -> None:
        super().__init__(ob_space, ac_space, num)
        self._check_action = action_checker(self.ac_space, self.num)
        self._from_outside = from_gym_values(self.ob_space)
        self._rew, self._first = np.zeros(self.num, np.float32), np.ones(self.num, bool)
        self._ob = types_np.zeros(self.ob_space, (self.num,))
        self._infos: Infos = [{} for _ in range(self.num)]
        self._endings = self._no_endings = Endings.none(self.ob_space)

    def observe(self) -> Step:
        self._settle()
        return self._rew.copy(), types_np.copy(self._ob), self._first.copy()

    def get_info(self) -> Infos:
        self._settle()
        return list(map(dict, self._infos))

    def get_endings(self) -> Endings:
        self._settle()
        return self._endings.take(np.arange(len(self._endings)))

    def _settle(self) -> None:
        """Hook: wait for a step that is still under way."""

    def _own(self, batch: Tree, rows: int) -> Tree:
        """A copy of observations in their declared dtypes. It raises if they do not fit."""
        owned = types_np.zeros(self.ob_space, (rows,))
        store(owned, batch, self.ob_space)
        return owned

    def _read_batch(self, value: Any) -> Tree:
        return self._own(self._from_outside(value), self.num)

    def _read_rows(self, values: Sequence[Any]) -> Tree:
        rows = [self._from_outside(value) for value in values]
        return self._own(stack_rows(self.ob_space, rows), len(rows))

    def _show_step(self, rew: ArrayLike, ob: Tree, infos: Infos, endings: Endings) -> None:
        self._rew, self._ob = np.array(rew, np.float32).reshape(self.num), ob
        self._infos, self._endings = own_infos(infos), endings
        self._first = np.zeros(self.num, bool)
        self._first[endings.slots] = True

    def _show_restart(self, slots: Array, ob: Tree, infos: Infos) -> None:
        """`ob` and `infos` cover the batch, but only `slots` are read from them."""
        self._rew[slots], self._first[slots] = 0, True
        self._ob = with_rows(self._ob, slots, types_np.take(ob, slots))
        self._endings = self._endings.take(~np.isin(self._endings.slots, slots))
        infos = own_infos(infos)
        for slot in slots.tolist():
            self._infos[slot] = infos[slot]


def own_infos(infos: Sequence[dict[str, Any]]) -> Infos:
    return [copy.deepcopy(info) if info else {} for info in infos]


def same_for_all(method: str, args: Any, kwargs: Any) -> tuple[list[Any], dict[str, Any]]:
    """`callmethod`'s lists of one value a slot, for an outside env that takes one value in all."""
    for values in [*args, *kwargs.values()]:
        if not all(value is values[0] or np.array_equal(value, values[0]) for value in values):
            raise ValueError(f"{method} reaches every slot at once, so their arguments must agree")
    return [values[0] for values in args], {name: values[0] for name, values in kwargs.items()}

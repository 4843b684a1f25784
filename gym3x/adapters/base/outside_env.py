"""The base of the adapters that bring in another library's batch or world."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.adapters.base.values import from_gym_values, stack_rows
from gym3x.core.actions import action_checker
from gym3x.core.checkpoints import Progress, Rebuilt
from gym3x.core.endings import Endings
from gym3x.core.env import Env, Question, Step
from gym3x.core.infos import Columns, Infos, as_columns
from gym3x.core.storing import store
from gym3x.types import Tree, ValType
from gym3x.types_np import Array, with_rows

_FIXED = {bool, int, float, str, type(None), np.bool_, np.int32, np.int64, np.float32, np.float64}


class OutsideEnv(Rebuilt, Env):
    """Keeps its own copy of what the outside env last showed, which that env may write over."""

    not_saved: tuple[str, ...] = (
        "_from_outside",
        "_to_outside",
        "_no_endings",
        "_outside",
        "_loaded",
    )

    def __init__(self, outside: Any, ob_space: ValType, ac_space: ValType, num: int) -> None:
        super().__init__(ob_space, ac_space, num)
        self._outside = outside
        self._check_action = action_checker(self.ac_space, self.num)
        self._from_outside = from_gym_values(self.ob_space)
        self._rew, self._first = np.zeros(self.num, np.float32), np.ones(self.num, bool)
        self._ob = types_np.zeros(self.ob_space, (self.num,))
        self._infos: Infos = [{} for _ in range(self.num)]  # of the episodes now in play
        self._endings = self._no_endings = Endings.none(self.ob_space)

    def observe(self) -> Step:
        self._settle()
        return self._rew.copy(), types_np.copy(self._ob), self._first.copy()

    def _info_columns(self) -> Columns:
        self._settle()
        return self._endings.laid_over(as_columns(self._infos, range(self.num)))

    def get_progress(self) -> Progress:
        self._settle()
        return super().get_progress() | {"outside": self._outside}

    def set_progress(self, progress: Progress) -> None:
        self._settle()
        self._loaded = adopt(self._outside, (attributes := dict(progress)).pop("outside"))
        super().set_progress(attributes)

    def _ask_layers(self, question: Question, slots: Array) -> list[Any]:
        """The outside env's own attributes count as this one's."""
        answer = question(self._outside, False)
        return [question(self, True) if answer is None else answer] * len(slots)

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

    def _show_step(self, rew: Any, ob: Tree, infos: Infos, endings: Endings) -> None:
        self._rew, self._ob = as_rewards(rew).reshape(self.num), ob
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


def adopt(env: Any, loaded: Any) -> Any:
    """Give each layer of `env` its loaded twin's attributes, so that references to it stay good.

    Returns the twin, to keep alive: it may release what they share when it goes.
    """
    if (inner := vars(env).get("env")) is not None:
        adopt(inner, loaded.env)
    env.__dict__ = loaded.__dict__
    return loaded


def as_rewards(rewards: Any) -> Array:
    """float32, one a slot. NumPy alone would turn None into NaN."""
    if isinstance(rewards, np.ndarray) and rewards.dtype.kind in "biuf":
        return rewards.astype(np.float32)
    for slot, reward in enumerate(rewards):
        if np.size(reward) != 1 or np.asarray(reward).dtype.kind not in "biuf":
            raise ValueError(f"a reward must be one number, but slot {slot}'s is {reward!r}")
    return np.array([np.asarray(reward).item() for reward in rewards], np.float32)


def own_infos(infos: Sequence[dict[str, Any]]) -> Infos:
    return [*map(own_info, infos)]


def own_info(info: dict[str, Any]) -> dict[str, Any]:
    """A copy that the env cannot change. Only what refuses to be copied is shared."""
    return {key: value if type(value) in _FIXED else _own(value) for key, value in info.items()}


def _own(value: Any) -> Any:
    if type(value) is np.ndarray and not value.dtype.hasobject:
        return value.copy()
    if type(value) is dict:
        return own_info(value)
    try:
        return copy.deepcopy(value)
    except Exception:  # a handle, such as a lock or a simulator's
        return value


def same_for_all(method: str, args: Any, kwargs: Any) -> tuple[list[Any], dict[str, Any]]:
    """`callmethod`'s lists of one value a slot, for an outside env that takes one value in all."""
    for values in [*args, *kwargs.values()]:
        if not all(value is values[0] or np.array_equal(value, values[0]) for value in values):
            raise ValueError(f"{method} reaches every slot at once, so their arguments must agree")
    return [values[0] for values in args], {name: values[0] for name, values in kwargs.items()}

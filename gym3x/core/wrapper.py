"""The base of every wrapper."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym3x.core.endings import Endings
from gym3x.core.env import Env, Step, chosen_slots
from gym3x.core.foreign import as_env
from gym3x.core.infos import Columns
from gym3x.core.shortcuts import shortcut_of
from gym3x.types import Tree, ValType, gym3_class_names
from gym3x.types_np import Array


class Wrapper(Env):
    """An env that forwards every call, and no attribute, to `env`. Override what you change.

    A subclass that overrides `observe` or `act` may hold state or change episodes in ways that
    make the inner env's additions wrong. So its endings come from its own `first`, as unknown, and
    it cannot restart, unless it sets `keeps_additions = True`. That promises that episodes are the
    inner env's, that `change_endings` keeps `final_ob` right, and that `clear_slots` clears any
    state.

    >>> class Doubled(Wrapper):
    ...     keeps_additions = True
    ...     def observe(self):
    ...         rew, ob, first = super().observe()
    ...         return 2 * rew, ob, first
    """

    keeps_additions: bool = True

    def __init__(
        self, env: Any, ob_space: ValType | None = None, ac_space: ValType | None = None
    ) -> None:
        self.env = env
        inner = self._inner
        super().__init__(
            inner.ob_space if ob_space is None else ob_space,
            inner.ac_space if ac_space is None else ac_space,
            inner.num,
        )
        self.group_size = inner.group_size
        self._is_stateful = type(self).clear_slots is not Wrapper.clear_slots

    def __init_subclass__(cls, **kwargs: Any) -> None:
        # A class's promise covers its own observe and act, not those of classes built on it.
        for base in cls.__mro__:
            if "keeps_additions" in vars(base):
                break
            if "observe" in vars(base) or "act" in vars(base):
                cls.keeps_additions = False
                break
        super().__init_subclass__(**kwargs)

    @functools.cached_property
    def teams(self) -> tuple[int, ...]:
        return self._inner.teams

    @functools.cached_property
    def can_restart(self) -> bool:
        return self.keeps_additions and self._inner.can_restart

    @property
    def env(self) -> Any:
        """The wrapped env, as it was given."""
        return self._given

    @env.setter
    def env(self, env: Any) -> None:
        self._given, self._inner = env, as_env(env)

    def change_endings(self, endings: Endings) -> Endings:
        """Hook: the inner env's endings as this wrapper's caller should see them."""
        return endings

    def clear_slots(self, slots: Array) -> None:
        """Hook: forget these slots' past. An ending, `restart` and `set_state` all reach it.

        An `act` of your own reaches it by calling `super().act`.
        """

    def observe(self) -> Step:
        return self._inner.observe()

    def act(self, ac: Tree) -> None:
        self._inner.act(ac)
        self._has_acted = True
        if self._is_stateful:
            ended = np.flatnonzero(self._inner.observe()[2])
            if len(ended):
                self.clear_slots(ended)

    def get_info(self) -> list[dict[str, Any]]:
        return self._inner.get_info()

    @shortcut_of(get_info)
    def _info_columns(self) -> Columns:
        return self._inner.get_info_columns()

    def callmethod(self, method: str, *args: Any, **kwargs: Any) -> Any:
        result = self._inner.callmethod(method, *args, **kwargs)
        if method == "set_state":
            self._has_acted = False
            self.clear_slots(np.arange(self.num))
        return result

    def get_endings(self) -> Endings:
        if self.keeps_additions and isinstance(self._given, Env):
            return self.change_endings(self._inner.get_endings())
        return super().get_endings()

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        if not self.keeps_additions:
            raise NotImplementedError(
                f"{type(self).__name__} cannot restart: it overrides observe or act and does not "
                "set keeps_additions = True"
            )
        self._inner.restart(slots, seed)
        self.clear_slots(chosen_slots(self, slots))

    def render(self, slot: int = 0) -> Array:
        return self._inner.render(slot)

    def close(self) -> None:
        self._inner.close()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._inner!r})"


def unwrap(env: Any) -> Any:
    """The first env inside all the wrappers around `env`."""
    while isinstance(env, Wrapper) or "Wrapper" in gym3_class_names(env):
        env = env.env
    return env

"""The base of every wrapper."""

from __future__ import annotations

import functools
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from gym3x import types_np
from gym3x.core import checkpoints
from gym3x.core.bookkeeping import class_covers, with_infos_of
from gym3x.core.checkpoints import Piece, Progress, Resumable
from gym3x.core.endings import Endings
from gym3x.core.env import Env, Question, Step
from gym3x.core.foreign import as_env
from gym3x.core.infos import Columns
from gym3x.core.options import whole_number
from gym3x.core.seeding import world_seeds
from gym3x.core.slots import chosen_slots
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
    works_on_gpu: bool = False
    """A promise to take the arrays of an env that is `on_gpu`. Other wrappers refuse one."""
    gives_arrays_away = True
    not_saved: tuple[str, ...] = ("_given", "_inner", "_holds_foreign", "_is_stateful")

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
        self.group_size, self.on_gpu = inner.group_size, inner.on_gpu
        self._is_stateful = type(self).clear_slots is not Wrapper.clear_slots

    def __init_subclass__(cls, **kwargs: Any) -> None:
        # A class's promise covers its own observe and act, not those of classes built on it.
        if not class_covers(cast(Any, cls), "keeps_additions", "observe", "act"):
            cls.keeps_additions = False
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
        self._given, self._inner = env, as_env(env, self.works_on_gpu)
        self._holds_foreign = self._inner is not env

    def change_endings(self, endings: Endings) -> Endings:
        """Hook: the inner env's endings as this wrapper's caller should see them."""
        return endings

    def clear_slots(self, slots: Array) -> None:
        """Hook: forget these slots' past. An ending, a wait, `restart` and `set_state` reach it.

        An `act` of your own reaches it by calling `super().act`.
        """

    def observe(self) -> Step:
        return self._inner.observe()

    def act(self, ac: Tree) -> None:
        self._inner.act(ac)
        if self._is_stateful:
            ended = np.flatnonzero(self._inner.observe()[2])
            if len(ended):
                self.clear_slots(ended)

    def get_endings(self) -> Endings:
        if self.keeps_additions and not self._holds_foreign:
            return self.change_endings(self._inner.get_endings())
        return with_infos_of(self, super().get_endings())

    def get_outcomes(self) -> Array:
        return self._inner.get_outcomes()

    def get_seeds(self) -> Array:
        return self._inner.get_seeds()

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        if not self.keeps_additions:
            raise NotImplementedError(
                f"{type(self).__name__} cannot restart: it overrides observe or act and does not "
                "set keeps_additions = True"
            )
        chosen = chosen_slots(self, slots)
        self._inner.restart(self._inner_slots(chosen), seed)
        self._begin_anew(chosen)

    def set_state(self, *states: Any, **named: Any) -> Any:
        result = super().set_state(*states, **named)
        self._begin_anew(np.arange(self.num))
        return result

    def get_progress(self) -> Progress:
        return Resumable.get_progress(self)

    def set_progress(self, progress: Progress) -> None:
        Resumable.set_progress(self, progress)

    def render(self, slot: int = 0) -> Array:
        return self._inner.render(slot)

    def close(self) -> None:
        self._inner.close()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._inner!r})"

    def _begin_anew(self, slots: Array) -> None:
        """These slots show no ending and no step of ours: they waited, restarted or were loaded."""
        self.clear_slots(slots)

    def _inner_slots(self, slots: Array) -> Array:
        """The inner env's slots for the worlds that these make up."""
        return slots

    def _info_columns(self) -> Columns:
        return self._inner.get_info_columns()

    def _call_inside(self, method: str, *args: Any, **kwargs: Any) -> Any:
        return self._inner.callmethod(method, *args, **kwargs)

    def _act_except(self, ac: Tree, waiting: Array) -> None:
        if not len(waiting):
            self.act(ac)
            return
        given, inner, inner_waiting = self._given, self._inner, self._inner_slots(waiting)
        self.waiting = waiting
        try:
            if len(waiting) == self.num:
                inner._act_except(None, inner_waiting)
            else:
                self._given = self._inner = _WhileSomeWait(inner, inner_waiting)  # type: ignore[assignment]
                try:
                    self.act(ac)
                finally:
                    self._given, self._inner = given, inner
            self._begin_anew(waiting)
        finally:
            self.waiting = None

    def _ask_layers(self, question: Question, slots: Array) -> list[Any]:
        if (answer := question(self, False)) is None:
            return self._inner._ask_layers(question, slots)
        return [answer] * len(slots)

    def _save(self) -> list[Piece]:
        return [checkpoints.piece_of(self, layers(self), self._inner._save())]

    def _load(self, pieces: list[Piece], commit: bool) -> None:
        self._inner._load(checkpoints.fitting_piece(self, pieces)["inside"], commit)
        checkpoints.load_piece(self, layers(self), pieces, commit)


class _WhileSomeWait:
    """Stands in for the inner env during a wrapper's `act`, which so needs no code for waiting.

    Its `act` lets the slots wait, and its `first` leaves them out, since they have not ended.
    """

    _env: Env
    _waiting: Array

    def __init__(self, env: Env, waiting: Array) -> None:
        vars(self).update(_env=env, _waiting=waiting)

    def act(self, ac: Tree) -> None:
        self._env._act_except(ac, self._waiting)

    def _act_except(self, ac: Tree, waiting: Array) -> None:
        self._env._act_except(ac, np.union1d(waiting, self._waiting))

    def observe(self) -> Step:
        rew, ob, first = self._env.observe()
        return rew, ob, types_np.with_rows(first, self._waiting, False)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._env, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._env, name, value)


def own_seeds(env: Env, seed: int | None) -> Array:
    """For a wrapper with randomness of its own, each world's seed: by default the env's."""
    if seed is None:
        return env.get_seeds()
    return world_seeds(whole_number("seed", seed), np.arange(env.num // env.group_size))


def layers(env: Any) -> list[Any]:
    """`env` and all that is inside it, as far as the first that is no wrapper."""
    env = env._env if isinstance(env, _WhileSomeWait) else env
    is_wrapper = isinstance(env, Wrapper) or "Wrapper" in gym3_class_names(env)
    return [env, *layers(env.env)] if is_wrapper else [env]


def unwrap(env: Any) -> Any:
    """The first env inside all the wrappers around `env`."""
    return layers(env)[-1]

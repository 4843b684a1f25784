"""The protocol: a batch of `num` slots that is observed and acted on."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import TracebackType
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from gym3x import types_np
from gym3x.core.endings import Endings
from gym3x.core.infos import Columns, as_columns
from gym3x.core.options import whole_number
from gym3x.core.shortcuts import find_shortcut, shortcut_of
from gym3x.types import Tree, ValType, as_space
from gym3x.types_np import Array

Step = tuple[Array, Tree, Array]
HOW_TO_RESTART = "An env needs a restart method for that, and a wrapper keeps_additions = True."
_Self = TypeVar("_Self", bound="Env")
_REFUSED_AFTER_CLOSE = (
    "observe", "act", "get_info", "callmethod", "get_endings", "restart", "render"
)  # fmt: skip


class Env:
    """A batch of `num` slots, each of which starts its next episode as soon as one ends.

    A subclass needs only `observe` and `act`; everything else has a default. The arrays and infos
    that an env returns belong to the caller, and no later call changes them.
    """

    group_size: int = 1
    """Each run of this many slots is the agents of one world, and they end together."""
    closed: bool = False
    _has_acted: bool = False
    _restarted_since: frozenset[int] = frozenset()

    def __init__(self, ob_space: ValType, ac_space: ValType, num: int) -> None:
        self.ob_space = as_space(ob_space, "ob_space")
        self.ac_space = as_space(ac_space, "ac_space")
        self.num = whole_number("num", num, least=1)

    def __init_subclass__(cls, **kwargs: Any) -> None:
        """Give plain gym3-style subclasses the bookkeeping that the additions rest on."""
        super().__init_subclass__(**kwargs)
        if "close" in vars(cls):
            cls.close = _closing_once(cls.close)  # type: ignore[method-assign]
        # Our own classes set _has_acted themselves if they need it, which saves a call a step.
        if not (cls.act.__module__.startswith("gym3x.") or hasattr(cls.act, "notes_acting")):
            cls.act = _noting_act(cls.act)  # type: ignore[method-assign]
        if "restart" in vars(cls) and hasattr(cls.act, "notes_acting"):
            cls.restart = _noting_restart(cls.restart)  # type: ignore[method-assign]

    @functools.cached_property
    def teams(self) -> tuple[int, ...]:
        """The team of each agent of a world, such as `(0, 0, 1)`. By default they share one."""
        return (0,) * self.group_size

    @functools.cached_property
    def can_restart(self) -> bool:
        """Whether `restart` works. By default, whether the class defines it."""
        return type(self).restart is not Env.restart

    def observe(self) -> Step:
        """`(rew, ob, first)`: float32 (num,), a tree of (num, ...) arrays, and bool (num,).

        Where `first` is true, `rew` closes the old episode and `ob` opens the new one. Every slot
        starts with `first`. Observing any number of times, or never, changes nothing.
        """
        raise NotImplementedError(f"{type(self).__name__} must define observe")

    def act(self, ac: Tree) -> None:
        """Advance every slot by one step. It may return before the work is done.

        An action outside the space raises `ValueError` or `TypeError` before any slot moves.
        """
        raise NotImplementedError(f"{type(self).__name__} must define act")

    def get_info(self) -> list[dict[str, Any]]:
        """One dict a slot, for the same instant as `observe`, and on `first` the ended episode."""
        return [{} for _ in range(self.num)]

    def get_info_columns(self) -> Columns:
        """The same as `{key: (slots, values)}`, which a big batch of games makes much faster.

        `values` is a list or an array, with an entry for each of `slots`. Override `get_info`, not
        this.
        """
        if shortcut := find_shortcut(self.get_info):
            return shortcut()  # type: ignore[no-any-return]
        if len(infos := self.get_info()) != self.num:
            raise ValueError(f"get_info of {self!r} must give one dict a slot, not {len(infos)}")
        return as_columns(infos, range(self.num))

    @shortcut_of(get_info)
    def _info_columns(self) -> Columns:
        return {}

    def callmethod(self, method: str, *args: Any, **kwargs: Any) -> Any:
        """Call the innermost env's `method`. Arguments and result have one entry a slot."""
        return getattr(self, method)(*args, **kwargs)

    def get_endings(self) -> Endings:
        """The episodes that the last `act` ended. By default they are read from `first`."""
        if not self._has_acted:
            return Endings.none(self.ob_space)
        _, ob, first = self.observe()
        slots = np.flatnonzero(first)
        if self._restarted_since:
            slots = np.setdiff1d(slots, list(self._restarted_since))
        return Endings.of(slots, types_np.take(ob, slots), known=False)

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        """Start new episodes now, in these slots (whole groups) or in all.

        They then show `first`, reward 0 and no ending; other slots keep everything. With a seed,
        world i draws from the stream `seed + i`, as if the env had just been made with that seed.
        """
        raise NotImplementedError(f"{type(self).__name__} cannot restart: it defines no restart")

    def render(self, slot: int = 0) -> Array:
        """A uint8 (H, W, 3) picture of one slot: by default `rgb` from its observation or info."""
        slot = whole_number("slot", slot, 0, self.num - 1)
        ob = self.observe()[1]
        frames = ob.get("rgb") if isinstance(ob, dict) else ob
        frame = None if frames is None else frames[slot]
        if not _is_picture(frame):
            frame = self.get_info()[slot].get("rgb")
        if not _is_picture(frame):
            raise NotImplementedError(f"{type(self).__name__} has no picture to render")
        return np.array(frame)

    def close(self) -> None:
        """Release what the env holds. An override runs once, however often it is called."""
        self.closed = True
        # Shadowing the methods keeps any check for this off the hot path.
        for method in _REFUSED_AFTER_CLOSE:
            setattr(self, method, functools.partial(_refuse, type(self).__name__, method))

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"{type(self).__name__}(num={self.num})"


def chosen_slots(env: Env, slots: ArrayLike | None) -> Array:
    """What `restart` was given (None, slot numbers or a bool mask) as ascending slot numbers."""
    if slots is None:
        return np.arange(env.num)
    given = np.atleast_1d(list(slots) if isinstance(slots, (set, frozenset)) else slots)
    if given.dtype == bool and given.shape == (env.num,):
        given = np.flatnonzero(given)
    if given.ndim != 1 or (given.size and given.dtype.kind not in "iu"):
        raise TypeError(f"slots must be slot numbers or a bool mask of {env.num}, not {slots!r}")
    chosen = given.astype(np.int64)
    if np.count_nonzero(chosen[1:] <= chosen[:-1]):
        chosen = np.unique(chosen)
    if chosen.size and not 0 <= chosen[0] <= chosen[-1] < env.num:
        raise ValueError(f"slots must be from 0 to {env.num - 1}, not {slots!r}")
    size = env.group_size
    firsts, lasts = chosen[::size], chosen[size - 1 :: size]
    if size > 1 and (len(chosen) % size or np.count_nonzero(firsts // size != lasts // size)):
        raise ValueError(f"slots must be whole groups of {env.group_size}, not {slots!r}")
    return chosen


def _is_picture(frame: Any) -> bool:
    return isinstance(frame, np.ndarray) and frame.dtype == np.uint8 and frame.shape[2:] == (3,)


def _refuse(name: str, method: str, /, *args: Any, **kwargs: Any) -> NoReturn:
    raise RuntimeError(f"cannot call {method}: this {name} is closed")


def _closing_once(close: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(close)
    def close_once(self: Env, *args: Any, **kwargs: Any) -> None:
        if type(self).close is not close_once:  # reached through a subclass's super().close()
            close(self, *args, **kwargs)
        elif not self.closed:
            try:
                close(self, *args, **kwargs)
            finally:
                Env.close(self)

    return close_once


def _noting_act(act: Callable[..., Any]) -> Callable[..., Any]:
    """Before any act, `first` is true although nothing has ended, so remember the first act."""

    @functools.wraps(act)
    def noting_act(self: Env, *args: Any, **kwargs: Any) -> Any:
        result = act(self, *args, **kwargs)
        self._has_acted, self._restarted_since = True, frozenset()
        return result

    noting_act.notes_acting = True  # type: ignore[attr-defined]
    return noting_act


def _noting_restart(restart: Callable[..., Any]) -> Callable[..., Any]:
    """A restarted slot shows `first` although nothing has ended, so remember which they are."""

    @functools.wraps(restart)
    def noting_restart(self: Env, *args: Any, **kwargs: Any) -> Any:
        result = restart(self, *args, **kwargs)
        if type(self).get_endings is Env.get_endings:
            slots = chosen_slots(self, args[0] if args else kwargs.get("slots"))
            self._restarted_since = self._restarted_since.union(slots.tolist())
        return result

    return noting_restart

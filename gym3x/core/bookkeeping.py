"""What `Env` adds around the methods of every subclass, so that a plain one is complete.

| Method | Addition |
|---|---|
| `__init__` | Notes its `seed` argument, for `get_seeds` |
| `restart` | The same; and turns a list of seeds into calls with one seed each |
| `act`, `restart`, `set_state` | Note where `first` is no ending, for the default `get_endings` |
| `get_endings` | Brings in the infos of a class that overrides `get_info` |
| `close` | Runs once, and refuses later calls |
"""

from __future__ import annotations

import functools
import inspect
import numbers
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from gym3x.core.endings import Endings
from gym3x.core.options import whole_number
from gym3x.core.seeding import is_seed_list, world_seed, world_seeds
from gym3x.core.slots import chosen_slots, mask_of, slots_of, worlds_of

if TYPE_CHECKING:
    from gym3x.core.env import Env

Method = Callable[..., Any]
_Method = TypeVar("_Method", bound=Method)
_asks_for_infos = ContextVar("asks_for_infos", default=True)


def add_to(cls: type[Env], root: type[Env]) -> None:
    additions: dict[str, Callable[[Method], Method]] = {
        "__init__": _noting_seed,
        "act": _noting_act,
        "restart": _noting_restart,
        "set_state": _noting_state,
        "get_endings": completing_infos,
        "close": functools.partial(_closing_once, root.close),
    }
    if vars(cls).get("waits_natively"):  # it knows its own endings, which saves a call a step
        del additions["act"]
    for name, addition in additions.items():
        owner = next(base for base in cls.__mro__ if name in vars(base))
        if owner is cls or not issubclass(owner, root):  # its own, or a mixin's
            setattr(cls, name, addition(vars(owner)[name]))


def still_covers(env: Env, promise: str, *methods: str) -> bool:
    """Whether none of `methods` was replaced after the class that defines `promise`."""
    return vars(env).keys().isdisjoint(methods) and class_covers(
        cast(Any, type(env)), promise, *methods
    )


@functools.lru_cache(maxsize=1024)
def class_covers(cls: Any, promise: str, *methods: str) -> bool:
    for base in cls.__mro__:
        if promise in vars(base):
            break
        if not vars(base).keys().isdisjoint(methods):
            return False
    return True


@contextmanager
def without_asking_for_infos() -> Iterator[None]:
    """In here, `get_endings` calls no `get_info`, and so may lack infos."""
    token = _asks_for_infos.set(False)
    try:
        yield
    finally:
        _asks_for_infos.reset(token)


def completing_infos(get_endings: _Method) -> _Method:
    @functools.wraps(get_endings)
    def complete(self: Env) -> Endings:
        endings: Endings = get_endings(self)
        if not (isinstance(endings, Endings) and endings):
            return endings
        is_outermost = type(self).get_endings is complete
        if not is_outermost or still_covers(self, "_info_columns", "get_info"):
            return endings
        return with_infos_of(self, endings)

    return cast(_Method, complete)


def with_infos_of(env: Env, endings: Endings) -> Endings:
    if not (endings and _asks_for_infos.get()):
        return endings
    with without_asking_for_infos():  # get_info may well ask for the endings in turn
        return endings.agreeing_with(env.get_info())


def _noting_seed(init: Method) -> Method:
    signature = inspect.signature(init)
    if "seed" not in signature.parameters:
        return init

    @functools.wraps(init)
    def noting_seed(self: Env, *args: Any, **kwargs: Any) -> None:
        init(self, *args, **kwargs)
        given = signature.bind(self, *args, **kwargs).arguments
        note_seed(self, given.get("seed", signature.parameters["seed"].default))

    return noting_seed


def note_seed(env: Any, seed: Any) -> None:
    """Tell an env the seed that it was made with, unless it knows its seeds already."""
    is_unseeded = (
        hasattr(type(env), "_world_seeds")
        and "num" in vars(env)
        and "_world_seeds" not in vars(env)
    )
    if is_unseeded and isinstance(seed, numbers.Integral):
        env._world_seeds[:] = world_seeds(int(seed), np.arange(len(env._world_seeds)))


def _noting_act(act: Method) -> Method:
    @functools.wraps(act)
    def noting_act(self: Env, *args: Any, **kwargs: Any) -> Any:
        result = act(self, *args, **kwargs)
        self._began_without_ending = np.False_
        return result

    return noting_act


def _noting_restart(restart: Method) -> Method:
    @functools.wraps(restart)
    def noting_restart(self: Env, slots: Any = None, seed: Any = None) -> Any:
        if is_seed_list(seed):
            return _restart_each(self, slots, seed)
        if seed is None:
            result = restart(self, slots)
        else:
            result = restart(self, slots, seed=(seed := whole_number("seed", seed)))
        chosen = chosen_slots(self, slots)
        self._began_without_ending = self._began_without_ending | mask_of(chosen, self.num)
        if seed is not None:
            worlds = worlds_of(self, chosen)
            self._world_seeds[worlds] = world_seeds(seed, worlds)
        return result

    return noting_restart


def _restart_each(env: Env, slots: Any, seeds: Sequence[int | None]) -> None:
    if len(seeds) != (count := env.num // env.group_size):
        raise ValueError(f"seed must be one number, or {count} with one a world, not {len(seeds)}")
    worlds_by_seed = defaultdict(list)
    for world in worlds_of(env, chosen_slots(env, slots)).tolist():
        own = seeds[world]  # so find the batch's seed that gives this world exactly that
        worlds_by_seed[None if own is None else world_seed(own, -world)].append(world)
    for seed, worlds in worlds_by_seed.items():
        env.restart(slots_of(env, np.array(worlds)), seed)


def _noting_state(set_state: Method) -> Method:
    @functools.wraps(set_state)
    def noting_state(self: Env, *args: Any, **kwargs: Any) -> Any:
        result = set_state(self, *args, **kwargs)
        self._began_without_ending = np.True_
        return result

    return noting_state


def _closing_once(mark_closed: Method, close: Method) -> Method:
    @functools.wraps(close)
    def close_once(self: Env, *args: Any, **kwargs: Any) -> None:
        if type(self).close is not close_once:  # reached through a subclass's super().close()
            close(self, *args, **kwargs)
        elif not self.closed:
            try:
                close(self, *args, **kwargs)
            finally:
                mark_closed(self)

    return close_once

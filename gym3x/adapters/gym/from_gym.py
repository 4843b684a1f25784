"""Gymnasium and gym envs as gym3x envs."""

import dataclasses
import functools
import pickle
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import Any, cast

import cloudpickle
import gymnasium

from gym3x.adapters.gym.gym_batch import GymBatch
from gym3x.core.env import Env
from gym3x.core.options import whole_number
from gym3x.core.seeding import is_seed_list, world_seed
from gym3x.runners.concat import ConcatEnv
from gym3x.runners.pool.env import PoolEnv
from gym3x.runners.sharing import POOL_OPTIONS, Wrap, require_workers, wrapped
from gym3x.runners.split import even_shares
from gym3x.system.cores import usable_cores


class FromGymEnv(GymBatch):
    """One env of Gymnasium, gym 0.26 or the old 4-tuple API, as one slot.

    With `render_mode="rgb_array"`, each info holds the present frame as `rgb`.
    `FromGymnasiumEnv` is another name.

    >>> FromGymEnv(gymnasium.make("CartPole-v1"), seed=0).ac_space
    <TensorType: D2[]>
    """

    def __init__(
        self, gym_env: Any, render_mode: str | None = None, seed: int | None = None
    ) -> None:
        self.gym_env = gym_env
        super().__init__([gym_env], render_mode, seed)


FromGymnasiumEnv = FromGymEnv


def vectorize_gym(
    num: int,
    env_fn: Callable[..., Any] | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    use_subproc: bool = True,
    render_mode: str | None = None,
    seed: int | Sequence[int | None] | None = None,
    workers: int | None = None,
    timeout: float | None = None,
    wrap: Wrap | None = None,
    respawn: int = 0,
    start_serially: bool = False,
    start_timeout: float | None = None,
) -> Env:
    """`num` envs from `env_fn(**env_kwargs)`, by default `gymnasium.make`, as one batch.

    Slot i is seeded with `world_seed(seed, i)`, or with its own entry in a list. The envs are
    shared among `workers` processes, by default one a usable core; `use_subproc=False` or
    `workers=0` keeps them in this one. Results are the same either way. With workers it is a
    `PoolEnv`, with `recv` and `send`, and takes that class's options. `wrap` is a function that
    puts gym3x's wrappers around each env, where that env runs.
    """
    num, env_kwargs = whole_number("num", num, least=1), dict(env_kwargs or {})
    if is_seed_list(seed):
        seeds = [own if own is None else whole_number("seed", own) for own in cast(Any, seed)]
    else:
        seeds = [None if seed is None else world_seed(cast(int, seed), n) for n in range(num)]
    if len(seeds) != num:
        raise ValueError(f"seed must be one number or {num}, not {len(seeds)}")
    workers = min(num, usable_cores() if workers is None else whole_number("workers", workers))
    if env_fn is None:
        if "id" not in env_kwargs:
            raise TypeError('vectorize_gym needs an env_fn, or env_kwargs={"id": "CartPole-v1"}')
        env_fn = gymnasium.make
        if render_mode:
            env_kwargs.setdefault("render_mode", render_mode)
    elif not callable(env_fn):
        raise TypeError(f"env_fn must be a function, not {env_fn!r}; for an id, use make('gym/ID')")
    make_one = functools.partial(env_fn, **env_kwargs)
    workers = workers if use_subproc else 0
    require_workers(workers, respawn)
    registered = _pickle_registry() if workers else ()
    env_fns = []
    for share in even_shares(num, workers or 1):
        # Wrappers step all their slots together, so each env gets its own.
        size = 1 if wrap else len(share)
        env_fns += [
            functools.partial(
                _make_batch,
                *(make_one, render_mode, seeds[start : start + size], wrap),
                registered if start == share.start else (),
            )
            for start in share[::size]
        ]
    if workers:
        return PoolEnv(env_fns, workers, timeout, start_serially, start_timeout, respawn)
    with ExitStack() as on_failure:
        parts = [on_failure.enter_context(make_part()) for make_part in env_fns]
        env = parts[0] if len(parts) == 1 else ConcatEnv(parts)
        on_failure.pop_all()
    return env


def make_gym(
    env_id: str,
    /,
    num: int = 1,
    seed: int | None = None,
    workers: int = 0,
    wrap: Wrap | None = None,
    **options: Any,
) -> Env:
    """What `make("gym/<id>")` calls. Options other than a pool's go to `gymnasium.make`."""
    ours = {name: options.pop(name) for name in POOL_OPTIONS if name in options}
    try:
        return vectorize_gym(
            num, env_kwargs={"id": env_id, **options}, seed=seed, workers=workers, wrap=wrap, **ours
        )
    except gymnasium.error.UnregisteredEnv as error:
        raise ValueError(f"Unknown env 'gym/{env_id}': {error}") from None


def _make_batch(
    make_one: Callable[[], Any],
    render_mode: str | None,
    seeds: list[int | None],
    wrap: Wrap | None,
    registered: tuple[bytes, ...],
) -> Env:
    for pickled in registered:
        with suppress(Exception):  # if this env is the one wanted, making it will say so
            spec = pickle.loads(pickled)
            gymnasium.registry.setdefault(spec.id, spec)
    with ExitStack() as on_failure:
        envs = []
        for _ in seeds:
            envs.append(make_one())
            on_failure.callback(getattr(envs[-1], "close", lambda: None))
        batch = GymBatch(envs, render_mode, seeds)
        on_failure.pop_all()
    return wrapped(batch, wrap)


def _pickle_registry() -> tuple[bytes, ...]:
    """What this process registered with Gymnasium, since a worker never runs the user's script."""
    pickled = []
    for spec in gymnasium.registry.values():
        entry = spec.entry_point
        if isinstance(entry, str) and entry.startswith("__main__:"):
            found = getattr(sys.modules["__main__"], entry.partition(":")[2], None)
            spec = dataclasses.replace(spec, entry_point=found)
        with suppress(Exception):
            pickled.append(cloudpickle.dumps(spec))
    return tuple(pickled)

"""One batch of any env, shared out among worker processes."""

import functools
from collections.abc import Callable
from typing import Any

from gym3x.core.env import Env
from gym3x.core.foreign import as_env
from gym3x.core.options import whole_number
from gym3x.core.seeding import world_seed
from gym3x.runners.split import even_shares

Wrap = Callable[[Env], Any]
POOL_OPTIONS = ("timeout", "start_timeout", "start_serially", "respawn")


def share_out(
    make: Callable[..., Env],
    num: int,
    seed: int,
    block: int,
    group_size: int,
    workers: int,
    **options: Any,
) -> Env:
    """A pool that plays as `make(num, seed)` would, with whole blocks of slots in each worker."""
    from gym3x.runners.pool.env import PoolEnv

    blocks, spare = divmod(whole_number("num", num, least=1), block)
    if spare:
        raise ValueError(f"num counts slots, so it must be a multiple of {block}, not {num}")
    env_fns = [
        functools.partial(
            make, len(share) * block, seed=world_seed(seed, share.start * block // group_size)
        )
        for share in even_shares(blocks, min(workers, blocks))
    ]
    return PoolEnv(env_fns, workers, **options)


def wrapped(env: Env, wrap: Wrap | None) -> Env:
    """`wrap(env)`, which closes `env` if it fails."""
    try:
        return env if wrap is None else as_env(wrap(env), may_be_on_gpu=True)
    except BaseException:
        env.close()
        raise


def require_workers(workers: int, respawn: int) -> None:
    if respawn and not workers:
        raise ValueError("respawn replaces worker processes, so it needs workers of at least 1")

"""`make`: any env, by name."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from gym3x.core.call import find_func
from gym3x.core.env import Env
from gym3x.core.foreign import as_env
from gym3x.core.options import describe_unknown


@dataclass(frozen=True)
class Entry:
    """A name's maker, as a path, so that nothing is imported before it is asked for."""

    path: str
    summary: str = ""
    bench_worlds: tuple[int, ...] = (1,)
    """The batch sizes that `gym3x bench` tries by default."""
    workloads: dict[str, str] = field(default_factory=dict)
    """Policies that `gym3x bench` can time besides random actions."""


ENTRIES = {
    "identity": Entry(
        "gym3x.testing:IdentityEnv", "Pays for repeating an observation", (1, 256, 4096)
    ),
    "timing": Entry("gym3x.testing:TimingEnv", "Costs nothing, to time what is around it", (1, 64)),
    "haxball": Entry(
        "gym3x.games.haxball:HaxballEnv",
        "Football with exact Haxball physics, one slot a player",
        (1, 64, 4096),
        {"chase": "gym3x.games.haxball.chaser:chase_ball"},
    ),
}


def make(name: str, num: int | None = None, seed: int | None = None, **options: Any) -> Env:
    """Make an env from a name in `gym3x list`, or from a "package.module:function" path.

    `num` counts slots and defaults to one world. World i draws from the stream `seed + i`.

    >>> make("identity", 4, seed=0, episode_len=10)
    IdentityEnv(num=4)
    """
    maker = find_func(find_entry(name).path)
    if num is not None:
        options["num"] = num
    if seed is not None or name in ENTRIES:
        options["seed"] = seed
    known = inspect.signature(maker).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values()):
        for option in options:
            if option not in known:
                raise UnknownOptionError(describe_unknown(f"{name} option", option, known))
    if "num" in known and known["num"].default is inspect.Parameter.empty:
        options.setdefault("num", 1)
    return as_env(maker(**options))


class UnknownOptionError(TypeError, ValueError):
    """Both a call that does not fit and a bad value, so that either `except` catches it."""


def find_entry(name: str) -> Entry:
    if isinstance(name, str) and ":" in name:
        return Entry(name)
    if not isinstance(name, str) or name not in ENTRIES:
        raise ValueError(describe_unknown("env", name, [*ENTRIES, "package.module:function"]))
    return ENTRIES[name]


def default_options(maker: Callable[..., Any]) -> dict[str, Any]:
    """A maker's options, other than `num` and `seed`, with their defaults."""
    parameters = inspect.signature(maker).parameters
    return {name: p.default for name, p in parameters.items() if name not in ("num", "seed")}

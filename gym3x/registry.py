"""`make`: any env, by name."""

import functools
import inspect
import pkgutil
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from gym3x.core.bookkeeping import note_seed
from gym3x.core.env import Env
from gym3x.core.foreign import as_env
from gym3x.core.options import describe_unknown, whole_number
from gym3x.core.seeding import is_seed_list
from gym3x.core.wrapper import unwrap
from gym3x.runners.sharing import POOL_OPTIONS, Wrap, require_workers, share_out, wrapped
from gym3x.system.functions import find_func


@dataclass(frozen=True)
class Entry:
    """A name's maker, as a path, so that nothing is imported before it is asked for."""

    path: str
    summary: str = ""
    bench_worlds: tuple[int, ...] = (1,)
    """The batch sizes that `gym3x bench` tries by default."""
    workloads: dict[str, str] = field(default_factory=dict)
    """Policies that `gym3x bench` can time besides random actions."""
    picture_options: dict[str, Any] = field(default_factory=dict)
    """What the env needs in order to render."""
    members: str | None = None
    """For a family, the path of its names, for `gym3x list` and for Gymnasium."""
    real_time: str | None = None
    """For `gym3x play`, `f(env, options, policy, slots) -> (env, policy)` at a finer step."""
    is_divisible: bool = True
    """False if a world's seed depends on the whole batch, which so takes a single worker."""

    def member_names(self) -> list[str]:
        return list(pkgutil.resolve_name(self.members)) if self.members else []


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
        real_time="gym3x.games.haxball.real_time:in_real_time",
    ),
    "arena": Entry(
        "gym3x.games.arena:ArenaEnv",
        "A battle of three against three, one slot a unit",
        (1, 16, 128, 256, 512, 4096),
        {"bot": "gym3x.games.arena.bot:workload"},
    ),
}
FAMILIES = {
    "arcade/<game>": Entry(
        "gym3x.games.arcade:make_arcade",
        "Generated 64x64 games with Procgen's interface",
        (1, 16, 256),
        members="gym3x.games.arcade:GAMES",
    ),
    "probe/<name>": Entry(
        "gym3x.testing:ProbeEnv",
        "A tiny task with exact answers, to test a learner",
        (1, 256),
        members="gym3x.testing.probes:PROBES",
    ),
    "gym/<id>": Entry(
        "gym3x.adapters.gym.from_gym:make_gym",
        "Any Gymnasium env, with its own options too",
        (1, 16),
        picture_options={"render_mode": "rgb_array"},
    ),
    "procgen/<game>": Entry(
        "gym3x.libenv.procgen:make_procgen", "OpenAI's own Procgen", (1, 64), is_divisible=False
    ),
}
"""Names whose maker is first given the part after the slash."""
ANY_FUNCTION = "package.module:function or file.py:function"


def make(
    name: str, num: int | None = None, seed: int | Sequence[int] | None = None, **options: Any
) -> Env:
    """Make an env from a name in `gym3x list`, or from "module:function" or "file.py:function".

    `num` counts slots and defaults to one world. World i is seeded with `world_seed(seed, i)`,
    or with its own entry if `seed` is a list.

    `workers=n` shares the worlds among n processes, with the same results, and then `timeout`,
    `start_timeout`, `start_serially` and `respawn` are `PoolEnv`'s. `wrap` is a function that
    puts wrappers around an env, inside the workers if there are any.

    In a game with teams, `opponent=` plays the other side, as in `OpponentWrapper`, and `num`
    counts the learner's slots. It is "bot", "random", a policy or its path, or an `OpponentPool`.

    `device="cuda"` runs Haxball, the arena or a kit game on a GPU; see `kit.GpuEnv`.

    >>> make("identity", 4, seed=0, episode_len=10)
    IdentityEnv(num=4)
    """
    if is_seed_list(seed):
        (env := make(name, num, **options)).restart(seed=cast(Any, seed))
        return env
    entry = find_entry(name)
    maker = find_func(entry.path)
    if (options.keys() - inspect.signature(maker).parameters.keys()) & {"workers", "wrap"}:
        return _make_in_workers(name, num, seed, options)
    if entry in FAMILIES.values():
        maker = functools.partial(maker, name.partition("/")[2])
    known = inspect.signature(maker).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values())
    if "opponent" in options and "opponent" not in known and not takes_any:
        from gym3x.selfplay.opponent import against

        opponent = options.pop("opponent")
        return against(functools.partial(make, name, seed=seed, **options), num, opponent)
    has_own_device = "device" in known or (takes_any and not name.startswith("arcade/"))
    if not has_own_device and str(device := options.pop("device", "cpu")) != "cpu":
        from gym3x.kit.gpu.env import GpuEnv, open_device

        open_device(device)  # before the game compiles
        return GpuEnv(make(name, num, seed, **options), device)
    if num is not None:
        options["num"] = num
    if seed is not None or entry.path != name:
        options["seed"] = seed
    if not takes_any:
        for option in options:
            if option not in known:
                raise UnknownOptionError(  # in Python's words first, which TorchRL looks for
                    f"make() got an unexpected keyword argument {option!r}. "
                    + describe_unknown(f"{name} option", option, known)
                )
    if "num" in known and known["num"].default is inspect.Parameter.empty:
        options.setdefault("num", 1)
    env = as_env(maker(**options), may_be_on_gpu=True)
    note_seed(unwrap(env), seed)
    return env


def _make_in_workers(name: str, num: int | None, seed: Any, options: dict[str, Any]) -> Env:
    """An option that the env's own maker names is left to it."""
    entry = find_entry(name)
    known = inspect.signature(find_func(entry.path)).parameters
    ours = {"wrap", "workers", *(POOL_OPTIONS if "workers" in options else ())} - known.keys()
    pool_options = {key: options.pop(key) for key in ours & options.keys()}
    wrap, workers = pool_options.pop("wrap", None), pool_options.pop("workers", 0)
    require_workers(whole_number("workers", workers), pool_options.get("respawn", 0))
    if not workers:
        return wrapped(make(name, num, seed, **options), wrap)

    # A small batch, made here, shows the size of a world and any mistake in the options.
    is_ours = entry.path != name
    games = name.count(",") + 1 if is_ours else 1  # which the slots take in turn
    with make(name, games if games > 1 else None, seed, **options) as sample:
        group_size, own_seed = sample.group_size, int(sample.get_seeds()[0])
    if is_ours and "n_arenas" in options:
        make(name, num, **options).close()  # raises if the two counts differ
        del options["n_arenas"]
    has_rand_seed = is_ours and options.pop("rand_seed", None) is not None
    takes_seed = seed is not None or "seed" in known
    if seed is None:  # a default, which workers must not all use; or random, and for any env
        seed = own_seed if has_rand_seed else own_seed % 2**32
    num = sample.num if num is None else num
    takes_num = "num" in known or num != sample.num
    block = games * group_size if entry.is_divisible and takes_num else num
    make_share = functools.partial(_make_share, name, options, wrap, takes_num, takes_seed)
    return share_out(make_share, num, seed, block, group_size, workers, **pool_options)


def _make_share(
    name: str,
    options: dict[str, Any],
    wrap: Wrap | None,
    takes_num: bool,
    takes_seed: bool,
    num: int,
    seed: int,
) -> Env:
    env = make(name, num if takes_num else None, seed if takes_seed else None, **options)
    if env.can_restart and not takes_seed:  # or a seed inside the maker would be in every worker
        env.restart(seed=seed)
    return wrapped(env, wrap)


class UnknownOptionError(TypeError, ValueError):
    """Both a call that does not fit and a bad value, so that either `except` catches it."""


def find_entry(name: str) -> Entry:
    if isinstance(name, str):
        if name in ENTRIES:
            return ENTRIES[name]
        for pattern, entry in FAMILIES.items():
            if name.startswith(pattern.partition("<")[0]):
                return entry
        if ":" in name:
            return Entry(name)
        for pattern, entry in FAMILIES.items():
            if name in entry.member_names() or ("<id>" in pattern and re.search(r"-v\d+$", name)):
                whole = pattern.partition("<")[0] + name
                raise ValueError(f"Unknown env {name!r}. Did you mean {whole!r}?")
    raise ValueError(describe_unknown("env", name, [*ENTRIES, *FAMILIES, ANY_FUNCTION]))


def default_options(maker: Callable[..., Any]) -> dict[str, Any]:
    """A maker's options, other than `num` and `seed`, with their defaults."""
    return {
        name: parameter.default
        for name, parameter in inspect.signature(maker).parameters.items()
        if name not in ("num", "seed") and parameter.default is not parameter.empty
    }

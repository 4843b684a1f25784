"""Take and compare everything that an env shows at one instant."""

import copy
from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.core.endings import Endings
from gym3x.core.env import Env
from gym3x.core.infos import InfoRows
from gym3x.testing.env_check.fitting import (
    require,
    require_array,
    require_batch,
    require_infos,
    require_step,
)
from gym3x.types_np import Array

Snapshot = dict[str, Any]
_LISTS = (list, tuple, InfoRows)


def look(env: Env) -> Snapshot:
    """What the env returns now, checked against the protocol. The objects are not copied."""
    step = env.observe()
    require_step(step, env.ob_space, env.num)
    rew, ob, first = step
    worlds = first.reshape(-1, env.group_size)
    require((worlds == worlds[:, :1]).all(), "the agents of one world must end together")
    require_infos(infos := env.get_info(), env.num)
    _require_endings(endings := env.get_endings(), env, first)
    return {"rew": rew, "ob": ob, "first": first, "info": infos, "endings": dict(vars(endings))}


def snapshot(env: Env) -> Snapshot:
    """A copy of `look(env)` that nothing can change."""
    return copy.deepcopy(look(env))


def of_slots(whole: Snapshot, slots: Array) -> Snapshot:
    """The part of a snapshot that belongs to these ascending slots, renumbered from 0."""
    endings = types_np.take(whole["endings"], np.isin(whole["endings"]["slots"], slots))
    endings["slots"] = np.searchsorted(slots, endings["slots"])
    arrays = types_np.take({name: whole[name] for name in ("rew", "ob", "first")}, slots)
    return {**arrays, "info": [whole["info"][slot] for slot in slots], "endings": endings}


def difference(a: Any, b: Any, path: str = "") -> str | None:
    """Where two nests of dicts, lists and arrays first differ, or None."""
    if isinstance(a, dict) and isinstance(b, dict) and a.keys() == b.keys():
        parts = ((a[key], b[key], f"{path}[{key!r}]" if path else str(key)) for key in a)
    elif isinstance(a, _LISTS) and isinstance(b, _LISTS) and len(a) == len(b):
        parts = ((x, y, f"{path}[{index}]") for index, (x, y) in enumerate(zip(a, b)))
    elif isinstance(a, (np.ndarray, np.generic, float)):
        has_nan = all(np.asarray(x).dtype.kind == "f" for x in (a, b))
        return None if np.array_equal(a, b, equal_nan=has_nan) else path or "value"
    else:
        is_opaque = type(a) is type(b) and not isinstance(a, (dict, *_LISTS, str, bytes, int))
        return None if is_opaque or np.all(a == b) else path or "value"
    return next(filter(None, (difference(*part) for part in parts)), None)


def require_same(a: Any, b: Any, reason: str) -> None:
    where = difference(a, b)
    require(where is None, f"{reason} (in {where})")


def _require_endings(endings: Any, env: Env, first: Array) -> None:
    require(isinstance(endings, Endings), "get_endings must return a gym3x.Endings")
    rows = (np.size(endings.slots),)
    require_array("endings.slots", endings.slots, np.int64, rows)
    require_array("endings.truncated", endings.truncated, bool, rows)
    require_array("endings.known", endings.known, bool, rows)
    require(np.shape(endings.outcome) == rows, f"endings.outcome must have the shape {rows}")
    require_batch("endings.final_ob", endings.final_ob, env.ob_space, *rows)
    require((np.diff(endings.slots) > 0).all(), "endings.slots must be ascending")
    require(
        np.isin(endings.slots, np.flatnonzero(first)).all(),
        "get_endings lists a slot that does not show first",
    )
    require(
        not (endings.truncated & ~endings.known).any(),
        "an ending that is not known must not be marked truncated",
    )
    require(
        (np.isnan(endings.outcome) | np.isin(endings.outcome, (-1, 0, 1))).all(),
        "endings.outcome must be +1, 0, -1 or NaN",
    )

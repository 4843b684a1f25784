"""The lane operations for blocks of one world, where a pack is 0 and flags are a bool."""

import math
from types import ModuleType
from typing import Any

import numpy as np

from gym3x.types_np import Array


def packs(count: int) -> range:
    return range(1)


def lanes(members: int) -> range:
    return range(members & 1)


def lane_set(flag: bool, at: int) -> int:
    return 1 if flag else 0


def within(members: int, at: int) -> bool:
    return members & 1 != 0


def where(flag: bool, if_true: float, if_false: float) -> float:
    return float(if_true) if flag else float(if_false)


def one_if(flag: bool) -> float:
    return 1.0 if flag else 0.0


def minimum(a: float, b: float) -> float:
    return a if a < b else b  # as `lanes_llvm` has it, for NaN and -0.0 too


def maximum(a: float, b: float) -> float:
    return a if a > b else b


def clip(value: float, low: float, high: float) -> float:
    return minimum(maximum(value, low), high)


def as_rows(a: float, b: float, c: float, d: float, limit: float) -> Any:
    return _narrow(a, limit), _narrow(b, limit), _narrow(c, limit), _narrow(d, limit)


def _narrow(value: Any, limit: Any) -> float:
    single: Any = np.float32
    return clip(single(value), -single(limit), single(limit))


def put_rows(out: Array, row: Any, at: int, members: int, start: int, stride: int) -> None:
    if members & 1:
        out[start], out[start + 1], out[start + 2], out[start + 3] = row


def outgrows_cache(array: Array) -> bool:
    return False


def fetch_ahead(array: Array, part: int, parts: int) -> None:
    pass


_numpy = ModuleType("numpy")
vars(_numpy).update(vars(np), minimum=minimum, maximum=maximum, sqrt=math.sqrt)
vars(_numpy).update(isfinite=math.isfinite, isnan=math.isnan)  # CUDA has no form of NumPy's
_OPERATIONS = (
    packs, lanes, lane_set, within, where, one_if, clip, as_rows, put_rows, outgrows_cache,
    fetch_ahead,
)  # fmt: skip
STAND_INS = {"LANES": 1, "np": _numpy} | {function.__name__: function for function in _OPERATIONS}

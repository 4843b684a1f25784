"""More arithmetic on packs: `==`, `np.minimum`, `np.maximum`, `clip` and `one_if`.

Import this module before compiling a kernel that uses them. None of them is meant for NaN.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir

from gym3x.games.kit.lanes import PACK, Floats
from gym3x.games.kit.lanes_llvm import flags
from gym3x.games.kit.lowering import define, floats


def clip(values: Floats, low: Floats, high: Floats) -> Floats:
    return np.minimum(np.maximum(values, low), high)


def one_if(condition: Any) -> Floats:
    """1.0 in the lanes where `condition` holds, and 0.0 in the others."""
    return np.where(condition, 1.0, 0.0)


@define(operator.eq, flags, floats, floats)
def _equal(builder: Any, a: Any, b: Any) -> Any:
    return builder.fcmp_ordered("==", a, b)


@define(np.minimum, floats, floats, floats)
def _minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@define(np.maximum, floats, floats, floats)
def _maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@define(clip, floats, floats, floats, floats)
def _clip(builder: Any, values: Any, low: Any, high: Any) -> Any:
    return _minimum(builder, _maximum(builder, values, low), high)


@define(one_if, floats, flags)
def _one_if(builder: Any, condition: Any) -> Any:
    vector = ir.VectorType(ir.DoubleType(), PACK)
    return builder.select(condition, vector([1.0] * PACK), vector([0.0] * PACK))

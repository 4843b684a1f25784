"""Whole records at once. Numba's own assignment takes minutes to compile for a large one."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from gym3x.compiling.jit import Record
from gym3x.compiling.translating import keep_as_it_is


def copy_record(target: Record, source: Record) -> None:
    """`source` has the fields of `target`, or its first ones."""
    for name in source.dtype.names:
        target[name] = source[name]


def clear_record(target: Record) -> None:
    copy_record(target, np.zeros((), target.dtype)[()])


keep_as_it_is(copy_record)
keep_as_it_is(clear_record)
type_callable(copy_record)(lambda context: lambda target, source: types.none)
type_callable(clear_record)(lambda context: lambda target: types.none)


@lower_builtin(copy_record, types.Record, types.Record)  # type: ignore[untyped-decorator]
@lower_builtin(clear_record, types.Record)  # type: ignore[untyped-decorator]
def _lower(context: Any, builder: Any, sig: Any, values: Any) -> Any:
    size = sig.args[-1].size
    width = math.gcd(size, sig.args[0].size, 8)  # the elements of an array are aligned to this
    word = ir.IntType(8 * width)
    target, *source = (builder.bitcast(value, word.as_pointer()) for value in values)
    with cgutils.for_range(builder, cgutils.intp_t(size // width)) as loop:
        value = builder.load(builder.gep(source[0], [loop.index])) if source else word(0)
        builder.store(value, builder.gep(target, [loop.index]))
    return context.get_dummy_value()

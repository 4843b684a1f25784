"""Operations on `row[index]`, an int64, that other threads see whole and in order.

The bodies are what runs with `NUMBA_DISABLE_JIT=1`, where a game has one thread.
"""

import ctypes
import sys
from typing import Any

from llvmlite import ir
from numba import types

from gym3x.compiling.lowering import define
from gym3x.types_np import Array


def load(row: Array, index: int) -> int:
    return int(row[index])


def store(row: Array, index: int, value: int) -> None:
    row[index] = value


def add(row: Array, index: int, value: int) -> int:
    """Add, and return what was there before."""
    row[index] += value
    return int(row[index]) - value


def call(address: int) -> None:
    """Call a C function that takes nothing. By address, so that cached code needs no linking."""
    ctypes.CFUNCTYPE(ctypes.c_int)(int(address))()


def yield_function() -> int | None:
    """The address of the system's function that offers this core to another thread."""
    if sys.platform == "win32":
        function = ctypes.windll.kernel32.SwitchToThread
    else:
        function = ctypes.CDLL(None).sched_yield
    return ctypes.cast(function, ctypes.c_void_p).value


@define(load, types.int64, types.Array, types.int64)
def _load(builder: Any, row: Any, index: Any) -> Any:
    return builder.load_atomic(builder.gep(row, [index]), "acquire", 8)


@define(store, types.none, types.Array, types.int64, types.int64)
def _store(builder: Any, row: Any, index: Any, value: Any) -> None:
    builder.store_atomic(value, builder.gep(row, [index]), "release", 8)


@define(add, types.int64, types.Array, types.int64, types.int64)
def _add(builder: Any, row: Any, index: Any, value: Any) -> Any:
    return builder.atomic_rmw("add", builder.gep(row, [index]), value, "acq_rel")


@define(call, types.none, types.int64)
def _call(builder: Any, address: Any) -> None:
    builder.call(builder.inttoptr(address, ir.FunctionType(ir.IntType(32), []).as_pointer()), [])

"""Memory that kernels know by its address."""

import ctypes
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from gym3x.compiling.lowering import define
from gym3x.compiling.translating import keep_as_it_is
from gym3x.types_np import Array


def array_at(address: int, size: int, dtype: Any) -> Array:
    """A flat array over memory that somebody else keeps alive.

    Compiled, `numba.carray` would need the reference counting that kernels go without.
    """
    array: Array = numba.carray(ctypes.c_void_p(int(address)), int(size), dtype)
    return array


keep_as_it_is(array_at)


@type_callable(array_at)  # type: ignore[untyped-decorator]
def _type(context: Any) -> Any:
    return lambda address, size, dtype: types.Array(dtype.dtype, 1, "C")


@lower_builtin(array_at, types.Integer, types.Integer, types.DTypeSpec)  # type: ignore[untyped-decorator]
def _lower(context: Any, builder: Any, sig: Any, values: Any) -> Any:
    element = context.get_data_type(sig.return_type.dtype)
    data, size = builder.inttoptr(values[0], element.as_pointer()), values[1]
    step = context.get_constant(types.intp, context.get_abi_sizeof(element))
    array = context.make_array(sig.return_type)(context, builder)
    context.populate_array(
        array, data=data, shape=[size], strides=[step], itemsize=step, meminfo=None
    )
    return array._getvalue()


def prefetch(address: int) -> None:
    """Only a hint, so any address will do."""


@define(prefetch, types.none, types.int64)
def _emit_prefetch(builder: Any, address: Any) -> None:
    pointer = builder.inttoptr(address, cgutils.voidptr_t)
    options = 0, 2, 1  # to read, into the second level, as data
    kind = ir.FunctionType(ir.VoidType(), [pointer.type, *[cgutils.int32_t] * 3])
    function = builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], kind)
    builder.call(function, [pointer, *map(cgutils.int32_t, options)])

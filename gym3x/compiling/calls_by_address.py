"""Kernels that call others by address, so that an engine and its games compile apart."""

from collections.abc import Callable
from typing import Any, cast

import numba
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from gym3x.compiling.jit import COMPILED, Record

_interpreted: dict[int, Callable[[Any], None]] = {}


def address_of(kernel: Callable[[Any], None], example: Record) -> int:
    """Compile a kernel that takes one record and returns nothing, for `call_at`.

    It reads whatever record it is given as one like `example`.
    """
    if not COMPILED:
        address = hash((kernel, example.dtype))
        _interpreted[address] = lambda record: kernel(record.view(example.dtype))
        return address
    signature = (numba.typeof(example),)
    cast(Any, kernel).compile(signature)
    result = cast(Any, kernel).overloads[signature]
    if result.signature.return_type != types.none:
        raise TypeError(f"{kernel.__name__} must return nothing")
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def call_at(address: int, record: Record) -> None:
    """Call a kernel that was compiled apart from the caller. What it raises is passed on."""
    _interpreted[address](record)


@type_callable(call_at)  # type: ignore[untyped-decorator]
def _type_call(context: Any) -> Any:
    return lambda address, record: types.none


@lower_builtin(call_at, types.int64, types.Record)  # type: ignore[untyped-decorator]
def _lower_call(context: Any, builder: Any, sig: Any, values: Any) -> Any:
    convention, parameters = context.call_conv, sig.args[1:]
    pointer = convention.get_function_type(types.none, parameters).as_pointer()
    callee = builder.inttoptr(values[0], pointer)
    status, _ = convention.call_function(builder, callee, types.none, parameters, values[1:])
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return context.get_dummy_value()

"""Keep compiles short: helpers that compile once, and kernels that call others by address."""

import inspect
from collections.abc import Callable
from typing import Any, cast

import numba
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from gym3x.compiling.jit import _OPTIONS, COMPILED, Function, Record

_ANNOTATED = {int: types.int64, float: types.float64, bool: types.boolean}
_interpreted: dict[int, Callable[[Any], None]] = {}


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, for the number types in its annotations.

    Left alone, Numba compiles it again for each constant and each integer width that it is given.
    """
    if not COMPILED:
        return function
    dispatcher = numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)
    parameters = inspect.signature(function, eval_str=True).parameters
    declared = {name: _ANNOTATED.get(value.annotation) for name, value in parameters.items()}
    template_for = dispatcher.get_call_template

    def template_as_declared(given: Any, keywords: Any) -> Any:
        given = [declared[name] or types.unliteral(kind) for name, kind in zip(declared, given)]
        keywords = {name: declared[name] or kind for name, kind in keywords.items()}
        return template_for(tuple(given), keywords)

    dispatcher.get_call_template = template_as_declared
    return cast(Function, dispatcher)


def merged(function: Function) -> Function:
    """Paste a function into its callers. Only so can it return a view, as nothing is counted."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def address_of(kernel: Callable[[Any], None], example: Record) -> int:
    """Compile a kernel that takes one record and returns nothing, for `call_at`."""
    if not COMPILED:
        _interpreted[id(kernel)] = kernel
        return id(kernel)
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

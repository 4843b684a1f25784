"""Kernels that call others by address, so that an engine and its games compile apart."""

import threading
from collections.abc import Callable
from typing import Any, cast

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from gym3x.compiling.jit import COMPILED, Record

_interpreted: dict[int, Callable[[Any], None]] = {}
_bound: dict[int, tuple[Any, Any]] = {}  # by thread, when nothing is compiled
_BOUND = (types.int64,) * 4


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


def _status_of_call(context: Any, builder: Any, sig: Any, values: Any) -> Any:
    convention, parameters = context.call_conv, sig.args[1:]
    pointer = convention.get_function_type(types.none, parameters).as_pointer()
    callee = builder.inttoptr(values[0], pointer)
    return convention.call_function(builder, callee, types.none, parameters, values[1:])[0]


@lower_builtin(call_at, types.int64, types.Record)  # type: ignore[untyped-decorator]
def _lower_call(context: Any, builder: Any, sig: Any, values: Any) -> Any:
    status = _status_of_call(context, builder, sig, values)
    with cgutils.if_unlikely(builder, status.is_error):
        context.call_conv.return_status_propagate(builder, status)
    return context.get_dummy_value()


def bind(function: Callable[[int, int, Any], None], arguments: tuple[Any, ...]) -> tuple[int, int]:
    """The addresses of a helper and of its last argument, for `call_bound` on any thread.

    They last until the caller of `bind` returns.
    """
    _bound[threading.get_ident()] = function, arguments
    return threading.get_ident(), 0


def call_bound(code: int, data: int, start: int, stop: int) -> None:
    """`function(start, stop, arguments)`. What it raises is passed on."""
    function, arguments = _bound[code]
    function(start, stop, arguments)


def try_bound(code: int, data: int, start: int, stop: int) -> bool:
    """`call_bound`, which returns whether it worked."""
    try:
        call_bound(code, data, start, stop)
    except Exception:
        return False
    return True


@type_callable(bind)  # type: ignore[untyped-decorator]
def _type_bind(context: Any) -> Any:
    return lambda function, arguments: types.UniTuple(types.int64, 2)


@lower_builtin(bind, types.Dispatcher, types.BaseTuple)  # type: ignore[untyped-decorator]
def _lower_bind(context: Any, builder: Any, sig: Any, values: Any) -> Any:
    function, arguments = sig.args
    parameters = types.int64, types.int64, arguments
    call = context.get_function(
        function, function.get_call_type(context.typing_context, parameters, {})
    )
    convention, module = context.call_conv, builder.module
    kind = convention.get_function_type(types.none, _BOUND[1:])
    entry = ir.Function(module, kind, module.get_unique_name("bound"))
    entry.linkage, inside = "internal", ir.IRBuilder(entry.append_basic_block())
    data, start, stop = convention.decode_arguments(inside, _BOUND[1:], entry)
    call(inside, [start, stop, inside.load(inside.inttoptr(data, values[1].type.as_pointer()))])
    convention.return_native_none(inside)
    pointers = entry, cgutils.alloca_once_value(builder, values[1])
    return cgutils.pack_array(builder, [builder.ptrtoint(p, cgutils.intp_t) for p in pointers])


@type_callable(call_bound)  # type: ignore[untyped-decorator]
def _type_call_bound(context: Any) -> Any:
    return lambda code, data, start, stop: types.none(*_BOUND)


@type_callable(try_bound)  # type: ignore[untyped-decorator]
def _type_try_bound(context: Any) -> Any:
    return lambda code, data, start, stop: types.boolean(*_BOUND)


lower_builtin(call_bound, *_BOUND)(_lower_call)


@lower_builtin(try_bound, *_BOUND)  # type: ignore[untyped-decorator]
def _lower_try(context: Any, builder: Any, sig: Any, values: Any) -> Any:
    return builder.not_(_status_of_call(context, builder, sig, values).is_error)

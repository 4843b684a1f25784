"""The decorators that compile game code, so that Numba's options stand in one place."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba import types

from gym3x.compiling.cache import add_cache
from gym3x.compiling.extended_records import as_annotated
from gym3x.compiling.frozen import Frozen
from gym3x.compiling.helpers import HelperPipeline

Function = TypeVar("Function", bound=Callable[..., Any])
Record = Any
"""One element of a record array, read as `disc.x`."""

COMPILED = not numba.config.DISABLE_JIT

_OPTIONS = {
    "error_model": "numpy",  # 0/0 is NaN, not an exception; fastmath stays off for exact replays
    "no_cfunc_wrapper": True,
    "_nrt": False,  # no allocation, and so no reference counting
}
_ANNOTATED = {int: types.int64, float: types.float64, bool: types.boolean}


def inlined(function: Function) -> Function:
    """Compile a helper that only kernels call, and merge it into each of them."""
    return _for_kernels(function, lambda name, kind: kind, forceinline=True)


def outlined(function: Function) -> Function:
    """Compile a large helper once, where a kernel calls it in several places. Pass it little."""
    return _for_kernels(function, lambda name, kind: kind, forceinline=False)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, for the number types in its annotations.

    Left alone, Numba compiles it again for each integer width that it is given.
    """
    parameters = inspect.signature(function, eval_str=True).parameters

    def declared(name: str, kind: Any) -> Any:
        annotation = parameters[name].annotation
        return _ANNOTATED.get(annotation) or as_annotated(annotation, kind)

    return _for_kernels(function, declared)


def _for_kernels(
    function: Function, declared: Callable[[str, Any], Any], **options: Any
) -> Function:
    """`declared(name, given)` is the type to compile a parameter for. Constants count as plain."""
    if not COMPILED:
        return function
    options |= {"no_cpython_wrapper": True, "pipeline_class": HelperPipeline, **_OPTIONS}
    dispatcher = numba.njit(**options)(function)
    names, template_for = function.__code__.co_varnames, dispatcher.get_call_template

    def template_as_declared(given: Any, keywords: Any) -> Any:
        given = [declared(name, types.unliteral(kind)) for name, kind in zip(names, given)]
        keywords = {name: declared(name, types.unliteral(kind)) for name, kind in keywords.items()}
        return template_for(tuple(given), keywords)

    dispatcher.get_call_template = template_as_declared
    return cast(Function, dispatcher)


def merged(function: Function) -> Function:
    """Paste a function into its callers. Only so can it return a view, as nothing is counted."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def kernel(function: Function, title: str | None = None) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk.

    The globals and closure variables that it reads keep the values of its first call. `title`
    is what a first compile calls it.
    """
    if not COMPILED:
        return function
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    add_cache(dispatcher, title)
    return cast(Function, dispatcher)


def digest_of(function: Callable[..., Any], *kinds: Any) -> str | None:
    """What names a function's machine code for these Numba types, if all of it can be described."""
    frozen = Frozen(cast(Any, function), kinds, numba.core.registry.cpu_target.typing_context)
    return None if frozen.unknown else frozen.digest


def specialise(function: Function, *example: Any) -> Function:
    """Compile a kernel for arguments like these, as a function that does not check their types.

    Checking takes longer than a small step. Later arguments must match in dtype and dimensions.
    """
    if not COMPILED:
        return function
    return cast(Function, cast(Any, function).compile(tuple(map(numba.typeof, example))))

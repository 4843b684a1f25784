"""Give a Python function a compiled form that is written in LLVM instructions."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core.imputils import lower_builtin
from numba.core.typing.templates import AbstractTemplate, infer_global, signature

Emit = Callable[..., Any]


class VectorType(types.Type):  # type: ignore[misc]
    """A value that lives in vector registers; its name says which."""


floats = VectorType("floats")


def define(function: Any, result: Any, *parameters: Any) -> Callable[[Emit], Emit]:
    """Compile `function`, for these Numba types, with `emit(builder, *arguments)`.

    A number may stand for `floats`, a bool or any number. A flat array arrives as a pointer.
    """
    is_ours = getattr(function, "__module__", "").startswith("gym3x.")

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, given: Any, keywords: Any) -> Any:
            if len(given) != len(parameters) or not all(map(_fits, given, parameters)):
                return None
            if not (is_ours or any(isinstance(kind, VectorType) for kind in given)):
                return None  # arithmetic on plain numbers is Numba's
            kinds = [g if p is types.Array else p for g, p in zip(given, parameters)]
            return signature(result, *kinds)

    def register(emit: Emit) -> Emit:
        def lower(context: Any, builder: Any, sig: Any, values: Any) -> Any:
            arguments = [
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(sig.args, values)
            ]
            emitted = emit(builder, *arguments)
            return context.get_dummy_value() if result is types.none else emitted

        infer_global(function, types.Function(Template))
        lower_builtin(function, *parameters)(lower)
        return emit

    return register


def _fits(given: Any, wanted: Any) -> bool:
    if wanted is types.Array:
        return isinstance(given, types.Array) and given.ndim == 1 and given.layout == "C"
    takes_numbers = wanted == floats or isinstance(wanted, (types.Number, types.Boolean))
    return bool(given == wanted or (takes_numbers and isinstance(given, types.Number)))

"""What Numba freezes into a kernel: its code, and every value and function that the code names.

Source files do not settle that. One file makes many closures and lambdas, and a global may come
from the command line or be set by another module.
"""

import dis
import enum
import functools
import hashlib
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import types
from numba.extending import is_jitted

# The cache's key has their versions, so their functions and classes are known by name.
_LIBRARIES = {"numpy", "numba", "llvmlite", *sys.stdlib_module_names}
_SCALARS = (type(None), type(...), bool, int, float, complex, str, bytes)
_compiled_from: "weakref.WeakKeyDictionary[Any, str]" = weakref.WeakKeyDictionary()


class Frozen:
    """The present values of all that a kernel would freeze, for arguments of these Numba types.

    Attributes:
        digest: the same in every process in which those values are.
        unknown: the types of any values that cannot be described, which make `digest` unsafe.
    """

    def __init__(self, kernel: FunctionType, arguments: tuple[Any, ...], typing_context: Any):
        self.unknown: list[str] = []
        self._typing_context = typing_context
        self._digests: dict[Any, str] = {}
        self._helpers: list[Any] = []  # each after those that it calls
        self._modules_open: set[ModuleType] = set()
        self.digest = _hash(self._describe((kernel, arguments), ()))

    def refresh_helpers(self) -> None:
        """Drop machine code that helpers were given while their values were different.

        Numba compiles a helper once in a process, and would link that code into this kernel.
        """
        for helper in self._helpers:
            if _compiled_from.get(helper) != self._digests[helper]:
                _compiled_from[helper] = self._digests[helper]
                if is_jitted(helper):
                    helper.recompile()
                for template in self._overloads_of(helper):
                    template._impl_cache.clear()

    def _describe(self, value: Any, names: tuple[str, ...]) -> Any:
        """Plain data with an exact `repr`. `names` are those that code may look up in a module."""

        def describe(part: Any) -> Any:
            return self._describe(part, names)

        kind = type(value).__name__
        match value:
            case enum.Enum():
                return kind, value.name, describe(value.value)
            case np.ndarray() | np.generic() if not value.dtype.hasobject:
                return kind, _describe_array(np.asarray(value))
            case _ if isinstance(value, _SCALARS):
                return value
            case tuple() | list():
                return kind, getattr(value, "_fields", ()), [*map(describe, value)]
            case set() | frozenset():
                return kind, sorted(map(repr, map(describe, value)))
            case dict():
                return kind, describe([*value.items()])
            case range() | slice() | np.dtype():
                return repr(value)
            case CodeType():
                return _describe_code(value), describe(value.co_consts)
            case ModuleType():
                return value.__name__, self._describe_attributes(value, names)
            case types.Type():
                return kind, describe(value.key)
            case weakref.ref():
                return describe(value())
            case _ if is_jitted(value):
                return self._digest_once(value, self._describe_dispatcher)
            case _ if kind == "_Intrinsic":
                return describe(vars(value)["__wrapped__"])
            case _ if (name := library_name(value)) is not None:
                return name
            case FunctionType():
                return self._digest_once(value, self._describe_function)
            case enum.EnumMeta():
                return describe({**value.__members__})
            case type() if issubclass(value, tuple):
                return value.__qualname__, getattr(value, "_fields", ())
            case type() if issubclass(value, Exception) and _is_importable(value):
                return value.__module__, value.__qualname__
        self.unknown.append(getattr(value, "__name__", kind))
        return kind

    def _describe_attributes(self, module: ModuleType, names: tuple[str, ...]) -> Any:
        if module.__name__.partition(".")[0] in _LIBRARIES or module in self._modules_open:
            return None
        self._modules_open.add(module)
        used = {name: getattr(module, name) for name in names if hasattr(module, name)}
        description = self._describe(used, names)
        self._modules_open.discard(module)
        return description

    def _digest_once(self, function: Any, describe: Callable[[Any], Any]) -> str:
        if function not in self._digests:
            self._digests[function] = f"caller {len(self._digests)}"  # if it proves recursive
            modules_open, self._modules_open = self._modules_open, set()
            self._digests[function] = _hash(describe(function))
            self._modules_open = modules_open
            self._helpers.append(function)
        return self._digests[function]

    def _describe_dispatcher(self, dispatcher: Any) -> Any:
        signatures = [] if dispatcher._can_compile else dispatcher.nopython_signatures
        fixed = [(signature.return_type, signature.args) for signature in signatures]
        options = dispatcher.targetoptions, dispatcher.locals, fixed, _lines_of(dispatcher)
        return self._describe((dispatcher.py_func, options), ())

    def _describe_function(self, function: FunctionType) -> Any:
        global_names, names = names_in(function.__code__)
        scope = function.__globals__
        parts = (
            function.__code__,
            {name: scope[name] for name in global_names if name in scope},
            [*cell_contents(function)],
            function.__defaults__,
            function.__kwdefaults__,
            # `helper` compiles for the number types that the annotations name.
            [getattr(kind, "__name__", str(kind)) for kind in function.__annotations__.values()],
            [(form._overload_func, form._jit_options) for form in self._overloads_of(function)],
        )
        return self._describe(parts, names)

    def _overloads_of(self, function: Any) -> list[Any]:
        """The compiled forms that `overload` or `register_jitable` gave a plain function."""
        if not is_jitted(function):
            with suppress(ValueError):  # it has none
                templates = self._typing_context.resolve_value_type(function).templates
                return [template for template in templates if hasattr(template, "_overload_func")]
        return []


@functools.lru_cache(maxsize=4096)
def names_in(code: CodeType) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The globals that some code and its inner functions read, and all the names that they use."""
    global_names = {op.argval for op in dis.get_instructions(code) if op.opname == "LOAD_GLOBAL"}
    names = set(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            inner_globals, inner_names = names_in(constant)
            global_names.update(inner_globals)
            names.update(inner_names)
    return tuple(sorted(global_names)), tuple(sorted(names))


def _lines_of(dispatcher: Any) -> Any:
    """Where a function stands, if that is compiled into the tracebacks of its checks."""
    code = dispatcher.py_func.__code__
    return dispatcher.targetoptions.get("boundscheck") and (code.co_filename, [*code.co_lines()])


def cell_contents(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # not yet assigned, which Numba will report
            yield cell.cell_contents


def _describe_code(code: CodeType) -> Any:
    return code.co_code, code.co_names, code.co_varnames, code.co_freevars, code.co_argcount


def _describe_array(array: np.ndarray[Any, Any]) -> Any:
    """Field by field, since the padding between a record's fields holds anything."""
    fields = array.dtype.names
    values = [_describe_array(array[name]) for name in fields] if fields else array.tobytes()
    return repr(array.dtype), array.shape, array.strides, values


def library_name(value: Any) -> str | None:
    """The full name of a function or class of `_LIBRARIES`."""
    if isinstance(value, FunctionType):
        module = value.__globals__.get("__name__", "")
    else:
        module = getattr(value, "__module__", None) or type(value).__module__
    is_known = module.partition(".")[0] in _LIBRARIES and hasattr(value, "__name__")
    return f"{module}.{value.__name__}" if is_known else None


def _is_importable(kind: type) -> bool:
    """Any other class comes back from the cache as a copy, which `except` would not match."""
    return kind.__module__ != "__main__" and "<locals>" not in kind.__qualname__


def _hash(description: Any) -> str:
    return hashlib.sha256(repr(description).encode()).hexdigest()

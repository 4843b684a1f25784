"""Compile a function and all that it calls, as copies, so that the originals stay as they are.

A user's plain functions become compiled ones this way, and a game's helpers become a GPU's.
"""

from collections.abc import Callable, Mapping
from types import BuiltinFunctionType, CellType, FunctionType, ModuleType
from typing import Any

from numba.extending import is_jitted

from gym3x.compiling.frozen import library_name, names_in

Compile = Callable[[FunctionType, Any], Any]
_built_in: set[Callable[..., Any]] = set()


def keep_as_it_is(function: Callable[..., Any]) -> None:
    """For a function whose compiled form is not its body."""
    _built_in.add(function)


class Translation:
    """Call it with a function to get that function's copy.

    Args:
        compile_: is given each copy, and the function that it was made from.
        stand_ins: by name, what replaces a global of gym3x's own functions.
        swaps: what replaces a built-in function, in anybody's code.
        copies_compiled: whether a function that Numba compiles already is copied too.
    """

    def __init__(
        self,
        compile_: Compile,
        stand_ins: Mapping[str, Any],
        copies_compiled: bool,
        swaps: Mapping[Any, Any] | None = None,
    ) -> None:
        self._compile, self._stand_ins = compile_, stand_ins
        self._copies_compiled, self._swaps = copies_compiled, swaps or {}
        self._copies: dict[FunctionType, Any] = {}

    def __call__(self, value: Any, names: tuple[str, ...] = ()) -> Any:
        """`names` are those that code may look up, if `value` is a module."""
        if isinstance(value, BuiltinFunctionType):
            return self._swaps.get(value, value)
        if isinstance(value, ModuleType):
            return self._module(value, names)
        function = value.py_func if self._copies_compiled and is_jitted(value) else value
        if isinstance(function, FunctionType) and not (
            library_name(function) or value in _built_in
        ):
            return self._copies.get(function) or self._copy(function, value)
        return value

    def _module(self, module: ModuleType, names: tuple[str, ...]) -> ModuleType:
        own = vars(module)
        used = {
            name: self(own[name], tuple(other for other in names if other != name))
            for name in names
            if name in own
        }
        if all(own[name] is value for name, value in used.items()):
            return module
        vars(copy := ModuleType(module.__name__)).update(own | used)
        return copy

    def _copy(self, function: FunctionType, original: Any) -> Any:
        scope, old_cells = dict(function.__globals__), function.__closure__ or ()
        cells = tuple(CellType() for _ in old_cells)
        copy = FunctionType(function.__code__, scope, None, function.__defaults__, cells)
        copy.__kwdefaults__ = function.__kwdefaults__
        self._copies[function] = compiled = self._compile(copy, original)  # it may call itself
        global_names, names = names_in(function.__code__)
        if function.__module__.startswith("gym3x."):
            scope.update(self._stand_ins)
        scope.update({name: self(scope[name], names) for name in global_names if name in scope})
        for cell, old in zip(cells, old_cells):
            cell.cell_contents = self(old.cell_contents, names)
        return compiled

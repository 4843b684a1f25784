"""Compile a user's plain functions, so that their mistakes point at their own lines."""

import dis
import linecache
import math
import random
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
from numba.core import compiler, compiler_machinery, errors, lowering, typed_passes
from numba.extending import overload

from gym3x.compiling import sines
from gym3x.compiling.jit import COMPILED, Function
from gym3x.compiling.translating import Translation

_failures: list[tuple[FunctionType, Exception]] = []  # the innermost function comes first
_NOISE = re.compile(r"\x1b\[\d+m|Failed in \w+ mode pipeline.*\n|<built-in function |>(?=\))")


class CompileError(TypeError):
    """Numba cannot compile a line of a game."""


def compiler_of_plain_code() -> Callable[[Function], Function]:
    """A function that compiles plain ones, and those that they call, as they are now.

    As in Python, a bad index or a division by zero raises.
    """
    if not COMPILED:
        return lambda function: function
    swaps = {math.sin: sines.sin, math.cos: sines.cos}
    return Translation(compile_checked, {}, copies_compiled=False, swaps=swaps)


@contextmanager
def short_errors(otherwise: str) -> Iterator[None]:
    """Around a compile. `otherwise` is the message if the user's functions compile, one by one."""
    _failures.clear()
    try:
        yield
    except Exception as error:
        if _failures:
            raise CompileError(_describe(*_failures[0])) from None
        if isinstance(error, errors.TypingError):
            raise CompileError(otherwise) from None
        raise


@overload(float, target="generic", strict=False)  # type: ignore[untyped-decorator]
def _float_of_bool(flag: Any) -> Any:
    """Numba lacks it, and it is how many rewards are written."""
    return (lambda flag: 1.0 if flag else 0.0) if isinstance(flag, numba.types.Boolean) else None


@contextmanager
def noting_failures(function: FunctionType) -> Iterator[None]:
    """Around one function's compile, for `short_errors`."""
    try:
        yield
    except Exception as error:
        _failures.append((function, error))
        raise


def is_checked(function: Any) -> bool:
    """Whether `compile_checked` made it."""
    return bool(getattr(function, "targetoptions", {}).get("boundscheck"))


def compile_checked(function: FunctionType, original: Any) -> Any:
    _refuse_other_randomness(function, function.__code__)
    return numba.njit(
        function,
        pipeline_class=_Pipeline,
        boundscheck=True,
        error_model="python",
        forceinline=True,
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
        _nrt=True,
    )


def _refuse_other_randomness(function: FunctionType, code: CodeType) -> None:
    """Compiled, it would draw from a generator of each thread, which no seed reaches."""
    value = None
    for line, op in _by_line(code):
        if op.opname == "LOAD_GLOBAL":
            value = function.__globals__.get(op.argval)
        elif op.opname in ("LOAD_ATTR", "LOAD_METHOD") and isinstance(value, ModuleType):
            value = getattr(value, op.argval, None)
        else:
            if isinstance(op.argval, CodeType):
                _refuse_other_randomness(function, op.argval)
            value = None
        source = type(getattr(value, "__self__", value)).__module__
        if source == random.__name__ or source.startswith("numpy.random"):
            raise CompileError(
                f"{_place(code.co_filename, line, function)}\nNo seed or saved state would fix "
                "this draw. Use the world's own stream, as in kit.uniform(world)."
            )


def _by_line(code: CodeType) -> Iterator[tuple[int, dis.Instruction]]:
    line, starts = code.co_firstlineno, dict(dis.findlinestarts(code))
    for op in dis.get_instructions(code):
        line = starts.get(op.offset) or line
        yield line, op


def _describe(function: FunctionType, error: Exception) -> str:
    code, text = function.__code__, _NOISE.sub("", str(error)).strip()
    loc = getattr(error, "loc", None)
    if isinstance(error, KeyError):  # a field, or on a GPU a ufunc; Numba does not say where
        name = getattr(error.args[0], "__name__", error.args[0])
        uses = (at for at, op in _by_line(code) if op.argval == name)
        kind = "field or key" if name is error.args[0] else "GPU form of NumPy's"
        line, text = next(uses, code.co_firstlineno), f"There is no {kind} {name!r}"
    elif loc is not None and loc.filename == code.co_filename:
        line = loc.line
    else:
        found = re.search(rf'{re.escape(code.co_filename)}(?:", line | \()(\d+)', text)
        line = int(found[1]) if found else code.co_firstlineno
    call = re.search(r">>> (.*)", text)  # follows "No implementation of ..."
    reason = f"There is no compiled form of {call[1]}" if call else text.partition("\n")[0]
    reason = re.sub(r"Record\(.*?;(?:True|False)\)", "the record", reason)
    return f"{_place(code.co_filename, line, function)}\nNumba cannot compile this. {reason[:300]}"


def _place(file: str, line: int, function: FunctionType) -> str:
    text = linecache.getline(file, line).strip()
    return f'in {function.__name__}, at File "{file}", line {line}:\n    {text}'


class _Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    def compile_extra(self, function: FunctionType) -> Any:
        with noting_failures(function):
            return super().compile_extra(function)

    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.passes = [
            (_LoweringPass if step is typed_passes.NativeLowering else step, description)
            for step, description in passes.passes
        ]
        return [passes]


class _Lowering(lowering.Lower):  # type: ignore[misc]
    """Gives each check that raises, such as an index's, a frame in the traceback at its line."""

    context: Any

    def pre_lower(self) -> None:
        convention = self.context.call_conv
        raise_in = convention.return_user_exc

        def raise_here(
            builder: Any, kind: Any, exc_args: Any = None, loc: Any = None, func_name: Any = None
        ) -> None:
            if builder is self.builder:
                loc, func_name = self.loc, self.func_ir.func_id.func_name
            raise_in(builder, kind, exc_args, loc, func_name)

        located = type(convention)(self.context)
        located.return_user_exc = raise_here
        kind, self.context = type(self.context), self.context.subtarget()
        self.context.__class__ = type(kind.__name__, (kind,), {"call_conv": located})
        super().pre_lower()


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _LoweringPass(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "gym3x_lowering_with_lines"
    lowering_class = _Lowering

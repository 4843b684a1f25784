"""A GPU's kernels compiled for the CPU, where a loop plays the threads."""

from collections.abc import Callable
from types import FunctionType
from typing import Any

from gym3x.compiling.gpu.one_lane import STAND_INS
from gym3x.compiling.jit import inlined, kernel, specialise
from gym3x.compiling.translating import Translation
from gym3x.compiling.users_code import compile_checked, is_checked


def for_cpu(
    function: Callable[..., None], arrays: Any, numbers: int, title: str
) -> Callable[[int, Any, tuple[int, ...]], None]:
    """`(threads, arrays, numbers)` calls `function(thread, arrays, numbers)` for each thread."""
    one_thread = Translation(_compile, STAND_INS, copies_compiled=True)(function)

    def all_threads(threads: int, arrays: Any, numbers: tuple[int, ...]) -> None:
        for thread in range(threads):
            one_thread(thread, arrays, numbers)

    return specialise(kernel(all_threads, title), 0, arrays, (0,) * numbers)


def _compile(function: FunctionType, original: Any) -> Any:
    return compile_checked(function, original) if is_checked(original) else inlined(function)

"""Machine code for an NVIDIA GPU, through numba-cuda's compiler. It needs no GPU.

`cuda.jit` cannot be told not to fuse multiply-adds, check indexes, or report an exception without
a debug build, so this drives the compiler underneath it.
"""

import hashlib
import importlib.metadata
import pickle
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FunctionType, SimpleNamespace
from typing import Any, NamedTuple, cast
from unittest.mock import patch

import numba
import numpy as np
from llvmlite import ir
from numba import cuda
from numba.core import cgutils
from numba.cuda import compiler, dispatcher, target, utils
from numba.cuda.core.base import BaseContext
from numba.cuda.core.callconv import CUDACallConv
from numba.cuda.core.compiler_lock import global_compiler_lock
from numba.cuda.descriptor import cuda_target

from gym3x.compiling import cache
from gym3x.compiling.gpu.one_lane import STAND_INS
from gym3x.compiling.jit import digest_of
from gym3x.compiling.progress import announce, one_line_for
from gym3x.compiling.sources import hash_sources
from gym3x.compiling.translating import Translation
from gym3x.compiling.users_code import is_checked, noting_failures

Capability = tuple[int, int]
_NVVM_OPTIONS = {"opt": 3, "fma": False}  # fused, a multiply-add would round once, not twice
_MOST_OVERLAP = 1024  # bytes
_RETURNED = 0, -2  # Numba's codes for a function that did not raise


class Program(NamedTuple):
    """A kernel whose parameters are 64-bit words: see `for_cuda`."""

    entry: str
    ptx: str
    cubin: bytes


def for_cuda(
    function: Callable[..., None], arrays: Any, numbers: int, title: str, capability: Capability
) -> Program:
    """A kernel `(flag, threads, arrays, numbers)` that calls `function(thread, arrays, numbers)`.

    A thread that raises writes 1 to the byte at the address `flag`.
    """
    kinds = tuple(map(numba.typeof, (0, 0, arrays, (0,) * numbers)))
    digest, folder = digest_of(function, *kinds), cache.cache_directory()
    versions = numba.__version__, np.__version__, importlib.metadata.version("numba-cuda")
    key = repr((digest, hash_sources(cast(Any, for_cuda)), capability, versions)).encode()
    path = folder / f"cuda-{hashlib.sha256(key).hexdigest()[:24]}.kernel"
    if digest and (entry := cache.read_entry(path)):
        return Program(*pickle.loads(entry))
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    with one_line_for(f"{title} on the GPU"), global_compiler_lock, _compiling_for(capability):
        announce(cache.where_it_goes(folder))
        program = _assemble(function, kinds, capability)
    if digest:
        cache.write_entry(path, pickle.dumps(tuple(program)))
    return program


def words_of(value: Any) -> list[int]:
    """How a kernel takes a whole number, an array, or a tuple of those."""
    if isinstance(value, tuple):
        return [word for part in value for word in words_of(part)]
    if isinstance(value, np.ndarray):
        return [0, 0, value.size, value.itemsize, value.ctypes.data, *value.shape, *value.strides]
    return [value]


def _assemble(function: Any, kinds: tuple[Any, ...], capability: Capability) -> Program:
    def device_function(copy: FunctionType, original: Any) -> Any:
        return _DeviceFunction(copy, {"device": True, "is_checked": is_checked(original)})

    one_thread = Translation(device_function, STAND_INS, copies_compiled=True)(function)

    def all_threads(flag: int, threads: int, arrays: Any, numbers: tuple[int, ...]) -> None:
        thread = cuda.grid(1)
        if thread < threads:
            one_thread(np.int64(thread), arrays, numbers)

    result = _compile(all_threads, kinds, is_entry=True)
    library, name = result.library, result.fndesc.llvm_func_name
    _flag_exceptions(entry := library.get_function(name))
    compiler.kernel_fixup(entry, debug=False)
    (ptx,) = library.get_asm_strs(cc=capability)
    (name,) = re.findall(r"\.entry (\w+)", ptx)
    return Program(name, ptx, bytes(library.get_cubin(cc=capability).code))


def _flag_exceptions(entry: Any) -> None:
    for block in entry.blocks:
        end = block.terminator
        if isinstance(end, ir.Ret) and getattr(end.operands[0], "constant", None) not in _RETURNED:
            builder, byte = ir.IRBuilder(block), ir.IntType(8)
            builder.position_before(end)
            builder.store(byte(1), builder.inttoptr(entry.args[1], byte.as_pointer()))


@contextmanager
def _compiling_for(capability: Capability) -> Iterator[None]:
    """numba-cuda asks the driver what to compile for, and turns bounds checks off."""
    card, checks = SimpleNamespace(compute_capability=capability), BaseContext.enable_boundscheck
    with (
        patch.object(dispatcher, "get_current_device", lambda: card),
        patch.object(target.CUDATargetContext, "enable_boundscheck", checks),
        # It also names this function, which NumPy 2.5 removed.
        patch.object(np, "row_stack", lambda arrays: np.vstack(arrays), create=True),
    ):
        from numba.cuda.np import arrayobj

        with patch.object(arrayobj, "maybe_copy_source", _on_the_stack(arrayobj.maybe_copy_source)):
            yield


def _on_the_stack(copy_if_overlapping: Callable[..., Any]) -> Callable[..., Any]:
    """`a[:] = b` allocates a copy of `b` in case the two overlap, which a GPU's thread cannot."""

    def copy_to_stack(context: Any, builder: Any, *rest: Any) -> Any:
        def allocate(builder: Any, size: Any) -> Any:
            with builder.if_then(builder.icmp_unsigned(">", size, size.type(_MOST_OVERLAP))):
                context.fndesc.call_conv.return_user_exc(builder, MemoryError, ())
            space = cgutils.alloca_once(builder, ir.IntType(64), _MOST_OVERLAP // 8)
            return builder.bitcast(space, cgutils.voidptr_t)

        own = context.subtarget()
        vars(own)["nrt"] = SimpleNamespace(allocate=allocate, free=lambda builder, space: None)
        return copy_if_overlapping(own, builder, *rest)

    return copy_to_stack


def _compile(function: Any, kinds: Any, is_entry: bool = False, is_checked: bool = False) -> Any:
    flags = compiler.CUDAFlags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.forceinline, flags.nvvm_options = not is_entry, _NVVM_OPTIONS
    flags.boundscheck, flags.error_model = is_checked, "python" if is_checked else "numpy"
    flags.compute_capability = dispatcher.get_current_device().compute_capability
    typing, lowering = cuda_target.typing_context, cuda_target.target_context
    with utils.numba_target_override():
        result = compiler.compile_extra(
            typing, lowering, function, kinds, None, flags, locals={}, abi_info={},
            pipeline_class=compiler.CUDACompiler, call_conv=CUDACallConv(lowering),
        )  # fmt: skip
    result.library.finalize()
    return result


class _DeviceFunction(dispatcher.CUDADispatcher):  # type: ignore[misc]
    def compile_device(self, args: Any, return_type: Any = None) -> Any:
        if args not in self.overloads:
            with self._compiling_counter, noting_failures(self.py_func):
                result = _compile(self.py_func, args, is_checked=self.targetoptions["is_checked"])
            self.overloads[args] = result
            libraries = [result.library]
            result.target_context.insert_user_function(result.entry_point, result.fndesc, libraries)
        return self.overloads[args]

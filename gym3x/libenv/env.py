"""An env in a shared library."""

import os
import threading
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gym3x.core.actions import action_checker
from gym3x.core.env import Env, Step
from gym3x.core.options import whole_number
from gym3x.libenv.library import library_file, open_library
from gym3x.libenv.options import INT32_MAX, PackedOptions
from gym3x.libenv.tensors import SharedTensors, pointer_to, read_space
from gym3x.system.buffers import aligned_zeros
from gym3x.types import Tree
from gym3x.types_np import Array


class CEnv(Env):
    """`num` slots of the library `lib{lib_name}.so` (or `.dylib`, or `{lib_name}.dll`).

    Both spaces are `DictType`s. `options` go to `libenv_make`. `c_func_defs` declares, in C, any
    further functions for `call_c_func`. With `reuse_arrays`, `observe` and `get_info` return the
    library's own buffers, which the next `act` overwrites.
    """

    def __init__(
        self,
        num: int,
        lib_dir: str | os.PathLike[str],
        lib_name: str = "env",
        c_func_defs: Sequence[str] | None = None,
        options: Mapping[str, Any] | None = None,
        reuse_arrays: bool = False,
    ) -> None:
        num = whole_number("num", num, 1, INT32_MAX)
        path = Path(lib_dir, library_file(lib_name)).absolute()
        # Subclasses written for gym3, Procgen's among them, use the name _ffi.
        self._ffi, self._c_lib = open_library(path, c_func_defs or ())
        packed = PackedOptions(self._ffi, options or {})
        self._c_env = self._c_lib.libenv_make(num, packed.struct)
        if self._c_env == self._ffi.NULL:
            raise ValueError(f"{path} refused to make {num} slots with the options {options}")
        # The finalizer holds what C points into, so none of it is freed before libenv_close. It
        # also runs at exit, which stops the library's threads before its globals are destroyed.
        lent: list[object] = [packed]
        self._lock = threading.Lock()
        self._release = weakref.finalize(
            self, _release, self._c_lib, self._c_env, self._lock, lent, os.getpid()
        )
        try:
            self._share_buffers(num, lent)
        except BaseException:
            self._release()
            raise
        self._check_tensors = action_checker(self.ac_space, num)
        self._reuse_arrays = reuse_arrays
        self._is_stale = True

    def _share_buffers(self, num: int, lent: list[object]) -> None:
        ffi = self._ffi
        spaces = [
            read_space(ffi, self._c_lib, self._c_env, which)
            for which in ("observation", "action", "info")
        ]
        super().__init__(spaces[0], spaces[1], num)
        ob, ac, info = (SharedTensors(ffi, space, num) for space in spaces)
        self._ob, self._ac, self._info = ob.arrays, ac.arrays, info.arrays
        self._rew = aligned_zeros((num,), np.float32)
        self._first = aligned_zeros((num,), bool)
        buffers = ffi.new("struct libenv_buffers *")
        buffers.ob, buffers.ac, buffers.info = ob.table, ac.table, info.table
        buffers.rew, buffers.first = pointer_to(ffi, self._rew), pointer_to(ffi, self._first)
        lent += [buffers, ob, ac, info, self._rew, self._first]
        self._call("libenv_set_buffers", buffers)

    def observe(self) -> Step:
        self._catch_up()
        ob = {name: self._hand_out(array) for name, array in self._ob.items()}
        return self._hand_out(self._rew), ob, self._hand_out(self._first)

    def act(self, ac: Tree) -> None:
        self._send(self._check_tensors(ac))

    def get_info(self) -> list[dict[str, Any]]:
        self._catch_up()
        columns = {name: self._hand_out(array) for name, array in self._info.items()}
        return [{name: rows[slot] for name, rows in columns.items()} for slot in range(self.num)]

    def call_c_func(self, name: str, *args: Any) -> Any:
        """Call a function from `c_func_defs`, with the env's handle before `args`."""
        self._is_stale = True
        return self._call(name, *args)

    def close(self) -> None:
        if hasattr(self, "_release"):  # gym3-style subclasses close even if __init__ failed
            self._release()

    def _send(self, checked: Mapping[str, Array]) -> None:
        self._catch_up()  # until it is observed, a library may still be reading the last actions
        for name, buffer in self._ac.items():
            buffer[...] = checked[name]
        self._call("libenv_act")
        self._is_stale = True

    def _catch_up(self) -> None:
        if self._is_stale:  # once a step is enough, and a library may draw each time
            self._call("libenv_observe")
            self._is_stale = False

    def _call(self, name: str, *args: Any) -> Any:
        with self._lock:  # a handle is not thread-safe, and another thread may be closing it
            if not self._release.alive:
                raise RuntimeError(f"cannot call {name}: this {type(self).__name__} is closed")
            try:
                function = getattr(self._c_lib, name)
            except AttributeError as error:
                raise AttributeError(
                    f"{name!r} must be declared in c_func_defs and be in the library: {error}"
                ) from None
            return function(self._c_env, *args)

    def _hand_out(self, array: Array) -> Array:
        return array if self._reuse_arrays else array.copy()


def _release(
    library: Any, handle: Any, lock: threading.Lock, lent: list[object], owner: int
) -> None:
    if os.getpid() == owner:  # a forked child would wait for threads that it does not have
        with lock:
            library.libenv_close(handle)
        lent.clear()

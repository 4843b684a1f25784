"""A disk cache of compiled kernels, in place of Numba's own.

Numba's notices changes to a kernel's own file only, trusts whatever it reads back, and keeps an
index that processes race to write. Here an entry is one checksummed file, named by a hash of
everything that shapes the machine code and put in place by one rename.
"""

import gc
import hashlib
import itertools
import operator
import os
import pickle
import re
import secrets
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from types import FunctionType
from typing import Any

import filelock
import llvmlite
import numba
import numpy as np
import platformdirs

from gym3x.compiling.frozen import Frozen
from gym3x.compiling.progress import announce, one_line_for
from gym3x.compiling.sources import hash_sources
from gym3x.system.files import write_whole

_LONGEST_WAIT = 90  # seconds, for another process's compile, before compiling regardless
_DIGEST_SIZE = hashlib.sha256().digest_size
_HOOKS = (  # in `numba.core`, which promises nothing about them
    "bytecode.FunctionIdentity._unique_ids",
    "caching.NullCache.load_overload",
    "caching.NullCache.save_overload",
    "codegen.CPUCodegen.magic_tuple",
    "codegen.CodeLibrary.has_dynamic_globals",
    "compiler.CompileResult._rebuild",
    "compiler.CompileResult._reduce",
    "compiler_lock.global_compiler_lock.is_locked",
    "serialize.dumps",
    "sigutils.normalize_signature",
)


def cache_directory() -> Path:
    """`GYM3X_CACHE_DIR`, else a folder in `NUMBA_CACHE_DIR`, else the user's cache folder."""
    if chosen := os.environ.get("GYM3X_CACHE_DIR"):
        return Path(chosen)
    if numba.config.CACHE_DIR:
        return Path(numba.config.CACHE_DIR, "gym3x")
    return platformdirs.user_cache_path("gym3x")


def add_cache(dispatcher: Any, title: str | None) -> None:
    """Keep a kernel's machine code on disk, unless this Numba lacks a hook that is needed."""
    try:
        operator.attrgetter(*_HOOKS)(numba.core)
    except AttributeError:
        return
    dispatcher._cache = _KernelCache(dispatcher.py_func, title)
    dispatcher.compile = dispatcher._cache.one_process_at_a_time(dispatcher)


class _KernelCache:
    """What a Numba dispatcher asks of its cache, for one kernel."""

    def __init__(self, function: FunctionType, title: str | None) -> None:
        self._game = _name_on_show(function, title)
        self._function = function
        # A title, or "<lambda>" on Windows, may not be fit for a file's name.
        name = title or f"{function.__module__}.{function.__qualname__}"
        self._name = re.sub(r"[^\w.]", "", name, flags=re.ASCII)[-100:]
        # Hashed now, on import: a file edited later is not the code that this process runs.
        self._sources = hash_sources(function)
        self._unsaved: dict[Any, Path] = {}  # by signature, while it compiles
        self.cache_path = cache_directory()

    def one_process_at_a_time(self, dispatcher: Any) -> Callable[[Any], Any]:
        """Make workers that start together wait for one compile, instead of each doing its own."""
        compile_ = dispatcher.compile

        def compile_in_turn(signature: Any) -> Any:
            if signature in dispatcher.overloads:  # it need not wait for another process's compile
                return compile_(signature)
            if numba.core.compiler_lock.global_compiler_lock.is_locked():
                return compile_(signature)  # for a kernel that calls it, whose turn it is
            with ExitStack() as stack:
                # If the folder is read-only or has no locks, or the wait is too long, go on alone.
                with suppress(OSError, NotImplementedError):
                    self.cache_path.mkdir(parents=True, exist_ok=True)
                    lock = filelock.FileLock(self.cache_path / f"{self._name}.lock", _LONGEST_WAIT)
                    stack.enter_context(lock)
                stack.enter_context(one_line_for(self._game))
                if gc.isenabled():  # it would search Numba's millions of objects again and again
                    gc.disable()
                    stack.callback(gc.enable)
                return compile_(signature)

        return compile_in_turn

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The kernel from the cache, or else None, with all made ready for Numba to compile it."""
        context.refresh()
        arguments = tuple(numba.core.sigutils.normalize_signature(signature)[0])
        frozen = Frozen(self._function, arguments, context.typing_context)
        self._unsaved.pop(signature, None)
        if self._sources is None:
            fate = "it is not in a file, so it cannot be kept"
        elif frozen.unknown:
            fate = f"it cannot be kept, since a change to {frozen.unknown[0]} would go unseen"
        else:
            path = self._path(frozen, context.codegen())
            entry, rebuild = read_entry(path), numba.core.compiler.CompileResult._rebuild
            result = None if entry is None else rebuild(context, *pickle.loads(entry))
            # The types differ if one is a script's own class, which comes back as a copy.
            if result is not None and result.signature.args == arguments:
                return result
            self._unsaved[signature], fate = path, where_it_goes(self.cache_path)
        announce(fate)
        _make_symbols_unique()
        frozen.refresh_helpers()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        path = self._unsaved.pop(signature, None)
        # Dynamic globals are addresses in this process, such as that of an array over 1 MB.
        if path is not None and not result.library.has_dynamic_globals:
            write_entry(path, numba.core.serialize.dumps(result._reduce()))

    def flush(self) -> None:
        """Numba calls this before a recompile. No entry goes stale, so none is dropped."""

    def _path(self, frozen: Frozen, codegen: Any) -> Path:
        key = (
            self._sources,
            frozen.digest,
            codegen.magic_tuple(),  # the processor and its features
            (sys.version, np.__version__, numba.__version__, llvmlite.__version__),
            (numba.config.BOUNDSCHECK, numba.config.OPT, numba.config.DEBUGINFO_DEFAULT),
        )
        digest = hashlib.sha256(repr(key).encode()).hexdigest()
        return self.cache_path / f"{self._name}-{digest[:24]}.kernel"


def read_entry(path: Path) -> bytes | None:
    """What `write_entry` was given, or None if the entry is missing or damaged."""
    with suppress(OSError):
        entry = path.read_bytes()
        digest, payload = entry[:_DIGEST_SIZE], entry[_DIGEST_SIZE:]
        if hashlib.sha256(payload).digest() == digest:
            return payload
    return None


def write_entry(path: Path, payload: bytes) -> None:
    with suppress(OSError), write_whole(path) as file:
        file.write(hashlib.sha256(payload).digest() + payload)


def where_it_goes(folder: Path) -> str:
    if folder.is_dir() and os.access(folder, os.W_OK):
        return f"later runs load it from {folder}"
    return f"{folder} is not writable, so set GYM3X_CACHE_DIR to keep the result"


def _name_on_show(function: FunctionType, title: str | None) -> str | None:
    """None for our own small kernels, such as a wrapper's, which take about a second each."""
    name = title or function.__module__
    if name == "__main__":  # a notebook's cell is a file with a number for a name
        stem = Path(function.__code__.co_filename).stem
        return stem if stem[0].isalpha() else function.__name__
    return None if name.startswith("gym3x.") else title or name.partition(".")[0]


def _make_symbols_unique() -> None:
    """Numba tells functions of one name apart by a number, which every process counts from 1.

    Entries from two processes could then share a symbol, and one would run the other's code.
    """
    numba.core.bytecode.FunctionIdentity._unique_ids = itertools.count(secrets.randbits(62))

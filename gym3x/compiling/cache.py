"""A disk cache of compiled kernels, in place of Numba's own.

Numba's notices changes to a kernel's own file only, trusts whatever it reads back, and keeps an
index that processes race to write. Here an entry is one checksummed file, named by a hash of
everything that shapes the machine code and put in place by one rename.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import filelock
import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import compiler, serialize, sigutils

from gym3x.compiling.sources import hash_sources
from gym3x.system.files import write_whole

_LONGEST_WAIT = 90  # seconds, for another process's compile, before compiling regardless
_DIGEST_SIZE = hashlib.sha256().digest_size
_announced: set[str] = set()


def cache_directory() -> Path:
    """`GYM3X_CACHE_DIR`, else a folder in `NUMBA_CACHE_DIR`, else the user's cache folder."""
    if chosen := os.environ.get("GYM3X_CACHE_DIR"):
        return Path(chosen)
    if numba.config.CACHE_DIR:
        return Path(numba.config.CACHE_DIR, "gym3x")
    return platformdirs.user_cache_path("gym3x")


class KernelCache:
    """What a Numba dispatcher asks of its cache, for one kernel."""

    def __init__(self, function: Callable[..., Any]) -> None:
        is_script = function.__module__ == "__main__"
        module = Path(function.__code__.co_filename).stem if is_script else function.__module__
        self._game = module.removeprefix("gym3x.").removeprefix("games.").partition(".")[0]
        self._name = f"{function.__module__}.{function.__qualname__}"
        # Hashed now, on import: a file edited later is not the code that this process runs.
        self._sources = hash_sources(function)
        self.cache_path = cache_directory()

    def one_process_at_a_time(self, compile_: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """Make workers that start together wait for one compile, instead of each doing its own."""

        def compile_in_turn(signature: Any) -> Any:
            with ExitStack() as stack:
                with suppress(OSError):  # read-only, or waited too long: carry on alone
                    self.cache_path.mkdir(parents=True, exist_ok=True)
                    lock = filelock.FileLock(self.cache_path / f"{self._name}.lock", _LONGEST_WAIT)
                    stack.enter_context(lock)
                return compile_(signature)

        return compile_in_turn

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        with suppress(OSError):
            entry = self._path(signature, context.codegen()).read_bytes()
            digest, payload = entry[:_DIGEST_SIZE], entry[_DIGEST_SIZE:]
            if hashlib.sha256(payload).digest() == digest:
                return compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        if self._game not in _announced:
            _announced.add(self._game)
            print(
                f"gym3x: compiling {self._game} for this machine; {self._fate()}", file=sys.stderr
            )
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if self._sources is None:
            return
        payload = serialize.dumps(result._reduce())
        path = self._path(signature, result.codegen)
        with suppress(OSError), write_whole(path) as file:
            file.write(hashlib.sha256(payload).digest() + payload)

    def _fate(self) -> str:
        if self._sources is None:
            return "it is not in a file, so it cannot be kept"
        if self.cache_path.is_dir() and os.access(self.cache_path, os.W_OK):
            return f"later runs load it from {self.cache_path}"
        return f"{self.cache_path} is not writable, so set GYM3X_CACHE_DIR to keep the result"

    def _path(self, signature: Any, codegen: Any) -> Path:
        key = (
            self._sources,
            str(sigutils.normalize_signature(signature)[0]),
            codegen.magic_tuple(),  # the processor and its features
            (sys.version, np.__version__, numba.__version__, llvmlite.__version__),
            (numba.config.BOUNDSCHECK, numba.config.OPT, numba.config.DEBUGINFO_DEFAULT),
        )
        digest = hashlib.sha256(repr(key).encode()).hexdigest()
        return self.cache_path / f"{self._name}-{digest[:24]}.kernel"

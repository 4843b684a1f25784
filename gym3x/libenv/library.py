"""Open a libenv shared library. `libenv.h` is the one description of its interface."""

import functools
import re
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cffi

LIBENV_VERSION = 1
_NEEDED = ("version", "make", "get_tensortypes", "set_buffers", "observe", "act", "close")
_opening = threading.Lock()


def get_header_dir() -> str:
    """The folder that holds `libenv.h`, for a C compiler's include path."""
    return str(Path(__file__).parent)


def library_file(name: str) -> str:
    """What this platform calls the shared library `name`."""
    if sys.platform == "win32":
        return f"{name}.dll"
    return f"lib{name}.dylib" if sys.platform == "darwin" else f"lib{name}.so"


def open_library(path: Path, c_func_defs: Sequence[str]) -> tuple[Any, Any]:
    """cffi's `(ffi, library)`, knowing libenv's declarations and these. It stays loaded."""
    if isinstance(c_func_defs, str):
        raise TypeError("c_func_defs must be a list of C declarations, not one string")
    if not path.is_file():
        raise FileNotFoundError(f"there is no libenv library at {path}")
    with _opening:
        return _open(path, tuple(c_func_defs))


@functools.cache
def _open(path: Path, c_func_defs: tuple[str, ...]) -> tuple[Any, Any]:
    ffi = _parse(c_func_defs)
    # DEEPBIND keeps a library on its own copy of whatever it bundles, such as Procgen's Qt.
    library = ffi.dlopen(
        str(path), ffi.RTLD_NOW | ffi.RTLD_LOCAL | getattr(ffi, "RTLD_DEEPBIND", 0)
    )
    if missing := [f"libenv_{name}" for name in _NEEDED if not hasattr(library, f"libenv_{name}")]:
        raise ValueError(f"{path} is not a libenv library: it lacks {', '.join(missing)}")
    if (version := library.libenv_version()) != LIBENV_VERSION:
        raise ValueError(f"{path} follows libenv version {version}, not {LIBENV_VERSION}")
    return ffi, library


def _parse(c_func_defs: tuple[str, ...]) -> Any:
    header = Path(get_header_dir(), "libenv.h").read_text("utf-8")
    # cffi has no preprocessor: of the directives, it reads only those that define a number.
    header = re.sub(r"#ifdef __cplusplus.*?#endif", "", header, flags=re.DOTALL)
    header = re.sub(r"^#(?!define \w+ \d).*|^LIBENV_API", "", header, flags=re.MULTILINE)
    ffi = cffi.FFI()
    ffi.cdef(header)
    for declaration in c_func_defs:
        try:
            ffi.cdef(declaration)
        except cffi.CDefError as error:
            raise ValueError(
                f"c_func_defs holds {declaration!r}, which is not C: {error}"
            ) from None
    return ffi

"""Which source files shape a kernel's machine code: its own, and all that it imports."""

import ast
import functools
import hashlib
import importlib.util
import sys
from collections.abc import Iterator
from pathlib import Path
from types import FunctionType

from gym3x.compiling.frozen import cell_contents

_PACKAGE = Path(__file__).parent.parent
_SHARED_SOURCES = "compiling/**/*.py"  # these teach Numba without being named
_NEVER_COMPILED = "gym3x.games.arcade.art"
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


def hash_sources(function: FunctionType) -> str | None:
    """A hash of those files, or None for a function typed at a prompt, which has none."""
    own_file = Path(function.__code__.co_filename)
    if not own_file.is_file():
        return None
    own_package = function.__module__.partition(".")[0]
    # A kernel that is made around a game's own function rests on that function's imports too.
    held = cell_contents(function)
    roots = [function, *(value.py_func for value in held if hasattr(value, "py_func"))]
    unread = [(Path(f.__code__.co_filename), f.__globals__.get("__package__")) for f in roots]
    unread = [(file, package) for file, package in unread if file.is_file()]
    files = {file for file, _ in unread}
    while unread:
        for name in _imported_modules(*unread.pop()):
            file = _source_of(name, own_package)
            if file and file not in files:
                files.add(file)
                unread.append((file, sys.modules[name].__package__))
    files.update(_PACKAGE.glob(_SHARED_SOURCES))
    digests = sorted(hashlib.sha256(_read(file)).digest() for file in files)
    return hashlib.sha256(b"".join(digests)).hexdigest()


def _source_of(name: str, own_package: str) -> Path | None:
    """A loaded module's file, unless it is part of Python or of somebody else's library."""
    file = Path(getattr(sys.modules.get(name), "__file__", None) or "")
    package = name.partition(".")[0]
    is_foreign = package in sys.stdlib_module_names or _LIBRARY_FOLDERS & set(file.parts)
    is_wanted = package in ("gym3x", own_package) or not is_foreign
    is_source = file.suffix == ".py" and file.is_file()
    return file if is_wanted and is_source and not name.startswith(_NEVER_COMPILED) else None


def _imported_modules(file: Path, package: str | None) -> Iterator[str]:
    for statement in _imports_in(_read(file)):
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif package or not statement.level:
            relative = "." * statement.level + (statement.module or "")
            parent = importlib.util.resolve_name(relative, package)
            for alias in statement.names:
                child = f"{parent}.{alias.name}"
                yield child if child in sys.modules else parent


@functools.cache
def _imports_in(source: bytes) -> list[ast.Import | ast.ImportFrom]:
    """The imports that run when the module loads."""
    found: list[ast.Import | ast.ImportFrom] = []
    nodes: list[ast.AST] = list(ast.parse(source).body)
    for node in nodes:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            found.append(node)
        elif isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            nodes.extend(node.orelse)
        elif isinstance(node, (ast.If, ast.Try, ast.ExceptHandler, ast.With)):
            nodes.extend(ast.iter_child_nodes(node))
    return found


def _read(file: Path) -> bytes:
    """Our own files as first seen, which is the code that runs; others may have been reloaded."""
    return _read_once(file) if _PACKAGE in file.parents else file.read_bytes()


_read_once = functools.cache(Path.read_bytes)

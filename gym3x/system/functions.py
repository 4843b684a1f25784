"""Functions named by a "package.module:name" path."""

import functools
import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any


def find_func(fn_path: str) -> Callable[..., Any]:
    """Import the function that "package.module:name", or "folder/module.py:name", names."""
    found: Callable[..., Any] = find_named(fn_path)
    if not callable(found):
        raise TypeError(f"{fn_path} is a {type(found).__name__}, which cannot be called")
    return found


def find_named(path: str) -> Any:
    """`find_func` for any kind of value."""
    module, _, name = path.rpartition(":")
    if module.endswith(".py"):
        module = _make_importable(Path(module).resolve(strict=True))
    if not module or not name or ":" in module:
        raise ValueError(f'expected a path like "package.module:name", not {path!r}')
    return functools.reduce(getattr, name.split("."), importlib.import_module(module))


def _make_importable(file: Path) -> str:
    """Put a file's folder on the path, as when it is run as a script, and return its module."""
    loaded = sys.modules.get(file.stem)
    if loaded and Path(getattr(loaded, "__file__", None) or "").resolve() != file:
        raise ValueError(f"cannot import {file}: its name is taken by {loaded}; rename the file")
    if not loaded:
        sys.path.insert(0, str(file.parent))
    return file.stem


def call_func(fn_path: str, /, **kwargs: Any) -> Any:
    """Call the function that "package.module:name" names.

    >>> call_func("gym3x.types:discrete_scalar", n=3)
    <TensorType: D3[]>
    """
    return find_func(fn_path)(**kwargs)

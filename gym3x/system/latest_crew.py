"""The crew of threads of the compiled game that stepped last, for wrappers and bots to borrow.

Its threads are still awake, and their caches hold the rows that they wrote. Asking loads no Numba.
"""

from collections.abc import Callable
from typing import Any

from gym3x.types_np import Array

find: Callable[[], Any] = lambda: None  # noqa: E731  (a crew puts a weak reference to itself here)
_LARGE = 2**16  # bytes


def is_large(batch: Array) -> bool:
    """Whether a pass over it outlasts the few microseconds that sharing it out takes."""
    return batch.nbytes >= _LARGE


def pays_to_compile(batch: Array) -> bool:
    """For work that NumPy can do too, so that a small or uncompiled stack waits for no compiler."""
    return is_large(batch) and find() is not None

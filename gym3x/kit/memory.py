"""Load a game's arrays into the processor's cache before they are needed."""

from gym3x.compiling.jit import inlined
from gym3x.compiling.memory import prefetch
from gym3x.system.buffers import CACHE_LINE
from gym3x.types_np import Array


@inlined
def outgrows_cache(array: Array) -> bool:
    """Whether a game's largest array is big enough for `fetch_ahead` to pay."""
    return array.size * array.itemsize > 2**22


@inlined
def fetch_ahead(array: Array, part: int, parts: int) -> None:
    """Start to load one of several equal parts of an array, without waiting.

    A processor can have only a few loads under way, so fetch small parts between other work.
    """
    lines = array.size * array.itemsize // (CACHE_LINE * parts) + 1
    for line in range(part * lines, (part + 1) * lines):
        prefetch(array.ctypes.data + line * CACHE_LINE)

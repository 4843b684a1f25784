"""Python values as a `struct libenv_options`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gym3x.core.options import whole_number
from gym3x.libenv.tensors import DTYPE_NAMES
from gym3x.types_np import Array

INT32_MAX = 2**31 - 1
_DTYPE_CODES = {np.dtype(name): code for code, name in DTYPE_NAMES.items()}


class PackedOptions:
    """`struct` points into this object, so keep it for as long as the library may read."""

    def __init__(self, ffi: Any, options: Mapping[str, Any]) -> None:
        self._items = ffi.new("struct libenv_option[]", len(options))
        self._data = []
        for item, (name, value) in zip(self._items, options.items()):
            encoded = str(name).encode()
            if len(encoded) >= len(item.name):
                raise ValueError(f"the option name {name!r} is over {len(item.name) - 1} bytes")
            array = _as_array(f"the option {name!r}", value)
            data = ffi.new("char[]", array.tobytes())  # a copy, with a closing zero for text
            item.name, item.dtype = encoded, _DTYPE_CODES[array.dtype]
            item.count, item.data = array.size, data
            self._data.append(data)
        self.struct = {"items": self._items, "count": len(options)}


def _as_array(what: str, value: Any) -> Array:
    if isinstance(value, (str, bytes)):
        return np.frombuffer(value.encode() if isinstance(value, str) else value, np.uint8)
    if isinstance(value, (bool, np.bool_)):
        return np.array(value, np.uint8)
    if isinstance(value, (int, np.integer)):
        return np.array(whole_number(what, value, -INT32_MAX - 1, INT32_MAX), np.int32)
    if isinstance(value, (float, np.floating)):
        if float(np.finfo(np.float32).max) < abs(float(value)) < np.inf:
            raise ValueError(f"{what} is {value}, which is too large for a float32")
        return np.array(value, np.float32)
    if isinstance(value, np.ndarray) and value.dtype in _DTYPE_CODES:
        return value
    found = f"an array of {value.dtype}" if isinstance(value, np.ndarray) else repr(value)
    raise TypeError(
        f"{what} must be a str, bytes, bool, int, float or an array of uint8, int32 or float32, "
        f"not {found}"
    )

"""Working arrays on a kernel's stack, since kernels do not allocate."""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from gym3x.system.buffers import CACHE_LINE
from gym3x.types_np import Array


def scratch(shape: tuple[int, ...], dtype: type[np.generic]) -> Callable[[], Array]:
    """A function that is like `np.empty`, but whose array lasts only until its caller returns."""
    element = numba.from_dtype(np.dtype(dtype))
    array_type = types.Array(element, len(shape), "C")
    strides = np.empty(shape, dtype).strides

    def new() -> Array:
        return np.empty(shape, dtype)

    def lower(context: Any, builder: Any, sig: Any, values: Any) -> Any:
        data = cgutils.alloca_once(builder, context.get_data_type(element), math.prod(shape))
        data.align = CACHE_LINE
        array = context.make_array(array_type)(context, builder)
        sizes, steps = ([cgutils.intp_t(n) for n in numbers] for numbers in (shape, strides))
        context.populate_array(
            array, data=data, shape=sizes, strides=steps, itemsize=steps[-1], meminfo=None
        )
        return array._getvalue()

    type_callable(new)(lambda context: lambda: array_type)
    lower_builtin(new)(lower)
    return new

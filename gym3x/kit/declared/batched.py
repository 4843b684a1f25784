"""A user's function of one slot's row, as a compiled function of a batch."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gym3x.compiling.jit import inlined
from gym3x.compiling.users_code import compiler_of_plain_code, short_errors
from gym3x.core.options import whole_number
from gym3x.kit.passes import shared_pass
from gym3x.system.buffers import OutputArrays
from gym3x.types_np import Array


class Batched:
    """Compiles `function(row, out)` for use in a wrapper or a policy.

    Called with a batch, it returns a new one. Each slot's `out` starts as zeros of this `shape` and
    `dtype`. Any further arguments are passed to every call, between `row` and `out`. A large batch
    is shared among the threads of the compiled game that stepped last, so write only to `out`.
    """

    def __init__(
        self, function: Callable[..., None], shape: tuple[int, ...], dtype: DTypeLike = np.float32
    ) -> None:
        if not isinstance(shape, (tuple, list)) or not shape:
            raise TypeError(f"shape must be a tuple of lengths, such as (4,), not {shape!r}")
        self.shape = tuple(whole_number("shape", length, least=1) for length in shape)
        self._function, self._outputs = function, OutputArrays((0, *self.shape), dtype)
        compiled = compiler_of_plain_code()(function)

        @inlined
        def fill(slot: int, batch: Array, more: Any, out: Array, flat: Array) -> None:
            values = flat[slot]
            for place in range(len(values)):
                values[place] = 0
            compiled(batch[slot], *more, out[slot])

        self._run = shared_pass(fill, function.__name__)

    def __call__(self, batch: Array, *more: Any) -> Array:
        rows = np.ascontiguousarray(batch).view()
        rows.flags.writeable = False
        out = self._outputs.rows(len(rows))
        flat = out.reshape(len(rows), out[:1].size)
        with short_errors(f"{self._function.__name__} must take a row, {len(more)} more, and out"):
            self._run(len(rows), rows, more, out, flat)
        return out

    def __reduce__(self) -> tuple[Any, ...]:
        return Batched, (self._function, self.shape, self._outputs.dtype)

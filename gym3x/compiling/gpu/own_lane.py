"""Let each thread see its lane of a block as the whole of a block of its own.

On a GPU a block's record still holds 32 worlds side by side, so that a warp's loads are adjacent.
Each lane set is widened to a number a world, so every field is 32 numbers of 8 bytes.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from gym3x.compiling.lanes import LANES
from gym3x.compiling.translating import keep_as_it_is

WIDENED = "is_widened"
"""The field that marks such a record."""


def own_lane(arrays: Any, world: int) -> Any:
    """The same tuple, where `blocks[world]` of each array of blocks has that world as lane 0."""
    raise NotImplementedError("only compiled code can move an array's start")


keep_as_it_is(own_lane)
type_callable(own_lane)(lambda context: lambda arrays, world: arrays)


@lower_builtin(own_lane, types.BaseTuple, types.int64)  # type: ignore[untyped-decorator]
def _lower(context: Any, builder: Any, sig: Any, values: Any) -> Any:
    arrays, world = values
    block, lane = builder.udiv(world, world.type(LANES)), builder.urem(world, world.type(LANES))
    for index, kind in enumerate(sig.args[0]):
        if WIDENED in getattr(getattr(kind, "dtype", None), "fields", ()):
            array = context.make_array(kind)(context, builder, builder.extract_value(arrays, index))
            rows = builder.mul(builder.sub(block, world), builder.extract_value(array.strides, 0))
            offset = builder.add(rows, builder.mul(lane, lane.type(8)))
            start = builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [offset])
            array.data = builder.bitcast(start, array.data.type)
            arrays = builder.insert_value(arrays, array._getvalue(), index)
    return arrays

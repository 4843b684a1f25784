"""Copy and blend runs of colour bytes, a whole vector at a time, in flat uint8 arrays.

A see-through picture is its colours, already multiplied by their opacity, and for each byte how
much of what lies behind to *keep*, from 0 to 255. The bodies here are what runs with
`NUMBA_DISABLE_JIT=1` or `NUMBA_BOUNDSCHECK=1`; otherwise each is a few vector instructions.
"""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types

from gym3x.compiling.jit import Function, inlined
from gym3x.compiling.lowering import Emit, define
from gym3x.types_np import Array

WIDE, NARROW = 64, 32  # bytes
_GREY_WEIGHTS, _WHOLE = (2125, 7154, 721), 10_000


def _vectorised(emit: Emit) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        if numba.config.BOUNDSCHECK:
            return inlined(function)
        globals()[function.__name__] = function  # Numba looks it up by name as it registers it
        kinds = [kind for name, kind in function.__annotations__.items() if name != "return"]
        parameters = [types.int64 if kind is int else types.Array for kind in kinds]
        result = types.boolean if function.__annotations__["return"] is bool else types.none
        define(function, result, *parameters)(emit)
        return function

    return decorate


def _vector(bits: int, count: int) -> Any:
    return ir.VectorType(ir.IntType(bits), count)


def _load(builder: Any, array: Any, at: Any, count: int) -> Any:
    pointer = builder.bitcast(builder.gep(array, [at]), _vector(8, count).as_pointer())
    return builder.load(pointer, align=1)


def _store(builder: Any, array: Any, at: Any, value: Any) -> None:
    builder.store(value, builder.bitcast(builder.gep(array, [at]), value.type.as_pointer()), 1)


def _splat(builder: Any, value: Any, count: int) -> Any:
    byte = builder.trunc(value, ir.IntType(8))
    vector = builder.insert_element(_vector(8, count)(None), byte, ir.IntType(32)(0))
    return builder.shuffle_vector(vector, vector, _vector(32, count)(None))


def _over(builder: Any, color: Any, keep: Any, behind: Any) -> Any:
    # Even and odd bytes apart, in 16-bit lanes, which needs no shuffles.
    pairs = _vector(16, color.type.count // 2)
    low, eight = pairs([255] * pairs.count), pairs([8] * pairs.count)
    keep, behind = builder.bitcast(keep, pairs), builder.bitcast(behind, pairs)
    even = builder.add(builder.mul(builder.and_(keep, low), builder.and_(behind, low)), low)
    odd = builder.add(builder.mul(builder.lshr(keep, eight), builder.lshr(behind, eight)), low)
    kept = builder.or_(builder.lshr(even, eight), builder.and_(odd, builder.not_(low)))
    return builder.add(color, builder.bitcast(kept, color.type))


def _emit_copy(builder: Any, to: Any, at: Any, source: Any, start: Any) -> None:
    _store(builder, to, at, _load(builder, source, start, WIDE))


def _emit_stream(builder: Any, to: Any, at: Any, source: Any, start: Any) -> None:
    value = _load(builder, source, start, WIDE)
    pointer = builder.bitcast(builder.gep(to, [at]), value.type.as_pointer())
    hint = builder.module.add_metadata([ir.IntType(32)(1)])
    builder.store(value, pointer, WIDE).set_metadata("nontemporal", hint)


def _emit_fill(builder: Any, to: Any, at: Any, value: Any) -> None:
    _store(builder, to, at, _splat(builder, value, NARROW))


def _emit_blend(builder: Any, to: Any, at: Any, source: Any, start: Any) -> None:
    color = _load(builder, source, start, NARROW)
    keep = _load(builder, source, builder.add(start, start.type(NARROW)), NARROW)
    _store(builder, to, at, _over(builder, color, keep, _load(builder, to, at, NARROW)))


def _emit_where(builder: Any, to: Any, at: Any, source: Any, start: Any, *rest: Any) -> None:
    *keep_at, marks, place, mark = rest
    behind, color = _load(builder, to, at, WIDE), _load(builder, source, start, WIDE)
    if keep_at:
        color = _over(builder, color, _load(builder, source, keep_at[0], WIDE), behind)
    found, wanted = _load(builder, marks, place, WIDE), _splat(builder, mark, WIDE)
    is_marked = builder.icmp_unsigned("==", found, wanted)
    _store(builder, to, at, builder.select(is_marked, color, behind))


def _emit_weigh(builder: Any, to: Any, at: Any, source: Any, start: Any) -> Any:
    # In 16 bits: a rough sum is at most 1 too low, and the true sum's low bits tell whether it is.
    rgb, shorts = _load(builder, source, start, 3 * NARROW), _vector(16, NARROW)
    rough, exact = shorts(None), shorts([-_WHOLE] * NARROW)
    for channel, weight in enumerate(_GREY_WEIGHTS):
        picks = _vector(32, NARROW)([*range(channel, 3 * NARROW, 3)])
        values = builder.zext(builder.shuffle_vector(rgb, rgb, picks), shorts)
        rough = builder.add(rough, builder.mul(values, shorts([256 * weight // _WHOLE] * NARROW)))
        exact = builder.add(exact, builder.mul(values, shorts([weight] * NARROW)))
    rough = builder.lshr(rough, shorts([8] * NARROW))
    beyond = builder.sub(exact, builder.mul(rough, shorts([_WHOLE] * NARROW)))
    grey = builder.add(rough, builder.zext(builder.icmp_signed(">=", beyond, shorts(None)), shorts))
    _store(builder, to, at, builder.trunc(grey, _vector(8, NARROW)))
    are_whole = builder.bitcast(builder.icmp_signed("==", beyond, shorts(None)), ir.IntType(NARROW))
    return builder.icmp_unsigned("!=", are_whole, are_whole.type(0))


@inlined
def _mixed(color: Any, keep: Any, behind: Any) -> Any:
    return color + ((int(keep) * int(behind) + 255) >> 8)


@_vectorised(_emit_copy)
def copy(to: Array, at: int, source: Array, start: int) -> None:
    """Copy `WIDE` bytes."""
    for byte in range(WIDE):
        to[at + byte] = source[start + byte]


@_vectorised(_emit_stream)
def stream(to: Array, at: int, source: Array, start: int) -> None:
    """`copy` to the start of a cache line, past the cache, which spares reading that line first."""
    for byte in range(WIDE):
        to[at + byte] = source[start + byte]


@_vectorised(_emit_fill)
def fill(to: Array, at: int, value: int) -> None:
    """Set `NARROW` bytes."""
    for byte in range(NARROW):
        to[at + byte] = value


@_vectorised(_emit_blend)
def blend(to: Array, at: int, source: Array, start: int) -> None:
    """Lay on `NARROW` bytes of colour, which in `source` are followed by how much to keep."""
    for byte in range(NARROW):
        to[at + byte] = _mixed(source[start + byte], source[start + NARROW + byte], to[at + byte])


@_vectorised(_emit_where)
def copy_where(
    to: Array, at: int, source: Array, start: int, marks: Array, place: int, mark: int
) -> None:
    """Of `WIDE` bytes, copy those for which `marks`, from `place` on, holds `mark`."""
    for byte in range(WIDE):
        if marks[place + byte] == mark:
            to[at + byte] = source[start + byte]


@_vectorised(_emit_where)
def blend_where(
    to: Array, at: int, source: Array, start: int, keep_at: int, marks: Array, place: int, mark: int
) -> None:
    """Like `copy_where`, for see-through colours."""
    for byte in range(WIDE):
        if marks[place + byte] == mark:
            to[at + byte] = _mixed(source[start + byte], source[keep_at + byte], to[at + byte])


@_vectorised(_emit_weigh)
def weigh(to: Array, at: int, source: Array, start: int) -> bool:
    """Write the greys of `NARROW` pixels, rounded down. Says if any, except black, was whole."""
    any_is_whole = False
    for pixel in range(NARROW):
        total = 0
        for channel in range(3):
            total += _GREY_WEIGHTS[channel] * int(source[start + 3 * pixel + channel])
        to[at + pixel] = total // _WHOLE
        any_is_whole |= total > 0 and total % _WHOLE == 0
    return any_is_whole

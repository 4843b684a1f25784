"""Teaches Numba to compile `lanes` to LLVM vectors, which every processor has a form of.

Left to itself, the compiler vectorises such loops only when it can prove that the arrays do not
overlap, and cannot turn a vector of comparisons into a set of lanes at all.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl, lower_builtin, lower_cast
from numba.extending import models, register_model

from gym3x.compiling import lanes
from gym3x.compiling.lanes import PACK
from gym3x.compiling.lowering import VectorType, define, floats

_BIT, _INT32, _INT64 = ir.IntType(1), ir.IntType(32), ir.IntType(64)
_FLOATS = ir.VectorType(ir.DoubleType(), PACK)
_FLAGS = ir.VectorType(_BIT, PACK)
_SINGLES = ir.VectorType(ir.FloatType(), PACK)
_ROW = ir.VectorType(ir.FloatType(), 4)


class WalkType(types.SimpleIteratorType):  # type: ignore[misc]
    """An iterator over packs or lanes."""


pack, flags, rows = map(VectorType, ("pack", "flags", "rows"))
pack_walk, lane_walk = WalkType("pack_walk", pack), WalkType("lane_walk", types.int64)
_REGISTERS = {
    pack: _INT64,  # its first lane
    floats: _FLOATS,
    flags: _FLAGS,
    rows: ir.VectorType(ir.FloatType(), 4 * PACK),
    pack_walk: ir.ArrayType(_INT64, 2).as_pointer(),  # the next lane, and the end
    lane_walk: _INT64.as_pointer(),  # the lanes still to come
}


@register_model(VectorType)
@register_model(WalkType)
class _RegisterModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _REGISTERS[numba_type])


def _shuffle(builder: Any, first: Any, second: Any, picks: Any) -> Any:
    picks = list(picks)
    return builder.shuffle_vector(first, second, ir.VectorType(_INT32, len(picks))(picks))


def _splat(builder: Any, value: Any) -> Any:
    vector = builder.insert_element(ir.VectorType(value.type, PACK)(None), value, _INT32(0))
    return _shuffle(builder, vector, vector, [0] * PACK)


def _call(builder: Any, name: str, *arguments: Any) -> Any:
    kind = ir.FunctionType(arguments[0].type, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _address(builder: Any, data: Any, index: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(data, [index], inbounds=True), kind.as_pointer())


@lower_cast(types.Number, floats)  # type: ignore[untyped-decorator]
def _broadcast(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return _splat(builder, context.cast(builder, value, source, types.float64))


def _define_operators() -> None:
    emitter = ir.IRBuilder
    for name, emit in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
        for form in (name, f"i{name}"):
            define(getattr(operator, form), floats, floats, floats)(getattr(emitter, emit))
    for name, symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
        define(getattr(operator, name), flags, floats, floats)(
            lambda builder, a, b, symbol=symbol: builder.fcmp_ordered(symbol, a, b)
        )
    define(operator.ne, flags, floats, floats)(  # unordered, since NaN differs from everything
        lambda builder, a, b: builder.fcmp_unordered("!=", a, b)
    )
    for name, emit in {"and": "and_", "or": "or_", "xor": "xor"}.items():
        for form in (f"__{name}__", f"__i{name}__"):
            define(getattr(operator, form), flags, flags, flags)(getattr(emitter, emit))
    define(operator.ne, flags, flags, flags)(emitter.xor)
    define(operator.eq, flags, flags, flags)(lambda builder, a, b: builder.not_(builder.xor(a, b)))
    define(operator.invert, flags, flags)(emitter.not_)
    define(operator.neg, floats, floats)(emitter.fneg)
    for function, name in ((abs, "fabs"), (np.sqrt, "sqrt")):
        define(function, floats, floats)(
            lambda builder, a, name=name: _call(builder, f"llvm.{name}.v{PACK}f64", a)
        )
    define(lanes.where, floats, flags, floats, floats)(emitter.select)


_define_operators()


@define(operator.getitem, floats, types.Array, pack)
def _load(builder: Any, data: Any, at: Any) -> Any:
    assert data.type.pointee == ir.DoubleType(), "packs index float64 arrays only"
    return builder.load(_address(builder, data, at, _FLOATS), align=8)


@define(operator.setitem, types.none, types.Array, pack, floats)
def _store(builder: Any, data: Any, at: Any, value: Any) -> None:
    assert data.type.pointee == ir.DoubleType(), "packs index float64 arrays only"
    builder.store(value, _address(builder, data, at, _FLOATS), align=8)


@define(lanes.lane_set, types.int64, flags, pack)
def _lane_set(builder: Any, value: Any, at: Any) -> Any:
    return builder.shl(builder.zext(builder.bitcast(value, ir.IntType(PACK)), _INT64), at)


@define(lanes.within, flags, types.int64, pack)
def _within(builder: Any, members: Any, at: Any) -> Any:
    bits = ir.VectorType(_INT64, PACK)([1 << lane for lane in range(PACK)])
    shared = builder.and_(_splat(builder, builder.lshr(members, at)), bits)
    return builder.icmp_unsigned("==", shared, bits)


@define(lanes.has, types.boolean, types.int64, types.int64)
def _has(builder: Any, members: Any, lane: Any) -> Any:
    return builder.trunc(builder.lshr(members, lane), _BIT)


@define(lanes.only, types.int64, types.int64)
def _only(builder: Any, lane: Any) -> Any:
    return builder.shl(_INT64(1), lane)


@define(lanes.only_if, types.int64, types.boolean, types.int64)
def _only_if(builder: Any, condition: Any, lane: Any) -> Any:
    return builder.shl(builder.zext(condition, _INT64), lane)


@define(lanes.with_lane, types.int64, types.int64, types.int64, types.boolean)
def _with_lane(builder: Any, members: Any, lane: Any, is_in: Any) -> Any:
    return _with_lanes(builder, members, _only(builder, lane), builder.sext(is_in, _INT64))


@define(lanes.with_lanes, types.int64, types.int64, types.int64, types.int64)
def _with_lanes(builder: Any, members: Any, chosen: Any, source: Any) -> Any:
    return builder.or_(builder.and_(members, builder.not_(chosen)), builder.and_(source, chosen))


@define(lanes.one_if, floats, flags)
def _one_if(builder: Any, condition: Any) -> Any:
    return builder.select(condition, _FLOATS([1.0] * PACK), _FLOATS([0.0] * PACK))


@define(np.minimum, floats, floats, floats)
def _minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@define(np.maximum, floats, floats, floats)
def _maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@define(lanes.clip, floats, floats, floats, floats)
def _clip(builder: Any, values: Any, low: Any, high: Any) -> Any:
    return _minimum(builder, _maximum(builder, values, low), high)


@define(lanes.as_rows, rows, floats, floats, floats, floats, types.float32)
def _as_rows(builder: Any, *arguments: Any) -> Any:
    *columns, limit = arguments
    high, low = _splat(builder, limit), _splat(builder, builder.fneg(limit))

    def narrow(column: Any) -> Any:
        return _clip(builder, builder.fptrunc(column, _SINGLES), low, high)

    a, b, c, d = map(narrow, columns)
    ab, cd = (_shuffle(builder, x, y, range(2 * PACK)) for x, y in ((a, b), (c, d)))
    return _shuffle(builder, ab, cd, [k * PACK + lane for lane in range(PACK) for k in range(4)])


@define(lanes.put_rows, types.none, types.Array, rows, pack, *[types.int64] * 3)
def _put_rows(
    builder: Any, out: Any, values: Any, at: Any, members: Any, start: Any, stride: Any
) -> None:
    members = builder.trunc(builder.lshr(members, at), ir.IntType(PACK))
    # The first address goes through an empty instruction that the optimiser cannot see into. It
    # would otherwise keep a counter for each row, which takes longer than the stores.
    first = builder.gep(out, [builder.add(start, builder.mul(at, stride))])
    places = [builder.asm(ir.FunctionType(first.type, [first.type]), "", "=r,0", [first], False)]
    for _ in range(1, PACK):
        places.append(builder.gep(places[-1], [stride]))

    def put(lane: int) -> None:
        row = _shuffle(builder, values, values, range(4 * lane, 4 * lane + 4))
        builder.store(row, builder.bitcast(places[lane], _ROW.as_pointer()), align=4)

    with builder.if_else(builder.icmp_signed("==", members, members.type(-1))) as (every, some):
        with every:
            for lane in range(PACK):
                put(lane)
        with some:
            for lane in range(PACK):
                with builder.if_then(_has(builder, members, members.type(lane))):
                    put(lane)


@define(lanes.packs, pack_walk, types.int64)
def _packs(builder: Any, count: Any) -> Any:
    return cgutils.alloca_once_value(builder, cgutils.pack_array(builder, [_INT64(0), count]))


@define(lanes.lanes, lane_walk, types.int64)
def _lanes(builder: Any, members: Any) -> Any:
    return cgutils.alloca_once_value(builder, members)


@lower_builtin("iternext", WalkType)  # type: ignore[untyped-decorator]
@iternext_impl(RefType.UNTRACKED)  # type: ignore[untyped-decorator]
def _walk(context: Any, builder: Any, sig: Any, arguments: Any, result: Any) -> None:
    (state,) = arguments
    now = builder.load(state)
    if sig.args[0] == pack_walk:
        at, end = cgutils.unpack_tuple(builder, now)
        result.set_valid(builder.icmp_signed("<", at, end))
        result.yield_(at)
        builder.store(builder.insert_value(now, builder.add(at, _INT64(PACK)), 0), state)
    else:
        result.set_valid(builder.icmp_signed("!=", now, _INT64(0)))
        result.yield_(builder.cttz(now, _BIT(0)))
        builder.store(builder.and_(now, builder.sub(now, _INT64(1))), state)

"""Every documented operation on lanes compiles, and gives what NumPy gives."""

import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gym3x.compiling.jit import kernel
from gym3x.kit.lanes import (
    LANES,
    clip,
    has,
    lane_set,
    lanes,
    one_if,
    only,
    only_if,
    packs,
    where,
    with_lane,
    with_lanes,
    within,
)


@kernel
def on_packs(a, b, out):
    for at in packs(len(a)):
        x, y = a[at], b[at]
        low, high = x < 1, y > 0
        total, mixed = a[at], low & high
        total += y
        total *= 3
        total -= x
        total /= y
        mixed |= x == y
        mixed ^= high
        mixed &= ~low
        floats = x + y, x - y, x * y, 2 / x, -x, abs(x), np.sqrt(x), total, where(low, x, y)
        for row, value in enumerate(floats):
            out[row][at] = value
        compared = x < y, x <= y, x > y, x >= y, x == y, x != y, x != 1, 0.0 == y  # noqa: SIM300
        combined = low | high, low ^ high, low == high, low != high, mixed
        for row, flags in enumerate(compared + combined):
            out[len(floats) + row][at] = one_if(flags)
        known = where(x == x, x, 0.0)
        out[-1][at] = clip(known, -1, 2) + np.minimum(known, 0.5) + np.maximum(known, 0.5)


def test_operators_on_packs():
    values = [0.0, -0.0, 1.0, -2.5, 7.0, np.inf, -np.inf, np.nan]
    a, b = np.array([*itertools.product(values, values)]).T.copy()
    compiled, expected = np.zeros((2, 23, len(a)))
    on_packs(a, b, compiled)
    with np.errstate(all="ignore"):
        on_packs.py_func(a, b, expected)
    np.testing.assert_array_equal(compiled, expected)
    assert expected.any(axis=1).all()


@kernel
def on_lane_sets(members, other, lane, is_in):
    rebuilt = counted = 0
    for at in packs(LANES):
        rebuilt |= lane_set(within(members, at), at)
    for each in lanes(members):
        counted += each
    changed = with_lane(members, lane, is_in), with_lanes(members, other, only(lane) | 6)
    return has(members, lane), only_if(is_in, lane), changed, rebuilt, counted


def bits(chosen):
    return sum(2**lane for lane in chosen)


any_lane = st.integers(0, LANES - 1)


@given(st.sets(any_lane), st.sets(any_lane), any_lane, st.integers(0, 2))
def test_lane_sets_behave_as_sets(members, other, lane, is_in):
    added = {lane} if is_in else set()
    changed = bits(members - {lane} | added), bits(members - other | {lane, 1, 2} & other)
    expected = lane in members, bits(added), changed, bits(members), sum(members)
    for function in (on_lane_sets, on_lane_sets.py_func):
        assert function(bits(members), bits(other), lane, is_in) == expected

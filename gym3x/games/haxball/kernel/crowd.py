"""In a stadium with very many discs, rule out the contact tests of those that are far apart.

In each match, a disc keeps within `SLACK` of its *anchor*, so two discs can touch only if their
anchors are near. The test of such a pair is *marked* for the whole block, and only marked tests are
run, in their usual order. A disc that strays, even in the middle of a tick, gets a new anchor and
looks for near ones in the squares of a grid. So no contact is missed, and no result changes.
"""

import numpy as np

from gym3x.compiling.jit import Record, inlined, outlined
from gym3x.games.haxball.kernel.layout import CROWD, NOBODY, Pitch
from gym3x.kit.lanes import Floats, Pack, lane_set, lanes, packs
from gym3x.system.buffers import aligned_zeros
from gym3x.types_np import Array

SLACK = 4.0  # pixels
MARGIN = 2.01 * SLACK  # between the rims of near anchors, with room for rounding
_SIDE = 16  # squares; the grid repeats beyond them
_FARTHEST = 2.0**30  # squares from the centre
_TESTS_A_DISC = 20  # with fewer, it is quicker to run them all
_WORD = 64  # marks
Tables = tuple[Array, Array]
"""The pitch's `bodies` and `pair_places`."""


def find_crowd(bodies: Array, tests: Array) -> Array:
    """Which discs have anchors. Outsize ones would need large squares, so they have none."""
    sizes = np.abs(bodies["radius"])
    is_in = np.isfinite(sizes) & (sizes <= 2 * np.median(sizes))
    among = is_in[tests["disc"]] & is_in[tests["other"]]
    return np.asarray(is_in & (among.sum() > _TESTS_A_DISC * len(bodies)))


def pair_table(tests: Array, discs: int) -> Array:
    """[disc, disc]: the place of their test, or else the end of the tests."""
    table = np.full((discs, discs), len(tests), np.uint32)
    table[tests["disc"], tests["other"]] = np.arange(len(tests))
    table[tests["other"], tests["disc"]] = np.arange(len(tests))
    return table


def crowd_settings(pitch: Pitch) -> dict[str, float]:
    radius = np.abs(pitch.bodies["radius"][pitch.bodies["is_in_crowd"] != 0]).max(initial=0)
    return {"crowd_radius": radius, "squares_a_pixel": 1 / (2 * radius + MARGIN)}


def new_crowd(pitch: Pitch, blocks: int) -> Array:
    """No disc has an anchor yet. The tests that anchors cannot rule out are marked for good."""
    if not pitch.bodies["is_in_crowd"].any():
        return aligned_zeros((blocks, 0), CROWD)
    length = max(_SIDE**2, len(pitch.bodies), len(pitch.contact_tests) // _WORD + 1)
    marks = np.ones(length * _WORD, bool)  # those past the last test end a search
    marks[: len(pitch.contact_tests)] = pitch.contact_tests["is_in_crowd"] == 0
    crowd = aligned_zeros((blocks, length), CROWD)
    crowd["marks"] = np.packbits(marks, bitorder="little").view("<i8")
    crowd["x"], crowd["square"], crowd["head"] = np.nan, NOBODY, NOBODY
    return crowd


@inlined
def next_marked(crowd: Array, place: np.uint64) -> np.uint64:
    """The first marked test from `place` on."""
    one, size = np.uint64(1), np.uint64(_WORD)
    word = place // size
    marks = np.uint64(crowd[word].marks) >> place % size
    while not marks:
        word += one
        marks, place = np.uint64(crowd[word].marks), word * size
    while not marks & one:
        marks, place = marks >> one, place + one
    return place


@inlined
def unmark_far_pairs(pitch: Pitch, crowd: Array, count: int) -> None:
    place = next_marked(crowd, np.uint64(0))
    while place < np.uint64(len(pitch.contact_tests)):
        test = pitch.contact_tests[place]
        if test.is_in_crowd:
            near, reach = 0, abs(test.reach) + MARGIN
            for at in packs(count):
                gap = squared_distance(crowd[test.disc], crowd[test.other], at)
                near |= lane_set(gap <= reach * reach, at)
            if not near:
                crowd[np.int64(place) // _WORD].marks &= ~(1 << np.int64(place) % _WORD)
        place = next_marked(crowd, place + np.uint64(1))


@inlined
def squared_distance(a: Record, b: Record, at: Pack) -> Floats:
    sx, sy = a.x[at] - b.x[at], a.y[at] - b.y[at]
    return sx * sx + sy * sy


@inlined
def follow(
    rules: Record, pitch: Pitch, discs: Array, crowd: Array, index: int, chosen: int, count: int
) -> None:
    """Call this once a disc has moved in the `chosen` lanes, before its next contact test."""
    if pitch.bodies[index].is_in_crowd:
        tables = pitch.bodies, pitch.pair_places
        _follow(rules, tables, discs[index], crowd, int(np.int64(index)), chosen, count)


@outlined
def _follow(
    rules: Record, tables: Tables, disc: Record, crowd: Array, index: int, chosen: int, count: int
) -> None:
    anchor, stayed = crowd[index], 0
    for at in packs(count):
        stayed |= lane_set(squared_distance(disc, anchor, at) <= SLACK * SLACK, at)
    for lane in lanes(chosen & ~stayed):
        _place_anchor(disc, anchor, lane)
        column, row = _number(rules, anchor.x[lane]), _number(rules, anchor.y[lane])
        _enter_square(crowd, index, _square(column, row), lane)
        _mark_near_pairs(rules, tables, crowd, index, lane)


@inlined
def _place_anchor(disc: Record, anchor: Record, lane: int) -> None:
    """Ahead of the disc, so that it lasts nearly twice as long."""
    vx, vy = disc.vx[lane], disc.vy[lane]
    ticks = 0.9 * SLACK / (np.sqrt(vx * vx + vy * vy) + 0.05)
    anchor.x[lane], anchor.y[lane] = disc.x[lane] + vx * ticks, disc.y[lane] + vy * ticks
    if not squared_distance(disc, anchor, lane) <= SLACK * SLACK:  # with huge numbers or NaN
        anchor.x[lane], anchor.y[lane] = disc.x[lane], disc.y[lane]


@inlined
def _number(rules: Record, coordinate: float) -> int:
    """Of its row or column of squares."""
    place = coordinate * rules.squares_a_pixel + _FARTHEST
    place = place if place > 0.0 else 0.0  # unlike max, this turns NaN into 0
    return int(place if place < 2 * _FARTHEST else 2 * _FARTHEST)


@inlined
def _square(column: int, row: int) -> int:
    return row % _SIDE * _SIDE + column % _SIDE


@inlined
def _enter_square(crowd: Array, index: int, square: int, lane: int) -> None:
    anchor = crowd[index]
    old = anchor.square[lane]
    if old == square:
        return
    if old != NOBODY:
        before = crowd[old].head[lane]
        if before == index:
            crowd[old].head[lane] = anchor.next[lane]
        else:
            while crowd[before].next[lane] != index:
                before = crowd[before].next[lane]
            crowd[before].next[lane] = anchor.next[lane]
    anchor.square[lane], anchor.next[lane] = square, crowd[square].head[lane]
    crowd[square].head[lane] = index


@inlined
def _mark_near_pairs(rules: Record, tables: Tables, crowd: Array, index: int, lane: int) -> None:
    bodies, pair_places = tables
    anchor, radius = crowd[index], bodies[index].radius
    x, y, farthest = anchor.x[lane], anchor.y[lane], abs(radius) + rules.crowd_radius + MARGIN
    columns = range(_number(rules, x - farthest), _number(rules, x + farthest) + 1)
    for row in range(_number(rules, y - farthest), _number(rules, y + farthest) + 1):
        for column in columns:
            other = crowd[_square(column, row)].head[lane]
            while other != NOBODY:
                reach = abs(radius + bodies[other].radius) + MARGIN
                if other != index and squared_distance(anchor, crowd[other], lane) <= reach * reach:
                    place = np.int64(pair_places[index, other])
                    crowd[place // _WORD].marks |= 1 << place % _WORD
                other = crowd[other].next[lane]

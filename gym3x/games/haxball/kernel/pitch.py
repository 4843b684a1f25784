"""Turn a stadium and two teams into the kernel's tables, leaving out all that cannot matter."""

import bisect
import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gym3x.games.haxball.kernel.crowd import find_crowd, pair_table
from gym3x.games.haxball.kernel.grid import Grid, Kind, build_grid
from gym3x.games.haxball.kernel.layout import BODY, CONTACT_TEST, GOAL_LINE, JOINT, Pitch
from gym3x.games.haxball.kernel.obstacles import build_obstacles
from gym3x.games.haxball.kernel.spots import find_spots
from gym3x.games.haxball.stadiums.stadium import BLUE, RED, Disc, Flag, Solid, Stadium
from gym3x.types_np import Array

_BARRIERS = (0, Flag.redKO, Flag.blueKO)
_SMALLEST_PITCH, _LARGEST_PITCH = 100.0, 1e6  # half-sizes, for the grid and for observations


@dataclass(frozen=True, eq=False)
class Plan:
    pitch: Pitch
    grid: Grid
    discs: list[Disc]
    """The game's disc list: the ball, the stadium's other discs, red, then blue."""
    movers: list[int]
    """Which of `discs` the kernel simulates."""
    half_size: float
    """How far play reaches from the centre spot."""


@functools.lru_cache(maxsize=8)
def plan_pitch(stadium: Stadium, red: int, blue: int) -> Plan:
    players = [
        stadium.player_disc(team, number)
        for team, count in ((RED, red), (BLUE, blue))
        for number in range(count)
    ]
    discs = [*stadium.discs, *players]
    # To find all that a player might ever touch, treat it as held by both kick-off barriers.
    widest = [*stadium.discs, *(_behind(p, Flag.redKO | Flag.blueKO) for p in players)]
    movers = _find_movers(stadium, widest)
    fixed = [index for index in range(len(discs)) if index not in movers]
    solids, obstacles = build_obstacles(stadium, [discs[index] for index in fixed])

    jointed = _jointed(stadium)
    kinds: dict[Kind, int] = {}
    bodies = np.zeros(len(movers), BODY)
    for number, index in enumerate(movers):
        disc, is_player = discs[index], index >= len(stadium.discs)
        forms = [_behind(disc, flag if is_player else 0) for flag in _BARRIERS]
        grids = [kinds.setdefault(_kind(form, solids), len(kinds)) for form in forms]
        is_pulled = any(disc.gravity) or index in jointed or not math.isfinite(disc.damping)
        can_sleep = not (index == 0 or is_player or is_pulled)
        bodies[number] = (
            *(*disc.pos, *disc.speed, disc.damping, *disc.gravity),
            *(disc.radius, disc.inv_mass, disc.bounce, disc.group, disc.mask),
            *(is_player, can_sleep, False, grids),
        )
    half_size, half_x, half_y = _measure(stadium, [discs[0], *players])
    grid = build_grid(obstacles, list(kinds), half_x, half_y)

    def flagged(flag: Flag) -> Array:
        return np.flatnonzero(bodies["group"] & flag).astype(np.uint64)

    joints = [
        (
            movers.index(joint.d0),
            movers.index(joint.d1),
            joint.shortest,
            joint.longest,
            joint.strength,
        )
        for joint in stadium.joints
    ]
    tests = _test_table(list(_contact_tests(widest, movers, fixed, solids)), bodies)
    bodies["is_in_crowd"] = in_crowd = find_crowd(bodies, tests)
    is_pair = tests["disc"] != tests["other"]
    tests["is_in_crowd"] = is_pair & in_crowd[tests["disc"]] & in_crowd[tests["other"]]
    spots = find_spots(stadium, grid, bodies, red, blue)
    pitch = Pitch(
        bodies=bodies,
        contact_tests=tests,
        pair_places=pair_table(tests, len(bodies)),
        obstacles=obstacles,
        cells=grid.cells,
        regions=grid.regions,
        nearby=grid.nearby,
        joints=np.array(joints, JOINT),
        goals=np.array([(*goal.p0, *goal.p1, goal.team) for goal in stadium.goals], GOAL_LINE),
        kickable=flagged(Flag.kick),
        scoring=flagged(Flag.score),
        spots=np.concatenate(spots).astype(np.uint32),
        spot_edges=np.cumsum([0, *map(len, spots)]),
    )
    return Plan(pitch, grid, discs, movers, half_size)


def _jointed(stadium: Stadium) -> set[int]:
    return {end for joint in stadium.joints for end in (joint.d0, joint.d1)}


def _behind(player: Disc, barrier: int) -> Disc:
    return replace(player, mask=player.mask | barrier)


def _kind(disc: Disc, solids: Sequence[Solid]) -> Kind:
    met = [index for index, solid in enumerate(solids) if disc.inv_mass and disc.interacts(solid)]
    return Kind(tuple(met), float(np.ceil(abs(disc.radius))) if met else 0.0)


def _find_movers(stadium: Stadium, discs: Sequence[Disc]) -> list[int]:
    """The discs to simulate. The rest stay exactly where they are, whatever happens."""

    def gives_way(disc: Disc) -> bool:
        return math.isfinite(disc.inv_mass) and disc.inv_mass != 0

    driven = set(range(len(stadium.discs), len(discs)))
    for index, disc in enumerate(discs):
        if any(disc.speed) or any(disc.gravity) or not math.isfinite(disc.damping + disc.inv_mass):
            driven.add(index)
    for joint in stadium.joints:
        if not (gives_way(discs[joint.d0]) or gives_way(discs[joint.d1])):
            driven |= {joint.d0, joint.d1}
    jointed = _jointed(stadium)
    walls = [*stadium.planes, *stadium.segments, *stadium.vertexes]

    def can_be_disturbed(index: int, disc: Disc) -> bool:
        met = [n for n, other in enumerate(discs) if n != index and disc.interacts(other)]
        if disc.inv_mass:
            return bool(met) or any(map(disc.interacts, walls))
        # When two discs that do not give way touch, the game makes both NaN.
        return any(
            not gives_way(discs[n]) and (n in driven or _overlap(disc, discs[n])) for n in met
        )

    return [
        index
        for index, disc in enumerate(discs)
        if index == 0
        or index in driven
        or index in jointed
        or disc.group & Flag.kick
        or can_be_disturbed(index, disc)
    ]


def _overlap(a: Disc, b: Disc) -> bool:
    return not math.dist(a.pos, b.pos) > abs(a.radius + b.radius) * 1.000001


def _contact_tests(
    discs: Sequence[Disc], movers: list[int], fixed: list[int], solids: Sequence[Solid]
) -> Iterator[tuple[int, int, int, int]]:
    """One tick's contact tests, in an order that gives each disc the game's own sequence.

    The game takes each disc against every later one, then against the walls. A test against a
    fixed disc changes only the moving one, so it can wait until just before that disc's next test
    against another moving one.
    """
    met = [_kind(discs[index], solids).obstacles for index in movers]
    reached = [0] * len(movers)

    def catch_up(mover: int, stop: int) -> Iterator[tuple[int, int, int, int]]:
        start, reached[mover] = reached[mover], stop
        is_last = stop == len(solids) + 1  # the last also renews the safe box
        if is_last or bisect.bisect_left(met[mover], start) < bisect.bisect_left(met[mover], stop):
            yield mover, mover, start, stop

    for mover, index in enumerate(movers):
        for later in range(mover + 1, len(movers)):
            if discs[index].interacts(discs[movers[later]]):
                yield from catch_up(mover, bisect.bisect(fixed, movers[later]))
                yield from catch_up(later, bisect.bisect(fixed, index))
                yield mover, later, 0, 0
        yield from catch_up(mover, len(solids) + 1)


def _test_table(rows: list[tuple[int, int, int, int]], bodies: Array) -> Array:
    tests = np.zeros(len(rows), CONTACT_TEST)
    tests["disc"], tests["other"], tests["start"], tests["stop"] = np.transpose(rows)
    a, b = bodies[tests["disc"]], bodies[tests["other"]]
    needed = np.append(np.flatnonzero(a["can_sleep"] & b["can_sleep"] == 0), len(tests))
    tests["next_if_asleep"] = needed[needed.searchsorted(np.arange(len(tests)), "right")]
    with np.errstate(all="ignore"):
        tests["reach"] = a["radius"] + b["radius"]
        tests["share"] = a["inv_mass"] / (a["inv_mass"] + b["inv_mass"])
        tests["rebound"] = a["bounce"] * b["bounce"] + 1
    for name, barrier in zip(("meets", "meets_behind_red", "meets_behind_blue"), _BARRIERS):
        mask_a, mask_b = (body["mask"] | int(barrier) * body["is_player"] for body in (a, b))
        tests[name][(mask_a & b["group"] != 0) & (mask_b & a["group"] != 0)] = -1
    return tests


def _measure(stadium: Stadium, ball_and_players: Sequence[Disc]) -> tuple[float, float, float]:
    """How far play reaches; then the half-width and half-height that the grid should cover."""

    def reach(points: list[tuple[float, float]], least: float, most: float) -> Array:
        return np.asarray(np.abs(np.array(points)).max(axis=0).clip(least, most))

    landmarks = [(stadium.width, stadium.height), *(disc.pos for disc in ball_and_players)]
    landmarks += [end for goal in stadium.goals for end in (goal.p0, goal.p1)]
    half_size = float(reach(landmarks, _SMALLEST_PITCH, _LARGEST_PITCH).max())
    walls = [stadium.vertexes[v] for s in stadium.segments if s.mask for v in (s.v0, s.v1)]
    landmarks += [(vertex.x, vertex.y) for vertex in walls]
    half_x, half_y = 1.05 * reach(landmarks, half_size / 8, 2 * half_size)
    return half_size, float(half_x), float(half_y)

"""The kernel against recordings of the real game, and against a slow version on other stadiums."""

import math
from dataclasses import replace

import numpy as np
import pytest
from support.helpers import python
from support.slow_haxball import SlowMatch
from support.traces import EXACT, TRACES, trace_options

import gym3x
from gym3x.games.haxball import STANDARD_STADIUMS, Stadium
from gym3x.games.haxball.kernel import crowd
from gym3x.games.haxball.stadiums.stadium import (
    Disc,
    Goal,
    Joint,
    Plane,
    PlayerPhysics,
    Segment,
    Vertex,
)
from gym3x.games.haxball.stadiums.standard import standard_stadium


@pytest.mark.parametrize(("matches", "place", "threads"), [(1, 0, 1), (77, 45, 2), (77, 76, 3)])
@pytest.mark.parametrize("path", sorted(TRACES.glob("*.npz")), ids=lambda path: path.stem)
def test_traces_replay_exactly(path, matches, place, threads):
    with np.load(path) as file:
        trace = dict(file)
    players, rng = trace["inputs"].shape[1], np.random.default_rng(0)
    env = gym3x.make("haxball", matches * players, threads=threads, **trace_options(trace))
    own = slice(place * players, (place + 1) * players)
    for tick, (inputs, goal) in enumerate(zip(trace["inputs"], trace["goal"])):
        assert (env.discs[place] == trace["discs"][tick]).all(), f"tick {tick}"
        noise = rng.integers(32, size=env.num) * (rng.random(env.num) < 0.05)
        noise[own] = 0
        env.act(np.tile(inputs, matches) ^ noise)  # the neighbours play a different game
        rew, _, first = env.observe()
        assert first[own].all() == bool(goal)
    assert rew[own].tolist() == [bool(goal) * (1 if team == goal - 1 else -1) for team in env.teams]


def chasing_keys(motion, rng):
    x, y = (motion[0, :2] - motion[1:, :2]).T
    keys = (
        (y < -3) * 1 + (y > 3) * 2 + (x < -3) * 4 + (x > 3) * 8 + rng.integers(2, size=len(x)) * 16
    )
    return np.where(rng.random(len(x)) < 0.25, rng.integers(32, size=len(x)), keys)


def compare_with_slow(stadium, seed, steps, ticks_per_step=3, limit=(2, 0, 0)):
    rng, team = np.random.default_rng(seed), seed % 2
    options = {**EXACT, "kickoff": ("red", "blue")[team], "ticks_per_step": ticks_per_step}
    env = gym3x.make("haxball", red=2, stadium=stadium, kick_rate_limit=limit, **options)
    slow = SlowMatch(stadium, 2, 1, team, limit)
    for step in range(steps):
        keys = chasing_keys(slow.motion(), rng)
        env.act(keys)
        results = (slow.tick(keys) for _ in range(ticks_per_step))
        loser = next((result for result in results if result is not None), None)
        rew, ob, first = env.observe()
        assert np.isfinite(ob).all()
        assert rew.tolist() == [0 if loser is None else -1 if t == loser else 1 for t in env.teams]
        assert first[0] == (loser is not None or not np.isfinite(slow.motion()).all())
        if first[0]:
            slow = SlowMatch(stadium, 2, 1, team, limit)
        assert (env.discs[0] == slow.motion()).all(), f"step {step}"


@pytest.mark.parametrize("name", STANDARD_STADIUMS)
def test_standard_stadiums_with_a_wild_ball(name):
    """A ball that never slows visits the nets and corners, which the traces do not."""
    stadium = standard_stadium(name)
    ball = replace(stadium.discs[0], speed=(13.0, 2.3), damping=1.0, bounce=1.0, gravity=(0.02, 0))
    compare_with_slow(replace(stadium, discs=(ball, *stadium.discs[1:]), goals=()), 0, 150)


def random_stadium(seed):
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    def point():
        return tuple(rng.uniform(-130, 130, 2).tolist())

    def solid():
        group, mask = pick(32, 32, 63, 8, 16, 1), pick(63, 63, 1, 6, 0)
        return {"bounce": pick(0.0, 0.5, 1.3), "group": group, "mask": mask}

    def disc():
        return Disc(
            **{**solid(), "group": pick(63, 63, 63, 1, 8, 65, 129)},
            pos=point(),
            radius=pick(0.0, 6.5, 14.0),
            inv_mass=pick(0.0, 0.0, 1.0, 0.3),
            speed=pick(*[(0.0, 0.0)] * 5, (1.0, -2.0)),
            gravity=pick(*[(0.0, 0.0)] * 8, (0.0, 0.05)),
        )

    def segment():
        curve, factor = pick(0, 0, 5, -70, 180, 300, -350), pick(*[None] * 6, 0.0, -2.0, math.nan)
        return Segment(*rng.integers(12, size=2), curve, factor, pick(0, 0, 9, -40), **solid())

    def joint():
        lengths = pick((40.0, 40.0), (20.0, 70.0), (0.0, math.inf))
        return Joint(*rng.integers(7, size=2), *lengths, pick(math.inf, 0.01))

    angles = np.arange(5) * 1.25 + rng.random()
    return Stadium(
        "random",
        *pick((150.0, 150.0), (20.0, 0.0)),  # a small camera leaves part of the pitch off the grid
        vertexes=tuple(Vertex(*point(), **solid()) for _ in range(12)),
        segments=tuple(segment() for _ in range(pick(0, 6, 6))),
        planes=tuple(Plane((math.cos(a), math.sin(a)), -140.0) for a in angles[: pick(5, 5, 2)]),
        discs=(Disc(group=193), *(disc() for _ in range(6))),
        goals=tuple(Goal(point(), point(), team) for team in range(pick(0, 2))),
        joints=tuple(joint() for _ in range(pick(0, 0, 3))),
        player=PlayerPhysics(
            inv_mass=pick(*[0.5] * 7, 0.0),
            acceleration=0.4,
            kicking_damping=0.9,
            kickback=pick(0.0, 1.0),
            group=pick(0, 0, 0, 64, 128),
        ),
        spawn_distance=70.0,
    )


@pytest.mark.parametrize("seed", range(40))
def test_random_stadiums_equal_the_slow_version(seed):
    limit = [(2, 0, 0), (0, 0, 0), (9, 0, 0), (1, 12, 2)][seed % 4]
    compare_with_slow(random_stadium(seed), seed, 120, 1 + seed % 3, limit)


def crowded_stadium(seed):
    """Enough loose discs for anchors: still, slow and fast, of many sizes, some overlapping."""
    rng, stadium = np.random.default_rng(seed), random_stadium(seed)
    loose = [
        Disc(
            pos=tuple(rng.uniform(-120, 120, 2).tolist()),
            speed=tuple((rng.normal(size=2) * rng.choice([0, 0, 0.3, 9])).tolist()),
            radius=float(rng.choice([0, 5, 5, 8, 8, 8, 8, 14, 30])),
            group=int(rng.choice([1, 1, 65, 32])),
        )
        for _ in range(60)
    ]
    return replace(stadium, discs=(*stadium.discs[:3], *loose, *stadium.discs[3:]), joints=())


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2, 3))]
)
def test_a_crowd_equals_the_slow_version(seed):
    compare_with_slow(crowded_stadium(seed), seed, 20)


@pytest.mark.parametrize("seed", range(4))
def test_anchors_rule_out_most_pairs_and_change_nothing(seed, monkeypatch):
    stadium = replace(crowded_stadium(seed), joints=random_stadium(seed).joints)
    options = {"stadium": stadium, "max_ticks": 150, "ticks_per_step": (1, 6)}
    env = gym3x.make("haxball", 2 * 35, seed, **options)
    monkeypatch.setattr(crowd, "_TESTS_A_DISC", math.inf)
    twin = gym3x.make("haxball", env.num, seed, **options | {"stadium": replace(stadium, name="")})
    assert (env._game.crowd.size > 0, twin._game.crowd.size) == (True, 0)
    start, rng = env.get_state(), np.random.default_rng(seed)
    for step in range(90):
        action = rng.integers(18, size=env.num)
        for each in (env, twin):
            each.set_state(start) if step == 70 else each.act(action)
        np.testing.assert_array_equal(env.snapshot().props, twin.snapshot().props)
        np.testing.assert_array_equal(env.discs, twin.discs)

    alone = gym3x.make("haxball", 2, seed, **options)
    for _ in range(20):
        alone.act([0, 0])
    can_rule_out = alone._game.pitch.contact_tests["is_in_crowd"] != 0
    marks = np.unpackbits(alone._game.crowd["marks"].copy().view(np.uint8), bitorder="little")
    assert marks[: len(can_rule_out)][can_rule_out].mean() < 0.2


SCRIPT = f"""
import hashlib, numpy as np, gym3x
from gym3x.games.haxball.chaser import chase_ball
digest, rng = hashlib.sha256(), np.random.default_rng(0)
for stadium in ("curves.hbs", "joints.hbs"):
    path = {str(TRACES)!r} + "/" + stadium
    env = gym3x.make("haxball", 3 * MATCHES, 0, red=2, stadium=path, max_ticks=500, threads=2)
    for _ in range(STEPS):
        env.act(chase_ball(env.observe()[1], rng))
        digest.update((env.observe()[1] + 0).tobytes() + (env.get_endings().final_ob + 0).tobytes())
weights = dict.fromkeys(gym3x.games.haxball.kernel.layout.REWARDS, 0.5)
for options in (dict(red=2, start="random"), dict(observations="compact", actions="simple")):
    options |= dict(state=True, rewards=weights, team_sharing=0.3, ticks_per_step=(4, 9))
    options |= dict(score_limit=2, time_limit=4, celebration_ticks=9, max_ticks=500)
    env = gym3x.make("haxball", (1 + options.get("red", 1)) * MATCHES, 0, **options)
    bot = env.bot()
    for _ in range(STEPS):
        env.act(bot(env.observe()[1]))
        rew, ob, _ = env.observe()
        digest.update(b"".join((array + 0).tobytes() for array in (rew.round(4), *ob.values())))
print(digest.hexdigest())
"""


@pytest.mark.parametrize(
    ("setting", "matches", "steps"),
    [
        ("NUMBA_DISABLE_JIT", 3, 90),
        pytest.param("NUMBA_BOUNDSCHECK", 70, 500, marks=pytest.mark.slow),
    ],
)
@pytest.mark.slow
def test_interpreted_and_bounds_checked_runs_agree(setting, matches, steps):
    script = f"MATCHES, STEPS = {matches}, {steps}\n{SCRIPT}"
    assert python(script, **{setting: "1"}).stdout == python(script).stdout

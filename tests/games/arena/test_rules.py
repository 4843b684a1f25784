"""Movement, cliffs, focus, endings and what units see."""

import math

import numpy as np
import pytest
from games.arena.scenes import ENEMY1, ENEMY2, ENEMY_STATUE, MATE1, Scene
from pytest import approx  # noqa: PT013

from gym3x import types_np
from gym3x.games.arena import ITEMS, ArenaEnv
from gym3x.games.arena.saving import FORMAT

STRIDE = 5 * 8 / 60


@pytest.mark.parametrize(("move", "strides"), [(1, 1), (0.5, 0.5), (-1, -0.6), (1e30, 1)])
def test_move(move, strides):
    scene = Scene({0: (-5, 0), 3: (5, 0)}).step(move={0: move, 3: move})
    assert scene["x"][[0, 3]] == approx([strides * STRIDE - 5, 5 - strides * STRIDE])


def test_a_positive_rotation_turns_towards_the_right():
    scene = Scene({0: (0, 0), 3: (0, 3)})
    assert scene.sees(0)["enemy1_right"] == approx(1)
    seen = scene.step(rotate={0: 1}).sees(0)
    assert math.atan2(seen["facing_y"], seen["facing_x"]) == approx(4.2 * 8 / 60, abs=1e-3)
    assert seen["enemy1_ahead"] > 0.5


def test_chase_turns_round_runs_to_the_focus_and_stops():
    scene = Scene({0: (5, 2), 3: (-5, -1)}).step(30, chase={0: 1}, focus={0: ENEMY1}, move={0: -1})
    assert scene.sees(0)["focus_gap"] * 10 == approx(0.25, abs=0.06)
    assert scene.sees(0)["enemy1_ahead"] == approx(1)


def test_chase_blends_with_steering_and_needs_a_focus():
    scene = Scene({0: (0, 0), 3: (9, 0)}).step(chase={0: 1}, move={0: 0.5})
    assert scene["x"][0] == approx(0.5 * STRIDE)
    assert scene.step(chase={0: 0.25}, focus={0: ENEMY1})["x"][0] == approx(0.75 * STRIDE)


def test_walls_statues_and_units_are_in_the_way():
    scene = Scene({0: (12, 0), 1: (15, 4), 2: (-1, 0), 3: (1, 0)})
    x = scene.step(10, move=dict.fromkeys(range(4), 1))["x"]
    assert x[:2] == approx([15 - 1.3 - 0.6, 18 - 0.6])
    assert 0.9 < x[3] - x[2] < 1.2


def test_a_cliff_hurts_to_fall_off_and_cannot_be_climbed_but_a_ramp_can():
    scene = Scene({0: (0, 3)}).set(facing_x={0: 0}, facing_y={0: 1})
    assert (scene.sees(0)["ground_ahead"], scene.sees(0)["ground_left"]) == (-0.5, 0)
    scene.step(20, move={0: 1})
    health = scene["health"][0]
    assert (scene["y"][0], scene["z"][0], health) == (approx(7, abs=0.1), -4, approx(70, abs=5))
    assert scene.sees(0)["ground_ahead"] == 0.5
    scene.set(facing_x={0: 1}, facing_y={0: 0})
    assert scene.step(14, move={0: 1})["z"][0] == 0
    assert scene.step(20, move={0: -1})["z"][0] == -4
    assert scene["health"][0] == health


def test_a_dead_unit_keeps_its_row_and_can_do_nothing():
    scene = Scene({0: (0, 0, "Pistol"), 3: (3, 0, "Pistol")}).set(health={3: 5})
    scene.step(focus={4: MATE1}).cast(0, ENEMY1)
    scene.step(3, move={3: 1}, cast={3: 1}, focus={3: ENEMY1, 0: ENEMY1})
    assert scene.env.observe()[1]["alive"].tolist() == [True, True, True, False, True, True]
    assert scene.allowed(3) == {"cast_nothing", "keep_focus"}
    assert (scene["x"][3], scene["health"][0], scene["focus"].any()) == (3, 100, False)
    assert not any(scene.sees(3).values())
    assert not any(value for name, value in scene.sees(0).items() if name.startswith("enemy1"))
    assert {"focus_enemy1", "focus_enemy2"} & scene.allowed(0) == {"focus_enemy2"}


@pytest.mark.parametrize(
    ("fields", "cause", "home_outcome"),
    [
        ({"statue_health": {1: 0}, "health": {0: 0, 1: 0}}, "statue", 1),
        ({"health": {0: 0, 1: 0, 2: 0}}, "wipe", -1),
        ({"health": {0: 0, 1: 0, 2: 0}, "statue_health": {1: 0}}, "statue", 0),
        ({"health": {0: 0, 1: 0, 2: 0}, "tick": 1192}, "wipe", -1),
        ({"tick": 1192}, "time", 0),
        ({"tick": 1192, "health": {0: 90}, "statue_health": {1: 139}}, "time", 1),
    ],
)
def test_endings(fields, cause, home_outcome):
    scene = Scene({}).set(**fields)
    was_alive = scene.env.observe()[1]["alive"]
    endings = scene.step().env.get_endings()
    assert endings.outcome.tolist() == [home_outcome] * 3 + [-home_outcome] * 3
    assert endings.truncated.tolist() == [cause == "time"] * 6
    assert endings.final_ob["alive"].tolist() == was_alive.tolist()
    assert endings.final_ob["ob"][5, scene.env.ob_names.index("x")] == approx(-16 / 18)
    assert scene.env.get_info()[0]["ended_by"] == cause
    assert scene["health"].tolist() == [100] * 6


def test_named_fields():
    scene = Scene({3: (9, 2, "Shell", None, "Talons"), 1: (6, -2, "Pistol", "Trombone")})
    seen = scene.set(health={3: 80, 1: 25}).step(focus={3: ENEMY2}).sees(3)
    expected = {
        "health": 0.8, "x": -0.5, "y": -0.2, "facing_x": 1, "focus": 6 / 7, "clock": 1 / 150,
        "ready1": 1, "ready2": 0, "item1_bit0": 0, "item1_bit1": 1, "item1_bit2": 1,
        "item1_bit3": 1, "item3_bit0": 1, "item3_bit1": 0, "own_statue_health": 1,
        "enemy2_distance": 5 / 40, "enemy2_ahead": 0.6, "enemy2_right": 0.8, "enemy2_health": 0.25,
        "focus_health": 0.25, "focus_facing_ahead": -1, "focus_gap": 0.38,
        "focus_item1": 5 / 15, "focus_item2": 1, "focus_item3": 0,
    }  # fmt: skip
    assert {name: seen[name] for name in expected} == approx(expected)
    assert scene.step(focus={3: ENEMY_STATUE}).sees(3)["focus_health"] == 1


def test_the_state_holds_every_unit_in_the_viewers_frame():
    scene = Scene({0: (9, 2), 4: (-3, 1)}, state=True).set(health={3: 0}, statue_health={0: 75})
    home, *_, dead, away, _ = (
        dict(zip(scene.env.state_names, row)) for row in scene.env.observe()[1]["state"]
    )
    assert (home["self_x"], home["enemy2_x"], home["enemy2_facing_x"]) == approx((0.5, -1 / 6, -1))
    assert (away["self_x"], away["enemy1_x"], away["mate1_health"]) == approx((1 / 6, -0.5, 0))
    assert (home["own_statue_health"], dead["enemy_statue_health"]) == (0.5, 0.5)


def test_swapping_the_sides_swaps_what_they_see():
    env, other = ArenaEnv(n_arenas=40, seed=0), ArenaEnv(n_arenas=40, seed=0)
    bot, swap = env.bot(), np.roll(np.arange(env.num).reshape(-1, 6), 3, axis=1).ravel()
    compared = 0
    for step in range(60):
        saved = FORMAT.decode(env.get_state()[::6])
        other.set_state(FORMAT.encode(with_sides_swapped(saved)))
        action = bot(env.observe()[1], None)
        env.act(action)
        other.act(types_np.take(action, swap))
        # A draw settles casts that land together, and an ending draws a new start.
        drew = FORMAT.decode(env.get_state()[::6])["draws"] != saved["draws"]
        same = ~drew.repeat(6)
        (rew, ob, _), (other_rew, other_ob, _) = env.observe(), other.observe()
        np.testing.assert_allclose(ob["ob"][same], other_ob["ob"][swap][same], atol=1e-6)
        assert (rew == other_rew[swap])[same].all(), step
        compared += same.mean()
    assert compared > 45


def with_sides_swapped(saved):
    swapped = saved.copy()
    for name in saved.dtype.names:
        if saved[name].ndim > 1:
            swapped[name] = np.roll(saved[name], saved[name].shape[1] // 2, axis=1)
    for name in ("x", "y", "vx", "vy", "facing_x", "facing_y"):
        swapped[name] *= -1
    for name in ("pusher", "cast_target"):
        swapped[name] = np.array([3, 4, 5, 0, 1, 2, 7, 6])[swapped[name]]
    return swapped


def test_neither_side_shoots_first():
    scene = Scene({0: (0, 0, "Pistol"), 3: (3, 0, "Pistol")})
    survivors = []
    for key in range(200):
        scene.set(health={0: 5, 3: 5}, ready_at={0: 0, 3: 0}, key=key, tick=0)
        scene.step(2, cast={0: 1, 3: 1}, focus={0: ENEMY1, 3: ENEMY1})
        survivors.append(scene["health"][[0, 3]] > 0)
    assert (np.sum(survivors, axis=1) == 1).all()
    assert np.mean(survivors, axis=0) == approx([0.5, 0.5], abs=0.11)


def test_random_items_are_one_of_each_kind():
    env = ArenaEnv(n_arenas=50, seed=0)
    items = FORMAT.decode(env.get_state()[::6])["items"].reshape(-1, 3)
    for slot, kind in enumerate(("arms", "tail", "misc")):
        drawn = {list(ITEMS)[number - 1] for number in items[:, slot]}
        assert drawn == {name for name, item in ITEMS.items() if item.kind == kind}

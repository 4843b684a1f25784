"""Bigfish, fruitbot, leaper and plunder."""

import pytest
from games.arcade.scenes import Scene

from gym3x.games.arcade.games import bigfish, fruitbot, leaper, plunder
from gym3x.games.arcade.rules.motion import FIRE, IDLE, LEFT, RIGHT, UP
from gym3x.games.arcade.rules.world import HAZARD, LOST, PLAYING, WON


@pytest.mark.parametrize(
    ("mode", "radius", "eaten", "result", "width"),
    [
        ("hard", 0.5, 0, (1, PLAYING), 1.1),
        ("hard", 0.51, 0, (0, LOST), 1),
        ("easy", 0.9, 14, (1, PLAYING), 3),
        ("hard", 0.3, 29, (11, WON), 4),
    ],
)
def test_a_fish_is_eaten_unless_it_is_wider(mode, radius, eaten, result, width):
    scene = Scene("bigfish", mode).cleared(10, 10)
    scene.w.progress = eaten
    scene.add(bigfish.FISH, 0, 0, radius)
    assert (scene.result(), 2 * scene.player.rx) == (result, pytest.approx(width))


def test_gliding_closes_half_the_gap_and_never_sticks_at_the_border():
    scene = Scene("bigfish").cleared(1, 10)
    scene.do(LEFT + 1)
    assert (scene.player.vx, scene.player.vy) == (-0.205, 0.205)
    scene.do(LEFT, 4)
    assert scene.player.x == 0.5
    scene.do(RIGHT, 3)
    assert scene.player.x > 1


def test_fish_enter_out_of_sight_on_a_tenth_of_steps():
    scene, arrivals = Scene("bigfish"), 0
    for _ in range(2000):
        scene.do()
        for fish in scene.all(bigfish.FISH):
            assert abs(fish.x - 10) == pytest.approx(10 + fish.rx)
            assert 0.15 <= abs(fish.vx) <= 0.4
            arrivals, scene.w.count = arrivals + 1, 0
    assert 160 < arrivals < 240


@pytest.mark.parametrize(("kind", "reward"), [(fruitbot.FRUIT, 1), (fruitbot.SNACK, -4)])
def test_food_pays_or_costs_once(kind, reward):
    scene = Scene("fruitbot").cleared(5.5, 1)
    scene.add(kind, 0, 2)
    assert (scene.do(IDLE, 50), scene.player.y) == (reward, pytest.approx(8))


@pytest.mark.parametrize(
    ("tile", "result"),
    [(HAZARD, (0, LOST)), (fruitbot.GATE, (0, LOST)), (fruitbot.FINISH, (10, WON))],
)
def test_fences_and_gates_kill_and_the_top_wins(tile, result):
    scene = Scene("fruitbot").cleared(5.5, 1)
    scene.w.tiles[4] = tile
    assert scene.result(IDLE, 50) == result


@pytest.mark.parametrize(("row", "status"), [(4, PLAYING), (7, LOST)])
def test_a_key_in_range_of_its_switch_opens_a_gate(row, status):
    scene = Scene("fruitbot").cleared(5.5, 1)
    scene.w.tiles[row] = fruitbot.GATE
    scene.add(fruitbot.SWITCH, 0, row - 0.5, 0.6)
    scene.do(FIRE)
    assert scene.result(IDLE, 60) == (0, status)


def bank(tile):
    scene = Scene("leaper").cleared(5.5, 0.5)
    scene.w.tiles[1] = tile
    return scene


def test_a_hop_cannot_be_interrupted_and_wins_only_on_landing():
    scene = bank(leaper.FINISH)
    scene.do(UP)
    assert [scene.result(LEFT, 3), scene.result(LEFT)] == [(0, PLAYING), (10, WON)]
    assert (scene.player.x, scene.player.y) == pytest.approx((5.5, 1.5))


def test_cars_and_open_water_kill():
    road = bank(leaper.ROAD)
    road.add(leaper.CAR, -3, 1, vx=0.2)
    assert [road.result(UP, 5), road.result(IDLE, 10)] == [(0, PLAYING), (0, LOST)]
    assert bank(leaper.WATER).result(UP, 5) == (0, LOST)


def test_a_log_carries_the_frog_as_far_as_the_edge():
    scene = bank(leaper.WATER)
    scene.add(leaper.LOG, -0.5, 1, 0.5, vx=0.1)
    scene.do(UP)
    assert (scene.result(IDLE, 24), scene.player.x) == ((0, PLAYING), pytest.approx(7.5))
    assert scene.result(IDLE, 100) == (0, LOST)


@pytest.mark.parametrize("level", range(12))
def test_every_crossing_has_lanes_and_they_stay_full(level):
    scene = Scene("leaper", "easy", level)
    count = scene.w.count
    scene.do(IDLE, 400)
    assert scene.w.count == count > 0


def harbour():
    scene = Scene("plunder").cleared(10, 1.1, keep=3)
    scene.w.time_left = 0.5
    return scene


@pytest.mark.parametrize(
    ("kind", "reward", "gain"),
    [(plunder.ENEMY, 1, 0.1), (plunder.FRIEND, 0, -0.1), (plunder.BARRIER, 0, 0)],
)
def test_shots_cost_time_and_hits_give_or_take_it(kind, reward, gain):
    scene = harbour()
    scene.add(kind, 0, 3)
    assert scene.do(FIRE) + scene.do(IDLE, 4) == reward
    assert scene.w.time_left == pytest.approx(0.5 - 5 * 0.0015 - 0.02 + gain)
    assert len(scene.all(plunder.BALL)) == 0


def test_the_twentieth_sinking_wins():
    scene = harbour()
    scene.w.progress = 19
    scene.add(plunder.ENEMY, 0, 3)
    assert scene.result(FIRE, 5) == (11, WON)
    assert scene.all(plunder.SCORE_BAR)["pose"].tolist() == [32]


@pytest.mark.parametrize("level", range(4))
def test_the_sign_shows_the_enemys_colour_and_time_runs_out(level):
    scene = Scene("plunder", level=level)
    enemies, friends = set(), set()
    while scene.w.status == PLAYING:
        scene.do(UP, 29)
        enemies.update(scene.all(plunder.ENEMY)["look"])
        friends.update(scene.all(plunder.FRIEND)["look"])
    assert enemies == set(scene.all(plunder.WANTED)["look"]) != friends == {scene.player.look}
    assert (scene.w.time, scene.w.status, scene.player.y) == (667, LOST, 1.1)

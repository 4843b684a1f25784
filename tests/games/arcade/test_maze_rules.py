"""Maze, heist, chaser and miner."""

import numpy as np
import pytest
from games.arcade.scenes import Scene

from gym3x.games.arcade.games import chaser, heist, maze, miner
from gym3x.games.arcade.rules.motion import DOWN, FIRE, IDLE, LEFT, RIGHT, UP
from gym3x.games.arcade.rules.world import EMPTY, LOST, PLAYING, WALL, WON


def neighbours(is_open):
    padded = np.pad(is_open, 1).astype(int)
    return padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]


@pytest.mark.parametrize(
    ("action", "place"),
    [(RIGHT + 1, (6.5, 5.5)), (UP, (5.5, 6.5)), (LEFT, (5.5, 5.5)), (FIRE, (5.5, 5.5))],
)
def test_the_mouse_moves_a_cell_unless_blocked(action, place):
    scene = Scene("maze").cleared(5.5, 5.5)
    scene.w.tiles[5, 4] = WALL
    scene.do(action)
    assert (scene.player.x, scene.player.y) == place


def test_the_cheese_wins():
    scene = Scene("maze").cleared(5.5, 5.5)
    scene.add(maze.CHEESE, 0, 2)
    assert [scene.result(UP), scene.result(UP)] == [(0, PLAYING), (10, WON)]


@pytest.mark.parametrize("level", range(8))
def test_a_maze_has_no_loops_and_a_chase_no_dead_ends(level):
    is_open = Scene("maze", level=level).w.tiles[:25, :25] != WALL
    assert neighbours(is_open)[is_open].sum() == 2 * (is_open.sum() - 1)
    is_open = Scene("chaser", level=level).w.tiles[:13, :13] != WALL
    assert neighbours(is_open)[is_open].min() == 2


@pytest.mark.parametrize(("key", "result"), [(0, (0, PLAYING)), (1, (10, WON))])
def test_a_lock_opens_only_to_its_own_key(key, result):
    scene = Scene("heist").cleared(1.5, 0.5)
    scene.w.tiles[0, 5] = heist.LOCK + 1
    scene.add(heist.KEY, 1, 0, look=key)
    scene.add(heist.GEM, 6, 0)
    assert scene.result(RIGHT, 30) == result
    assert (scene.w.tiles[0, 5] == EMPTY) == bool(key)
    assert scene.all(heist.HELD_KEY)["look"].tolist() == [key]


def test_every_lock_has_a_key_and_there_are_up_to_three():
    counts = set()
    for level in range(60):
        scene = Scene("heist", level=level)
        locks = scene.w.tiles[scene.w.tiles >= heist.LOCK] - heist.LOCK
        assert sorted(locks) == sorted(scene.all(heist.KEY)["look"])
        counts.add(len(locks))
    assert counts == {0, 1, 2, 3}


def corridor():
    scene = Scene("chaser").cleared(2.5, 0.5)
    scene.w.tiles[1] = WALL
    return scene


def test_the_sprinter_runs_on_until_blocked_and_turns_where_it_can():
    scene = corridor()
    scene.do(RIGHT)
    scene.do(IDLE, 40)
    assert scene.player.x == 12.5
    scene.w.tiles[1, 9] = EMPTY
    scene.do(LEFT)
    scene.do(UP, 9)
    assert (scene.player.x, scene.player.y) == (9.5, 2.5)


def test_pellets_pay_and_the_last_wins():
    scene = corridor()
    scene.w.tiles[0, 3:5], scene.w.quota = chaser.PELLET, 2
    assert scene.result(RIGHT, 2) == (0.04, PLAYING)
    assert scene.result(RIGHT, 2) == (10.04, WON)


def test_an_egg_is_harmless_until_it_hatches():
    scene = corridor()
    scene.add(chaser.EGG, 0, 0, timer=scene.w.hatch_steps)
    assert [scene.result(IDLE, 49), scene.result()] == [(0, PLAYING), (0, LOST)]


def test_a_star_makes_goblins_slow_and_edible_for_a_while():
    scene = corridor()
    scene.add(chaser.POWER_UP, 0, 0)
    scene.add(chaser.GOBLIN, 3.5, 0, vx=-0.5)
    assert scene.do() == 0.04
    assert scene.all(chaser.GOBLIN)[["vx", "pose"]].tolist() == [(-0.25, 1)]
    assert scene.result(IDLE, 12) == (0, PLAYING)
    assert (len(scene.all(chaser.GOBLIN)), len(scene.all(chaser.EGG))) == (0, 1)
    scene.w.count = 0
    scene.do(IDLE, 62)
    scene.add(chaser.GOBLIN, 0, 0)
    assert scene.result() == (0, LOST)


@pytest.mark.parametrize(("power", "share"), [(0, 2 / 3), (50, 1 / 6)])
def test_goblins_hunt_half_the_time_and_flee_if_frightened(power, share):
    towards = []
    for level in range(200):
        scene = Scene("chaser", level=level).cleared(6.5, 0.5)
        goblin = scene.add(chaser.GOBLIN, -0.5, 6, vx=0.5)
        scene.w.timer = power
        scene.do()
        assert goblin.vx >= 0
        towards.append(goblin.vy < 0)
    assert np.mean(towards) == pytest.approx(share, abs=0.09)


def mine(*rows):
    """From the top: . is dirt, O a boulder, * a diamond, D the door and P the player."""
    cells = {(x, y): c for y, row in enumerate(rows[::-1]) for x, c in enumerate(row)}
    ((left, bottom),) = [cell for cell, c in cells.items() if c == "P"]
    scene = Scene("miner").cleared(left + 0.5, bottom + 0.5)
    scene.w.tiles[:], scene.w.disturbed_rows, scene.w.quota = (
        miner.DIRT,
        2**20 - 1,
        "".join(rows).count("*"),
    )
    for (x, y), c in cells.items():
        scene.w.tiles[y, x] = {".": miner.DIRT, "O": miner.BOULDER}.get(c, EMPTY)
        if c in "*D":
            scene.add(miner.DOOR if c == "D" else miner.DIAMOND, x - left, y - bottom)
    return scene


def boulders(scene):
    return np.argwhere(scene.w.tiles.T >= miner.BOULDER).tolist()


def test_the_door_opens_once_every_diamond_is_dug_out():
    scene = mine("PD.*")
    assert scene.result(RIGHT, 3) == (1, PLAYING)
    assert scene.w.tiles[0, 2] == EMPTY
    assert scene.result(LEFT, 2) == (10, WON)


@pytest.mark.parametrize(
    ("row", "places"), [("PO .", [[2, 0]]), ("PO.", [[1, 0]]), ("PO*", [[1, 0]])]
)
def test_a_boulder_is_pushed_only_into_an_empty_cell(row, places):
    scene = mine(row)
    scene.do(RIGHT, 3)
    assert boulders(scene) == places


@pytest.mark.parametrize("thing", "O*")
def test_a_falling_thing_kills_but_a_resting_one_does_not(thing):
    assert mine(thing, "P").result(IDLE, 5) == (0, PLAYING)
    assert mine(thing, " ", "P").result(IDLE, 5) == (0, LOST)


def test_digging_down_from_under_a_boulder_brings_it_after_you():
    scene = mine("O", "P", ".", ".")
    scene.do(IDLE, 3)
    assert [scene.result(DOWN, 2), scene.result()] == [(0, PLAYING), (0, LOST)]


@pytest.mark.parametrize(("rows", "x"), [((" O .", " O P"), 0), ((".O .", " O P"), 2)])
def test_boulders_roll_off_each_other_left_first(rows, x):
    scene = mine(*rows)
    scene.do(IDLE, 3)
    assert boulders(scene) == sorted([[1, 0], [x, 0]])


@pytest.mark.parametrize(("mode", "count"), [("easy", 3), ("hard", 12), ("memory", 36)])
def test_a_mine_starts_at_rest_with_its_diamonds(mode, count):
    scene = Scene("miner", mode)
    before, scene.w.disturbed_rows = scene.w.tiles.copy(), 2**40 - 1
    scene.do(IDLE, 3)
    assert (len(scene.all(miner.DIAMOND)), (scene.w.tiles == before).all()) == (count, True)

"""Coinrun, ninja, climber and jumper."""

import pytest
from games.arcade.scenes import Scene

from gym3x.games.arcade.games import climber, coinrun, jumper, ninja
from gym3x.games.arcade.rules.motion import DOWN, FIRE, IDLE, LEFT, RIGHT, TURNS, UP
from gym3x.games.arcade.rules.world import BLAST, HAZARD, LOST, PLATFORM, PLAYING, WALL, WON


def standing(game, mode="hard", keep=0):
    scene = Scene(game, mode).cleared(5.5, 2.5, keep, floor=2)
    scene.do(IDLE, 2)
    return scene


@pytest.mark.parametrize(
    ("game", "goal"),
    [("coinrun", coinrun.COIN), ("ninja", ninja.MUSHROOM), ("jumper", jumper.CARROT)],
)
def test_the_goal_wins(game, goal):
    scene = standing(game)
    scene.add(goal, 3, 0)
    assert scene.result(RIGHT, 20) == (10, WON)


@pytest.mark.parametrize(
    ("game", "kind"),
    [
        ("coinrun", coinrun.SAW),
        ("coinrun", coinrun.WALKER),
        ("ninja", ninja.BOMB),
        ("climber", climber.WASP),
    ],
)
@pytest.mark.parametrize("drop", [0, 3])
def test_enemies_kill_from_the_side_and_from_above(game, kind, drop):
    scene = standing(game)
    scene.add(kind, 0 if drop else 2, 0)
    scene.player.y += drop
    assert scene.result(IDLE if drop else RIGHT, 20) == (0, LOST)


@pytest.mark.parametrize("game", ["coinrun", "ninja", "jumper"])
def test_lava_and_spikes_kill(game):
    scene = standing(game)
    scene.w.tiles[2, 8] = HAZARD
    assert scene.result(RIGHT, 20) == (0, LOST)


@pytest.mark.parametrize("game", ["coinrun", "climber"])
def test_a_jump_is_about_six_cells_high_and_only_from_the_ground(game):
    assert standing(game).highest(*[UP] * 14) == pytest.approx(6.4)


def test_running_gathers_speed_slowly_and_more_slowly_in_the_air():
    running, flying = standing("coinrun"), standing("coinrun")
    running.do(RIGHT)
    flying.do(UP)
    flying.do(RIGHT)
    assert (running.player.vx, flying.player.vx) == pytest.approx((0.1, 0.015))
    running.do(RIGHT, 40)
    assert running.player.vx == pytest.approx(0.5, abs=0.001)


def test_walls_stop_the_player_and_the_fastest_fall_does_not_tunnel():
    scene = standing("coinrun")
    scene.w.tiles[:, 8], scene.w.tiles[5, :], scene.player.y = WALL, WALL, 40
    scene.do(RIGHT, 60)
    assert (scene.player.x, scene.player.y) == pytest.approx((7.6, 6.48), abs=1e-4)


def test_crates_hold_from_above_only():
    scene = standing("coinrun")
    scene.w.tiles[4, 5] = PLATFORM
    scene.do(UP)
    scene.do(IDLE, 20)
    assert int(scene.player.y) == 5
    scene.do(DOWN, 10)
    assert int(scene.player.y) == 2


def test_a_walker_turns_at_walls_and_edges():
    scene = standing("coinrun")
    scene.w.tiles[2, 20], scene.w.tiles[:2, 15] = WALL, 0
    walker, places = scene.add(coinrun.WALKER, 12, 0, vx=0.15), []
    for _ in range(80):
        scene.do()
        places.append(walker.x)
    assert (min(places), max(places)) == pytest.approx((16.4, 19.6), abs=0.16)


def test_a_ninja_leaps_on_release_and_higher_for_a_longer_charge():
    assert standing("ninja").highest(*[UP] * 9) == 0
    heights = [standing("ninja").highest(*[UP] * held, *[IDLE] * 9) for held in (1, 2, 4, 8)]
    assert heights[0] < heights[1] < heights[2] == heights[3] == pytest.approx(6.4)
    assert standing("ninja", "easy").highest(UP, *[IDLE] * 9) == pytest.approx(4.55)


def test_the_meter_shows_the_charge():
    scene = standing("ninja", keep=1)
    scene.do(UP, 2)
    assert scene.all(ninja.METER)["pose"].tolist() == [16]


@pytest.mark.parametrize(
    ("button", "way"),
    list(enumerate([(1, 0), (0.71, 0.71), (0, 1), (0.71, -0.71), (1, 0), (1, 0)])),
)
@pytest.mark.parametrize(("move", "facing"), [(RIGHT, 1), (LEFT, -1)])
def test_each_button_throws_a_star_its_own_way(button, way, move, facing):
    scene = standing("ninja")
    scene.do(move)
    scene.do(FIRE + button)
    (star,) = scene.all(ninja.STAR)
    assert (facing * star.vx, star.vy) == pytest.approx(way, abs=0.01)


def test_stars_come_every_third_step():
    scene = standing("ninja")
    scene.do(FIRE, 7)
    assert len(scene.all(ninja.STAR)) == 3


@pytest.mark.parametrize(("distance", "status"), [(4, PLAYING), (1.1, LOST)])
def test_a_star_sets_off_a_bomb_whose_blast_kills(distance, status):
    scene = standing("ninja")
    scene.add(ninja.BOMB, distance, 0)
    scene.do(FIRE)
    assert (scene.result(IDLE, 5), len(scene.all(BLAST))) == ((0, status), 1)


def test_each_gem_pays_and_the_last_wins():
    scene = standing("climber")
    scene.w.quota = 2
    scene.add(climber.GEM, 2, 0)
    scene.add(climber.GEM, 8, 0)
    assert scene.result(RIGHT, 6) == (1, PLAYING)
    assert scene.result(RIGHT, 20) == (11, WON)


def test_a_wasp_patrols_eight_cells():
    scene = standing("climber")
    wasp, places = scene.add(climber.WASP, 0, 9, vx=0.15, timer=climber.WASP_LEG), []
    for _ in range(220):
        scene.do()
        places.append(wasp.x)
    assert max(places) - min(places) == pytest.approx(8, abs=0.1)


def test_the_rabbit_jumps_twice_a_landing_and_not_at_once():
    assert standing("jumper").highest(UP, *[IDLE] * 9) == pytest.approx(3.85)
    assert standing("jumper").highest(*[UP] * 18) == pytest.approx(3.1 + 3.85)


def test_the_dial_points_to_the_carrot_and_the_bar_shows_how_far():
    scene = standing("jumper", keep=3)
    scene.w.entities[0].x = scene.w.entities[0].y = 39
    scene.w.carrot_x, scene.w.carrot_y = scene.player.x, scene.player.y + 19.9
    scene.do()
    assert scene.all(jumper.DIAL, jumper.RANGE_BAR)["pose"].tolist() == [TURNS // 4, 16]


def test_the_memory_cave_has_no_dial_or_spikes():
    scene = Scene("jumper", "memory")
    assert (scene.w.count, HAZARD in scene.w.tiles) == (1, False)

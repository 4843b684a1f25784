"""Starpilot, bossfight, dodgeball and caveflyer."""

import pytest
from games.arcade.scenes import Scene

from gym3x.games.arcade.games import bossfight, caveflyer, dodgeball, starpilot
from gym3x.games.arcade.rules.motion import DOWN, FIRE, IDLE, LEFT, RIGHT, UP
from gym3x.games.arcade.rules.world import HAZARD, LOST, PLAYING, WALL, WON


def space(mode="hard"):
    scene = Scene("starpilot", mode).cleared(8, 8)
    scene.w.timer = 999  # no waves
    return scene


def arena(phase, mode="hard"):
    scene = Scene("bossfight", mode).cleared(10, 1, keep=2)
    scene.w.phase, scene.w.timer = phase, 999
    scene.w.entities[bossfight.BOSS_AT].timer = 999  # it stays put
    return scene


def room():
    scene = Scene("dodgeball").cleared(10, 10, keep=1)
    scene.w.entities[dodgeball.DOOR_AT].x, scene.w.entities[dodgeball.DOOR_AT].y = 10, 19
    scene.w.quota = 1
    return scene


def cave():
    scene = Scene("caveflyer").cleared(10, 10)
    scene.player.pose = 0
    return scene


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        *[(space, kind) for kind in range(starpilot.ENEMY_SHOT, starpilot.CLOUD)],
        *[
            (lambda: arena(bossfight.STUNNED), k)
            for k in (bossfight.BOSS, bossfight.ROCK, bossfight.ENEMY_SHOT)
        ],
        *[(room, kind) for kind in (dodgeball.ENEMY, dodgeball.ENEMY_BALL)],
        *[(cave, kind) for kind in (caveflyer.ROCK, caveflyer.TARGET, caveflyer.SAUCER)],
    ],
)
def test_contact_kills(make, kind):
    scene = make()
    assert scene.result() == (0, PLAYING)
    scene.add(kind, 0.5, 0)
    assert scene.result() == (0, LOST)


def test_a_cloud_is_harmless():
    scene = space()
    scene.add(starpilot.CLOUD, 0, 0)
    assert scene.result() == (0, PLAYING)


@pytest.mark.parametrize("button", range(6))
def test_a_kill_takes_its_hits_and_one_button_fires_left(button):
    scene = space()
    scene.add(starpilot.FIGHTER, -4 if button == 1 else 4, 0, health=2)
    scene.do(FIRE + button)
    assert scene.do(IDLE, 9) == 0
    scene.do(FIRE + button)
    assert scene.do(IDLE, 9) == 1


@pytest.mark.parametrize(
    ("kind", "least", "most"), [(starpilot.FIGHTER, 1, 1), (starpilot.TURRET, 4, 5)]
)
def test_a_fighter_aims_one_shot_and_a_turret_many(kind, least, most):
    scene, shots = space(), 0
    scene.add(kind, 3, 4, timer=2)
    for _ in range(100):
        scene.do()
        for shot in scene.all(starpilot.ENEMY_SHOT):
            assert (shot.vx, shot.vy) == pytest.approx((-0.48, -0.64))
            shots, scene.w.count = shots + 1, 1
    assert least <= shots <= most


def test_the_finish_comes_at_step_500():
    scene = space()
    assert [scene.result(RIGHT, 500), scene.result(RIGHT, 5)] == [(0, PLAYING), (10, WON)]


@pytest.mark.parametrize(
    ("mode", "waves"),
    [
        ("easy", {(4, 2)}),
        ("hard", {(4, 2), (5, 1), (6, 5)}),
        ("extreme", {(4, 5), (5, 2), (6, 10)}),
    ],
)
def test_the_modes_send_their_own_enemies(mode, waves):
    seen = set()
    for level in range(60):
        scene = Scene("starpilot", mode, level)
        scene.do(IDLE, 20)
        enemies = scene.all(starpilot.FIGHTER, starpilot.DART, starpilot.TURRET)
        seen |= set(enemies[["kind", "health"]].tolist())
    assert seen == waves


@pytest.mark.parametrize(
    ("phase", "every", "shots"),
    [
        (bossfight.FAN, 8, 5),
        (bossfight.CROSS, 5, 4),
        (bossfight.RING, 10, 8),
        (bossfight.RAIN, 4, 1),
    ],
)
@pytest.mark.parametrize(("mode", "speed"), [("easy", 0.5), ("hard", 0.75)])
def test_the_boss_fires_its_patterns(phase, every, shots, mode, speed):
    scene = arena(phase, mode)
    scene.do(IDLE, every)
    fired = scene.all(bossfight.ENEMY_SHOT)
    assert (fired["vx"] ** 2 + fired["vy"] ** 2).tolist() == pytest.approx([speed**2] * shots)


def test_the_shield_deflects_shots_until_it_drops():
    scene = arena(bossfight.RING)
    scene.player.y, scene.w.timer = 9, 8
    health = scene.w.entities[0].health
    scene.do(FIRE, 5)
    assert (len(scene.all(bossfight.DEFLECTED)), scene.w.entities[0].health) == (1, health)
    scene.do(IDLE, 3)
    assert scene.w.phase == bossfight.EXPOSED


@pytest.mark.parametrize(("rounds", "result"), [(2, (1, PLAYING)), (1, (11, WON))])
def test_a_round_pays_and_the_last_wins(rounds, result):
    scene = arena(bossfight.EXPOSED)
    scene.w.quota, scene.w.entities[0].health = rounds, 2
    scene.add(bossfight.SHOT, 0, 14)
    assert scene.do() == 0
    scene.add(bossfight.SHOT, 0, 14)
    assert (scene.result(), scene.w.phase, scene.w.timer) == (result, bossfight.STUNNED, 40)


def test_a_stunned_boss_holds_its_fire_then_raises_its_shield():
    scene = arena(bossfight.STUNNED)
    scene.w.timer = 40
    scene.do(IDLE, 39)
    assert len(scene.all(bossfight.ENEMY_SHOT)) == 0
    scene.do()
    assert scene.w.phase < bossfight.EXPOSED


def test_rocks_stop_shots_from_both_sides():
    scene = arena(bossfight.STUNNED)
    scene.add(bossfight.ROCK, 0, 4, 0.7)
    scene.add(bossfight.ENEMY_SHOT, 0, 7, vy=-0.75)
    scene.do(FIRE)
    assert (scene.result(IDLE, 6), len(scene.all(bossfight.SHOT, bossfight.ENEMY_SHOT))) == (
        (0, PLAYING),
        0,
    )


def test_the_door_opens_once_every_enemy_is_hit():
    scene = room()
    scene.add(dodgeball.ENEMY, 0, -5, timer=999, reload=999)
    assert scene.result(UP, 40) == (0, PLAYING)
    scene.do(DOWN, 10)
    assert scene.result(FIRE, 40) == (2, PLAYING)
    assert scene.result(UP, 40) == (10, WON)


def test_balls_go_the_way_last_moved_every_seventh_step():
    scene = room()
    scene.do(LEFT + 1)
    scene.do(FIRE, 15)
    assert (
        scene.all(dodgeball.BALL)[["vx", "vy"]].tolist()
        == [pytest.approx((-0.269, 0.269), abs=1e-3)] * 3
    )


@pytest.mark.parametrize(
    ("dy", "wall", "status"), [(0.5, 0, LOST), (0.5, HAZARD, PLAYING), (3, 0, PLAYING)]
)
def test_an_enemy_in_line_throws_and_walls_stop_its_ball(dy, wall, status):
    scene = room()
    scene.w.tiles[:, 13] = wall
    scene.add(dodgeball.ENEMY, 6, dy, 0.75, timer=999)
    assert scene.result(IDLE, 30) == (0, status)


def test_inner_walls_kill_and_the_border_only_blocks():
    scene = room()
    scene.w.tiles[:, 13] = HAZARD
    assert [scene.result(LEFT, 50), scene.result(RIGHT, 50)] == [(0, PLAYING), (0, LOST)]


def test_the_ship_turns_thrusts_and_reverses_weakly():
    forward, backward = cave(), cave()
    forward.do(LEFT, 6)
    forward.do(UP, 35)
    backward.do(DOWN, 35)
    assert (forward.player.vx, forward.player.vy) == pytest.approx((0, 0.79), abs=0.02)
    assert backward.player.vx == pytest.approx(-forward.player.vy / 3)


def test_cave_walls_only_block_and_the_exit_wins():
    scene = cave()
    scene.w.tiles[:, 14] = WALL
    scene.add(caveflyer.EXIT, -2, 0)
    assert [scene.result(UP, 30), scene.result(DOWN, 40)] == [(0, PLAYING), (10, WON)]


@pytest.mark.parametrize(
    ("kind", "distance", "shots", "reward"),
    [
        (caveflyer.TARGET, 9, 5, 3),
        (caveflyer.TARGET, 9, 4, 0),
        (caveflyer.TARGET, 12, 5, 0),
        (caveflyer.SAUCER, 4, 9, 0),
    ],
)
def test_only_a_target_in_range_falls_to_five_hits(kind, distance, shots, reward):
    scene = cave()
    scene.add(kind, distance, 0, health=caveflyer.TARGET_HEALTH)
    assert scene.do(FIRE, shots) + scene.do(IDLE, 15) == reward
    assert len(scene.all(kind)) == (reward == 0)


def test_a_saucer_bounces_off_walls():
    scene = cave()
    scene.w.tiles[:, 14] = WALL
    saucer = scene.add(caveflyer.SAUCER, 2, 5, vx=0.2)
    scene.do(IDLE, 15)
    assert saucer.vx == -0.2

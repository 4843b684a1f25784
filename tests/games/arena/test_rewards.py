"""Each reward key on a small scene, where it is the only one that pays."""

import numpy as np
import pytest
from games.arena.scenes import ENEMY1, ENEMY_STATUE, MATE1, MATE2, OWN_STATUE, Scene

from gym3x.games.arena import DEFAULT_REWARDS

UNPAID = {"killEnemyStatue": 0, "killEnemyUnit": 0}


def huddle(item, x=0, **options):
    return Scene({0: (x, 0, item), 1: (x, 2), 2: (x, -2), 3: (x + 2, 2)}, **options)


def shoot(focus, x=0, **fields):
    return lambda **options: huddle("Pistol", x, **options).set(**fields).cast(0, focus)


def heal(focus, x=0):
    hurt = {"health": 90, "statue_health": 100}
    return lambda **options: huddle("HealingGland", x, **options).set(**hurt).cast(0, focus)


def knock_off_the_cliff(**options):
    return Scene({0: (0, 0, "Magnum"), 3: (0, 2.5)}, **options).cast(0, ENEMY1).step(10)


def stand_in_zones(**options):
    places = {0: (-12, 3), 1: (-5, 0), 2: (5, 0), 3: (-12, -3), 4: (12, 3), 5: (12, -3)}
    return Scene(places, **options).set(health={5: 0}).step(15)  # two seconds


def finish(**fields):
    return lambda **options: Scene({}, max_steps=3, **options).set(**fields).step(3)


FALL = pytest.approx(30, abs=5)
CASES = [
    ("killEnemyStatue", shoot(ENEMY_STATUE, 10, statue_health={1: 5}), [1, 0, 0, 0, 0, 0]),
    ("killEnemyStatue", shoot(OWN_STATUE, -10, statue_health={0: 5}), [0] * 6),
    ("killEnemyUnit", shoot(ENEMY1, health={3: 5}), [1, 0, 0, 0, 0, 0]),
    ("killEnemyUnit", shoot(MATE1, health={1: 5}), [0] * 6),
    ("damageEnemyStatue", shoot(ENEMY_STATUE, 10), [13, 0, 0, 0, 0, 0]),
    ("damageEnemyUnit", shoot(ENEMY1), [13, 0, 0, 0, 0, 0]),
    ("damageEnemyUnit", shoot(ENEMY1, health={3: 5}), [5, 0, 0, 0, 0, 0]),
    ("damageEnemyUnit", knock_off_the_cliff, [pytest.approx(51, abs=5), 0, 0, 0, 0, 0]),
    ("friendlyFire", shoot(MATE2), [13, 0, 0, 0, 0, 0]),
    ("friendlyFire", shoot(OWN_STATUE, -10), [13, 0, 0, 0, 0, 0]),
    ("healFriendlyStatue", heal(OWN_STATUE, -10), [28, 0, 0, 0, 0, 0]),
    ("healTeammate1", heal(MATE1), [10, 0, 0, 0, 0, 0]),
    ("healTeammate1", heal(MATE2), [0] * 6),
    ("healTeammate2", heal(MATE2), [10, 0, 0, 0, 0, 0]),
    ("healEnemy", heal(ENEMY1), [10, 0, 0, 0, 0, 0]),
    ("healEnemy", heal(ENEMY_STATUE, 10), [28, 0, 0, 0, 0, 0]),
    ("damageTaken", shoot(ENEMY1), [0, 0, 0, 13, 0, 0]),
    ("damageTaken", knock_off_the_cliff, [0, 0, 0, pytest.approx(51, abs=5), 0, 0]),
    ("fallDamageTaken", knock_off_the_cliff, [0, 0, 0, FALL, 0, 0]),
    ("statueDamageTaken", shoot(ENEMY_STATUE, 10), [0, 0, 0, 13, 13, 13]),
    ("timeSpentHomeBase", stand_in_zones, [2, 0, 0, 0, 2, 0]),
    ("timeSpentHomeTerritory", stand_in_zones, [0, 2, 0, 0, 0, 0]),
    ("timeSpentAwayTerritory", stand_in_zones, [0, 0, 2, 0, 0, 0]),
    ("timeSpentAwayBase", stand_in_zones, [0, 0, 0, 2, 0, 0]),
    ("victory", finish(health={0: 99}), [0, 0, 0, 1, 1, 1]),
    ("victory", finish(), [0] * 6),
    ("loss", finish(health={0: 0}), [1, 1, 1, 0, 0, 0]),
    ("tie", finish(), [1] * 6),
]


@pytest.mark.parametrize(("key", "play", "expected"), CASES, ids=[case[0] for case in CASES])
def test_a_key_pays_for_its_own_event(key, play, expected):
    paid = play(reward_function={**UNPAID, key: -0.5}).paid
    assert (paid / -0.5).round(5).tolist() == expected


def test_no_key_is_left_out():
    assert {case[0] for case in CASES} | {"teamSpirit", "timeScaling"} == set(DEFAULT_REWARDS)


def test_the_defaults_pay_for_kills_alone():
    assert shoot(ENEMY1)().paid.tolist() == [0] * 6
    assert shoot(ENEMY1, health={3: 5})().paid.tolist() == [1, 0, 0, 0, 0, 0]
    assert shoot(ENEMY_STATUE, 10, statue_health={1: 5})().paid.tolist() == [4, 0, 0, 0, 0, 0]


@pytest.mark.parametrize(("spirit", "shares"), [(0.5, [4, 1, 1]), (1, [2, 2, 2])])
def test_team_spirit_shares_a_reward(spirit, shares):
    scene = shoot(ENEMY1, health={3: 5})(reward_function={"killEnemyUnit": 6, "teamSpirit": spirit})
    assert scene.paid.tolist() == [*shares, 0, 0, 0]


def test_time_scaling_runs_from_one_to_its_value():
    weights = {"timeSpentHomeBase": 7.5, "timeScaling": 0.2}  # 1 a step, before scaling
    scene = Scene({}, reward_function=weights, max_steps=4)
    assert [scene.step().env.observe()[0][0] for _ in range(4)] == pytest.approx(
        [0.8, 0.6, 0.4, 0.2]
    )


def test_a_fatal_fall_is_the_pushers_kill_but_a_stumble_is_nobodys():
    weights = {"friendlyFire": -1, "damageEnemyUnit": 0.001}
    scene = Scene({0: (0, 0, "Magnum"), 3: (0, 2.5)}, reward_function=weights).set(health={3: 30})
    assert scene.cast(0, ENEMY1).step(10).paid == pytest.approx([1.03, 0, 0, 0, 0, 0])

    scene = Scene({0: (-3, 0, "Magnum"), 3: (-1, 0)}, reward_function=weights).set(health={3: 30})
    scene.cast(0, ENEMY1).step(16).set(y={3: 5}).step(10)
    assert scene["health"][3] == 0
    assert scene.paid == pytest.approx([0.021, 0, 0, 0, 0, 0])


def test_the_ended_episodes_info_has_team_statistics():
    scene = Scene({0: (10, 0, "Pistol"), 3: (10, 3)}, reward_function={"loss": -1, "victory": 2})
    scene.set(health={3: 5}, statue_health={1: 5}).cast(0, ENEMY1)
    assert scene.env.get_info() == [{}] * 6
    infos = scene.step(4).cast(0, ENEMY_STATUE).env.get_info()
    assert [info["total_reward"] for info in infos] == scene.paid.tolist() == [7, 2, 2, -1, -1, -1]
    assert infos[0] == {
        "ended_by": "statue", "episode_ticks": 64, "outcome": 1, "total_reward": 7,
        "team_reward": 11, "opponent_reward": -3, "team_hitpoints": 450, "team_alive_time": 3.2,
    }  # fmt: skip
    away = [infos[5][key] for key in ("team_reward", "team_hitpoints", "team_alive_time")]
    assert away == [-3, 200, (12 + 64 + 64) / 60]
    assert not np.any(scene["episode_reward"])

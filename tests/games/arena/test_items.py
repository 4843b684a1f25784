"""Each item on a small scene. The numbers are written out, so a change to one is noticed."""

import pytest
from games.arena.scenes import ENEMY1, ENEMY2, ENEMY_STATUE, MATE1, Scene, steps_in

from gym3x.games.arena import ITEMS

DAMAGE = {
    "Talons": 14, "BloodClaws": 16, "Cleavers": 40, "Cripplers": 20,
    "Pistol": 13, "Magnum": 21, "Blaster": 50, "VampireGland": 10,
}  # fmt: skip
AIMED = [name for name, item in ITEMS.items() if item.needs_focus]


def duel(item, gap=0.5, reply=None, **options):
    return Scene({0: (0, 0, item), 3: (1.2 + gap, 0, reply)}, **options)


@pytest.mark.parametrize("name", ITEMS)
def test_damage(name):
    health = duel(name).cast(0, ENEMY1)["health"]
    assert health.tolist() == [100, 100, 100, 100 - DAMAGE.get(name, 0), 100, 100]


@pytest.mark.parametrize("name", AIMED)
def test_range(name):
    for extra, is_in_range in ((-0.01, True), (0.01, False)):
        scene = duel(name, ITEMS[name].range + extra)
        assert "cast1" not in scene.allowed(0)  # no focus yet
        assert ("cast1" in scene.step(focus={0: ENEMY1}).allowed(0)) == is_in_range
        assert (scene.cast(0)["landed_at"][0] > 0) == is_in_range


@pytest.mark.parametrize("name", ITEMS)
def test_cast_time_and_cooldown_to_the_tick(name):
    item, scene = ITEMS[name], duel(name, ticks_per_step=1, max_steps=1000)
    cast_ticks, cooldown = round(item.cast_time * 60), round(item.cooldown * 60)
    scene.step(cast_ticks - 1, cast={0: 1}, focus={0: ENEMY1})
    assert (scene.sees(0)["casting"], scene["health"][3]) == (1, 100)
    assert scene.step()["landed_at"][0] == cast_ticks
    scene.step(cooldown, cast={0: 1})  # asking early does nothing
    assert (scene.sees(0)["casting"], scene.sees(0)["ready1"]) == (0, 1)
    assert scene.step(cast={0: 1}).sees(0)["casting"] == 1


@pytest.mark.parametrize(("name", "gain"), [("BloodClaws", 8), ("VampireGland", 10), ("Talons", 0)])
def test_draining_heals_the_wielder(name, gain):
    assert duel(name).set(health={0: 50}).cast(0, ENEMY1)["health"][0] == 50 + gain


def test_cripplers_slow_for_a_while():
    def run(scene):
        return scene["x"][3] - scene.step(move={3: -1})["x"][3]

    scene, usual = duel("Cripplers").cast(0, ENEMY1), run(duel(None))
    assert scene.sees(3)["slowed"] == scene.sees(0)["focus_slowed"] == 1
    assert run(scene) == pytest.approx(0.4 * usual)
    assert run(scene.step(steps_in(1.5))) == pytest.approx(usual)


def test_magnum_knocks_units_back_but_not_statues():
    assert duel("Magnum", gap=0.8).cast(0, ENEMY1).step(15)["x"][3] == pytest.approx(5.33, abs=0.01)
    scene = Scene({0: (10, 0, "Magnum")}).cast(0, ENEMY_STATUE).step(5)
    assert scene["statue_health"].tolist() == [150, 129]
    assert scene.sees(0)["enemy_statue_distance"] == 5 / 40


@pytest.mark.parametrize(("before", "after"), [(50, 78), (90, 100)])
def test_healing_gland_heals_up_to_full_health(before, after):
    scene = Scene({0: (0, 0, "HealingGland"), 1: (3, 0)}).set(health={1: before})
    assert scene.cast(0, MATE1)["health"][1] == after


def test_dart_stops_a_unit_and_its_cast():
    scene = duel("ParalyzingDart", reply="Blaster").step(cast={3: 1}, focus={3: ENEMY1})
    scene.cast(0, ENEMY1).step(8, move={3: -1}, rotate={3: 1})
    assert (scene["health"][0], scene["x"][3], scene["facing_x"][3]) == (100, 1.7, -1)
    assert scene.sees(3)["dazed"] == 1
    assert scene.step(2, move={3: -1})["x"][3] > 1.7


def test_a_dazed_unit_cannot_start_a_cast():
    scene = duel("ParalyzingDart", reply="Talons").cast(0, ENEMY1).cast(3, ENEMY1)
    assert scene["health"][0] == 100
    assert "cast1" not in scene.allowed(3)


def test_frog_legs_leap_a_gully_unhurt():
    scene = Scene({0: (0, 3.2, "FrogLegs")}).set(facing_x={0: 0}, facing_y={0: 1})
    assert scene.cast(0).step(2)["z"][0] > 1
    scene.step(10)
    assert (scene["z"][0], scene["health"][0]) == (0, 100)
    assert scene["y"][0] > 7


def test_iron_bubblegum_absorbs_20_until_it_wears_off():
    scene = duel("IronBubblegum", reply="Talons").cast(0).cast(3, ENEMY1)
    assert (scene["health"][0], scene.sees(0)["protected"]) == (100, 1)
    scene.step(4).cast(3)
    assert (scene["health"][0], scene.sees(0)["protected"]) == (92, 0)
    late = duel("IronBubblegum", reply="Talons").cast(0).step(steps_in(3))
    assert late.cast(3, ENEMY1)["health"][0] == 86


@pytest.mark.parametrize(("weapon", "health"), [("Talons", 100), ("Pistol", 87)])
def test_helium_lifts_a_unit_above_claws_but_not_bullets(weapon, health):
    scene = duel("HeliumBubblegum", reply=weapon).cast(0).step(4).cast(3, ENEMY1)
    assert (scene["z"][0], scene["health"][0]) == (pytest.approx(2.4), health)


def test_helium_sets_a_unit_down_gently_even_in_a_gully():
    scene = Scene({0: (0, 0, "HeliumBubblegum")}).cast(0).step(4).set(y={0: 5}).step(30)
    assert (scene["z"][0], scene["health"][0]) == (-4, 100)


def test_shell_cuts_damage_for_a_while():
    scene = duel("Shell", reply="Cleavers").cast(0).cast(3, ENEMY1)
    assert scene["health"][0] == 76
    assert scene.step(steps_in(2)).cast(3)["health"][0] == 36


def test_trombone_holds_every_enemys_focus():
    scene = Scene({1: (0, 0, "Trombone")}).step(focus={3: ENEMY1}).cast(1)
    assert scene.step(focus={3: ENEMY1})["focus"].tolist() == [0, 0, 0, ENEMY2, ENEMY2, ENEMY2]
    assert scene.allowed(3) == {"cast_nothing", "keep_focus"}
    assert scene.step(steps_in(1.2), focus={3: ENEMY1})["focus"][3] == ENEMY1


def test_a_cast_misses_a_target_that_got_away():
    scene = duel("Blaster", gap=5.9).step(8, cast={0: 1}, focus={0: ENEMY1}, move={3: -1})
    assert scene["health"][3] == 100
    assert scene.sees(0)["ready1"] < 1


def test_slots_are_cast_in_the_order_listed_and_one_at_a_time():
    scene = Scene({0: (0, 0, None, "Blaster", "Pistol"), 3: (3, 0)}).step(focus={0: ENEMY1})
    assert {"cast1", "cast2", "cast3"} & scene.allowed(0) == {"cast2", "cast3"}
    assert scene.step(cast={0: 2}).step(6, cast={0: 3})["health"][3] == 50
    assert scene.cast(0, slot=3)["health"][3] == 37

"""The numbers that shape levels. GYM3X_TEST_ARCADE=full plans their ranges in every mode."""

import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest
from games.arcade.scenes import EVERY_MODE, IS_FULL, Scene
from support.helpers import assert_same, play

import gym3x
from gym3x.games.arcade import GAMES, ArcadeEnv
from gym3x.games.arcade.baselines import play_levels
from gym3x.games.arcade.game import load_game
from gym3x.games.arcade.games import coinrun, heist
from gym3x.games.arcade.planner import plan
from gym3x.games.arcade.players import PLAYERS
from gym3x.games.arcade.rules.motion import IDLE
from gym3x.games.arcade.rules.world import EMPTY
from gym3x.testing import check_env

SMALL, LARGE = {"most_rooms": 2}, {"least_rooms": 13}


def numbers(game, mode):
    """Each parameter's default, least and most."""
    return {name: one.in_mode(mode) for name, one in load_game(game).records.declared.items()}


def corners(game, mode, count):
    """Choices that put every parameter at an end of its range."""
    rng, ranges = np.random.default_rng(0), numbers(game, mode)
    for _ in range(-(-count // 2)):
        ends = rng.integers(1, 3, len(ranges))
        for sides in (ends, 3 - ends):
            yield in_order(game, {name: ranges[name][side] for name, side in zip(ranges, sides)})


def in_order(game, chosen):
    for name, declared in load_game(game).records.declared.items():
        if declared.up_to:
            chosen[name] = min(chosen[name], chosen[declared.up_to])
    return chosen


def shown(env, name="most_rooms"):
    return [info["parameters"][name] for info in env.get_info()]


def open_cells(env):
    return (env.worlds["tiles"][:, :25, :25] == EMPTY).sum(axis=(1, 2)).tolist()


@pytest.mark.parametrize("game", GAMES)
def test_every_parameter_changes_the_game(game):
    ranges, num = numbers(game, "hard"), 48
    env = ArcadeEnv(num, game, seed=0, observations="symbolic")
    own = load_game(game).records.own.names

    def trace(chosen):
        env.set_parameters([chosen] * num)
        env.restart(seed=0)
        seen = [env.worlds["tiles"].tobytes()]
        for step, action in enumerate(np.random.default_rng(0).integers(15, size=(120, num))):
            env.act(action)
            if step % 20 == 0:
                worlds = env.worlds
                seen += [worlds[key].tobytes() for key in ("entities", "quota", "timer", *own)]
        return seen

    usual = trace({})
    assert trace({name: default for name, (default, _, _) in ranges.items()}) == usual
    for name, (default, least, most) in ranges.items():
        others = {other: most for other in ranges if other.startswith(("most_", "longest_"))}
        chosen = {other: values[0] for other, values in ranges.items()}
        if load_game(game).records.declared[name].up_to:
            chosen |= {other: ranges[other][2] for other in others}
        before = trace(chosen)
        ends = (in_order(game, chosen | {name: end}) for end in (least, most) if end != default)
        assert any(trace(changed) != before for changed in ends), name


@pytest.mark.slow
@pytest.mark.parametrize(("game", "mode"), EVERY_MODE if IS_FULL else [(g, "easy") for g in GAMES])
def test_levels_can_be_won_at_the_ends_of_the_ranges(game, mode):
    for level, chosen in enumerate(corners(game, mode, 16 if IS_FULL else 2)):
        if load_game(game).hints.has_targets:
            assert plan(game, mode, level, chosen), (level, chosen)
        else:
            assert play_levels(game, mode, 4, PLAYERS[game], chosen).won.any(), chosen


@pytest.mark.parametrize("game", GAMES)
def test_no_level_ends_at_once_at_the_ends_of_the_ranges(game):
    for mode in load_game(game).modes:
        env = ArcadeEnv(64, game, seed=0, distribution_mode=mode, observations="symbolic")
        env.set_parameters([*corners(game, mode, env.num)])
        env.restart()
        for _ in range(2):
            env.act([IDLE] * env.num)
            assert not env.observe_results()[1].any()


def test_the_page_of_parameters_is_up_to_date():
    maker = runpy.run_path(str(Path(__file__).parents[3] / "docs/make_parameters.py"))
    assert maker["PAGE"].read_text("utf-8") == maker["page"](), "run make_parameters.py"


def test_the_coin_can_lie_anywhere_in_the_same_level():
    shares = []
    for level in range(40):
        usual, moved = Scene("coinrun", level=level), Scene("coinrun", level=level, coin_anywhere=1)
        assert (usual.w.tiles == moved.w.tiles).all()
        shares.append(moved.all(coinrun.COIN)["x"][0] / usual.all(coinrun.COIN)["x"][0])
    assert min(shares) < 0.4 < np.median(shares) < 0.8 < max(shares) <= 1


def test_the_cheese_can_keep_to_the_corner():
    worlds = ArcadeEnv(50, "maze", seed=0, parameters={"cheese_corner": 1}).worlds
    for axis in "xy":  # the maze is in the middle, and the player at its bottom left
        assert (worlds["entities"][axis][:, 0] == 25 - worlds["player"][axis]).all()


@pytest.mark.parametrize(
    ("chosen", "keys", "locks"),
    [
        ({"most_locks": 0}, 0, 0),
        ({"least_locks": 3}, 3, 3),
        ({"least_locks": 1, "most_locks": 1, "spare_keys": 4}, 5, 1),
        ({"least_locks": 1, "most_locks": 1, "spare_locks": 4}, 1, 5),
    ],
)
def test_heist_has_the_keys_and_locks_asked_for(chosen, keys, locks):
    for level in range(10):
        scene = Scene("heist", level=level, least_rooms=7, **chosen)
        assert (len(scene.all(heist.KEY)), (scene.w.tiles >= heist.LOCK).sum()) == (keys, locks)


def test_a_slots_parameters_begin_with_its_next_episode_and_last():
    env = ArcadeEnv(3, "maze", seed=0, parameters=LARGE)
    env.callmethod("set_parameters", [{"least_rooms": 2, **SMALL}, None, {}])
    assert shown(env) == [13] * 3
    for _ in range(500):
        env.act([IDLE] * 3)
    endings = env.get_endings()
    assert (
        [info["parameters"]["most_rooms"] for info in endings.final_info] == shown(env) == [13] * 3
    )
    assert [info["parameters"]["most_rooms"] for info in endings.first_info] == [2, 13, 13]
    env.restart()
    assert (shown(env), open_cells(env)) == ([2, 13, 13], [7, 337, 337])
    env.set_parameters([{}] * 3)
    env.restart()
    assert open_cells(env) == [337] * 3


def test_infos_have_parameters_only_where_some_were_given():
    env = ArcadeEnv(2, "maze")
    env.set_parameters([None, {}])
    assert ["parameters" in info for info in env.get_info()] == [False, True]


def test_states_and_copies_keep_the_present_and_the_next_parameters():
    env, other = ArcadeEnv(1, "maze", seed=0, parameters=SMALL), ArcadeEnv(1, "maze")
    env.set_parameters([{"most_rooms": 3}])
    other.set_state(env.get_state())
    for copy in (other, pickle.loads(pickle.dumps(env))):
        assert shown(copy) == [2]
        copy.restart()
        assert shown(copy) == [3]


def test_each_game_in_a_batch_takes_its_own():
    env = ArcadeEnv(2, "maze,bigfish", parameters={"meals": 3, **SMALL})
    mazes, ponds = (info["parameters"] for info in env.get_info())
    assert (mazes["most_rooms"], ponds["meals"], "meals" in mazes) == (2, 3, False)
    assert check_env(
        lambda seed: ArcadeEnv(4, "maze,bigfish", seed=seed, parameters=SMALL), steps=30
    )


@pytest.mark.slow
def test_workers_change_nothing():
    runs = []
    for workers in (0, 2):
        options = {"observations": "symbolic", "parameters": SMALL, "workers": workers}
        with gym3x.make("arcade/maze", 4, 0, **options) as env:
            env.callmethod("set_parameters", [None, {"most_rooms": 3}] * 2)
            runs.append(play(env, 100))
    assert_same(*runs)


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        ({"most_room": 3}, "Did you mean 'most_rooms'"),
        ({"most_rooms": 14}, "hard maze's most_rooms must be from 2 to 13"),
        ({"most_rooms": 2.5}, "most_rooms must be"),
        ({"least_rooms": 5, "most_rooms": 4}, "more than its most_rooms of 4"),
        (3, "must be a dict"),
    ],
)
def test_bad_parameters_change_nothing(chosen, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ArcadeEnv(1, "maze", parameters=chosen)
    env = ArcadeEnv(2, "maze")
    before = env.get_state()
    with pytest.raises((ValueError, TypeError), match=message):
        env.set_parameters([SMALL, chosen])
    assert env.get_state() == before

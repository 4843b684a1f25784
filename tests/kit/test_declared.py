"""Games that are written as plain functions."""

import copy
import dataclasses
import math
import pickle
import random
import traceback
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from support import kit_games
from support.helpers import assert_same, play, python
from support.kit_games import CARTPOLE, TURF, cards, counter

import gym3x
from gym3x import kit, types_np
from gym3x.types import DictType, discrete_scalar

NAMES = [CARTPOLE, TURF, "support.kit_games:cards"]


@pytest.mark.parametrize("name", NAMES, ids=["cartpole", "turf", "cards"])
def test_a_game_keeps_the_protocol_through_threads_states_and_copies(name, tmp_path):
    assert gym3x.check_env(lambda num=8, seed=0: gym3x.make(name, num, seed)).unchecked == []
    env, twin = (gym3x.make(name, 260, 3, threads=threads, max_steps=9) for threads in (1, 3))
    assert_same(play(env), play(twin))
    gym3x.save_checkpoint(env, tmp_path / "run")
    resumed, restored = (gym3x.make(name, 260, 4, max_steps=9) for _ in range(2))
    gym3x.load_checkpoint(resumed, tmp_path / "run")
    restored.set_state(env.get_state())
    copies = resumed, copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    expected = play(env)
    for other in copies:
        assert_same(play(other), expected)
    assert_same(play(restored)[1:], expected[1:])


def test_a_pool_plays_the_same_worlds():
    with gym3x.make(TURF, 16, 1, workers=2, max_steps=7) as pool:
        assert_same(play(pool), play(gym3x.make(TURF, 16, 1, max_steps=7)))


def test_cartpole_is_gymnasiums_step_for_step():
    env, theirs = gym3x.make(CARTPOLE, seed=0), gymnasium.make("CartPole-v1")
    rng, lengths = np.random.default_rng(0), []
    for episode in range(12):
        theirs.reset(seed=0)
        theirs.unwrapped.state = np.array(env.worlds[["x", "speed", "tilt", "spin"]].item())
        for length in range(1, 501):  # noqa: B007
            x, speed, tilt, spin = theirs.unwrapped.state
            action = int(rng.integers(2) if episode else x / 20 + speed / 9 + tilt * 3 + spin > 0)
            ob, reward, is_over, is_cut, _ = theirs.step(action)
            env.act([action])
            (rew,), (own,), (first,) = env.observe()
            assert (rew, first) == (reward, is_over or is_cut)
            if first:
                break
            np.testing.assert_allclose(own, ob, atol=1e-6)
            if not episode:  # balancing doubles any rounding every few steps
                fields = env.worlds[["x", "speed", "tilt", "spin"]]
                theirs.unwrapped.state = np.array(fields.item())
        np.testing.assert_allclose(env.get_endings().final_ob[0], ob, atol=1e-6)
        assert env.get_endings().truncated[0] == (not is_over)
        lengths.append(length)
    assert lengths[0] == 500


def test_the_draws_have_their_distributions():
    env = cards(20_000, 0, noise=2.0)
    worlds = env.worlds
    for values, odds in [
        (worlds["size"] + 2, [0.2] * 5),
        (worlds["deck"][:, 0], [0.2] * 5),
        (worlds["hands"]["card"][:, 1], [0.25, 0, 0.75]),
    ]:
        np.testing.assert_allclose(np.bincount(values) / env.num, odds, atol=0.015)
    blur = env.observe()[1]["seen"]["blur"]
    env.act(types_np.zeros(env.ac_space, (env.num,)))
    _, ob, first = env.observe()
    pots = ob["seen"]["pot"][~first]
    assert (first.mean(), pots.mean(), pots.std()) == pytest.approx((0.2, 0, 2), abs=0.04)
    assert abs(np.corrcoef(blur, ob["seen"]["blur"])[0, 1]) < 0.03


def test_options_hold_from_the_next_episode_and_last_through_a_checkpoint():
    env = cards(3, 0, stake=5)
    env.callmethod("set_options", stake=[7, 8, 9])
    env = copy.deepcopy(env)
    env.restart([1])
    env.act({"bet": np.zeros((3, 2)), "call": [1, 1, 1]})
    assert env.observe()[0].tolist() == [5, 8, 5]
    for bad, error in [(0.5, TypeError), ("a", TypeError), (None, TypeError), ([1, 2], ValueError)]:
        with pytest.raises(error, match="stake"):
            env.set_options(noise=50.0, stake=bad)
    with pytest.raises(ValueError, match="Did you mean 'stake'"):
        gym3x.make("support.kit_games:cards", steak=1)
    env.restart()
    assert env.worlds[["stake", "noise"]].tolist() == [(7, 1), (8, 1), (9, 1)]


def test_an_ending_has_both_infos_and_a_cut_keeps_the_winner():
    env = gym3x.make(TURF, 4, 0, rocks=0, max_steps=2)
    env.act([2, 2, 0, 0])
    env.act([2, 2, 0, 0])
    endings = env.get_endings()
    assert env.get_outcomes().tolist() == [0] * 4
    assert (endings.outcome.tolist(), endings.truncated.all()) == ([1, 1, -1, -1], True)
    assert endings.final_info[3]["cells"] == env.get_info()[3]["cells"] == [4, 2]
    assert endings.first_info[3]["cells"] == [0, 0]
    assert env.keys_to_act([["UP"], []]) == [[3], [0]]
    assert not np.array_equal(env.render(0), env.render(2))


def test_a_recorded_episode_is_drawn_up_to_its_last_frame(tmp_path):
    env, longer = (gym3x.make(TURF, 4, 0, rocks=0, max_steps=steps) for steps in (2, 3))
    with gym3x.TrajectoryRecorderWrapper(env, tmp_path, format="npz") as recorder:
        for _ in range(2):
            recorder.act([2] * 4), longer.act([2] * 4)
    ended = gym3x.load_trajectory(file := tmp_path / "000000000.npz")["final_scene"][0]
    assert np.array_equal(longer.draw_scene(ended, 3), longer.render(3))
    with pytest.raises(ValueError, match="not recorded from cartpole"):
        gym3x.record_page(file, game=CARTPOLE)


def test_an_index_bug_is_an_index_error_at_its_line():
    with pytest.raises(IndexError, match="out of bounds") as caught:
        gym3x.check_env(counter())
    assert traceback.extract_tb(caught.tb)[-1].line == "w.visits[action] += 1"


def misspelt(w, action):
    w.visist[0] = 1
    return 0.0, False


def opens_a_file(w, action):
    return helps(w), False


def helps(w):
    return len(Path.cwd().name)


def numpy_random(w, action):
    return np.random.rand(), False


def python_random(w, action):
    return random.random(), False


def no_result(w, action):
    w.visits[0] = 1


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (misspelt, r"(?s)line \d+:\n    w.visist\[0\] = 1\n.*visist"),
        (opens_a_file, r"(?s)in helps.*return len\(Path.cwd"),
        (numpy_random, "(?s)np.random.rand.*kit.uniform"),
        (python_random, "(?s)random.random.*kit.uniform"),
        (no_result, r"must return \(reward, done\)"),
    ],
)
def test_code_that_cannot_compile_gets_a_short_error(step, words):
    with pytest.raises(TypeError, match=words) as caught:
        counter(step=step)()
    assert len(str(caught.value)) < 500


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"fields": {"x": str}}, "the field 'x' must be a type"),
        ({"fields": {"x": 0.0}}, "the field 'x' must be a type"),
        ({"fields": {"x": (float, (10**4, 10**4))}}, "bytes at most"),
        ({"fields": {"steps": int}}, "'steps' is taken"),
        ({"options": {"seed": 1}}, "'seed' is taken"),
        ({"options": {"mode": "easy"}}, "the option 'mode' must be a number"),
        ({"ob_space": DictType({"a b": discrete_scalar(2)})}, "'a b' cannot name"),
        ({"teams": (0, 1)}, r"with teams needs a function step\(world, actions, rewards\)"),
        ({"info": ["visit"]}, "Did you mean 'visits'"),
        ({"score": "visits"}, "two or more teams"),
    ],
)
def test_a_bad_declaration_says_what_is_wrong(change, words):
    with pytest.raises((TypeError, ValueError), match=words):
        counter(**change)


def test_a_state_of_another_version_or_with_other_fields_is_refused():
    states = cards().get_state()
    with pytest.raises(ValueError, match="saved with version 1, not 2"):
        dataclasses.replace(cards, version=2)().set_state(states)
    with pytest.raises(ValueError, match="other fields"):
        counter(name="cards")().set_state(states)


def test_an_edited_constant_is_seen_by_the_next_env(monkeypatch):
    def paying(w, action):
        return kit_games.PAY, False

    for pay in (1.0, 2.0):
        monkeypatch.setattr(kit_games, "PAY", pay, raising=False)
        env = counter(step=paying)()
        env.act([0])
        assert env.observe()[0] == pay


def test_it_plays_the_same_uncompiled(tmp_path):
    script = f"""
        import pickle, sys
        sys.path.insert(0, {str(Path(__file__).parents[1])!r})
        import gym3x
        from support.helpers import play

        runs = [play(gym3x.make(name, 4, 0, max_steps=8), 20) for name in {NAMES[1:]!r}]
        pickle.dump(runs, open("runs", "wb"))
    """
    python(script, tmp_path, NUMBA_DISABLE_JIT="1")
    compiled = [play(gym3x.make(name, 4, 0, max_steps=8), 20) for name in NAMES[1:]]
    assert_same(pickle.loads((tmp_path / "runs").read_bytes()), compiled)


@pytest.mark.slow
def test_a_game_that_is_in_no_file_works_in_workers_and_is_cached(tmp_path):
    script = Path(kit_games.DEMOS, "cartpole.py").read_text() + (
        "import gym3x\n"
        "with gym3x.PoolEnv([lambda: cartpole(2, 0)]) as pool:\n"
        "    assert (pool.observe()[1] == cartpole(2, 0).observe()[1]).all()\n"
    )
    first, second = (python(script, GYM3X_CACHE_DIR=str(tmp_path)).stderr for _ in range(2))
    assert ("compiling cartpole" in first, second) == (True, "")


def test_gymnasium_sees_each_step_once():
    env = gym3x.ToGymnasiumVectorEnv(counter()(2))
    env.reset(seed=0)
    assert [env.step(np.zeros(2, int))[0][0] for _ in range(6)] == [1, 2, 3, 0, 1, 2]
    assert isinstance(counter()(), kit.KitEnv)


def test_sines_are_within_two_units_in_the_last_place():
    def both(angle, out):
        out[0], out[1] = math.sin(angle[0]), math.cos(angle[0])

    rng = np.random.default_rng(0)
    angles = rng.normal(size=50_000) * 10 ** rng.uniform(-9, 7, 50_000)
    angles = np.append(angles, np.arange(-999, 999) * np.pi / 4)
    ours = kit.Batched(both, shape=(2,), dtype=np.float64)(angles[:, np.newaxis])
    theirs = np.array([(math.sin(angle), math.cos(angle)) for angle in angles])
    assert 0 < (abs(ours - theirs) / np.spacing(abs(theirs))).max() <= 2

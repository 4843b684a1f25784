"""`evaluate`, on the arcade and on Procgen."""

import math

import numpy as np
import pytest
from support.libenv import procgen_or_skip

import gym3x
from gym3x.evaluation import FIRST_NEW_LEVEL
from gym3x.games.arcade.rules.motion import RIGHT

EASY = {"distribution_mode": "easy"}
SYMBOLIC = {"observations": "symbolic", **EASY}


def leap(ob):
    return np.full(len(next(iter(ob.values()))), RIGHT + 1)


def alone(name, level, **options):
    """The return of `leap` in an env that has only this level."""
    with gym3x.make(name, num_levels=1, start_level=int(level), **options) as env:
        total, first = 0.0, [False]
        while not first[0]:
            env.act([RIGHT + 1])
            rew, _, first = env.observe()
            total += rew[0]
    return total


@pytest.mark.parametrize(
    ("family", "baselines"), [("arcade", (-2.64, 18.6)), ("procgen", (-1.5, 32.4))]
)
def test_each_level_counts_once(family, baselines):
    if family == "procgen":
        procgen_or_skip()
    name = f"{family}/fruitbot"
    found = gym3x.evaluate(leap, name, num_levels=5, start_level=7, levels=9, num=3, **EASY)
    assert found.training.levels.tolist() == [7, 8, 9, 10, 11]
    assert found.unseen.levels.tolist() == [*range(FIRST_NEW_LEVEL, FIRST_NEW_LEVEL + 9)]
    for scores in (found.training, found.unseen):
        returns = [alone(name, level, **EASY) for level in scores.levels]
        assert scores.returns.tolist() == returns
        assert scores.mean_return.mean == pytest.approx(np.mean(returns))
        assert scores.normalised == pytest.approx(
            (np.array(scores.mean_return) - baselines[0]) / (baselines[1] - baselines[0])
        )
    assert found.unseen.returns.any()
    assert found.gap.mean == found.training.mean_return.mean - found.unseen.mean_return.mean


def test_repeats_are_the_new_mazes_that_look_like_a_training_one():
    found = gym3x.evaluate(None, "arcade/maze", num_levels=200, levels=300, **SYMBOLIC)

    def grids(levels):
        env = gym3x.make("arcade/maze", len(levels), **SYMBOLIC)
        env.set_levels(levels)
        env.restart()
        return [grid.tobytes() for grid in env.observe()[1]["grid"]]

    known, new = {*grids(range(200))}, found.with_repeats.levels
    assert found.unseen.levels.tolist() == [n for n, g in zip(new, grids(new)) if g not in known]
    assert 30 < found.repeats == 300 - len(found.unseen.levels)
    assert f"leaves out {found.repeats} repeats" in str(found)


@pytest.mark.parametrize("game", ["bigfish", "bossfight", "plunder", "starpilot"])
def test_levels_that_start_empty_are_told_apart(game):
    env = gym3x.make(f"arcade/{game}", **SYMBOLIC)
    assert len({*env.fingerprint_levels(range(300))}) == 300


def test_procgens_small_mazes_repeat_whatever_their_looks():
    procgen_or_skip()
    env = gym3x.make("procgen/maze", **EASY)
    prints = env.fingerprint_levels(range(200))
    assert 130 < len({*prints}) < 195
    assert (env.fingerprint_levels([9, 3]) == prints[[9, 3]]).all()


def test_the_interval_is_about_two_standard_errors():
    scores = gym3x.evaluate(leap, "arcade/fruitbot", num_levels=1, num=2, levels=600, **SYMBOLIC)
    (mean, low, high), returns = scores.unseen.mean_return, scores.unseen.returns
    assert (mean - low, high - mean) == pytest.approx([1.96 * returns.std() / 600**0.5] * 2, 0.15)
    assert math.isnan(scores.training.mean_return.low)


@pytest.mark.parametrize("more", [{"num": 7}, pytest.param({"workers": 2}, marks=pytest.mark.slow)])
def test_wrappers_and_batches_leave_the_games_own_returns(more):
    def wrap(env):
        return gym3x.NormalizeRewardWrapper(gym3x.ActionRepeatWrapper(env, 3))

    options = {"num_levels": 20, "levels": 20, "num": 4, **SYMBOLIC}
    bare = gym3x.evaluate(leap, "arcade/fruitbot", **options)
    wrapped = gym3x.evaluate(
        lambda ob, first: leap(ob), "arcade/fruitbot", wrap=wrap, **options | more
    )
    assert str(wrapped) == str(bare)


def test_other_parameters_have_no_normalised_score():
    found = gym3x.evaluate(
        None, "arcade/maze", num_levels=99, levels=9, parameters={"most_rooms": 2}
    )
    assert math.isnan(found.training.normalised.mean)
    assert (found.repeats, math.isnan(found.unseen.mean_return.mean)) == (9, True)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("arcade/maze", {"num_levels": 0}, "num_levels must be from 1"),
        ("arcade/maze,ninja", {}, "one game at a time"),
        ("arcade/maze", {"use_sequential_levels": True}, "no use_sequential_levels"),
        ("identity", {}, "Unknown identity option 'num_levels'"),
    ],
)
def test_what_cannot_be_evaluated_is_refused(name, options, message):
    with pytest.raises(ValueError, match=message):
        gym3x.evaluate(None, name, **{"num_levels": 5, **options})

"""Choosing levels in OpenAI's binary."""

import numpy as np
import pytest
from support.helpers import assert_same, play
from support.libenv import procgen_or_skip

from gym3x.libenv.procgen import GAMES, make_procgen


@pytest.fixture(autouse=True)
def package():
    return procgen_or_skip()


def episodes(env, count):
    """The levels of slot 0's next episodes, in a game where doing nothing soon loses."""
    levels = []
    while len(levels) < count:
        env.act([4] * env.num)
        if env.observe()[2][0]:
            levels.append(env.get_info()[0]["level_seed"])
    return levels


@pytest.mark.parametrize("game", GAMES)
def test_a_chosen_level_is_procgens_own(game):
    env = make_procgen(game, 1, seed=0)
    alone = make_procgen(game, 1, seed=0, num_levels=1, start_level=77)
    env.set_levels([[77] * 9])
    env.restart()
    for action in np.random.default_rng(0).integers(15, size=(60, 1)):
        assert_same(env.observe(), alone.observe())
        env.act(action)
        alone.act(action)


def test_chosen_levels_come_next_and_then_the_usual_ones():
    env, usual = (make_procgen("fruitbot", 2, seed=0, num_levels=50) for _ in range(2))
    env.callmethod("set_levels", [[100, 2**31 - 2], None])
    assert_same(env.observe(), usual.observe())
    assert episodes(env, 5) == [100, 2**31 - 2, *episodes(usual, 3)]


def test_states_keep_the_chosen_levels():
    env, other = make_procgen("fruitbot", 1, seed=0), make_procgen("fruitbot", 1, seed=1)
    env.set_levels([[5, 6]])
    other.set_state(env.get_state())
    assert episodes(other, 1) == episodes(env, 1) == [5]
    assert_same(play(env, 150), play(other, 150))


def test_waiting_and_seeded_restarts_skip_no_chosen_level():
    env = make_procgen("fruitbot", 2, seed=0)
    env.set_levels([[5, 6], None])
    env.restart(seed=3)
    env.act_except([4, 4], [0])
    assert [env.get_info()[0]["level_seed"], *episodes(env, 1)] == [5, 6]


@pytest.mark.parametrize("bad", [[1], [1, -1], [1, 2**31 - 1], [1, range(257)]])
def test_bad_levels_change_nothing(bad):
    env = make_procgen("maze", 2, seed=0)
    before = env.get_state()
    with pytest.raises(ValueError, match="slot"):
        env.set_levels(bad)
    assert env.get_state() == before

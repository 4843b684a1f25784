import pytest
from support.helpers import assert_same, play

import gym3x
from gym3x.registry import ENTRIES
from gym3x.testing import check_env


@pytest.mark.parametrize("name", ENTRIES)
def test_every_name_passes_check_env(name):
    world = gym3x.make(name).num
    report = check_env(lambda seed, num=3 * world: gym3x.make(name, num, seed))
    assert [what for what in report.unchecked if "ignores its actions" not in what] == []


def test_paths_get_only_what_was_given():
    assert gym3x.make("support.envs:PlainEnv").num == 2
    made = gym3x.make("support.envs:WalkEnv", 4, seed=7)
    assert_same(play(made), play(gym3x.call_func("support.envs:WalkEnv", num=4, seed=7)))
    with pytest.raises(TypeError, match="option 'seed'"):
        gym3x.make("support.envs:PlainEnv", seed=7)


def test_unseeded_envs_differ():
    first, second = (gym3x.make("identity", 100).observe()[1] for _ in range(2))
    assert (first != second).any()


def test_unknown_names_and_options_offer_the_nearest():
    with pytest.raises(ValueError, match="Did you mean 'haxball'"):
        gym3x.make("hexball")
    with pytest.raises(TypeError, match="Did you mean 'stadium'"):
        gym3x.make("haxball", stadion="big")

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from support.helpers import python

from gym3x.games.haxball import HaxballEnv
from gym3x.register import gymnasium_id
from gym3x.registry import ENTRIES


def test_every_name_is_registered():
    assert {gymnasium_id(name) for name in ENTRIES if "<" not in name} <= set(gymnasium.registry)


def test_gymnasium_finds_the_module_by_itself():
    script = "import gymnasium; print(gymnasium.make('gym3x.register:Identity-v0').action_space)"
    assert python(script).stdout == "Discrete(2)\n"


@pytest.mark.parametrize(
    ("name", "options"), [("Identity", {}), ("Timing", {}), ("Haxball", {"blue": 0})]
)
def test_gymnasiums_checker_passes(name, options):
    check_env(gymnasium.make(f"gym3x.register:{name}-v0", **options).unwrapped)


def test_make_vec_reaches_the_batched_engine():
    envs = gymnasium.make_vec("gym3x.register:Haxball-v0", 12, red=2, infos=False)
    assert isinstance(envs.env, HaxballEnv)
    assert (envs.num_envs, envs.env.matches) == (12, 4)
    np.testing.assert_equal(envs.reset(seed=3)[0], HaxballEnv(12, red=2, seed=3).observe()[1])
    envs.close()


def test_make_vec_takes_a_mode_and_a_time_limit():
    envs = gymnasium.make_vec(
        "Identity-v0", 2, episode_len=9, autoreset_mode="SameStep", max_episode_steps=1
    )
    envs.reset()
    *_, truncated, info = envs.step([0, 0])
    assert truncated.all()
    assert info["_final_obs"].all()


def test_make_refuses_several_agents():
    with pytest.raises(ValueError, match="2 agents.*make_vec"):
        gymnasium.make("gym3x.register:Haxball-v0")

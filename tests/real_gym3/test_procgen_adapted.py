"""The procgen package's ProcgenGym3Env behind our adapters."""

import numpy as np
import pytest
from support.helpers import assert_same
from support.libenv import play_procgen

import gym3x

procgen = pytest.importorskip("procgen")
GAME, STEPS = "starpilot", 250  # random play scores, and dies, within that


def real(num):
    return procgen.ProcgenGym3Env(num, GAME, rand_seed=0)


def transitions(num):
    """(action, frame, reward, done) for each step of the bare env."""
    env, steps = real(num), []
    for action in np.random.default_rng(0).integers(15, size=(STEPS, num)):
        env.act(action)
        rew, ob, first = env.observe()
        steps.append((action, ob["rgb"], rew, first))
    assert any(rew.any() for _, _, rew, _ in steps)
    assert any(done.any() for *_, done in steps)
    return steps


def single_transitions():
    return [[column[0] for column in step] for step in transitions(1)]


def test_baselines():
    venv = gym3x.ToBaselinesVecEnv(real(3))
    assert_same(venv.reset(), real(3).observe()[1])
    for action, *expected in transitions(3):
        ob, rew, done, infos = venv.step(action)
        assert_same([ob["rgb"], rew, done], expected)
        assert not any(info.get("TimeLimit.truncated") for info in infos)


def test_procgens_own_vec_env_comes_back_in():
    env = gym3x.FromBaselinesVecEnv(procgen.ProcgenEnv(2, GAME, rand_seed=0))
    assert_same(play_procgen(env, STEPS)[1:], play_procgen(real(2), STEPS)[1:])


def test_gymnasium_vector_in_same_step_mode():
    envs = gym3x.ToGymnasiumVectorEnv(real(3), autoreset_mode="same_step")
    assert envs.reset()[0] in envs.observation_space
    for action, *expected in transitions(3):
        ob, rew, terminated, truncated, infos = envs.step(action)
        assert_same([ob["rgb"], rew, terminated], expected)
        assert not truncated.any()
        if terminated.any():
            assert_same(infos["final_info"]["final_ob_is_stand_in"], terminated)


def test_harl():
    envs = gym3x.ToShareVecEnv(gym3x.ExtractDictObWrapper(real(3), "rgb"))
    envs.reset()
    for action, *expected in transitions(3):
        obs, _, rewards, dones, _, _ = envs.step(action.reshape(3, 1, 1))
        assert_same([obs[:, 0].transpose(0, 2, 3, 1), rewards[:, 0, 0], dones[:, 0]], expected)


@pytest.mark.parametrize("name", ["ToGymEnv", "ToGymnasiumEnv"])
def test_single_envs(name):
    env = getattr(gym3x, name)(real(1))
    env.reset()
    for action, *expected in single_transitions():
        ob, rew, done, *_, info = env.step(action)
        assert_same([ob["rgb"], rew, done], expected)
        assert info.get("final_ob_is_stand_in", False) == done
        if done:
            env.reset()


def test_dm_env():
    pytest.importorskip("dm_env")
    env = gym3x.ToDmEnv(real(1))
    env.reset()
    for action, frame, rew, done in single_transitions():
        step = env.step(action)
        assert_same([step.observation["rgb"], step.reward, step.last()], [frame, rew, done])
        if done:
            assert step.discount == 0
            assert env.step(action).first()


def test_pettingzoo():
    pytest.importorskip("pettingzoo")
    env = gym3x.ToPettingZooEnv(real(1), agent_names=["pilot"])
    env.reset()
    for action, *expected in single_transitions():
        ob, rew, done, _, _ = (part["pilot"] for part in env.step({"pilot": action}))
        assert_same([ob["rgb"], rew, done], expected)
        if done:
            env.reset()


@pytest.mark.parametrize(
    "use",
    [
        lambda env: gym3x.ToGymnasiumVectorEnv(env, autoreset_mode="next_step"),
        lambda env: gym3x.ToTimeStepEnv(env),
        lambda env: gym3x.ToGymnasiumEnv(env).reset(seed=0),
    ],
    ids=["next_step", "time_step", "seeded_reset"],
)
def test_what_needs_restarts_refuses_it_but_takes_ours(use):
    with pytest.raises(NotImplementedError, match="cannot restart"):
        use(real(1))
    use(gym3x.make(f"procgen/{GAME}"))

"""Our envs inside gym3's own wrappers."""

import functools
import pickle

import numpy as np
import pytest
from support.envs import WalkEnv
from support.helpers import assert_same, play

import gym3x
from gym3x.testing import IdentityEnv, TimingEnv, check_env
from gym3x.types import DictType, Discrete, Integer, Real, TensorType, TupleType, discrete_scalar

gym3 = pytest.importorskip("gym3")


def steps_of(env):
    return [[step[key] for key in ("rew", "ob", "first", "info")] for step in play(env)]


def test_env_and_spaces_are_gym3s_own():
    space = DictType(b=TupleType(discrete_scalar(3)), a=TensorType(Real("float64", -1, 1), (2,)))
    env = gym3x.ToGym3Env(IdentityEnv(space))
    types = gym3.types
    expected = types.DictType(
        b=types.DictType(**{"0": types.discrete_scalar(3)}),
        a=types.TensorType(types.Real("float64"), (2,)),
    )
    assert isinstance(env, gym3.Env)
    assert isinstance(env.ob_space, types.DictType)
    assert env.ob_space == env.ac_space == expected
    check_env(env)


@pytest.mark.parametrize(
    ("eltype", "expected", "dtype"),
    [
        (Discrete([2, 5]), "D5[2]", "int64"),
        (Integer("bool"), "D2[2]", "uint8"),
        (Integer("int16", 3, 9), "D10[2]", "int16"),
        (Integer("int32", -3, 9), "R[2]", "float64"),
    ],
)
def test_observations_that_gym3_has_no_space_for(eltype, expected, dtype):
    env = gym3x.ToGym3Env(TimingEnv(ob_space=TensorType(eltype, (2,))))
    ob = gym3.testing.AssertSpacesWrapper(env).observe()[1]
    assert (str(env.ob_space), ob.dtype) == (expected, dtype)


@pytest.mark.parametrize(
    ("space", "words"),
    [
        (DictType(a=TensorType(Discrete([2, 5]), (2,))), r"no space for ac_space\['a'\]"),
        (TensorType(Integer("int8", 1, 3), ()), "no space for ac_space"),
        (DictType({3: discrete_scalar(2)}), "cannot have the key 3"),
    ],
)
def test_actions_that_gym3_has_no_space_for(space, words):
    with pytest.raises(ValueError, match=words):
        gym3x.ToGym3Env(TimingEnv(ac_space=space))


def test_callers_may_write_into_observations():
    env = gym3x.ToGym3Env(TimingEnv())
    for array in env.observe():
        array[...] = 1
    assert not env.observe()[1].any()


@pytest.mark.parametrize("wrapper", ["Wrapper", "AsynchronousWrapper", "AssertSpacesWrapper"])
def test_gym3s_wrappers_change_nothing(wrapper):
    wrap = getattr(gym3, wrapper, None) or getattr(gym3.testing, wrapper)
    inner = WalkEnv()
    with gym3x.Wrapper(wrap(gym3x.ToGym3Env(inner))) as env:
        assert_same(steps_of(env), steps_of(WalkEnv()))
    assert inner.closed


def test_gym3s_concat_and_extract():
    def part(num, seed):
        return IdentityEnv(DictType(a=discrete_scalar(9)), num=num, seed=seed, episode_len=3)

    joined = gym3.ConcatEnv(
        [gym3x.ToGym3Env(part(2, 0)), gym3x.ToGym3Env(part(1, gym3x.world_seed(0, 2)))]
    )
    theirs = gym3x.Wrapper(gym3.ExtractDictObWrapper(joined, "a"))
    assert_same(steps_of(theirs), steps_of(gym3x.ExtractDictObWrapper(part(3, 0), "a")))


def test_haxball_in_gym3s_subprocess():
    make = functools.partial(gym3x.make, "haxball", seed=0, threads=1)
    remote = gym3.SubprocEnv(lambda: gym3x.ToGym3Env(make()))
    with gym3x.Wrapper(remote) as env, make() as local:
        assert_same(steps_of(env), steps_of(local))
        assert env.callmethod("get_state") == local.callmethod("get_state")


def test_gym3s_trajectory_recorder(tmp_path):
    env = gym3.TrajectoryRecorderWrapper(gym3x.ToGym3Env(WalkEnv(num=1)), tmp_path)
    for action in (1, 0, 2):
        env.act(np.array([action]))
    episode = pickle.loads((tmp_path / "000000000.pickle").read_bytes())
    assert episode["ob"][:, 0].tolist() == [0, 1, 2]
    assert episode["reward"].tolist() == [1, 0, 2]


def test_gym3s_step_adapters():
    pytest.importorskip("gym")
    vec_env = gym3.ToBaselinesVecEnv(gym3x.ToGym3Env(WalkEnv(num=2)))
    _, rew, done, infos = vec_env.step(np.array([1, 2]))
    assert (rew.tolist(), done.tolist(), infos) == ([1, 2], [False, True], [{}, {"length": 1}])
    single = gym3.ToGymEnv(gym3x.ToGym3Env(WalkEnv(num=1)))
    assert single.observation_space.contains(single.reset())
    assert single.step(2)[1:3] == (2, True)

"""Beside the real gym3 and Procgen."""

import numpy as np
import pytest
from support.helpers import assert_same

import gym3x
from gym3x.testing import AssertSpacesWrapper, ProtocolError, check_env

gym3 = pytest.importorskip("gym3")


def mixed_space(types):
    return types.DictType(
        z=types.TensorType(types.Real(), (2,)),
        a=types.DictType(b=types.TensorType(types.Discrete(256, "uint8"), (3,))),
        c=types.discrete_scalar(5),
    )


def test_spaces_and_samples_match():
    ours, theirs = mixed_space(gym3x.types), mixed_space(gym3.types)
    assert ours == theirs
    assert repr(ours) == repr(theirs)
    rngs = np.random.RandomState(1), np.random.RandomState(1)
    for num in (1, 4, 1):
        expected = gym3.types_np.sample(theirs, (num,), rngs[0])
        assert_same(gym3x.types_np.sample(theirs, (num,), rngs[1]), expected)


def test_gym3s_public_names_exist():
    for module in ("types", "types_np", "testing", "libenv"):
        theirs = vars(getattr(gym3, module))
        names = {
            name
            for name, value in theirs.items()
            if getattr(value, "__module__", "") == f"gym3.{module}" and name[0] != "_"
        }
        assert names <= set(dir(getattr(gym3x, module)))


def test_our_wrappers_mend_gym3s_reused_arrays():
    with pytest.raises(ProtocolError, match="rule 1"):
        check_env(gym3.testing.IdentityEnv(episode_len=3))
    check_env(lambda: gym3x.Wrapper(gym3.testing.IdentityEnv(episode_len=3)))
    check_env(lambda: AssertSpacesWrapper(gym3.testing.IdentityEnv(episode_len=3)))
    check_env(lambda: gym3x.ConcatEnv([gym3.testing.IdentityEnv(), gym3x.testing.IdentityEnv()]))


def test_real_procgen_inside_our_wrappers():
    procgen = pytest.importorskip("procgen")
    real = procgen.ProcgenGym3Env(2, "bigfish", rand_seed=0)
    env = gym3x.ExtractDictObWrapper(gym3.Wrapper(real), "rgb")
    assert gym3x.unwrap(env) is real
    check_env(env)
    assert env.render(1).shape == (64, 64, 3)
    env.close()
    assert real.closed

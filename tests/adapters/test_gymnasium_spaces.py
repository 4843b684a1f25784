from inspect import signature

import numpy as np
import pytest
from gymnasium import spaces as gym
from hypothesis import given
from support.strategies import tensor_spaces

from gym3x import types_np
from gym3x.adapters.gymnasium_spaces import from_gym_space, to_gym_space
from gym3x.types import Discrete, TensorType

FIXED_SHAPE_SPACES = [
    gym.Discrete(3),
    gym.Discrete(3, start=-1),
    *([gym.Discrete(3, dtype=np.int8)] if "dtype" in signature(gym.Discrete).parameters else []),
    gym.MultiDiscrete([3, 3]),
    gym.MultiDiscrete([2, 2], np.int8),
    gym.MultiDiscrete([4, 4], np.uint8),
    gym.MultiDiscrete([[2, 3], [4, 5]], np.int32, start=[[0, -1], [7, 0]]),
    gym.MultiBinary(4),
    gym.MultiBinary([2, 3]),
    gym.Box(0, 255, (4, 4, 3), np.uint8),
    gym.Box(0, 10, (4,), np.uint8),
    gym.Box(0, 10, (), np.uint8),
    gym.Box(3, 255, (4,), np.uint8),
    gym.Box(-128, 127, (2,), np.int8),
    gym.Box(0, 5, (2,), np.int64),
    gym.Box(-np.inf, np.inf, (2,), np.int64),
    gym.Box(np.array([-3, 0]), np.array([3, 9]), dtype=np.int16),
    gym.Box(0, 1, (2,), bool),
    gym.Box(-np.inf, np.inf, ()),
    gym.Box(-0.1, 0.1, (2,), np.float16),
    gym.Box(np.array([-np.inf, 0.1]), np.array([0.3, np.inf]), dtype=np.float64),
    gym.Tuple([gym.Discrete(n + 1) for n in range(12)]),
    gym.Dict([("z", gym.Discrete(2)), ("a", gym.Tuple([gym.Dict({7: gym.MultiBinary(1)})]))]),
]


@pytest.mark.parametrize("space", FIXED_SHAPE_SPACES, ids=lambda space: str(space)[:40])
def test_nothing_is_lost(space):
    back = to_gym_space(from_gym_space(space))
    assert back == space
    assert (type(back), back.dtype, repr(back)) == (type(space), space.dtype, repr(space))


def test_pictures_are_gym3s():
    assert from_gym_space(gym.Box(0, 255, (2,), np.uint8)) == TensorType(
        Discrete(256, "uint8"), (2,)
    )


@given(tensor_spaces())
def test_our_samples_are_in_the_gymnasium_space(space):
    converted = to_gym_space(space)
    assert converted.contains(types_np.sample(space, (), np.random.default_rng(0)))


@pytest.mark.parametrize("space", [gym.Text(5), gym.Sequence(gym.Discrete(2))])
def test_shapeless_spaces_are_refused(space):
    with pytest.raises(TypeError, match="fixed shape"):
        from_gym_space(gym.Dict(a=space))

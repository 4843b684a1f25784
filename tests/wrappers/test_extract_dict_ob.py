import pytest

from gym3x import ExtractDictObWrapper
from gym3x.testing import IdentityEnv, check_env
from gym3x.types import DictType, Real, TensorType, discrete_scalar

SPACE = DictType(speed=TensorType(Real(), (2,)), gear=discrete_scalar(4))


def test_extracts_from_observations_and_endings():
    assert not check_env(
        lambda seed: ExtractDictObWrapper(IdentityEnv(SPACE, 3, num=3, seed=seed), "speed")
    ).unchecked


def test_unknown_key_offers_the_nearest():
    with pytest.raises(ValueError, match="Did you mean 'speed'"):
        ExtractDictObWrapper(IdentityEnv(SPACE), "sped")

import pytest
from support.envs import WalkEnv

from gym3x.types import DictType, Discrete, Real, TensorType

torch = pytest.importorskip("torch")
types_th = pytest.importorskip("gym3x.types_th")

SPACE = DictType(a=TensorType(Discrete(256, "uint8"), (2,)), b=TensorType(Real(low=0, high=1), ()))


def test_the_six_functions():
    torch.manual_seed(0)
    sample, zeros = types_th.sample(SPACE, (3,)), types_th.zeros(SPACE, (1,))
    assert sample["a"].dtype == zeros["a"].dtype == types_th.dtype(SPACE["a"]) == torch.uint8
    assert 0 < sample["b"].min() < sample["b"].max() < 1
    head, tail = types_th.split(types_th.concat([sample, zeros]), [3, 4])
    assert torch.equal(head["a"], sample["a"])
    assert not tail["a"].any()
    assert types_th.stack([sample, sample], dim=1)["a"].shape == (3, 2, 2)
    torch.manual_seed(0)
    assert torch.equal(types_th.sample(SPACE, (3,))["b"], sample["b"])


def test_tensors_are_actions():
    env = WalkEnv()
    env.act(torch.tensor([0, 1, 1], dtype=torch.int32))
    assert env.observe()[0].tolist() == [0, 1, 1]
    with pytest.raises(TypeError, match="integers"):
        env.act(torch.zeros(3, requires_grad=True))

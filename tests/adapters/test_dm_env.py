import pytest
from support.envs import PlainEnv, WalkEnv
from support.scripts import BOUNDED, NESTED, Player, identity

import gym3x

dm_env = pytest.importorskip("dm_env")
pytest.importorskip("tree")
test_utils = pytest.importorskip("dm_env.test_utils")
absltest = pytest.importorskip("absl.testing.absltest")


class TestNested(test_utils.EnvironmentTestMixin, absltest.TestCase):
    def make_object_under_test(self):
        return gym3x.ToDmEnv(identity(NESTED))  # its episodes are short enough to reach LAST


class TestBounded(TestNested):
    def make_object_under_test(self):
        return gym3x.ToDmEnv(identity(BOUNDED))


class TestTruncated(TestNested):
    def make_object_under_test(self):
        return gym3x.ToDmEnv(WalkEnv(1))


def test_transitions():
    env, player = gym3x.ToDmEnv(WalkEnv(1)), Player()
    step = None
    for _ in range(15):
        if step is None or step.last():
            step = env.step("ignored")
            assert (step.first(), step.reward, step.discount) == (True, None, None)
            player.see_start(step.observation)
        else:
            step = env.step(player.action)
            truncated = step.last() and step.discount == 1
            player.see_step(step.reward, step.observation, step.discount == 0, truncated)
    assert player.saw_every_ending


def test_specs_seed_and_close():
    with gym3x.ToDmEnv(inner := WalkEnv(1), seed=7) as env:
        assert env.action_spec().num_values == 3
        assert env.reset().observation[1] == WalkEnv(1, seed=7).observe()[1][0, 1]
    assert inner.closed
    move = gym3x.ToDmEnv(identity(NESTED)).action_spec()["move"]
    assert (move.minimum, move.maximum) == (-1, 1)
    with pytest.raises(ValueError, match="num == 1"):
        gym3x.ToDmEnv(WalkEnv(2))


def test_episodes_follow_each_other_without_restarts():
    env = gym3x.ToDmEnv(PlainEnv(1))
    assert [env.step(0).step_type for _ in range(8)] == [0, 1, 1, 2] * 2

import numpy as np
import pytest
from support.envs import PlainEnv, WalkEnv
from support.scripts import BOUNDED, NESTED, Player, identity

import gym3x
from gym3x import ToTimeStepEnv


class TwoRewards(WalkEnv):
    def get_info(self):
        return [
            {**info, "reward_vector": np.array([rew, 7]), "speed": rew / 2 or 0}
            for info, rew in zip(super().get_info(), self.rew)
        ]


class LateRewards(TwoRewards):
    def get_info(self):
        return super().get_info() if self.ob[:, 0].any() else [{}] * self.num


def test_transitions():
    env, players = ToTimeStepEnv(WalkEnv(3)), [*map(Player, range(3))]
    assert (env.batched, env.batch_size, env.is_tensor_based) == (True, 3, False)
    was_last = np.ones(3, bool)
    for _ in range(16):
        actions = np.where(was_last, 2, [player.action for player in players])
        step = env.step(actions)
        assert step is env.current_time_step()
        assert step.env_id.tolist() == [0, 1, 2]
        assert np.array_equal(step.is_first(), was_last)
        assert np.array_equal(step.prev_action, np.where(was_last, 0, actions))
        for slot, player in enumerate(players):
            rew, ob, discount = step.reward[slot], step.observation[slot], step.discount[slot]
            if was_last[slot]:
                player.see_start(ob)
                assert (rew, discount) == (0, 1)
            else:
                player.see_step(rew, ob, discount == 0, step.is_last()[slot] and discount == 1)
        was_last = step.is_last()
    assert all(player.saw_every_ending for player in players)


def test_time_steps_fit_their_specs():
    env = ToTimeStepEnv(identity(BOUNDED, 4))
    actions = env.action_spec().sample(outer_dims=(4,))
    assert np.abs(actions).max() <= env.action_spec().maximum == 1
    for step in (env.reset(), env.step(actions)):
        for spec, value in zip(env.time_step_spec()[:6], step):
            assert (value.shape, value.dtype) == ((4, *spec.shape), spec.dtype)
    assert step.step_type.dtype == step.env_id.dtype == np.int32


def test_nested_and_shifted_values():
    env = ToTimeStepEnv(identity(NESTED, 20))
    step = env.step(ob := env.reset().observation)
    assert step.reward.tolist() == [1] * 20
    np.testing.assert_equal(step.prev_action, ob)
    assert set(env.action_spec()["pair"][1].sample((200,))) == {-1, 0, 1}


def test_vector_rewards_and_infos_keep_one_structure():
    env = ToTimeStepEnv(TwoRewards(2))
    assert (env.reward_spec().shape, list(env.env_info_spec())) == ((2,), ["speed"])
    assert env.reset().reward.tolist() == [[0, 0], [0, 0]]
    assert env.step([2, 1]).reward.tolist() == [[2, 7], [1, 7]]
    step = env.step([1, 1])
    assert (step.reward.tolist(), step.env_info["speed"].tolist()) == ([[0, 0], [1, 7]], [0, 0.5])
    env = ToTimeStepEnv(TwoRewards(2), reward_size=0, env_info={"length": 0})
    assert env.reset().env_info["length"].tolist() == [0, 0]
    step = env.step([2, 1])
    assert (step.reward.tolist(), step.env_info["length"].tolist()) == ([2, 1], [1, 0])


def test_a_vector_reward_that_comes_late_must_be_declared():
    declared, undeclared = (ToTimeStepEnv(LateRewards(1), reward_size=n) for n in (2, None))
    declared.reset()
    assert declared.step([1]).reward.tolist() == [[1, 7]]
    undeclared.reset()
    with pytest.raises(ValueError, match="reward_size"):
        undeclared.step([1])


def test_seeds_restarts_and_close():
    env = ToTimeStepEnv(inner := WalkEnv(2))
    env.seed(5)
    np.testing.assert_equal(env.reset().observation, WalkEnv(2, seed=5).observe()[1])
    env.close()
    assert inner.closed
    with pytest.raises(NotImplementedError, match="cannot restart"):
        ToTimeStepEnv(PlainEnv())


def test_tensors():
    torch = pytest.importorskip("torch")
    env = ToTimeStepEnv(identity(BOUNDED, 3), device="cpu")
    assert (env.is_tensor_based, env.action_spec().dtype) == (True, torch.float32)
    assert env.action_spec().sample(outer_dims=(3,)).shape == torch.Size([3, 2])
    step = env.step(env.reset().observation.requires_grad_())
    assert all(isinstance(field, torch.Tensor) for field in step[:6])
    assert (step.reward.tolist(), step.is_mid().all()) == ([0] * 3, True)


def test_what_alfs_trainers_call():
    with gym3x.ToTimeStepEnv(inner := gym3x.make("identity", 2)) as env:
        env.sync_progress()
        assert (env.num_tasks, env.task_names) == (1, ["0"])
    assert inner.closed

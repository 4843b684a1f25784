import runpy
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from support.envs import PlainEnv, WalkEnv
from support.helpers import play
from support.scripts import BOUNDED, NESTED, SHIFTED, Painted, Player, identity

import gym3x
from gym3x.testing import check_env
from gym3x.types import DictType, Discrete, Integer, Real, TensorType

sb3 = pytest.importorskip("stable_baselines3")
vec_env = pytest.importorskip("stable_baselines3.common.vec_env")
pytest.importorskip("torch").set_num_threads(1)


def learn(venv, policy="MlpPolicy", **options):
    model = sb3.PPO(policy, venv, n_steps=8, batch_size=8, n_epochs=1, device="cpu", **options)
    return model.learn(8 * venv.num_envs)


def test_transitions():
    venv, players = gym3x.ToSB3VecEnv(WalkEnv(3)), [*map(Player, range(3))]
    venv.reset()
    for _ in range(12):
        for player, ob, rew, done, info in zip(players, *venv.step([p.action for p in players])):
            assert done == ("terminal_observation" in info)
            player.see_done(rew, info.get("terminal_observation", ob), done, info)
            if done:
                player.see_start(ob)
    assert all(player.saw_every_ending for player in players)


def test_sb3s_checker_passes_on_one_slot():
    checker = pytest.importorskip("stable_baselines3.common.env_checker")
    checker.check_env(gym3x.ToGymnasiumEnv(identity(BOUNDED)))


@pytest.mark.parametrize(
    "space",
    [
        SHIFTED,
        NESTED,
        BOUNDED,
        DictType(a=BOUNDED, b=TensorType(Real("float64", 0, 1), ())),
        TensorType(Discrete(2, "int8"), (3,)),
        TensorType(Discrete(3), (2, 2)),
        TensorType(Integer("int16", -2, 2), ()),
    ],
    ids=str,
)
def test_ppo_takes_any_space(space):
    venv = gym3x.ToSB3VecEnv(gym3x.TimeLimitWrapper(identity(space, 2), 2))
    policy = "MultiInputPolicy" if isinstance(space, DictType) else "MlpPolicy"
    model = learn(vec_env.VecCheckNan(vec_env.VecMonitor(venv), raise_exception=True), policy)
    assert [episode["l"] for episode in model.ep_info_buffer] == [2] * 8


def test_nested_values_line_up():
    venv = gym3x.ToSB3VecEnv(identity(NESTED, 5))
    assert venv.action_space == spaces.MultiDiscrete([3, 2, 4, 3])
    obs = venv.reset()
    actions = np.column_stack([obs["move"], obs["pair/0"], obs["pair/1"]])
    assert venv.step(actions)[1].tolist() == [1] * 5
    with pytest.raises(TypeError, match="integers"):
        venv.step(actions + 0.5)
    with pytest.raises(ValueError, match=r"shape \(5, 4\)"):
        venv.step(actions.T)
    with pytest.raises(ValueError, match="all Real or all whole"):
        gym3x.ToSB3VecEnv(identity(DictType(a=BOUNDED, b=SHIFTED)))


def test_unbounded_actions_get_bounds():
    space = TensorType(Real(low=[-np.inf, 20, -1], high=[np.inf, np.inf, 1]), (3,))
    with pytest.warns(UserWarning, match="action_bound"):
        assert gym3x.ToSB3VecEnv(identity(space)).action_space.is_bounded()
    box = gym3x.ToSB3VecEnv(identity(space), action_bound=2).action_space
    assert (box.low.tolist(), box.high.tolist()) == ([-2, 20, -1], [2, 22, 1])


def test_read_only_pictures_train_a_cnn():
    venv = gym3x.ToSB3VecEnv(gym3x.make("timing", 2, episode_len=3))
    assert learn(venv, "CnnPolicy").observation_space.shape == (3, 64, 64)


def test_editing_the_outputs_leaves_the_env_alone():
    venv = gym3x.ToSB3VecEnv(inner := WalkEnv(2))
    _, rews, _, infos = venv.step([2, 1])
    rews += 5
    infos[0]["terminal_observation"] += 5
    assert (inner.observe()[0].tolist(), inner.get_endings().final_ob[0, 0]) == ([2, 1], 1)


def test_a_seed_acts_at_the_next_reset_only():
    venv = gym3x.ToSB3VecEnv(WalkEnv(2))
    venv.seed(6)
    np.testing.assert_equal(start := venv.reset(), WalkEnv(2, seed=6).observe()[1])
    assert not np.array_equal(venv.reset(), start)
    with pytest.warns(UserWarning, match="cannot restart"):
        learn(gym3x.ToSB3VecEnv(PlainEnv()), seed=0)


def test_attributes_methods_pictures_and_close():
    inner = WalkEnv(2)
    inner.scaled = lambda factors=(1, 1): [slot * factor for slot, factor in enumerate(factors)]
    venv = gym3x.ToSB3VecEnv(Painted(inner))
    venv.set_attr("rngs", rngs := inner.rngs[::-1])
    assert venv.get_attr("rngs", 1) == [rngs] == [inner.rngs]
    assert not venv.has_attr("unheard_of")
    assert (venv.env_method("scaled", 3), venv.env_method("scaled", indices=[1])) == ([0, 3], [1])
    with pytest.raises(ValueError, match="only some slots"):
        venv.env_method("scaled", 3, indices=0)
    assert venv.env_is_wrapped(Painted) == [True, True]
    assert venv.render().shape == (4, 2, 3)
    venv.close()
    assert inner.closed


def test_sb3s_own_vec_env_comes_in_with_known_endings():
    def make():
        makers = [
            lambda n=n: gym3x.ToGymnasiumEnv(WalkEnv(1, gym3x.world_seed(0, n))) for n in range(3)
        ]
        return gym3x.FromBaselinesVecEnv(vec_env.DummyVecEnv(makers))

    check_env(make, steps=20)
    for ours, plain in zip(play(make()), play(WalkEnv(3))):
        np.testing.assert_equal(
            *([s["ob"], {**s["endings"], "final_info": 0}] for s in (ours, plain))
        )


def test_the_demo_learns():
    demo = runpy.run_path(str(Path(__file__).parents[2] / "demos" / "train_sb3.py"))
    before, after = demo["main"](short=True)
    assert before < 5
    assert after > 9


@pytest.mark.parametrize("workers", [0, 2])
def test_her_asks_one_env_for_rewards(workers):
    bits = pytest.importorskip("stable_baselines3.common.envs").BitFlippingEnv
    venv = gym3x.ToSB3VecEnv(gym3x.vectorize_gym(4, lambda: bits(3), workers=workers))
    model = sb3.DQN(
        "MultiInputPolicy", venv, buffer_size=200, replay_buffer_class=sb3.HerReplayBuffer
    ).learn(160)
    rows = model.replay_buffer.sample(64)
    has_arrived = (
        rows.next_observations["achieved_goal"] == rows.observations["desired_goal"]
    ).all(1)
    assert rows.rewards.ravel().tolist() == (has_arrived.int() - 1).tolist()
    assert has_arrived.any()
    venv.close()


def test_her_asks_a_batched_env_for_rewards():
    inner = WalkEnv(3)
    inner.compute_reward = lambda reached, wanted, infos: np.subtract(reached, wanted)
    (rewards,) = gym3x.ToSB3VecEnv(inner).env_method(
        "compute_reward", [4, 2], [1, 2], [], indices=[0]
    )
    assert rewards.tolist() == [3, 0]


@pytest.mark.parametrize("workers", [0, 2])
def test_methods_and_wrappers_are_each_gymnasium_envs_own(workers):
    monitor = pytest.importorskip("stable_baselines3.common.monitor").Monitor
    inner = gym3x.vectorize_gym(2, lambda: monitor(gymnasium.make("CartPole-v1")), workers=workers)
    venv = gym3x.ToSB3VecEnv(gym3x.ConcatEnv([Painted(inner), gym3x.make("gym/CartPole-v1")]))
    assert venv.env_is_wrapped(monitor) == venv.env_is_wrapped(Painted) == [True, True, False]
    assert venv.env_is_wrapped(gymnasium.wrappers.TimeLimit, [2, 0]) == [True, True]
    assert venv.env_is_wrapped(gymnasium.wrappers.ClipReward) == [False] * 3
    venv.env_method("set_wrapper_attr", "gravity", 1.0, indices=1)
    assert venv.get_attr("gravity") == [9.8, 1.0, 9.8]
    venv.close()


def test_masks_come_from_infos_too():
    taxi = next(name for name in gymnasium.registry if name.startswith("Taxi"))
    venv = gym3x.ToSB3VecEnv(gym3x.make(f"gym/{taxi}", 2))
    venv.reset()
    assert venv.has_attr("action_masks")
    np.testing.assert_equal(
        venv.env_method("action_masks"), [info["action_mask"] for info in venv.reset_infos]
    )
    assert not gym3x.ToSB3VecEnv(WalkEnv()).has_attr("action_masks")

import numpy as np
import pytest
from support.envs import WalkEnv
from support.scripts import BOUNDED, Player, identity

import gym3x

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
data = pytest.importorskip("tianshou.data")
algorithm = pytest.importorskip("tianshou.algorithm")


def collector(envs, policy=None):
    space = envs.action_space[0]
    policy = policy or algorithm.algorithm_base.RandomActionPolicy(space)
    made = data.Collector(policy, envs, data.VectorReplayBuffer(2000, len(envs)))
    made.reset()
    return made


def test_transitions_in_any_order_of_ids():
    envs, ids = gym3x.ToTianshouVectorEnv(WalkEnv(3)), np.array([2, 0, 1])
    players = [*map(Player, range(3))]
    envs.reset()
    for _ in range(12):
        obs, rews, terminated, truncated, infos = envs.step([p.action for p in players], ids)
        for player, *step, info in zip(players, rews, obs, terminated, truncated, infos):
            assert info == ({"length": player.age} if step[2] or step[3] else {})
            player.see_step(*step)
        if len(ended := np.flatnonzero(terminated | truncated)):
            for row, ob in zip(ended, envs.reset(ids[ended])[0], strict=True):
                players[row].see_start(ob)
    assert all(player.saw_every_ending for player in players)


@pytest.mark.filterwarnings("ignore:n_episode")
@pytest.mark.parametrize("wanted", [3, 8, 21])
def test_collecting_episodes_plays_those_and_no_more(wanted, tmp_path):
    envs = gym3x.ToTianshouVectorEnv(gym3x.DatasetRecorderWrapper(WalkEnv(8), tmp_path))
    envs.seed(0)
    stats = collector(envs).collect(n_episode=wanted, random=True)
    envs.close()
    played = list(gym3x.load_dataset(tmp_path).episodes())
    assert sorted(episode["reward"].sum() for episode in played) == sorted(stats.returns)
    assert len(played) == wanted


def test_a_games_masks_and_infos_fit_the_buffer():
    envs = gym3x.ToTianshouVectorEnv(gym3x.make("arena", 12, actions="discrete", max_steps=5))
    net = pytest.importorskip("tianshou.utils.net.common").Net(state_shape=72, action_shape=16)
    policy = algorithm.modelfree.dqn.DiscreteQLearningPolicy(
        model=net, action_space=envs.action_space[0]
    )
    (made := collector(envs, policy)).collect(n_step=144)
    rows, _ = made.buffer.sample(0)
    assert set(rows.obs.keys()) == set(envs.observation_space[0]) == {"obs", "mask", "alive"}
    assert rows.obs.mask[np.arange(144), rows.act].all()
    assert (rows.info.episode_ticks[rows.truncated] == 40).sum() == 24
    assert not made.buffer.hasnull()


def test_real_actions_and_tianshous_own_wrapper():
    wrap = pytest.importorskip("tianshou.env").VectorEnvNormObs
    envs = wrap(gym3x.ToTianshouVectorEnv(identity(BOUNDED, 4)))
    assert collector(envs).collect(n_step=24, random=True).n_collected_episodes == 8
    assert envs.get_env_attr("num", [1]) == [4]


def test_bad_use():
    envs = gym3x.ToTianshouVectorEnv(gym3x.make("haxball", 4))
    with pytest.raises(RuntimeError, match="need a reset"):
        envs.step([0] * 4)
    envs.reset()
    with pytest.raises(ValueError, match="whole groups of 2"):
        envs.step([0], [0])
    envs.step([0] * 4)
    with pytest.raises(ValueError, match="only slots that show first can wait"):
        envs.step([0, 0], [0, 1])

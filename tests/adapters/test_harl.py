import numpy as np
import pytest
from gymnasium import spaces
from support.envs import WalkEnv
from support.helpers import ONE_WORLD, assert_same, play
from support.scripts import BOUNDED, NESTED, HarlDuel, Painted, Player, identity

import gym3x
from gym3x import FromHarlEnv, ToShareVecEnv
from gym3x.testing import check_env


def duels(games=2):
    return gym3x.ConcatEnv([FromHarlEnv(HarlDuel(), seed) for seed in range(games)])


def test_transitions():
    venv, players = ToShareVecEnv(WalkEnv(3)), [*map(Player, range(3))]
    venv.reset()
    for _ in range(12):
        obs, _, rews, dones, infos, _ = venv.step([[[player.action]] for player in players])
        for player, ob, rew, (done,), (info,) in zip(players, obs, rews, dones, infos):
            truncated = info.get("bad_transition", False)
            (last,) = info["original_obs"] if done else ob
            player.see_step(rew[0, 0], last, done and not truncated, truncated)
            if done:
                player.see_start(ob[0])
    assert all(player.saw_every_ending for player in players)


def test_haxball_has_harls_shapes():
    venv = ToShareVecEnv(inner := gym3x.make("haxball", 6, seed=0, red=2, max_ticks=48))
    size = inner.ob_space.size
    assert (venv.num_envs, venv.n_agents, venv.action_space) == (2, 3, [spaces.Discrete(18)] * 3)
    assert [space.shape for space in venv.share_observation_space] == [(3 * size,)] * 3
    obs, share_obs, available = venv.reset()
    np.testing.assert_equal(share_obs[1], obs[1, [[0, 1, 2], [0, 1, 2], [2, 0, 1]]].reshape(3, -1))
    np.testing.assert_equal(available, np.ones((2, 3, 18)))
    _, _, rews, dones, infos, _ = venv.step(np.zeros((2, 3, 1), np.float32))
    assert (rews.shape, dones.tolist()) == ((2, 3, 1), [[True] * 3] * 2)
    assert infos[1][0]["original_state"].shape == (3, 3 * size)
    assert infos[1][0]["original_avail_actions"].shape == (3, 18)
    assert "original_obs" not in infos[1][1]
    venv.close()
    assert inner.closed


def test_other_spaces():
    venv = ToShareVecEnv(identity(BOUNDED, 2))
    obs, _, available = venv.reset()
    assert available.copy().tolist() == [None, None]
    assert not venv.step(obs)[2].any()
    venv = ToShareVecEnv(identity(NESTED, 2))
    obs = venv.reset()[0]
    assert obs[0, 0] in venv.observation_space[0]
    assert venv.step(obs)[2].tolist() == [[[1]], [[1]]]
    with pytest.raises(ValueError, match=r"shape \(2, 1, 4\)"):
        venv.step(obs[:, 0])


def test_a_dead_agent_stays_done_and_the_time_limit_reaches_agent_0():
    venv = ToShareVecEnv(duels())
    assert venv.reset()[2][0].tolist() == [[1, 0, 1], [1, 1, 1]]
    for time in (1, 2, 3):
        _, share_obs, _, dones, _, _ = venv.step([[[2], [0]], [[0], [0]]])
        assert (dones.tolist(), share_obs[0, 1, 0]) == ([[True, False], [False, False]], time)
    _, share_obs, _, dones, infos, _ = venv.step([[[0], [0]], [[2], [2]]])
    assert (dones.all(), share_obs.any()) == (True, False)
    assert [[info["bad_transition"] for info in game] for game in infos] == [[1, 1], [0, 0]]
    assert infos[0][0]["original_state"].tolist() == [[4], [4]]


def test_reset_task_and_render():
    venv = ToShareVecEnv(Painted(duels(4)))
    assert venv.reset_task().shape == (4, 2, 2)
    assert (venv.step(np.zeros((4, 2, 1), int))[1] == 11).all()
    assert venv.render()[::2, ::2, 0].tolist() == [[0, 2], [4, 6]]
    venv = ToShareVecEnv(WalkEnv(2))
    venv.step([[[0]], [[0]]])
    assert not venv.reset_task()[..., 0].any()


def test_a_harl_game_keeps_the_protocol():
    assert check_env(lambda seed: FromHarlEnv(HarlDuel(), seed), steps=30).unchecked == ONE_WORLD
    with FromHarlEnv(game := HarlDuel(), teams=(0, 1)) as env:
        assert (env.group_size, env.teams) == (2, (0, 1))
        for actions in ([2, 0], [0, 0], [0, 0], [0, 1]):
            env.act(actions)
        endings = env.get_endings()
        assert endings.truncated.tolist() == endings.final_ob["alive"].tolist() == [False, True]
        assert (endings.final_ob["ob"][1, 0], env.observe()[0].tolist()) == (4, [0, 1])
    assert game.closed == 1
    with pytest.raises(TypeError, match="one HARL game"):
        FromHarlEnv(ToShareVecEnv(WalkEnv()))


@pytest.mark.parametrize(
    "run",
    [
        lambda makers: gym3x.PoolEnv(makers),
        lambda makers: gym3x.ConcatEnv(map(gym3x.ThreadEnv, makers)),
    ],
    ids=["pool", "threads"],
)
def test_harl_games_run_on_our_runners(run):
    with run([lambda seed=seed: FromHarlEnv(HarlDuel(), seed) for seed in range(2)]) as env:
        assert_same(play(env), play(duels()))
        assert ToShareVecEnv(env).reset()[0].shape == (2, 2, 2)


def test_a_game_goes_on_while_its_shown_agents_are_all_out():
    game = FromHarlEnv(HarlDuel(), 0, teams=(0, 1))
    venv = ToShareVecEnv(gym3x.OpponentWrapper(game, lambda ob: [0], team=0))
    venv.reset()
    assert [venv.step([[[2]]])[3].item() for _ in range(8)] == [False, False, False, True] * 2


def test_each_team_has_the_state_from_its_own_side():
    options = {"red": 2, "blue": 2, "state": True, "start": "random"}
    obs, shared, _ = ToShareVecEnv(gym3x.make("haxball", 8, 0, **options)).reset()
    for agent in (0, 2):  # an observation starts with self and ball, a state with ball and team
        np.testing.assert_equal(shared[:, agent + 1, :8], obs[:, agent, [4, 5, 6, 7, 0, 1, 2, 3]])


def test_a_state_that_opposing_teams_share_comes_with_the_agents_own_view():
    class Sharing(gym3x.testing.IdentityEnv):
        group_size, teams = 2, (0, 1)

    space = gym3x.types.DictType(ob=BOUNDED, state=BOUNDED)
    venv = ToShareVecEnv(env := Sharing(space, num=2))
    obs, shared, _ = venv.reset()
    np.testing.assert_equal(shared[0], np.hstack([env.observe()[1]["state"], obs[0]]))
    assert shared[0, 0] in venv.share_observation_space[0]


@pytest.mark.parametrize("wrap", [lambda env: env, gym3x.ChannelFirstWrapper])
def test_pictures_have_their_channels_first(wrap):
    venv = ToShareVecEnv(wrap(game := gym3x.make("arcade/bossfight", 2, 0)))
    obs, shared, _ = venv.reset()
    assert venv.observation_space[0].shape == shared.shape[2:] == (3, 64, 64)
    np.testing.assert_equal(obs[:, 0], game.observe()[1]["rgb"].transpose(0, 3, 1, 2))


@pytest.mark.parametrize("seed", [None, 3])
def test_a_game_whose_spaces_come_with_its_seed(seed):
    class Late:
        def seed(self, seed):
            self.seeds, self.__class__ = [seed], HarlDuel
            self.__init__()

    env = FromHarlEnv(game := Late(), seed)
    assert env.num == 2
    assert game.seeds == [3] if seed else 0 <= game.seeds[0] < 2**31

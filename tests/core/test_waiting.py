import numpy as np
import pytest
from support.envs import PlainEnv, WalkEnv
from support.helpers import assert_same, play

import gym3x


class Counting(gym3x.StatefulWrapper):
    """As the manual has users write one."""

    def __init__(self, env):
        super().__init__(env)
        self.ages, self.lengths = np.zeros(self.num, int), []

    def after_step(self, rew, ob, first):
        self.ages += 1
        self.lengths += self.ages[first].tolist()

    def clear_slots(self, slots):
        self.ages[slots] = 0


class OwnAct(gym3x.Wrapper):
    """In gym3's style, with the one line that opts in."""

    keeps_additions = True
    episodes = 0

    def act(self, ac):
        self.env.act(ac)
        gym3x.unwrap(self).touched = self.env.touched = True
        self.episodes += int(self.env.observe()[2].sum())


@pytest.mark.parametrize("num", [1, 3])
@pytest.mark.parametrize("adapt", ["vector", "time step", "repeat"])
@pytest.mark.parametrize("name", ["walk", "cartpole"])
def test_wrappers_inside_count_only_what_was_played(name, adapt, num, tmp_path):
    inner = WalkEnv(num) if name == "walk" else gym3x.make("gym/CartPole-v1", num, 0)
    counting = Counting(own := OwnAct(stats := gym3x.EpisodeStatsWrapper(inner, keep=999)))
    env = gym3x.TrajectoryRecorderWrapper(counting, tmp_path, format="npz")
    rng, ended, steps = np.random.default_rng(0), 0, 0
    if adapt == "repeat":
        outer = gym3x.EpisodeStatsWrapper(gym3x.ActionRepeatWrapper(env, 3), keep=999)
        play(outer, 30)
        ended = outer.episodes
        assert sorted(outer.returns) == sorted(stats.returns)
    else:
        outer = (gym3x.ToGymnasiumVectorEnv if adapt == "vector" else gym3x.ToTimeStepEnv)(env)
        outer.reset()
        done = np.zeros(num, bool)
        for _ in range(60):
            steps += (~done).sum()
            step = outer.step(rng.integers(inner.ac_space.eltype.n, size=num))
            done = step[2] | step[3] if adapt == "vector" else step.is_last()
            ended += done.sum()
        assert sum(counting.lengths) + counting.ages.sum() == steps
    files = [gym3x.load_trajectory(path) for path in sorted(tmp_path.iterdir())]
    assert ended == stats.episodes == own.episodes == len(files) > 0
    assert [len(file["reward"]) for file in files] == counting.lengths == list(stats.lengths)
    assert inner.touched
    env.close()


@pytest.mark.parametrize("pooled", [False, True])
def test_every_chosen_level_is_played_once(pooled):
    def make():
        env = gym3x.make("arcade/bossfight", 2, 0)
        env.set_levels([list(range(100, 140)), list(range(200, 240))])
        env.restart()
        return gym3x.TimeLimitWrapper(env, 5)

    with gym3x.PoolEnv([make]) if pooled else make() as inner:
        envs, played = gym3x.ToGymnasiumVectorEnv(gym3x.ActionRepeatWrapper(inner, 2)), [[], []]
        envs.reset(), envs.step([4, 4]), envs.reset(options={"reset_mask": np.array([False, True])})
        for _ in range(20):
            *_, cut, infos = envs.step([4, 4])
            for slot in np.flatnonzero(cut):
                played[slot].append(infos["level_seed"][slot])
    assert played == [[100, 101, 102, 103, 104], [201, 202, 203, 204, 205]]


def test_statistics_do_not_count_a_step_that_was_sat_out():
    def make():
        env = gym3x.make("gym/CartPole-v1", 2, 0)
        return gym3x.NormalizeRewardWrapper(gym3x.NormalizeObservationWrapper(env))

    env = make()
    env.act_except([0, 0], [1]), env.act_except([0, 0], [1])
    assert round(float(env.get_statistics()["return/count"])) == 2
    assert round(float(env.env.get_statistics()["ob/count"])) == 4


def test_a_waiting_arena_keeps_its_items_though_the_teams_change():
    env = gym3x.make("arena", 12, 0, actions="discrete")
    before = env.get_state()[0]
    env.reward_function, env.home_team = {"victory": 9}, [{"primaryColor": "#123456"}]
    env.act_except(np.full(12, 9), range(6))
    assert env.get_state()[0] == before


def test_a_waiting_match_is_not_paid_by_a_reward_function():
    env = gym3x.make("haxball", 4, 0, reward_fn=lambda before, after: np.ones((2, 2)))
    before = env.get_state()[0]
    env.act_except([12] * 4, [0, 1])
    assert (env.observe()[0].tolist(), env.get_state()[0]) == ([0, 0, 1, 1], before)


def test_only_whole_worlds_that_show_first_can_wait():
    env = gym3x.EpisodeStatsWrapper(gym3x.make("haxball", 4, 0))
    env.act_except([0] * 4, [0, 1])
    before = env.observe()
    for action, slots, why in [
        (0, [2, 3], "show first"),
        (0, [0], "whole groups"),
        (99, [0, 1], "from 0 to 17"),
    ]:
        with pytest.raises(ValueError, match=why):
            env.act_except([action] * 4, slots)
    assert_same(env.observe(), before)
    with pytest.raises(NotImplementedError, match="cannot let a world wait"):
        PlainEnv().act_except([0, 0], [0])


@pytest.mark.parametrize("against_bot", [False, True])
def test_a_cut_keeps_the_outcome(against_bot):
    game = gym3x.make("haxball", 16, 0, score_limit=9, start={"discs": "random", "score": (3, 0)})
    inner = gym3x.OpponentWrapper(game, game.bot(), team=1) if against_bot else game
    env = gym3x.TimeLimitWrapper(gym3x.ConcatEnv([inner]), 2)
    assert play(env, 2)[-1]["endings"]["outcome"].tolist() == ([-1] if against_bot else [1, -1]) * 8


def test_a_cut_arena_is_judged_as_its_own_limit_would():
    own, game = gym3x.make("arena", 96, 0, max_steps=60), gym3x.make("arena", 96, 0, max_steps=60)
    env = gym3x.TimeLimitWrapper(gym3x.make("arena", 96, 0), 60)
    for _ in range(60):
        action = game.bot()(own.observe()[1])
        own.act(action), env.act(action)
    assert_same(env.get_endings().outcome, own.get_endings().outcome)
    assert own.get_endings().outcome.any()

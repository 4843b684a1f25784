"""Starts, rewards, full matches, step lengths, the other views, and the bot."""

from dataclasses import replace

import numpy as np
import pytest
from support.helpers import assert_same, play
from support.slow_haxball import SlowMatch

import gym3x
from gym3x.games.haxball import STANDARD_STADIUMS, HaxballEnv
from gym3x.games.haxball.kernel.layout import REWARDS
from gym3x.games.haxball.real_time import in_real_time
from gym3x.games.haxball.stadiums.stadium import Plane
from gym3x.testing import check_env

STILL, RIGHT, KICK = 0, 3, 9
AWAY = [(-300, 100, 0, 0), (300, 100, 0, 0)]
RED_SCORES = [(355, 0, 10, 0), *AWAY]


def step(env, action=None):
    env.act(np.zeros(env.num, int) if action is None else action)
    return env.observe()[0].tolist()


@pytest.mark.parametrize(
    "options",
    [
        {"start": "random", "red": 2, "state": True, "ticks_per_step": (2, 9)},
        {"rewards": dict.fromkeys(REWARDS, 0.5), "team_sharing": 0.5, "blue": 2},
        {"observations": "compact", "actions": "simple", "state": True},
        {"observations": "pixels", "frame_size": (12, 24)},
        {"score_limit": 2, "time_limit": 3, "start": {"discs": RED_SCORES}, "celebration_ticks": 7},
        {"observations": lambda s: s.discs[:, 1:], "reward_fn": lambda a, b: b.discs[:, 1:, 2]},
    ],
    ids=lambda options: " ".join(options),
)
def test_check_env(options):
    world = HaxballEnv(**options).num
    check_env(lambda seed, num=3 * world: HaxballEnv(num, seed=seed, max_ticks=400, **options))


@pytest.mark.parametrize("stadium", STANDARD_STADIUMS)
def test_random_starts_are_on_the_pitch_and_touch_nothing(stadium):
    env = HaxballEnv(6 * 300, 3, 3, stadium, start="random", seed=0)
    start, ground = env.discs, env.stadium.background
    reach = np.abs(start[..., :2]).max(axis=0) / (ground.width, ground.height)
    assert ((reach > 0.8) & (reach < 1)).all()
    step(env)
    assert (env.discs == start).all()
    assert (env.snapshot().kickoff == -1).all()


def test_a_stadium_with_no_room_refuses_random_starts():
    classic = HaxballEnv().stadium
    crushed = replace(classic, planes=(Plane((0.0, 1.0), 0.0), Plane((0.0, -1.0), 0.0)))
    with pytest.raises(ValueError, match="no free room"):
        HaxballEnv(stadium=crushed, start="random")


def test_each_match_can_have_its_own_start():
    discs = np.array([RED_SCORES, [(0, 50, 0, 0), *AWAY]], float)
    start = {"discs": discs, "score": [(2, 1), (0, 2)], "clock": [10, 500]}
    env = HaxballEnv(4, score_limit=3, start=start)
    now = env.snapshot()
    assert_same(
        (now.discs, now.score.tolist(), now.clock.tolist()), (discs, [[2, 1], [0, 2]], [10, 500])
    )
    assert step(env) == [1, -1, 0, 0]
    assert env.get_info()[0]["score"] == (3, 1)
    assert (env.discs[0] == discs[0]).all()
    env.callmethod("set_start", ["kickoff"] * 4)
    env.restart()
    assert (env.discs[:, 1, 0] == -277.5).all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"start": "randon"}, "Did you mean 'random'"),
        ({"start": {"disks": RED_SCORES}}, "Did you mean 'discs'"),
        ({"start": {"discs": [(0, 0, 0, 0)]}}, r"shape \(3, 4\)"),
        ({"start": {"discs": np.full((3, 4), np.nan)}}, "finite"),
        ({"start": {"score": (1, 0)}}, "score_limit"),
        ({"start": {"clock": 2400}}, "max_ticks"),
        ({"rewards": {"gaol": 1}}, "Did you mean 'goal'"),
        ({"rewards": {"goal": np.nan}}, "goal"),
        ({"ticks_per_step": (6, 5)}, "ticks_per_step"),
        ({"observations": "compact", "red": 2}, "1 against 1"),
        ({"observations": lambda s: s.discs}, r"\[matches, players"),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(ValueError, match=words):
        HaxballEnv(**options)


def test_each_reward_on_a_small_scene():
    def paid(name, ball, action=(STILL, STILL)):
        scene = {"discs": [ball, (-26, 0, 0, 0), (210, 0, 0, 0)]}
        return step(HaxballEnv(start=scene, rewards={name: 2}, ticks_per_step=1), action)

    assert paid("goal", (365, 0, 10, 0)) == [2, 0]
    assert paid("concede", (365, 0, 10, 0)) == [0, 2]
    assert paid("touch", (0, 0, 0, 0)) == [0, 0]
    assert paid("touch", (0, 0, 0, 0), (KICK, KICK)) == [2, 0]
    assert paid("touch", (180, 0, 8, 0)) == [0, 2]
    assert paid("possession", (180, 0, 8, 0)) == [-2, 2]
    assert paid("ball_distance", (0, 0, 0, 0)) == pytest.approx([2 * 26 / 420, 1])
    assert paid("ball_to_goal", (50, 0, 5, 0)) == pytest.approx([1.98, -1.98])
    assert paid("progress", (50, 0, 4.2, 0)) == pytest.approx([0.02, -0.02])
    towards_the_middle, away = (paid("ball_to_goal", (300, 100, 0, vy))[0] for vy in (-3, 3))
    assert towards_the_middle > 0 > away


@pytest.mark.parametrize("gamma", [1.0, 0.9])
def test_progress_adds_up_to_minus_the_first_potential(gamma):
    scene = {"discs": [(210, 0, 4, 0), *AWAY]}
    env, total = HaxballEnv(start=scene, rewards={"progress": 1}, progress_gamma=gamma), 0
    for count in range(99):
        total += gamma**count * step(env)[0]
        if env.get_endings():
            break
    assert (env.get_info()[0]["ended_by"], total) == ("goal", pytest.approx(-0.5, abs=1e-6))


def test_weights_are_shared_and_can_change():
    scene = {"discs": [(0, 0, 0, 0), (-26, 0, 0, 0), *AWAY]}
    env = HaxballEnv(red=2, start=scene, rewards={"touch": 1}, team_sharing=0.5)
    assert step(env, [KICK] * 3) == [0.75, 0.25, 0]
    env.callmethod("set_rewards", [{"possession": 3}] * 3)
    assert step(env) == [3, 3, -3]
    with pytest.raises(ValueError, match="Unknown reward"):
        env.set_rewards({"possession": 0, "luck": 1})
    assert step(env) == [3, 3, -3]
    env.set_rewards({"goal": 1})
    assert step(env) == [0, 0, 0]


def test_own_functions_see_the_last_instant_of_an_episode():
    env = HaxballEnv(
        start={"discs": RED_SCORES},
        observations=lambda now: now.discs[:, [0, 0], :1],
        reward_fn=lambda before, after: (after.discs - before.discs)[:, [0, 0], 0],
    )
    assert step(env) == pytest.approx([1 + 19.9, -1 + 19.9])
    assert env.observe()[1].tolist() == [[355]] * 2
    assert env.get_endings().final_ob.ravel() == pytest.approx([374.9] * 2)


def test_a_full_match_celebrates_and_kicks_off_as_the_game_does():
    env = HaxballEnv(ticks_per_step=1, score_limit=2, start={"discs": RED_SCORES})
    assert [step(env), step(env), step(env)] == [[0, 0], [1, -1], [0, 0]]
    for _ in range(148):
        step(env)
    now = env.snapshot()
    assert (now.kickoff[0], now.clock[0], now.score.tolist()) == (-1, 2, [[1, 0]])
    assert env.observe()[1][:, -4:].tolist() == pytest.approx(
        np.array([[0.2, 0, 0, 1], [0, 0.2, 0, 1]])
    )
    step(env)
    slow = SlowMatch(env.stadium, 1, 1, kickoff_team=1)
    for _ in range(200):  # red runs into the barrier, and blue takes the kick-off
        assert (env.discs[0] == slow.motion()).all()
        step(env, [RIGHT, RIGHT])
        slow.tick([8, 4])
    assert not slow.kickoff


@pytest.mark.parametrize(
    ("score", "cause", "ticks"), [((0, 1), "full_time", 60), ((1, 1), "time", 200)]
)
def test_full_time_needs_a_leader(score, cause, ticks):
    start = {"discs": [(0, 0, 0, 0), *AWAY], "score": score}
    env = HaxballEnv(score_limit=0, time_limit=1, max_ticks=200, start=start)
    while not env.get_endings():
        step(env)
    outcome = score[0] - score[1]
    assert env.get_info()[0] == {
        "ended_by": cause,
        "episode_ticks": ticks,
        "score": score,
        "outcome": outcome,
    }
    assert env.get_endings().truncated.tolist() == [cause == "time"] * 2


def test_after_full_time_the_next_goal_wins():
    env = HaxballEnv(score_limit=0, time_limit=1, start={"discs": RED_SCORES, "clock": 70})
    step(env)
    assert env.get_endings().outcome.tolist() == [1, -1]


def test_random_step_lengths_play_exactly_those_ticks():
    env = HaxballEnv(2 * 40, ticks_per_step=(1, 12), actions="keys", kickoff="red", seed=0)
    slow, rng, lengths = (
        [SlowMatch(env.stadium, 1, 1) for _ in range(2)],
        np.random.default_rng(0),
        set(),
    )
    for _ in range(40):
        keys, before = 8 + 16 * rng.integers(2, size=(40, 2)) - (0, 4), env.snapshot().clock
        env.act(keys.ravel())
        ticks = env.snapshot().clock - before
        lengths |= set(ticks.tolist())
        for world, match in zip((0, 37), slow):
            for _ in range(ticks[world]):
                match.tick(keys[world])
            assert (env.discs[world] == match.motion()).all()
    assert lengths >= set(range(1, 13))


def test_compact_observations_and_simple_actions():
    env = HaxballEnv(observations="compact", actions="simple", kickoff="red", ticks_per_step=1)
    still = [277.5, 0, 0, 0, -277.5, 0, 0, 0, 0, 0, 0, 0, 277.5]
    assert env.observe()[1].tolist() == [[*still, 0], [*still, 1]]
    step(env, [1, 1])  # up, as each sees it
    assert env.discs[0, 1:, 1].tolist() == [0.1, -0.1]
    assert env.observe()[1][:, 1] == pytest.approx([-0.1, -0.1])
    assert (env.ac_space.eltype.n, len(env.ob_names)) == (10, 14)


def test_the_state_is_the_whole_match_unmirrored():
    env = HaxballEnv(6, red=2, state=True, start="random", seed=0)
    plain = HaxballEnv(6, red=2, start="random", seed=0)
    play(env, 9), play(plain, 9)
    ob = env.observe()[1]
    assert_same(ob["ob"], plain.observe()[1])
    expected = (env.discs / (420, 420, 5, 5)).reshape(2, -1).repeat(3, axis=0)
    assert ob["state"][[0, 1, 3, 4], :16] == pytest.approx(expected[[0, 1, 3, 4]], abs=1e-6)


def test_pixels_show_each_player_itself_attacking_right():
    scene = {"discs": [(0, 0, 0, 0), (-210, -87.5, 0, 0), (210, 87.5, 0, 0)]}
    red, blue = HaxballEnv(observations="pixels", start=scene).observe()[1]
    assert red[14, 24].tolist() == blue[34, 24].tolist() == [255, 224, 64]
    assert red[34, 72].tolist() == blue[14, 72].tolist() == [76, 134, 232]


def test_the_picture_has_players_kick_rings_and_a_score():
    env = HaxballEnv(start={"discs": RED_SCORES})
    before = env.render()
    assert (before.shape, before.dtype) == ((440, 840, 3), np.uint8)
    assert before[340, 110].tolist() == [229, 96, 80]
    step(env)
    assert (env.render()[:40] != before[:40]).any()
    assert (env.render()[40:] == before[40:]).all()
    env.set_start("kickoff"), env.restart(), step(env, [KICK, STILL])
    assert env.render()[225, 142].min() > 200 > 60 > env.render()[225, 697].max()


def test_keys_move_as_seen_on_screen():
    env = HaxballEnv()
    keys = [["LEFT", "SPACE"], ["A", "W", "S"]]
    assert np.concatenate(env.callmethod("keys_to_act", keys)).tolist() == [KICK + 7, RIGHT]


@pytest.mark.parametrize(
    "options",
    [{}, {"red": 3, "blue": 3, "stadium": "big"}, {"observations": "compact", "actions": "simple"}],
    ids=str,
)
@pytest.mark.parametrize("side", ["red", "blue"])
def test_the_bot_scores_against_random_play(options, side):
    game = HaxballEnv(HaxballEnv(**options).num * 100, kickoff=side, seed=0, **options)
    bot, rng, results = game.bot(), np.random.default_rng(0), {}
    team = int(side == "blue")
    env = gym3x.OpponentWrapper(game, lambda ob: rng.integers(10, size=len(ob)), team)
    while len(results) < env.num:
        env.act(bot(env.observe()[1]))
        for slot, info in enumerate(env.get_info()):
            if info:
                results.setdefault(slot, (info["ended_by"], info["outcome"]) == ("goal", 1))
    assert np.mean(list(results.values())) >= 0.9


def test_real_time_plays_a_policy_as_it_was_trained():
    options = {"ticks_per_step": 5, "kickoff": "red", "max_ticks": 2400, "seed": 0}
    trained, twin = HaxballEnv(**options), HaxballEnv(**options)  # the twin's state is overwritten
    live, policy = in_real_time(twin, options, twin.bot(), np.arange(2))
    bot, has_kicked = trained.bot(), False
    for _ in range(60):
        trained.act(bot(trained.observe()[1]))
        for _ in range(5):
            live.act(policy(*live.observe()[1:]))
        assert_same(live.observe()[1], trained.observe()[1])
        has_kicked |= trained.observe()[1][:, -1].any()
    assert has_kicked


def test_kicking_is_seen_on_the_last_step_too():
    env = HaxballEnv(start="random", max_ticks=12, rewards={}, reward_fn=lambda _, now: now.kicking)
    assert [step(env, [KICK, STILL]) for _ in range(4)] == [[1, 0]] * 4

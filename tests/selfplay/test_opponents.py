import json
from collections import Counter

import numpy as np
import pytest
from support.helpers import assert_same, play

import gym3x
from gym3x import OpponentPool, OpponentWrapper, Standings, tournament
from gym3x.policies import Player
from gym3x.testing import check_env
from gym3x.types import Real, TensorType, discrete_scalar


class Bids(gym3x.Env):
    """Two a side. Shows (slot, step) and pays each agent its bid. World w lasts 1 + w % 3 steps."""

    group_size, teams = 4, (0, 1, 0, 1)

    def __init__(self, worlds):
        super().__init__(TensorType(Real(), (2,)), discrete_scalar(100), 4 * worlds)
        self.time, self.rew = np.zeros(self.num, int), np.zeros(self.num, np.float32)

    def observe(self):
        ob = np.stack([np.arange(self.num), self.time], axis=1).astype(np.float32)
        return self.rew.copy(), ob, self.time == 0

    def act(self, ac):
        self.rew = np.array(ac, np.float32)
        self.time = (self.time + 1) % (1 + np.arange(self.num) // 4 % 3)


def bidding(bid):
    return lambda ob: np.full(len(ob), bid)


@pytest.mark.parametrize("options", [{}, {"red": 2, "blue": 2, "state": True}], ids=str)
def test_check_env(options):
    def chase(ob):
        return 3 + 9 * ((ob["ob"] if options else ob)[:, 0] > -0.2)

    def make(seed):
        game = gym3x.make("haxball", 12, seed, max_ticks=400, **options)
        return OpponentWrapper(game, chase, seed=seed)

    check_env(make)


def test_the_learner_gets_its_own_rewards_and_endings_while_sides_swap():
    env, sides = OpponentWrapper(Bids(30), bidding(99)), Counter()
    for _ in range(12):
        slots = env.observe()[1][:, 0].astype(int)
        assert (slots[1::2] - slots[::2] == 2).all()
        env.act(slots % 90)
        rew, _, first = env.observe()
        assert rew.tolist() == (slots % 90).tolist()
        assert (np.delete(env.env.rew, slots) == 99).all()
        assert env.get_endings().slots.tolist() == np.flatnonzero(first).tolist()
        assert env.get_endings().final_ob[:, 0].tolist() == slots[first].tolist()
        teams = [info["team"] for info in env.get_info() if info]
        assert teams == (slots[first] % 2).tolist()
        sides.update(teams)
    assert 0.4 < sides[0] / sides.total() < 0.6


def test_opponents_are_drawn_by_share_with_one_call_each_and_kept_for_an_episode():
    calls = Counter()

    def counted(bid):
        return lambda ob: calls.update([bid]) or np.full(len(ob), bid)

    pool = OpponentPool(
        counted(1), {"bot": counted(2)}, {"current": 5, "past": 4, "bots": 1}, keep=2
    )
    for bid in (3, 4, 5):
        pool.add_past(counted(bid), f"self {bid}")
    env, met, last = OpponentWrapper(Bids(600), pool, team=0), Counter(), None
    for _ in range(6):
        going_on = ~env.observe()[2][::2]
        env.act(np.zeros(env.num, int))
        bids, before = env.env.rew[1::4], last
        assert before is None or (bids == before)[going_on].all()
        last = bids
        met.update(info["opponent"] for info in env.get_info()[::2] if info)
    assert calls == dict.fromkeys((1, 2, 4, 5), 6)
    shares = {name: count / met.total() for name, count in met.items()}
    assert shares == pytest.approx(
        {"current": 0.5, "self 4": 0.2, "self 5": 0.2, "bot": 0.1}, abs=0.04
    )


def test_recurrent_opponents_keep_a_row_of_memory_for_each_slot():
    steady, own = np.zeros(80, int), np.zeros(80, int)

    def over_fixed_rows(ob, first):
        steady[:] = np.where(first, 0, steady + 1)
        return steady

    def by_slot(ob, first, slots):
        own[slots] = np.where(first, 0, own[slots] + 1)
        return own[slots], None

    env = OpponentWrapper(Bids(20), OpponentPool(bots=[over_fixed_rows, by_slot]))
    for _ in range(12):
        steps = env.env.time.copy()
        env.act(env.observe()[1][:, 1].astype(int))
        assert env.env.rew.tolist() == steps.tolist()


def test_bad_input():
    with pytest.raises(ValueError, match="two teams"):
        OpponentWrapper(gym3x.make("identity"), bidding(0))
    with pytest.raises(ValueError, match="team="):
        OpponentWrapper(gym3x.make("haxball", red=2), bidding(0))
    with pytest.raises(ValueError, match="no opponent"):
        OpponentWrapper(Bids(1), OpponentPool(bidding(0), shares={"past": 1}))
    env = OpponentWrapper(Bids(2), OpponentPool(bots={"wild": bidding(100)}))
    with pytest.raises(ValueError, match="wild's action"):
        env.act([0] * 4)
    assert env.observe()[2].all()


@pytest.mark.parametrize("worlds", [1, 7, 100])
def test_every_pair_plays_its_games(worlds):
    pytest.importorskip("scipy")
    policies = {"low": bidding(1), "high": bidding(5), "also high": bidding(5)}
    standings = tournament(policies, Bids(worlds), games=10)
    assert standings.wins.tolist() == [[0, 0, 0], [10, 0, 0], [10, 0, 0]]
    assert standings.draws.tolist() == [[0, 0, 0], [0, 0, 10], [0, 10, 0]]
    assert standings.ratings[1] == pytest.approx(standings.ratings[2], abs=0.1)
    assert str(standings).splitlines()[3].split()[:2] == ["3", "low"]
    assert str(Standings.from_json(standings.to_json())) == str(standings)


def test_ratings_cover_the_truth_as_often_as_they_say():
    pytest.importorskip("scipy")
    rng, truth, errors = np.random.default_rng(0), np.array([-200, -50, 50, 200]), []
    chance = 1 / (1 + 10 ** ((truth - truth[:, None]) / 400))
    for _ in range(100):
        upper = np.triu(rng.binomial(60, chance), 1)
        fitted = Standings.fit("abcd", upper + np.tril(60 - upper.T, -1), np.zeros((4, 4)))
        errors.append((fitted.ratings - truth) / fitted.deviations)
    assert np.std(errors) == pytest.approx(1, abs=0.12)


def test_format_1_opens_and_haxballs_outcomes_count(tmp_path):
    pytest.importorskip("scipy"), pytest.importorskip("matplotlib")
    saved = (
        '{"version": 1, "names": ["a", "b"], "wins": [[0, 3], [1, 0]], "draws": [[0, 0], [0, 0]]'
    )
    saved += ', "ratings": [90, -90], "deviations": [99, 99]}'
    assert Standings.from_json(saved).win_rates[0, 1] == 0.75
    env = gym3x.make("haxball", 64, rewards={"ball_distance": 1})
    standings = tournament({"$idle": bidding(0), "$bot": env.bot()}, env, games=40)
    assert standings.win_rates[1, 0] > 0.9
    standings.save_plot(tmp_path / "ratings.png")
    assert (tmp_path / "ratings.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("policy", "gets", "needs_fixed_rows"),
    [
        (lambda ob, greedy=True: [], [], False),
        (lambda ob, state=None, first=None: [state, first], [None, "first"], True),
        (lambda ob, *, first=None: [first], ["first"], True),
        (lambda ob, slots: [slots], ["slots"], False),
        (lambda ob, new, rows, /: [new, rows], ["first", "slots"], False),
        (lambda *given: [given[1]], ["first"], True),
    ],
)
def test_a_policy_gets_what_it_asks_for(policy, gets, needs_fixed_rows):
    player = Player(policy)
    assert (player("ob", "first", "slots"), player.needs_fixed_rows) == (gets, needs_fixed_rows)


def test_the_bot_keeps_the_rules_and_a_state_keeps_the_sides():
    def make(seed):
        game = gym3x.make("haxball", 32, seed)
        return OpponentWrapper(game, game.bot(), seed=seed)

    check_env(make)
    env, other = make(0), make(1)
    play(env, 150)
    other.callmethod("set_state", env.callmethod("get_state"))
    assert_same(other.observe()[1], env.observe()[1])


def test_seeds_of_one_bot_are_rated_alike_from_the_default_start():
    pytest.importorskip("scipy")
    env = gym3x.make("haxball", 256, 0)
    bots = {f"bot{seed}": env.bot(seed) for seed in range(4)}
    standings = tournament({**bots, "rush": bidding(12)}, env, games=200)
    assert (
        abs(standings.ratings[:4] - standings.ratings[:4].mean()) < 3 * standings.deviations[:4]
    ).all()
    assert standings.deviations[:4].max() < 15
    assert standings.ratings[4] < standings.ratings[:4].min() - 100


@pytest.mark.parametrize(
    "change",
    [
        {"wins": [[0, -5], [2, 0]]},
        {"draws": [[0], [0, 0]]},
        {"ratings": [1, float("nan")]},
        {"deviations": [1]},
        {"names": "ab"},
    ],
    ids=str,
)
def test_impossible_standings_are_refused(change):
    saved = {"version": 1, "names": ["a", "b"], "wins": [[0, 5], [2, 0]], "draws": [[0, 0]] * 2}
    saved |= {"ratings": [1, -1], "deviations": [1, 1]}
    Standings.from_json(json.dumps(saved))
    with pytest.raises(ValueError, match=f"{next(iter(change))} must be"):
        Standings.from_json(json.dumps(saved | change))

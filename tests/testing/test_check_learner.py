import json
import math
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from support.tabular import BUGS, Tabular, forgetful, patched, with_target

import gym3x
from gym3x.policies import random_policy
from gym3x.testing import ProbeEnv, check_env, check_learner
from gym3x.testing.probes import PROBES


def first_returns(env, policy):
    returns, is_playing = np.zeros(env.num), np.ones(env.num, bool)
    while is_playing.any():
        env.act(policy(env.observe()[1]))
        rew, _, first = env.observe()
        returns += rew * is_playing
        is_playing &= ~first
    return returns


@pytest.mark.parametrize("name", PROBES)
@pytest.mark.slow
def test_probes_keep_the_rules_and_their_chance_return(name):
    assert not check_env(lambda seed, num=4: gym3x.make(f"probe/{name}", num, seed)).unchecked
    env = ProbeEnv(name, 100_000)
    mean = first_returns(env, random_policy(env.ac_space, 0)).mean()
    assert mean == pytest.approx(env.chance_return, abs=0.015)


@pytest.mark.parametrize(
    "name", ["truncation_choice", "uneven_bounds", "action_mask", "two_agents"]
)
def test_a_probe_waits_and_resumes_without_using_anything_up(name, tmp_path):
    plain, waiter, resumed = (ProbeEnv(name, 8, seed) for seed in (3, 3, 4))
    policy = random_policy(plain.ac_space, 0)
    before = waiter.observe()
    waiter.act_except(policy(before[1]), np.arange(8))
    np.testing.assert_equal(waiter.observe(), before)
    assert not waiter.get_endings()
    gym3x.save_checkpoint(waiter, tmp_path / "run")
    gym3x.load_checkpoint(resumed, tmp_path / "run")
    for _ in range(20):
        action = policy(plain.observe()[1])
        plain.act(action), resumed.act(action)
        np.testing.assert_equal(resumed.observe(), plain.observe())
        np.testing.assert_equal(resumed.get_endings().final_ob, plain.get_endings().final_ob)


def states_played(env, steps=60):
    """[slots, steps]."""
    states = []
    for _ in range(steps):
        states.append(env.state_numbers)
        env.act(np.zeros(env.num, int))
    return np.transpose(states)


@pytest.mark.parametrize("name", ["contextual_bandit", "two_agents"])
def test_a_waiting_world_falls_one_step_behind_and_the_others_play_on(name):
    env = ProbeEnv(name, 4, seed=3)
    plain = states_played(ProbeEnv(name, 4, seed=3))
    env.act_except(np.zeros(4, int), [0, 1])
    np.testing.assert_equal(states_played(env, 59), [*plain[:2, :-1], *plain[2:, 1:]])


@pytest.mark.parametrize("name", ["contextual_bandit", "two_agents"])
def test_each_world_is_seeded_with_world_seed(name):
    batch, other = (states_played(ProbeEnv(name, 8, seed)) for seed in (0, 1))
    worlds = range(8 // ProbeEnv(name).num)
    alone = [states_played(ProbeEnv(name, seed=gym3x.world_seed(0, world))) for world in worlds]
    np.testing.assert_equal(batch, np.concatenate(alone))
    assert len(np.unique([*batch, *other], axis=0)) == 16


def test_a_checkpoint_of_another_probe_is_refused(tmp_path):
    gym3x.save_checkpoint(ProbeEnv("bandit", best_action=0), tmp_path / "run")
    with pytest.raises(ValueError, match="another stack"):
        gym3x.load_checkpoint(ProbeEnv("bandit", best_action=1), tmp_path / "run")


def test_the_best_continuous_actions_earn_the_optimal_return():
    env = ProbeEnv("uneven_bounds", 8)
    best = np.array([[-1.25, 0.6], [-0.25, 1.4]])
    assert first_returns(env, lambda _: best[env.state_numbers]) == pytest.approx(np.ones(8))
    assert env.optimal_return == 1


def test_an_agent_pays_for_its_rivals_action():
    env = gym3x.make("probe/two_agents", seed=0)
    own_best = env.state_numbers
    env.act([own_best[0], 1 - own_best[1]])
    assert (env.observe()[0].tolist(), env.teams) == ([0.5, -1], (0, 1))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ProbeEnv("two_agents", 3), "num must be even"),
        (lambda: ProbeEnv("inner_optimum", actions="discrete"), "only continuous actions"),
        (lambda: ProbeEnv("bandit", gamma=0.9), "takes no gamma"),
        (lambda: check_learner(Tabular(), actions="box", masks=True), "masks need discrete"),
        (lambda: check_learner(Tabular(), skip=["patiense"]), "Did you mean 'patience'"),
    ],
)
def test_bad_options_are_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_exact_answers():
    values = ProbeEnv("truncation").values(0.9)
    assert values == {"A": 0.9, "A cut": 0.9, "B": 1, "C": -1}
    assert ProbeEnv("delayed_reward", delay=7).values(0.9)["left"] == pytest.approx(0.9**7)
    assert (ProbeEnv("exploration").optimal_return, ProbeEnv("exploration").chance_return) == (
        1,
        0.3,
    )
    assert ProbeEnv("memory_reset").optimal_return == ProbeEnv("memory_reset").chance_return


def test_the_three_ways_to_treat_a_cut_give_three_values():
    worth = []
    for bug in (
        None,
        "truncation treated as termination",
        "truncation bootstrapped from the next episode",
    ):
        learner = BUGS[bug]() if bug else Tabular()
        learner.step_size = 0.005
        policy = learner(ProbeEnv("truncation", 16, 0, "discrete"), steps=60_000, gamma=0.9, seed=0)
        worth.append(policy(np.zeros(16, np.int64), np.ones(16, bool))[1][0])
    assert worth == pytest.approx([0.9, 0.225, -0.45], abs=0.12)


@pytest.mark.parametrize("seed", range(int(os.environ.get("GYM3X_TEST_SEEDS", 2))))
def test_no_false_alarm(seed, capsys):
    report = check_learner(Tabular(), seed=seed)
    assert (report.passed, report.failures, report.likely_bugs, report.skipped) == (
        True,
        [],
        [],
        [],
    )
    assert "12 of 12 probes passed" in capsys.readouterr().out


@pytest.mark.parametrize(
    "options",
    [
        {"observations": "image", "actions": "continuous", "budget": 0.3},
        {"observations": "discrete", "gamma": 0.99, "num": 24, "budget": 0.5},
        {"gamma": 0.5, "num": 1, "budget": 0.2},
    ],
    ids=str,
)
@pytest.mark.slow
def test_other_settings(options):
    assert check_learner(Tabular(), **options).passed


def test_a_discount_too_small_to_see_is_skipped_not_passed():
    assert check_learner(BUGS["no discount"](), gamma=0.995, budget=0.5).skipped == ["discounting"]


def test_a_recurrent_learner_is_told_its_longest_delay():
    report = check_learner(Tabular(memory=6), recurrent=True, budget=0.4)
    assert (report.passed, report.longest_delay) == (True, 4)


@pytest.mark.parametrize("bug", BUGS)
@pytest.mark.slow
def test_a_planted_bug_is_named(bug):
    report = check_learner(BUGS[bug](), recurrent="hidden" in bug, budget=0.4)
    assert not report.passed
    assert bug in report.likely_bugs[:2]


def without_values(learner):
    def train(env, **options):
        policy = learner(env, **options)
        return lambda ob, first: (policy(ob, first)[0], None)

    return train


def check_only(probes, train, **options):
    return check_learner(train, skip=PROBES.keys() - probes.split(), verbose=False, **options)


@pytest.mark.parametrize(("gamma", "judged"), [(0.5, 9), (0.9, 9), (0.99, 7)])
def test_a_learner_without_values_is_judged_by_its_choices(gamma, judged):
    report = check_learner(without_values(Tabular()), gamma, budget=0.3)
    assert {"constant_value", "truncation"} < set(report.skipped)
    assert f"{judged} of {judged} probes passed; {16 - judged} skipped" in str(report)


@pytest.mark.parametrize(
    ("bug", "probe"),
    [
        ("no discount", "impatience"),
        ("discount too strong, or no credit over time", "patience"),
        ("truncation treated as termination", "truncation_choice"),
        ("truncation bootstrapped from the next episode", "truncation_choice"),
        ("bootstrap across episodes", "boundary_choice"),
        ("`first` off by one", "boundary_choice"),
    ],
)
def test_a_bug_is_named_without_values(bug, probe):
    report = check_learner(without_values(BUGS[bug]()), budget=0.2)
    assert probe in report.failures
    assert report.likely_bugs[0] == bug


def test_two_bugs_are_both_named():
    learner = with_target(lambda _, *parts: (1.0, *parts[:3], None))
    report = check_learner(without_values(learner), budget=0.2)
    assert set(report.likely_bugs) == {"no discount", "truncation treated as termination"}


@pytest.mark.parametrize("change", [abs, lambda reward: max(reward, 0), math.floor])
def test_an_unknown_bug_gets_no_name(change):
    learner = with_target(lambda gamma, reward, *rest: (gamma, change(reward), *rest))
    report = check_learner(learner, budget=0.2)
    assert (report.passed, report.likely_bugs) == (False, [])
    assert "No known bug fits" in str(report)


def test_a_slow_learner_passes_at_the_second_try():
    report = check_only("discounting", Tabular(step_size=0.002), budget=0.5)
    assert report.passed
    assert "(second try)" in str(report)


def searching(scale=1.0, ignores_bounds=False):
    """A learner of one-step tasks, which tries actions at random and keeps each state's best."""

    def train(env, *, steps, gamma, seed):
        rng, space, best = np.random.default_rng(seed), env.ac_space.eltype, {}
        low, high = (-1, 1) if ignores_bounds else (space.low, space.high)
        for _ in range(steps // env.num):
            states = env.observe()[1]
            env.act(actions := scale * rng.uniform(low, high, (env.num, env.ac_space.size)))
            for state, reward, action in zip(states, env.observe()[0], actions):
                best[state] = max(best.get(state, (-np.inf,)), (reward, *action))
        return lambda ob: (np.array([best[state][1:] for state in ob]), None)

    return train


@pytest.mark.parametrize(
    ("train", "actions", "bugs"),
    [
        (searching(), "box", []),
        (searching(scale=50), "continuous", ["actions on the wrong scale"]),
        (searching(scale=0.1), "continuous", ["actions on the wrong scale"]),
        (searching(ignores_bounds=True), "continuous", []),
        (searching(ignores_bounds=True), "box", ["action bounds ignored"]),
    ],
)
def test_continuous_actions_are_judged_by_their_size(train, actions, bugs):
    probes = "inner_optimum indifference several_dimensions uneven_bounds"
    report = check_only(probes, train, observations="discrete", actions=actions, budget=0.2)
    assert (report.passed, report.likely_bugs) == (not bugs, bugs)


def test_a_learner_that_knows_only_signs_is_not_asked_for_more():
    report = check_only("inner_optimum", Tabular(), actions="continuous", budget=0.1)
    assert report.passed
    assert "only a few fixed actions" in str(report)


@pytest.mark.parametrize(
    ("squash", "deviation", "passes"),
    [(np.tanh, 0.9, True), (np.tanh, 7, False), (lambda x: x.clip(-1, 1), 7, True)],
)
def test_only_a_wide_squashed_gaussian_piles_up(squash, deviation, passes):
    def train(env, *, steps, gamma, seed):
        for noise in np.random.default_rng(seed).normal(0, deviation, (200, env.num, 1)):
            env.act(squash(noise))
        return lambda ob: (np.zeros((len(ob), 1)), None)

    report = check_only("indifference", train, actions="continuous")
    assert report.likely_bugs == ([] if passes else ["no tanh correction"])


def masking(explores_legally=True, masks_target=True):
    def train(env, *, steps, gamma, seed):
        q, rng = np.zeros((env.ob_space["ob"].eltype.n, 3)), np.random.default_rng(seed)

        def legal(ob):
            return np.where(ob["action_mask"], q[ob["ob"]], -np.inf)

        for _ in range(steps // env.num):
            ob = env.observe()[1]
            scores = rng.random((env.num, 3)) + explores_legally * ob["action_mask"]
            env.act(action := scores.argmax(1))
            rew, after, first = env.observe()
            future = (legal(after) if masks_target else q[after["ob"]]).max(1)
            q[ob["ob"], action] += 0.2 * (rew + gamma * ~first * future - q[ob["ob"], action])
        return lambda ob: (legal(ob).argmax(1), None)

    return train


@pytest.mark.parametrize(
    ("train", "bugs"),
    [
        (masking(), []),
        (masking(explores_legally=False), ["action mask ignored"]),
        (masking(masks_target=False), ["next value ignores the action mask"]),
    ],
)
def test_masks(train, bugs):
    report = check_only("action_mask", train, observations="discrete", masks=True, budget=0.2)
    assert (report.passed, report.likely_bugs) == (not bugs, bugs)


@pytest.mark.parametrize(
    ("mix", "passes"),
    [
        ([[1, 0], [0, 1]], True),
        ([[0, 1], [1, 0]], False),
        ([[1, 1], [1, 1]], False),
        ([[1, 1], [0, 0]], False),
    ],
    ids=["own", "swapped", "summed", "the first agent's"],
)
def test_two_agents_rewards(mix, passes):
    def transitions(self, columns):
        columns[2] = (np.reshape(columns[2], (-1, 2)) @ mix).ravel().tolist()
        return columns

    learner = patched(transitions=transitions)
    learner.step_size = 0.02
    report = check_only("two_agents", learner, multi_agent=True, num=15, budget=0.3)
    assert report.likely_bugs == ([] if passes else ["agents' rewards mixed up"])


def test_a_notebook_gets_a_table_in_which_text_stays_text():
    def train(env, **options):
        if env.name == "bandit":
            raise ValueError("<script>alert(1)</script>")
        return forgetful(env, **options)

    page = check_only("bandit truncation", train, budget=0.2)._repr_html_()
    root = ElementTree.fromstring(f"<div>{page}</div>")
    rows = {row[0].text: row[-1].text for row in root.iter("tr")}
    assert (rows["bandit"], rows["truncation"]) == ("ERROR", "FAIL")
    assert root.find("ol/li/b").text == "truncation treated as termination"
    assert "<script>alert(1)</script>" in root.find("pre").text


@pytest.mark.parametrize(
    ("train", "words"),
    [
        (lambda env, **_: 1 / 0, "ZeroDivisionError: division by zero"),
        (lambda env, **_: None, "train must return policy"),
        (lambda env, **_: lambda ob, first: first * 1, "must return (action, value or None)"),
        (lambda env, **_: lambda ob, first: (first + 5, None), "must be from 0 to 1"),
        (lambda env, **_: lambda ob, first: (first * 1, 0.5), "one value a slot"),
    ],
)
def test_a_learner_that_raises_is_reported(train, words):
    report = check_learner(train)
    assert report.failures == [name for name in list(PROBES)[:14] if "memory" not in name]
    assert words in str(report)
    assert "Traceback" in str(report)


@pytest.mark.parametrize(("name", "code"), [("train", 0), ("forgetful", 1), ("missing", 2)])
def test_the_command(name, code):
    file = Path(__file__).parent.parent / "support" / "tabular.py"
    command = [sys.executable, "-m", "gym3x", "check", f"{file}:{name}", "--json", "--budget=0.3"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == code
    if code < 2:
        assert json.loads(done.stdout)["failures"] == ["truncation"] * code
        assert "[12/12] exploration" in done.stderr

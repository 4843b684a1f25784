import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support.tabular import BUGS, Tabular

import gym3x
from gym3x.testing import ProbeEnv, check_env, check_learner
from gym3x.testing.probes import PROBES


@pytest.mark.parametrize("name", PROBES)
def test_probes_keep_the_rules_and_their_chance_return(name):
    assert not check_env(lambda seed, num=4: gym3x.make(f"probe/{name}", num, seed)).unchecked
    env, rng, rewards, episodes = ProbeEnv(name, 2000), np.random.default_rng(0), 0, 0
    for _ in range(120):
        env.act(rng.integers(2, size=env.num))
        rew, _, first = env.observe()
        rewards, episodes = rewards + rew.sum(), episodes + first.sum()
    assert rewards / episodes == pytest.approx(env.chance_return, abs=0.015)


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
        {"observations": "image", "actions": "continuous"},
        {"observations": "discrete", "gamma": 0.99, "num": 24},
        {"gamma": 0.5, "num": 1, "budget": 0.4},
    ],
    ids=str,
)
def test_other_settings(options):
    assert check_learner(Tabular(), **options).passed


def test_a_discount_too_small_to_see_is_skipped_not_passed():
    assert check_learner(BUGS["no discount"](), gamma=0.995, budget=0.5).skipped == ["discounting"]


def test_a_recurrent_learner_is_told_its_longest_delay():
    report = check_learner(Tabular(memory=6), recurrent=True)
    assert (report.passed, report.longest_delay) == (True, 4)


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_named(bug):
    report = check_learner(BUGS[bug](), recurrent="hidden" in bug, budget=0.6)
    assert not report.passed
    assert bug in report.likely_bugs[:2]


def test_no_values_are_skipped_not_passed():
    def train(env, **options):
        policy = Tabular()(env, **options)
        return lambda ob, first: (policy(ob, first)[0], None)

    report = check_learner(train)
    assert report.passed
    assert {"constant_value", "truncation"} < set(report.skipped)
    assert "5 of 5 probes passed; 7 skipped" in str(report)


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
    assert report.failures == [name for name in PROBES if "memory" not in name]
    assert words in str(report)
    assert "Traceback" in str(report)


@pytest.mark.parametrize(("name", "code"), [("train", 0), ("forgetful", 1), ("missing", 2)])
def test_the_command(name, code):
    file = Path(__file__).parent.parent / "support" / "tabular.py"
    command = [sys.executable, "-m", "gym3x", "check", f"{file}:{name}", "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == code
    if code < 2:
        assert json.loads(done.stdout)["failures"] == ["truncation"] * code
        assert "[12/12] exploration" in done.stderr

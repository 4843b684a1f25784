import csv
import io
import json
import subprocess
import sys
import time
from dataclasses import astuple

import numpy as np
import pytest
from support.envs import WalkEnv
from typer.testing import CliRunner

import gym3x
from gym3x.bench import measuring, tape
from gym3x.bench.shares import find_shares
from gym3x.cli.app import app
from gym3x.cli.bench_report import Format, print_report
from gym3x.games.haxball.chaser import chase_ball


def run(*words):
    return CliRunner().invoke(app, list(words), catch_exceptions=False)


def bench(*words):
    result = run("bench", *words, "--seconds", "0.01")
    assert result.exit_code == 0, result.output
    return result.stdout


def test_json_has_the_setup_the_machine_and_a_row_a_size():
    options = "--red", "2", "--stadium=big easy", "--ticks-per-step", "2"
    report = json.loads(bench("haxball", "--num", "3,30", *options, "--format", "json"))
    assert report["options"] == {"red": 2, "stadium": "big easy", "ticks_per_step": 2}
    assert report["machine"]["cores"] >= 1
    assert [(row["num"], row["worlds"]) for row in report["results"]] == [(3, 1), (30, 10)]
    for row in report["results"]:
        assert row["steps_per_second"] == pytest.approx(row["num"] / row["step_seconds"])
        assert 0 < row["median_step_seconds"] <= row["p99_step_seconds"]


@pytest.mark.slow
def test_workers_are_timed_and_one_setting_recommended():
    words = (
        "--num",
        "4",
        "--max-ticks",
        "30",
        "--workers",
        "0,2",
        "--policy-seconds",
        "0.001",
        "--format",
        "json",
    )
    report = json.loads(bench("haxball", *words))
    assert [(row["workers"], row["worlds"]) for row in report["results"]] == [(0, 2), *[(2, 2)] * 2]
    assert [row["at_least"] for row in report["results"]] == [None, None, 1]
    assert all(row["step_seconds"] >= 0.001 for row in report["results"])
    assert report["best"] in report["results"]


def test_a_plot_is_saved(tmp_path):
    pytest.importorskip("matplotlib")
    bench("gym/CartPole-v1", "--plot", str(tmp_path / "rates.png"))
    assert (tmp_path / "rates.png").read_bytes().startswith(b"\x89PNG")


def test_other_formats():
    rows = csv.DictReader(io.StringIO(bench("timing", "--format", "csv", "--simulation-only")))
    assert [row["num"] for row in rows] == ["1", "64"]
    assert "| slots | worlds |" in bench("identity", "--num", "2", "--format", "markdown")
    assert "8,192" in bench("haxball", "--workload", "chase")


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["haxbal"], "Did you mean 'haxball'"),
        (["haxball", "--stadion", "big"], "Did you mean 'stadium'"),
        (["haxball", "--num", "3"], "multiple of 2"),
        (["haxball", "--num", "many"], "whole numbers"),
        (["haxball", "--red"], "--OPTION value"),
        (["haxball", "--stadium", "[red]nowhere.hbs"], "[red]nowhere.hbs"),
        (["identity", "--workload", "chase"], "Unknown workload"),
        (["no_such_module:env"], "no_such_module"),
    ],
)
def test_bad_input_is_one_line(words, reason):
    result = run("bench", *words)
    assert result.exit_code == 2
    assert reason in result.stderr
    assert len(result.stderr.lstrip().splitlines()) == 1  # an old rich leaves a blank line


def test_list_shows_names_and_options():
    assert {"haxball:", "identity:", "--ticks-per-step"} <= set(run("list").stdout.split())


def test_a_module_in_the_working_directory_is_found(tmp_path):
    (tmp_path / "mine.py").write_text("from gym3x.testing import TimingEnv as env")
    command = [sys.executable, "-Im", "gym3x", "bench", "mine:env", "--seconds", "0.01"]
    assert "steps/s" in subprocess.check_output(command, cwd=tmp_path, text=True)


def test_simulation_only_times_no_observing():
    class SlowToShow(WalkEnv):
        def observe(self):
            time.sleep(0.002)
            return super().observe()

    env = SlowToShow()
    seen, unseen = (gym3x.benchmark(env, seconds=0, simulation_only=only) for only in (False, True))
    assert unseen.median_step_seconds < 0.002 <= seen.median_step_seconds
    assert (seen.create_seconds, env.closed) == (None, False)


class Clocked(gym3x.testing.TimingEnv):
    """Its costs move a clock of its own, so that they are exact."""

    now = 0.0

    def _pay(self, started, cpu, sleep, resets):
        Clocked.now += cpu + sleep + resets * self.options["reset_seconds"]


@pytest.fixture
def _exact_clock(monkeypatch):
    for module in (measuring, tape):
        monkeypatch.setattr(module, "perf_counter", lambda: Clocked.now)


@pytest.mark.usefixtures("_exact_clock")
@pytest.mark.parametrize(("num", "episode_len"), [(8, 200), (1, 30), (3, 2000)])
def test_resets_are_counted_however_long_episodes_are(num, episode_len):
    env = Clocked(num=num, episode_len=episode_len, cpu_seconds=0.001, reset_seconds=0.1)
    result, cycle = gym3x.benchmark(env), 0.001 * episode_len + 0.1
    assert result.steps_per_second == pytest.approx(episode_len / cycle, 0.001)
    assert result.shares.resets == pytest.approx(0.1 / cycle, 0.01)
    assert (result.is_steady, result.margin < 0.01) == (True, True)


@pytest.mark.usefixtures("_exact_clock")
def test_the_margin_covers_the_true_rate():
    costs = {
        "cpu_seconds": 0.001,
        "reset_seconds": 0.02,
        "stall_chance": 0.02,
        "stall_seconds": 0.03,
    }
    truth, covered = 1 / (0.001 + 0.02 / 20 + 0.02 * 0.03), 0
    for seed in range(20):
        env = Clocked(num=4, episode_len=20, episode_jitter=0.5, seed=seed, **costs)
        result = gym3x.benchmark(env)
        covered += abs(result.steps_per_second / truth - 1) < result.margin < 0.5
    assert covered >= 17


@pytest.mark.usefixtures("_exact_clock")
def test_a_rate_with_no_ending_in_it_is_not_recommended(capsys):
    env = Clocked(episode_len=10**6, cpu_seconds=0.01, reset_seconds=20)
    result = gym3x.benchmark(env)
    assert (result.is_steady, result.margin, result.episodes) == (False, None, 0)
    assert result.steps_per_second == pytest.approx(50, 0.01)
    print_report({"env": "timing", "options": {}}, [result], Format.table)
    assert "Recommended" not in (report := capsys.readouterr().out)
    assert "--max-seconds" in report


def test_the_shares_of_a_pool():
    logs = [np.array([(1.0, 0), (5.0, 1)]), np.array([(1.0, 0), (1.0, 0)])]
    in_lockstep = find_shares(logs, seconds=10, policy_seconds=3, caller_seconds=None)
    assert astuple(in_lockstep) == pytest.approx((0.2, 0.2, 0.2, 0.1, 0.3))
    first_ready = find_shares(logs, seconds=5, policy_seconds=1, caller_seconds=3)
    assert astuple(first_ready) == pytest.approx((0.4, 0.4, 0.08, 0.08, 0.04))


def test_the_printed_code_makes_the_best_setting():
    words = "--num", "4", "--workers", "2", "--episode-len", "5", "--at-least", "2"
    report = json.loads(bench("timing", *words, "--format", "json"))
    exec(report["code"], names := {"gym3x": gym3x})
    with names["env"] as env:
        assert (env.num, env.workers) == (4, 2)
    assert ("ready" in names) == (report["best"]["at_least"] == 2)


def test_the_chaser_keeps_the_ball_in_play():
    env, rng, moving = gym3x.make("haxball", 200, seed=0), np.random.default_rng(0), []
    for _ in range(400):
        env.act(chase_ball(env.observe()[1], rng))
        moving.append(env.discs[:, 0, 2:].any(axis=1).mean())
    assert np.mean(moving) > 0.75  # the rest is the run-up to each kick-off

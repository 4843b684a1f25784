import csv
import io
import json
import subprocess
import sys

import numpy as np
import pytest
from support.envs import WalkEnv
from typer.testing import CliRunner

import gym3x
from gym3x.cli.app import app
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


def test_workers_are_timed_and_one_setting_recommended():
    words = "--num", "4", "--workers", "0,2", "--policy-seconds", "0.001", "--format", "json"
    report = json.loads(bench("haxball", *words))
    assert [(row["workers"], row["worlds"]) for row in report["results"]] == [(0, 2), (2, 2)]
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


def test_simulation_only_leaves_out_observing():
    class Counting(WalkEnv):
        acts = looks = 0

        def act(self, ac):
            self.acts += 1

        def observe(self):
            self.looks += 1

    for simulation_only in (False, True):
        env = Counting()
        result = gym3x.benchmark(env, seconds=0.01, simulation_only=simulation_only)
        assert env.looks == (2 if simulation_only else env.acts + 1)
        assert (result.create_seconds, env.closed) == (None, False)


def test_the_chaser_keeps_the_ball_in_play():
    env, rng, moving = gym3x.make("haxball", 200, seed=0), np.random.default_rng(0), []
    for _ in range(400):
        env.act(chase_ball(env.observe()[1], rng))
        moving.append(env.discs[:, 0, 2:].any(axis=1).mean())
    assert np.mean(moving) > 0.75  # the rest is the run-up to each kick-off

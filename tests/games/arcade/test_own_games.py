"""Games from outside the package, what recompiles when, and the arcade's demos."""

import dataclasses
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.helpers import python
from support.libenv import procgen_or_skip

import gym3x
from gym3x.games.arcade import GAMES
from gym3x.games.arcade.game import Mode, load_game

ROOT = Path(__file__).parents[3]


def demo(name, *words):
    command = [sys.executable, ROOT / "demos" / name, *map(str, words)]
    return subprocess.run(command, text=True, capture_output=True, check=True)


def test_the_seventeenth_game_plays_and_compiles_once():
    runs = [demo("arcade_own_game.py", "--levels", 3) for _ in range(2)]
    assert "The planner wins 3 of 3" in runs[0].stdout
    assert (runs[1].stdout, runs[1].stderr) == (runs[0].stdout, "")


def test_an_edit_recompiles_what_rests_on_it_and_no_more(tmp_path):
    shutil.copytree(Path(gym3x.__file__).parent, tmp_path / "gym3x")
    shutil.copy(ROOT / "demos/arcade_own_game.py", tmp_path / "bee.py")
    script = """
        import json, bee
        from gym3x.compiling.sources import hash_sources
        from gym3x.games.arcade.engine import batch
        from gym3x.games.arcade.games import maze, ninja

        kernels = {"bee": bee.step, "engine": batch.run, "maze": maze.step, "ninja": ninja.step}
        print(json.dumps({name: hash_sources(k.py_func) for name, k in kernels.items()}))
        """
    before = json.loads(python(script, cwd=tmp_path).stdout)
    for files, stale in [
        (["games/maze.py", "art/items.py"], ["maze"]),
        (["rules/chance.py"], ["bee", "engine", "maze", "ninja"]),
    ]:
        for file in files:
            with open(tmp_path / "gym3x/games/arcade" / file, "a") as source:
                source.write("# edited\n")
        after = json.loads(python(script, cwd=tmp_path).stdout)
        assert [name for name in after if after[name] != before[name]] == stale
        before = after


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"backdrops": "spase"}, "Did you mean 'space'"),
        ({"modes": {"medium": Mode(9, 9)}}, "Unknown mode"),
        ({"tiles": {8: None}}, "kinds of tile must be from 0 to 7"),
        ({"step": lambda w: None}, "step must be decorated with @kernel"),
    ],
)
def test_a_game_past_the_engines_limits_is_refused(change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        dataclasses.replace(load_game("maze"), **change)


def test_a_world_past_the_engines_limits_is_refused():
    with pytest.raises(ValueError, match="from 1 to 64"):
        Mode(65, 9)


def test_the_gallery_is_written_from_the_games(tmp_path):
    demo("arcade_gallery.py", "--docs", tmp_path, "--games", "maze", "--levels", 2)
    assert "| 10.0 | 2 of 2 |" in (tmp_path / "arcade-games.md").read_text()
    page = " ".join((ROOT / "docs/arcade-games.md").read_text().split())
    for game in map(load_game, GAMES):
        assert all(text in page for text in (game.goal, game.controls, game.rewards))


def test_the_benchmark_runs_without_procgen():
    table = demo("benchmarks/arcade.py", "--games", "maze", "--seconds", 0.01).stdout
    assert "| **Geometric mean** |" in table


def test_the_looks_are_measured_beside_procgens(tmp_path):
    procgen_or_skip()
    words = "--games", "plunder", "--levels", 40, "--sheet", tmp_path / "sheet.png"
    name, ours, theirs, ratio = (
        demo("benchmarks/looks.py", *words).stdout.split("\n")[2].split("|")[1:5]
    )
    assert (name, float(ratio)) == (" plunder ", pytest.approx(float(ours) / float(theirs), 0.01))
    assert float(theirs) == pytest.approx(23, abs=3)
    assert (tmp_path / "sheet.png").exists()

"""Games from outside the package, what recompiles when, and the arcade's demos."""

import dataclasses
import json
import pickle
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support.helpers import assert_same, play, python
from support.libenv import procgen_or_skip

import gym3x
from gym3x.compiling.jit import helper, kernel
from gym3x.games.arcade import GAMES, ArcadeEnv
from gym3x.games.arcade.game import Game, Mode, load_game
from gym3x.games.arcade.rules.fields import parameter
from gym3x.games.arcade.rules.motion import IDLE, RIGHT
from gym3x.games.arcade.rules.world import HAZARD, PLAYER, World

ROOT = Path(__file__).parents[3]
BEE = f"{ROOT}/demos/arcade_own_game.py:BEE"


def demo(name, *words):
    command = [sys.executable, ROOT / "demos" / name, *map(str, words)]
    return subprocess.run(command, text=True, capture_output=True, check=True)


def test_the_seventeenth_game_plays_and_compiles_once():
    runs = [demo("arcade_own_game.py", "--levels", 3) for _ in range(2)]
    assert "The planner wins 3 of 3" in runs[0].stdout
    assert (runs[1].stdout, runs[1].stderr) == (runs[0].stdout, "")


def test_your_game_shares_a_batch_with_ours():
    mixed, bees = ArcadeEnv(4, [BEE, "maze"], seed=0), ArcadeEnv(4, load_game(BEE), seed=0)
    for action in np.random.default_rng(0).integers(15, size=(60, 4)):
        mixed.act(action)
        bees.act(action)
    assert (mixed.observe()[1]["rgb"][::2] == bees.observe()[1]["rgb"][::2]).all()
    assert mixed.get_state()[::2] == bees.get_state()[::2]
    assert_same(play(pickle.loads(pickle.dumps(mixed))), play(mixed))


def test_your_game_has_parameters_symbols_and_evaluation():
    options = {"observations": "symbolic", "parameters": {"flowers": 1, "rain_chance": 0}}
    env = ArcadeEnv(1, BEE, **options)
    assert (env.ob_names["player"][-1], env.kind_names[-2:]) == ("pollen", ["flower", "raindrop"])
    found = gym3x.evaluate(None, f"arcade/{BEE}", num_levels=30, levels=30, **options)
    assert set(found.training.returns) == {0, 11}


class Before(World):
    laps: int


class After(World):
    pace: float = parameter("Cells a step", 0.5, 0, 1)
    fuel: float
    laps: int


@kernel
def no_level(w):
    w.player.x = w.player.y = 1.0


@kernel
def count_laps(w):
    w.laps += 1


@helper
def use_spare_fields(w: World) -> None:
    w.phase += 1
    w.lanes[7] = w.aim_x = 0.5


@kernel
def step_with_spare_fields(w):
    use_spare_fields(w)


def bare_game(step, **more):
    return Game("bare", no_level, step, {"hard": Mode(4, 4)}, "space", {}, **more)


def test_states_outlive_a_new_field_but_not_a_lost_one():
    before, after = (ArcadeEnv(1, bare_game(count_laps, world=world)) for world in (Before, After))
    before.act([IDLE])
    after.set_state(before.get_state())
    after.act([IDLE])
    assert after.worlds[["laps", "fuel", "pace"]].tolist() == [(2, 0, 0.5)]
    with pytest.raises(ValueError, match="which arcade/bare has no place for"):
        before.set_state(after.get_state())


def test_a_game_that_declares_no_world_has_the_spare_fields():
    env, other = (ArcadeEnv(1, bare_game(step_with_spare_fields)) for _ in range(2))
    env.act([IDLE])
    other.set_state(env.get_state())
    assert (other.worlds["phase"][0], other.worlds["lanes"][0, 7]) == (1, 0.5)


@pytest.mark.parametrize(
    ("fields", "values", "message"),
    [
        ({"name": str}, {}, "Mine.name must be an int, a float"),
        ({"timer": float}, {}, "is a field of World"),
        ({"size": int}, {}, "hidden by NumPy's own size"),
        ({"lives": int}, {"lives": 3}, "starts at zero"),
        ({}, {"lives": parameter("", 1, 1, 2)}, "needs a new name, and an annotation"),
        ({"lives": int}, {"lives": parameter("", 3, 1, 2)}, "lives must be from 1 to 2"),
        ({f"n{n}": int for n in range(33)}, {}, "264 bytes, of at most 256"),
    ],
)
def test_a_bad_field_is_named(fields, values, message):
    world = type("Mine", (World,), {"__annotations__": fields, **values})
    with pytest.raises((ValueError, TypeError), match=message):
        bare_game(count_laps, world=world)


def run_right(game, **changes):
    """Returns how many episodes ended."""
    env = ArcadeEnv(32, dataclasses.replace(game, **changes), seed=0, observations="symbolic")
    endings = 0
    for _ in range(150):
        env.act([RIGHT + 1] * env.num)
        endings += env.observe_results()[1].sum()
    return endings


def test_a_deadly_entity_needs_a_sprite_and_a_harmless_one_does_not():
    bee = load_game(BEE)
    flower, raindrop = bee.sprites.keys() - {PLAYER}
    with pytest.raises(ValueError, match=f"bee has no sprite for kind {raindrop}"):
        run_right(bee, sprites={kind: bee.sprites[kind] for kind in (PLAYER, flower)})
    without_flowers = {kind: bee.sprites[kind] for kind in (PLAYER, raindrop)}
    assert run_right(bee, sprites=without_flowers) == run_right(bee) > 0


def test_a_deadly_tile_needs_a_picture():
    game = load_game("dodgeball")
    with pytest.raises(ValueError, match="HAZARD tile"):
        run_right(game, tiles={kind: tile for kind, tile in game.tiles.items() if kind != HAZARD})


def test_an_edit_recompiles_what_rests_on_it_and_no_more(tmp_path):
    shutil.copytree(Path(gym3x.__file__).parent, tmp_path / "gym3x")
    shutil.copy(ROOT / "demos/arcade_own_game.py", tmp_path / "bee.py")
    script = """
        import json, bee
        from gym3x.compiling.sources import hash_sources
        from gym3x.games.arcade.engine import batch
        from gym3x.games.arcade.games import maze, ninja

        kernels = {"bee": bee.step, "engine": batch.run_with_pictures,
                   "maze": maze.step, "ninja": ninja.step}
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
        section = page.split(f"## {game.name} ")[1].split("## ")[0]
        rows = re.findall(r"\| (easy|hard) \| \S+ \| \d+ \| (\S+) \| \d+ \| (\S+) \|", section)
        assert [game.modes[mode].baselines for mode in ("easy", "hard")] == [
            (float(random), float(best)) for _, random, best in rows
        ]


def test_the_page_of_parameters_is_up_to_date():
    script = runpy.run_path(str(ROOT / "docs/make_parameters.py"))
    assert script["PAGE"].read_text("utf-8") == script["page"](), "run make_parameters.py"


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

"""Observations as a grid of kinds and a few numbers."""

import math

import numpy as np
import pytest
from games.arcade.scenes import IS_FULL
from support.helpers import assert_same, play
from support.viewing_page import recording_in

import gym3x
from gym3x.games.arcade import GAMES, ArcadeEnv
from gym3x.games.arcade.game import load_game
from gym3x.games.arcade.planner import plan
from gym3x.games.arcade.rules.motion import DOWN, LEFT, RIGHT, UP
from gym3x.games.arcade.rules.world import FOLLOW, PINNED, TILE_KINDS, VERTICAL, WALL
from gym3x.testing import check_env


def symbolic(game, num=1, **options):
    return ArcadeEnv(num, game, seed=0, observations="symbolic", **options)


def player(env):
    return dict(zip(env.ob_names["player"], env.observe()[1]["player"][0].tolist()))


def test_play_is_the_same_as_with_pictures():
    games = ",".join(GAMES)
    envs = symbolic(games, 32), ArcadeEnv(32, games, seed=0, use_backgrounds=False)
    for action in np.random.default_rng(0).integers(15, size=(300, 32)):
        for env in envs:
            env.act(action)
        assert (envs[0].observe()[0] == envs[1].observe_results()[0]).all()
    assert envs[0].get_state() == envs[1].get_state()


@pytest.mark.parametrize("game", ["starpilot", "jumper,heist"])
def test_it_keeps_the_protocol(game):
    def make(seed):
        return ArcadeEnv(4, game, seed=seed, observations="symbolic")

    unchecked = check_env(make, steps=30).unchecked
    assert not unchecked or "," in game  # where no lone world can stand for every slot


def test_threads_change_nothing():
    assert_same(*[play(symbolic("ninja,chaser", 42, threads=n), 40) for n in (1, 3)])


def corner(game, mode, w):
    """The world's cell at the bottom left of the grid, and the grid's side."""
    camera, side = load_game(game).framing(mode, True)
    x, y = math.floor(w["player"]["x"]), math.floor(w["player"]["y"])
    if camera == FOLLOW:
        return x - side // 2, y - side // 2, side | 1
    return 0, max(y - side * 7 // 32, 0) if camera == VERTICAL else 0, side


@pytest.mark.parametrize("game", GAMES)
def test_it_shows_what_the_world_holds(game):
    for mode in load_game(game).modes if IS_FULL else ["hard"]:
        env = symbolic(game, 6, distribution_mode=mode)
        for action in np.random.default_rng(0).integers(15, size=(60, env.num)):
            env.act(action)
        ob = env.observe()[1]
        for slot, w in enumerate(env.worlds):
            (left, bottom, side), p = corner(game, mode, w), w["player"]
            grid = ob["grid"][slot, ::-1]
            padded = np.pad(w["tiles"][: w["height"], : w["width"]], 64, constant_values=WALL)
            tiles = padded[64 + bottom :, 64 + left :][:side, :side]
            assert ((grid == tiles) | (grid >= TILE_KINDS)).all()
            assert env.kind_names[grid[int(p["y"] - bottom), int(p["x"] - left)]] == "player"

            things = [e for e in w["entities"][: w["count"]] if e["layer"] != PINNED]
            rows = [(e["x"] - p["x"], e["y"] - p["y"], e["vx"], e["vy"]) for e in things]
            near = ob["near"][slot][ob["near_kinds"][slot] > 0]
            assert {*map(tuple, near[:, :4])} <= {*map(tuple, np.float32(rows))}
            gaps = (abs(near[:, :2]) - near[:, 4:] / 2 - (p["rx"], p["ry"])).clip(0).sum(axis=1)
            assert (np.diff(gaps) > -0.02).all()
            for e in things:
                x, y = math.floor(e["x"] - left), math.floor(e["y"] - bottom)
                assert not (0 <= x < side and 0 <= y < side) or grid[y, x] >= TILE_KINDS


def test_looks_leave_no_trace():
    """The smallest mazes have four shapes, with up to three places for the cheese."""
    ob = symbolic("maze", 300, parameters={"most_rooms": 2}).observe()[1]
    rows = np.hstack([part.reshape(300, -1) for part in ob.values()])
    assert 4 <= len(np.unique(rows, axis=0)) <= 16


def test_a_maze_can_be_solved_from_the_grid_alone():
    env = symbolic("maze")
    grid, names = env.observe()[1]["grid"][0], env.kind_names
    ways = {tuple(np.argwhere(grid == names.index("player"))[0]): []}
    for row, column in (queue := list(ways)):
        for action, down, right in (UP, -1, 0), (DOWN, 1, 0), (LEFT, 0, -1), (RIGHT, 0, 1):
            cell = row + down, column + right
            if 0 <= min(cell) <= max(cell) < 25 and grid[cell] != WALL and cell not in ways:
                ways[cell] = [*ways[row, column], action]
                queue.append(cell)
    for action in ways[tuple(np.argwhere(grid == names.index("cheese"))[0])]:
        env.act([action])
    assert env.observe()[0][0] == 10


def test_gauges_and_the_players_own_fields_are_numbers():
    env = symbolic("jumper")
    w, before = env.worlds[0], player(env)
    way = np.array([w["carrot_x"] - w["player"]["x"], w["carrot_y"] - w["player"]["y"]])
    assert way @ (before["way to carrot x"], before["way to carrot y"]) > 0.99 * np.hypot(*way)
    env.act([UP])
    assert (before["jumps left"], player(env)["jumps left"]) == (2, 1)

    env = symbolic("heist", num_levels=1, parameters={"least_locks": 3})
    for action in plan("heist", "hard", 0, {"least_locks": 3}).actions[:-1]:
        env.act([action])
    assert [player(env)[f"{color} keys"] for color in ("red", "green", "blue")] == [1, 1, 1]


def test_kinds_flatten_as_choices():
    env = symbolic("coinrun")
    flat, kinds = gym3x.FlattenObservationWrapper(env).observe()[1][0], len(env.kind_names)
    one_hot = flat[: 13 * 13 * kinds].reshape(13, 13, kinds)
    assert (one_hot == np.eye(kinds)[env.observe()[1]["grid"][0]]).all()


def test_the_viewer_names_what_it_shows():
    page = recording_in(gym3x.record_page(symbolic("maze"), steps=1).html)
    shown = {part["path"]: part for part in next(iter(page["slots"]["0"][1].values()))["ob"]}
    cells, key = shown["grid"]["map"].split("\n\n")
    letters = {line[2:]: line[0] for line in key.splitlines()}
    assert [cells.count(letters[name]) for name in ("player", "cheese")] == [1, 1]
    assert shown["near_kinds"]["map"].startswith("cheese, empty")
    assert page["about"]["obNames"]["near"][:2] == ["dx", "dy"]


def test_it_still_renders():
    assert (symbolic("maze").render() == ArcadeEnv(1, "maze", seed=0).render()).all()

"""The pictures: rich, varied, clear, and the same at both sizes."""

import zlib

import numpy as np
import pytest
from games.arcade.scenes import IS_FULL

from gym3x.games.arcade import GAMES, ArcadeEnv
from gym3x.games.arcade.art import backdrops
from gym3x.games.arcade.art.sprite import Style
from gym3x.games.arcade.game import load_game
from gym3x.games.arcade.games import heist, miner, plunder, starpilot
from gym3x.games.arcade.rules.world import HARD

# The median size of a frame of Procgen 0.10.7 under zlib, easy and hard, in the order of GAMES.
PROCGEN_BYTES = {
    "easy": "7446 9092 4166 3540 1246 1266 5684 5479 4042 1363 4485 2929 2273 1812 7577 8815",
    "hard": "7444 9070 2565 3622 1650 1439 5647 5462 3736 956 5140 2950 2068 807 7472 8785",
}


def played(game, num, **options):
    env = ArcadeEnv(num, game, seed=0, **options)
    for action in np.random.default_rng(0).integers(15, size=(30, num)):
        env.act(action)
    return env


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("mode", PROCGEN_BYTES)
def test_frames_are_at_least_half_as_rich_as_procgens(game, mode):
    frames = played(game, 300 if IS_FULL else 60, distribution_mode=mode).observe()[1]["rgb"]
    theirs = int(PROCGEN_BYTES[mode].split()[GAMES.index(game)])
    assert np.median([len(zlib.compress(frame.tobytes(), 6)) for frame in frames]) > theirs / 2


@pytest.mark.parametrize("game", GAMES if IS_FULL else ["chaser", "coinrun", "fruitbot"])
def test_the_large_picture_shows_what_the_observation_does(game):
    env = played(game, 1)
    shrunk = env.render(0).reshape(64, 8, 64, 8, 3).mean(axis=(1, 3))
    assert np.abs(shrunk - env.observe()[1]["rgb"][0]).mean() < 14


@pytest.mark.parametrize("pool", sorted(set(backdrops.POOLS) - {"black"}))
def test_backdrops_all_differ_and_are_dim(pool):
    pictures = backdrops.first_of(pool, backdrops.POOLS[pool].size, 64)
    luma = pictures.reshape(len(pictures), -1, 3) @ backdrops.LUMA
    assert len({picture.tobytes() for picture in pictures}) == len(pictures)
    assert (luma > backdrops.BRIGHTEST).mean(axis=1).max() < 0.002


@pytest.mark.parametrize("game", GAMES)
def test_every_sprite_that_matters_is_bright(game):
    spec = load_game(game)
    for kind, sprite in spec.sprites.items():
        if sprite.is_gauge or sprite.is_effect or (game, kind) == ("starpilot", starpilot.CLOUD):
            continue
        for poses in sprite.pictures(
            "any 0", HARD, Style(), 64, spec.framing("hard", True)[1], False
        ):
            assert min(picture[..., :3].max() for picture in poses) > 170, f"kind {kind}"


@pytest.mark.parametrize(
    "option", ["restrict_themes", "use_monochrome_assets", "use_generated_assets"]
)
def test_colours_with_a_meaning_survive_every_style(option):
    style = Style(**{option: True})

    def color(picture):
        mean = picture[..., :3].sum(axis=(0, 1), dtype=float)
        return mean / np.linalg.norm(mean)

    def colors(sprite, name):
        return np.array(
            [color(poses[0]) for poses in sprite.pictures(name, HARD, style, 512, 13, False)]
        )

    locks = [
        heist.GAME.tiles[heist.LOCK + n].sheets(f"tile {n}", style, 64, 13, False)[0]
        for n in range(3)
    ]
    ships, signs = (
        colors(plunder.GAME.sprites[k], f"a {k}") for k in (plunder.ENEMY, plunder.WANTED)
    )
    keys = colors(heist.GAME.sprites[heist.KEY], "a 3")
    for ones, others in ((keys, np.array([color(lock) for lock in locks])), (ships, signs)):
        assert (ones @ others.T).argmax(axis=1).tolist() == list(range(len(others)))


@pytest.mark.parametrize("option", ["use_monochrome_assets", "use_generated_assets"])
def test_an_open_door_shows_in_every_style(option):
    door = miner.GAME.sprites[miner.DOOR]
    ((closed, opened),) = door.pictures("a 2", HARD, Style(**{option: True}), 64, 10, False)
    assert (closed != opened).mean() > 0.1


def test_looks_say_nothing_about_the_layout():
    worlds = ArcadeEnv(2000, "maze", seed=0).worlds
    for look in (worlds["backdrop"] % 30, worlds["terrain"] % 6, worlds["player"]["look"] % 3):
        for layout in (worlds["player"]["x"], worlds["entities"]["x"][:, 0]):
            assert abs(np.corrcoef(look, layout)[0, 1]) < 0.08

"""The pictures: rich, varied, clear, and the same at both sizes."""

import zlib

import numpy as np
import pytest
from games.arcade.scenes import IS_FULL

from gym3x.games.arcade import GAMES, ArcadeEnv
from gym3x.games.arcade.art import backdrops
from gym3x.games.arcade.art.pen import LUMA
from gym3x.games.arcade.art.scenery.scene import DARK, LIGHT
from gym3x.games.arcade.art.sprite import Style
from gym3x.games.arcade.game import load_game
from gym3x.games.arcade.games import heist, leaper, miner, plunder, starpilot
from gym3x.games.arcade.rules.world import HARD

# The median size of a frame of Procgen 0.10.7 under zlib, easy and hard, in the order of GAMES.
PROCGEN_BYTES = {
    "easy": "7446 9092 4166 3540 1246 1266 5684 5479 4042 1363 4485 2929 2273 1812 7577 8815",
    "hard": "7444 9070 2565 3622 1650 1439 5647 5462 3736 956 5140 2950 2068 807 7472 8785",
}
# Its standard deviation over the first frames of 1,500 hard levels, as a mean over the pixels.
PROCGEN_VARIATION = "46.5 49.8 68.3 23.6 72.5 41.9 51.2 51 50.3 56.8 55.3 29 36.9 46.5 23 50.4"
LEVELS = 300


def first_frames(game, **options):
    env = ArcadeEnv(LEVELS, game, **options)
    env.set_levels(list(range(LEVELS)))
    env.restart()
    return env.observe()[1]["rgb"]


def shades_in(pool):
    """Every colour of a pool's backdrops, roughly."""
    colors = backdrops.first_of(pool, backdrops.POOLS[pool].size, 64).reshape(-1, 3)[::7]
    is_used = np.zeros((16, 16, 16), bool)
    is_used[tuple(colors.T // 16)] = True
    return 16.0 * np.argwhere(is_used) + 8


def contrast(picture, shades):
    """How much each pixel of a picture changes each plain background, in its strongest channel."""
    rgba = picture.reshape(-1, 4)
    return np.abs(rgba[:, :3] - shades[:, None] * rgba[:, 3:] / 255).max(axis=-1)


def played(game, num, **options):
    env = ArcadeEnv(num, game, seed=0, **options)
    for action in np.random.default_rng(0).integers(15, size=(30, num)):
        env.act(action)
    return env


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("mode", PROCGEN_BYTES)
@pytest.mark.slow
def test_frames_are_at_least_half_as_rich_as_procgens(game, mode):
    frames = played(game, 300 if IS_FULL else 60, distribution_mode=mode).observe()[1]["rgb"]
    theirs = int(PROCGEN_BYTES[mode].split()[GAMES.index(game)])
    assert np.median([len(zlib.compress(frame.tobytes(), 6)) for frame in frames]) > theirs / 2


@pytest.mark.parametrize("game", GAMES if IS_FULL else ["chaser", "coinrun", "fruitbot"])
def test_the_large_picture_shows_what_the_observation_does(game):
    env = played(game, 1)
    shrunk = env.render(0).reshape(64, 8, 64, 8, 3).mean(axis=(1, 3))
    assert np.abs(shrunk - env.observe()[1]["rgb"][0]).mean() < 14


@pytest.mark.parametrize("game", GAMES)
def test_levels_vary_as_much_as_procgens_and_are_not_mostly_dark(game):
    frames, theirs = first_frames(game), float(PROCGEN_VARIATION.split()[GAMES.index(game)])
    assert frames.std(axis=0, dtype=np.float32).mean() > 0.95 * theirs
    assert frames.mean(axis=(0, 1, 2)) @ LUMA > 110


def test_games_have_unrelated_themes_at_one_level():
    """Each group shares a pool of backdrops, and the last two their terrain."""
    for games in ("bossfight starpilot", "dodgeball fruitbot", "climber coinrun", "heist maze"):
        tints = [first_frames(game).mean(axis=(1, 2)) for game in games.split()]
        for channel in range(3):
            assert abs(np.corrcoef(*[tint[:, channel] for tint in tints])[0, 1]) < 0.2, games


@pytest.mark.parametrize("pool", sorted(set(backdrops.POOLS) - {"black"}))
def test_backdrops_all_differ_and_are_light_and_dark_in_turn(pool):
    pictures = backdrops.first_of(pool, backdrops.POOLS[pool].size, 64)
    luma = pictures.reshape(len(pictures), -1, 3) @ np.float32(LUMA)
    assert len({picture.tobytes() for picture in pictures}) == len(pictures)
    assert luma[::2].min() > LIGHT[0] - 2
    assert (luma[1::2] > DARK[1] + 2).mean(axis=1).max() < 0.02  # stars


@pytest.mark.parametrize("game", ["caveflyer", "climber", "coinrun", "heist", "maze", "ninja"])
@pytest.mark.parametrize(("restrict_themes", "least"), [(False, 45), (True, 25)])
def test_walls_stand_out_from_the_backdrop_of_every_level(game, restrict_themes, least):
    frames = first_frames(game, restrict_themes=restrict_themes)
    bare = first_frames(game, restrict_themes=restrict_themes, use_backgrounds=False)
    for frame, without, luma in zip(frames, bare, frames @ np.float32(LUMA)):
        is_backdrop, is_solid = ~without.any(axis=-1), (frame == without).all(axis=-1)
        assert abs(np.median(luma[is_backdrop]) - np.median(luma[is_solid])) > least


@pytest.mark.parametrize("game", GAMES)
def test_every_tile_shows_on_the_backdrops_that_it_meets(game):
    spec = load_game(game)
    pool = backdrops.first_of(spec.backdrops, backdrops.POOLS[spec.backdrops].size, 64)
    means = pool.reshape(len(pool), -1, 3).mean(axis=1)
    for kind, tile in spec.tiles.items():
        sheets = tile.sheets("any 0", Style(), 64, spec.framing("hard", True)[1], False)
        for look, sheet in enumerate(sheets):
            met = means if len(sheets) % 2 else means[look % 2 :: 2]
            changes = contrast(sheet[:16, :16], met).sum(axis=1) / (sheet[:16, :16, 3] / 255).sum()
            assert changes.min() > 40, f"kind {kind}, look {look}"


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("style", [Style(), Style(use_monochrome_assets=True)])
def test_every_sprite_that_matters_shows_on_every_colour_behind_it(game, style):
    spec = load_game(game)
    view, anywhere = spec.framing("hard", True)[1], shades_in(spec.backdrops)
    lanes = {leaper.CAR: leaper.ROAD, leaper.LOG: leaper.WATER} if game == "leaper" else {}
    for kind, sprite in spec.sprites.items():
        if sprite.is_gauge or sprite.is_effect or (game, kind) == ("starpilot", starpilot.CLOUD):
            continue
        shades = anywhere
        if kind in lanes:
            sheets = spec.tiles[lanes[kind]].sheets(
                f"{game} tile {lanes[kind]}", style, 64, view, False
            )
            shades = sheets[..., :3].mean(axis=(1, 2))
        for poses in sprite.pictures(f"{game} {kind}", HARD, style, 64, view, False):
            core = (poses[0].shape[0] - 2) * (poses[0].shape[1] - 2)
            shown = (contrast(poses[0], shades) > 60).sum(axis=1).min()
            assert shown >= min(core, 4), f"kind {kind}"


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
    env = ArcadeEnv(2000, "maze", seed=0, distribution_mode="memory")
    worlds, wall = env.worlds, env.observe()[1]["rgb"][:, -8:, :8].mean(axis=(1, 2))
    for look in (*wall.T, worlds["backdrop"], worlds["player"]["look"] % 3):
        for layout in (worlds["player"]["x"], worlds["entities"]["x"][:, 0]):
            assert abs(np.corrcoef(look, layout)[0, 1]) < 0.08

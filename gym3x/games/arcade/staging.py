"""Sets the stage for a game: compiles its rules, and lays out its pictures for the renderer."""

import functools
import zlib
from typing import NamedTuple

import numpy as np

from gym3x.compiling.calls_by_address import address_of
from gym3x.compiling.jit import Record
from gym3x.compiling.pixels import NARROW
from gym3x.games.arcade.art import backdrops, effects
from gym3x.games.arcade.art.sprite import Style
from gym3x.games.arcade.engine import layout, renderer
from gym3x.games.arcade.engine.layout import OB_SIZE, PICTURE_SIZE
from gym3x.games.arcade.game import Game
from gym3x.games.arcade.legend import legend_of
from gym3x.games.arcade.records import Parameters
from gym3x.games.arcade.rules.bodies import BLAST_STEPS, set_of
from gym3x.games.arcade.rules.world import BLAST, FOLLOW, MODES, PLAYER
from gym3x.system.buffers import CACHE_LINE, aligned_zeros
from gym3x.types_np import Array


class Staging(NamedTuple):
    stages: Array
    stamps: Array
    pixels: Array


def bare_stage(game: Game, mode: str) -> Record:
    """A stage that can be played on, but not drawn."""
    stage, world = np.zeros(1, layout.STAGE)[0], np.zeros(1, game.records.world)[0]
    stage.generate, stage.step = address_of(game.generate, world), address_of(game.step, world)
    size = game.modes[mode]
    stage.mode, stage.timeout = MODES.index(mode), size.timeout
    stage.width, stage.height = size.width, size.height
    stage.drawn_tiles, stage.drawn_kinds = set_of(*game.tiles), set_of(BLAST, *game.sprites)
    return stage


def symbolic_stage(game: Game, mode: str, center_agent: bool = True) -> Record:
    """A stage that can be played on, and observed as symbols."""
    stage, legend = bare_stage(game, mode), legend_of(game)
    stage.camera, span = game.framing(mode, center_agent)
    stage.span = stage.grid_side = span | 1 if stage.camera == FOLLOW else span  # for a middle cell
    stage.symbols, stage.numbers = legend.symbols, len(legend.numbers)
    stage.players_field, stage.players_fields = legend.players_fields, len(game.records.players_own)
    return stage


def set_symbolic_stages(games: tuple[Game, ...], mode: str, center_agent: bool) -> Staging:
    """Nothing is painted. Every game's observation has the largest shape that any needs."""
    stages = np.array([symbolic_stage(game, mode, center_agent) for game in games], layout.STAGE)
    for size in ("grid_side", "numbers"):
        stages[size] = stages[size].max()
    return Staging(stages, np.zeros(0, layout.STAMP), np.zeros(0, np.uint8))


def new_slots(game: Game, mode: str, parameters: Parameters) -> Array:
    """An array of one slot, whose levels will have these parameters."""
    slots = np.zeros(1, layout.SLOT)
    slots["next_parameters"] = game.records.parameter_words(mode, parameters)
    return slots


@functools.lru_cache(maxsize=20)  # room for the large pictures of a batch of every game
def set_stages(games: tuple[Game, ...], mode: str, style: Style, size: int) -> Staging:
    """Envs with the same options share the result, and never write to it."""
    shelf = _Shelf()
    stages = {game: _dress(game, mode, style, size, shelf) for game in dict.fromkeys(games)}
    return Staging(
        np.array([stages[game] for game in games], layout.STAGE),
        np.array(shelf.stamps, layout.STAMP),
        shelf.pixels(),
    )


def picture(game: Game, mode: str, style: Style, world: Record) -> Array:
    """The large picture of a world. Only the backdrops that are asked for are painted."""
    (stage,), stamps, pixels = set_stages((game,), mode, style, PICTURE_SIZE)
    pool = _pool(game, style)
    backdrop = backdrops.large(pool, renderer.backdrop_number(world, stage), PICTURE_SIZE)
    out = np.empty((PICTURE_SIZE, PICTURE_SIZE, 3), np.uint8)
    canvas = np.empty(renderer.canvas_bytes(PICTURE_SIZE), np.uint8)
    renderer.draw_picture(out.reshape(-1), canvas, world, stage, stamps, pixels, backdrop)
    return out


class _Shelf:
    """Pictures end to end, each starting on a cache line."""

    def __init__(self) -> None:
        self.stamps: list[tuple[int, int, int]] = []
        self.pool_starts: dict[tuple[str, int], int] = {}
        self._parts: list[tuple[int, Array]] = []
        self._size = 0

    def add(self, part: Array) -> int:
        start = self._size
        self._parts.append((start, part))
        self._size += part.size + -part.size % CACHE_LINE
        return start

    def add_stamp(self, rgba: Array) -> None:
        while len(rgba) > 2 and not (rgba[0].any() or rgba[-1].any()):
            rgba = rgba[1:-1]  # blank rows take time to draw; from both ends, to keep its middle
        height, width, _ = rgba.shape
        columns = -(-3 * width // NARROW)
        both = np.zeros((2, height, columns * NARROW), np.uint8)
        both[1] = 255
        both[:, :, : 3 * width] = _color_and_keep(rgba[::-1])
        start = self.add(both.reshape(2, height, columns, NARROW).transpose(2, 1, 0, 3))
        self.stamps.append((start, width, height))

    def pixels(self) -> Array:
        pixels = aligned_zeros((self._size,), np.uint8)
        for start, part in self._parts:
            pixels[start : start + part.size] = part.ravel()
        return pixels


def _color_and_keep(rgba: Array) -> Array:
    """Premultiplied [..., width, 4] as [2, ..., 3 * width]."""
    opacity = rgba[..., 3:].repeat(3, axis=-1)
    both = np.stack([np.minimum(rgba[..., :3], opacity), 255 - opacity])
    return both.reshape(*both.shape[:-2], -1)


def _pool(game: Game, style: Style) -> str:
    if not style.use_backgrounds:
        return "black"
    return "abstract" if style.use_generated_assets else game.backdrops


def _dress(game: Game, mode: str, style: Style, size: int, shelf: _Shelf) -> Record:
    stage, one_look = bare_stage(game, mode), game.modes[mode].one_look
    stage.camera, view = game.framing(mode, style.center_agent)
    stage.span, stage.scroll = view, game.scroll
    stage.shows_velocity = style.paint_vel_info and game.shows_velocity

    pool = _pool(game, style)
    stage.theme_key = zlib.crc32(game.name.encode())
    stage.parallax_x, stage.parallax_y = backdrops.POOLS[pool].parallax
    stage.backdrops = count = 1 if one_look else backdrops.POOLS[pool].size
    stage.shifts_backdrop = not one_look
    if size == OB_SIZE:
        if (pool, count) not in shelf.pool_starts:
            shelf.pool_starts[pool, count] = shelf.add(backdrops.first_of(pool, count, size))
        stage.backdrops_start = shelf.pool_starts[pool, count]

    sprites = {BLAST: effects.blast_sprite(1.6, BLAST_STEPS), **game.sprites}
    if stage.shows_velocity:
        sprites[layout.SPEEDOMETER] = effects.speedometer(layout.SHADES)
    for kind, sprite in sprites.items():
        looks = sprite.pictures(
            f"{game.name} {kind}", stage.mode, style, size, view, one_look and kind == PLAYER
        )
        stage.sprites[kind] = len(shelf.stamps), len(looks), len(looks[0])
        for poses in looks:
            for rgba in poses:
                shelf.add_stamp(rgba)
                shelf.add_stamp(rgba[:, ::-1])

    for kind, tile in game.tiles.items():
        sheets = tile.sheets(f"{game.name} tile {kind}", style, size, view, one_look)
        is_opaque = bool((sheets[..., 3] == 255).all())
        rows = np.tile(_color_and_keep(sheets)[: 1 if is_opaque else 2], 2)
        stage.sheets[kind] = shelf.add(rows.transpose(1, 2, 0, 3)), len(sheets), is_opaque
    return stage

"""Numbers and names a game's kinds and the player's numbers, for symbolic observations."""

import functools
from typing import Any, NamedTuple

import numpy as np

from gym3x.games.arcade.art.sprite import Sprite
from gym3x.games.arcade.engine.layout import PLAYERS_FIELD, SYMBOL
from gym3x.games.arcade.engine.symbolic import PLAYER_NUMBERS
from gym3x.games.arcade.game import Game
from gym3x.games.arcade.rules.world import BLAST, ENTITY_KINDS, OWN_WORDS, PLAYER, TILE_KINDS
from gym3x.types_np import Array

_STANDARD_TILES = dict(enumerate(("empty", "wall", "turf", "platform", "hazard")))
_MOST_SYMBOLS = 256


class Legend(NamedTuple):
    kinds: list[str]
    """The name of each symbol. A tile's symbol is its kind, and the entities' come after."""
    numbers: list[str]
    symbols: Array
    players_fields: Array


@functools.lru_cache(maxsize=64)
def legend_of(game: Game) -> Legend:
    tiles = {kind: _painters_name(tile) for kind, tile in game.tiles.items()}
    tiles |= _STANDARD_TILES | dict(game.symbols.tiles)
    kinds = [tiles.get(kind, "unused") for kind in range(TILE_KINDS)] + ["blast"]
    numbers = [*PLAYER_NUMBERS, *(name.replace("_", " ") for name in game.records.players_own)]
    symbols = np.zeros(ENTITY_KINDS, SYMBOL)
    symbols["looks"] = symbols["poses"] = 1
    symbols[BLAST].first, symbols[BLAST].is_minor = TILE_KINDS, True
    for kind, sprite in game.sprites.items():
        symbol, names = symbols[kind], _names(game, kind, sprite)
        symbol.turns, symbol.is_minor = sprite.turns > 0, game.symbols.minor >> kind & 1
        if len(names) > 1:
            symbol.looks, symbol.poses = _that_matter(sprite)
        if names and sprite.is_gauge:
            symbol.number, symbol.poses = len(numbers), sprite.poses
            numbers += [f"{names[0]} {axis}" for axis in "xy"] if sprite.turns else names
        elif names:
            symbol.first = len(kinds)
            kinds += names
    if len(kinds) > _MOST_SYMBOLS:
        raise ValueError(f"{game.name} has {len(kinds)} symbols, of at most {_MOST_SYMBOLS}")

    fields = np.zeros(OWN_WORDS, PLAYERS_FIELD)
    own: Any = game.records.own.fields
    for place, name in enumerate(game.records.players_own):
        fields[place] = own[name][1] // 8, own[name][0].kind == "f"
    return Legend(kinds, numbers, symbols, fields)


def _painters_name(picture: Any) -> str:
    return str(getattr(picture.paint, "__name__", "thing")).strip("_").replace("_", " ")


def _that_matter(sprite: Sprite) -> tuple[int, int]:
    """Its looks and poses that have symbols of their own. A gauge's pose is its reading."""
    has_poses = sprite.pose_matters and not sprite.is_gauge
    return sprite.looks if sprite.look_matters else 1, sprite.poses if has_poses else 1


def _names(game: Game, kind: int, sprite: Sprite) -> list[str]:
    looks, poses = _that_matter(sprite)
    if (given := game.symbols.entities.get(kind)) is None:
        name = "player" if kind == PLAYER else _painters_name(sprite)
        return [name] if looks * poses == 1 else [f"{name} {n}" for n in range(looks * poses)]
    names = [given] if isinstance(given, str) else list(given)
    if len(names) not in (0, 1, looks * poses):
        raise ValueError(
            f"{game.name}'s kind {kind} has {looks * poses} looks or poses that matter, "
            f"but the names {given}"
        )
    return names

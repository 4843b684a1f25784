"""What a game tells the engine about itself."""

import functools
import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gym3x.compiling.jit import COMPILED
from gym3x.core.options import one_of
from gym3x.games.arcade import GAMES
from gym3x.games.arcade.art.backdrops import POOLS
from gym3x.games.arcade.art.sprite import Sprite, Tile
from gym3x.games.arcade.records import Records
from gym3x.games.arcade.rules.fields import SpareWorld
from gym3x.games.arcade.rules.motion import MOVES
from gym3x.games.arcade.rules.world import (
    ENTITY_KINDS,
    FIXED,
    FOLLOW,
    MODES,
    MOST_SIDE,
    TILE_KINDS,
    VERTICAL,
    World,
)
from gym3x.system.functions import find_named


@dataclass(frozen=True)
class Mode:
    """The size of a game's world at one difficulty, and how it is seen."""

    width: int
    height: int
    view: int | None = None
    """Cells across a window that follows the player. By default the frame spans the width."""
    timeout: int = 1000
    """Steps until an episode is cut off."""
    one_look: bool = False
    """Always the same backdrop, terrain and player."""
    baselines: tuple[float, float] | None = None
    """The mean returns of random play and of the best known, which `evaluate` scores 0 and 1."""

    def __post_init__(self) -> None:
        sides = self.width, self.height, self.width if self.view is None else self.view
        if not all(1 <= side <= MOST_SIDE for side in sides) or self.timeout < 1:
            raise ValueError(f"sides must be from 1 to {MOST_SIDE} and timeout above 0 in {self}")


@dataclass(frozen=True)
class Hints:
    """What the planner should try, and head for."""

    actions: tuple[int, ...] = MOVES
    """Those worth trying."""
    entities: int = 0
    """A `set_of` kinds to head for."""
    tiles: int = 0
    """The same, of tiles."""
    then_entities: int = 0
    """What to head for once those are gone or out of reach."""
    avoids: int = 0
    """Kinds of tile to find a way round, besides the solid ones."""

    @property
    def has_targets(self) -> bool:
        return bool(self.entities or self.tiles)


@dataclass(frozen=True, eq=False)
class Symbols:
    """How a game appears in symbolic observations. A kind is named after its painter by default."""

    entities: Mapping[int, str | tuple[str, ...]] = field(default_factory=dict)
    """For a kind, one name; or one for each look or pose that matters; or `()` to leave it out."""
    tiles: Mapping[int, str] = field(default_factory=dict)
    """A name for each kind of tile."""
    minor: int = 0
    """A `set_of` kinds that hide no other in the grid, and are not listed as near."""


@dataclass(frozen=True, eq=False)
class Game:
    """One arcade game: its rules, its modes and its art. `ArcadeEnv(num, game)` plays it."""

    name: str
    generate: Callable[[Any], None]
    """A kernel that builds a level in an empty world."""
    step: Callable[[Any], None]
    """A kernel that plays `w.action`, after the engine has moved all entities but the player."""
    modes: Mapping[str, Mode]
    """By name: "easy", "hard", "extreme" or "memory"."""
    backdrops: str
    """The name of a pool."""
    sprites: Mapping[int, Sprite]
    """For each kind of entity. If a kind that has none kills the player, the step raises."""
    tiles: Mapping[int, Tile] = field(default_factory=dict)
    """For each kind of tile but `EMPTY`."""
    hints: Hints = Hints()
    goal: str = ""
    """A sentence or two for players, as are `controls` and `rewards`."""
    controls: str = ""
    rewards: str = ""
    exploration_level: int | None = None
    """The one hard level that the exploration mode plays, if the game has that mode."""
    scroll: float = 0.0
    """Cells a step by which the backdrop drifts left."""
    obeys_center_agent: bool = False
    """Whether `center_agent=False` shows its whole world."""
    shows_velocity: bool = True
    """Whether `paint_vel_info` applies."""
    version: int = 1
    """Raised whenever the same level and actions would play differently."""
    world: type[World] = SpareWorld
    """The subclass of `World` that declares its parameters and its own fields."""
    symbols: Symbols = Symbols()

    def __post_init__(self) -> None:
        one_of("backdrop pool", self.backdrops, POOLS)
        for name in ("generate", "step"):
            if COMPILED and not hasattr(getattr(self, name), "overloads"):
                raise TypeError(f"{self.name}'s {name} must be decorated with @kernel")
        for mode in self.modes:
            self.records.parameter_words(one_of("mode", mode, MODES), {})  # checks the defaults
        for what, kinds, most in (
            ("sprite", self.sprites, ENTITY_KINDS),
            ("tile", self.tiles, TILE_KINDS),
        ):
            if not all(0 <= kind < most for kind in kinds):
                raise ValueError(f"{self.name}'s kinds of {what} must be from 0 to {most - 1}")

    @functools.cached_property
    def records(self) -> Records:
        return Records(self.name, self.world)

    def __getstate__(self) -> dict[str, Any]:
        """Another process must make its own `records`, since that tells Numba of them."""
        return {name: value for name, value in vars(self).items() if name != "records"}

    @property
    def mode_names(self) -> list[str]:
        return [*self.modes, *(["exploration"] if self.exploration_level is not None else [])]

    def framing(self, mode: str, center_agent: bool) -> tuple[int, int]:
        """The camera, and the cells across the frame."""
        size = self.modes[mode]
        if self.obeys_center_agent and not center_agent:
            return FIXED, max(size.width, size.height)
        if size.view is not None:
            return FOLLOW, size.view
        return VERTICAL if size.height > size.width else FIXED, size.width


def load_game(name: str | Game) -> Game:
    """One of `GAMES`, or the `Game` at "module:NAME" or "file.py:NAME". Nothing is compiled yet."""
    if isinstance(name, Game):
        return name
    if isinstance(name, str) and ":" in name:
        if not isinstance(found := find_named(name), Game):
            raise TypeError(f"{name} is a {type(found).__name__}, not a Game")
        return found
    module = importlib.import_module(f"{__package__}.games.{one_of('arcade game', name, GAMES)}")
    game: Game = module.GAME
    return game

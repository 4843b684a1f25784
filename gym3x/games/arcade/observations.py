"""The two kinds of observation: their stages, kernel and space, and their place in its output."""

import math
from typing import Any

import numpy as np

from gym3x.games.arcade import staging
from gym3x.games.arcade.art.sprite import Style
from gym3x.games.arcade.engine import batch, symbolic
from gym3x.games.arcade.engine.layout import OB_SIZE
from gym3x.games.arcade.game import Game
from gym3x.games.arcade.legend import legend_of
from gym3x.system.buffers import OutputArrays
from gym3x.types import DictType, Discrete, Real, TensorType, Tree
from gym3x.types_np import Array


class Pictures:
    def __init__(self, games: tuple[Game, ...], mode: str, style: Style, num: int) -> None:
        shape = OB_SIZE, OB_SIZE, 3
        self.kernel = batch.run_with_pictures
        self.staging = staging.set_stages(games, mode, style, OB_SIZE)
        self.space = DictType(rgb=TensorType(Discrete(256, "uint8"), shape))
        self.outputs = OutputArrays((num, *shape), np.uint8)
        self.kinds: list[str] = []
        self.names: dict[str, list[str]] = {}

    def observation(self, out: Array) -> Tree:
        return {"rgb": out}

    def output_in(self, ob: Tree) -> Array:
        return np.asarray(ob["rgb"])


class Symbolic:
    def __init__(self, games: tuple[Game, ...], mode: str, style: Style, num: int) -> None:
        self.kernel = batch.run_with_symbols
        self.staging = staging.set_symbolic_stages(games, mode, style.center_agent)
        legends = [legend_of(game) for game in games]
        self.kinds = kinds = _joined([legend.kinds for legend in legends])
        self.names = {
            "near": list(symbolic.NEAR_NUMBERS),
            "player": _joined([legend.numbers for legend in legends]),
        }
        stage, size = self.staging.stages[0], 0
        self._parts: list[tuple[str, tuple[int, ...], Any, int]] = []
        spaces = {}
        for key, (dtype, shape) in symbolic.parts(int(stage.grid_side), int(stage.numbers)).items():
            eltype = Real() if dtype is np.float32 else Discrete(len(kinds), np.dtype(dtype).name)
            spaces[key] = TensorType(eltype, shape)
            self._parts.append((key, (num, *shape), np.dtype(dtype), size))
            size += num * math.prod(shape) * np.dtype(dtype).itemsize
        self._parts.sort()
        self.space = DictType(**dict(sorted(spaces.items())))
        self.outputs = OutputArrays((size,), np.uint8)

    def observation(self, out: Array) -> Tree:
        return {key: np.ndarray(shape, dtype, out, at) for key, shape, dtype, at in self._parts}

    def output_in(self, ob: Tree) -> Array:
        return self.outputs.new()


OBSERVATIONS: dict[str, type[Pictures | Symbolic]] = {"rgb": Pictures, "symbolic": Symbolic}


def _joined(names_by_game: list[list[str]]) -> list[str]:
    """Each game numbers its own, so in a batch of several one number may have several names."""
    return [
        " / ".join(dict.fromkeys(names[n] for names in names_by_game if n < len(names)))
        for n in range(max(map(len, names_by_game)))
    ]

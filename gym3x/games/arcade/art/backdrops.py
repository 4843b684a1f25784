"""Pools of backdrops. Each is a function of its number, so it is the same picture at any size.

Light and dark ones alternate, and each painter of a pool paints as many of one as of the other.
"""

import functools
import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gym3x.games.arcade.art.pen import is_light
from gym3x.games.arcade.art.scenery import floors, lands, space, waters
from gym3x.games.arcade.art.scenery.scene import WIDTH, Scene
from gym3x.types_np import Array


class Pool(NamedTuple):
    size: int
    painters: tuple[Callable[[Scene], None], ...]
    parallax: tuple[float, float]
    """How far it moves with the camera, across and up."""


POOLS = {
    "scenic": Pool(56, (*lands.PAINTERS, space.ringed_planet), (0.25, 0.0)),
    "space": Pool(24, space.PAINTERS, (0.5, 0.5)),
    "ground": Pool(32, floors.PAINTERS, (1.0, 1.0)),
    "underwater": Pool(20, waters.FROM_WITHIN, (0.25, 0.0)),
    "sea": Pool(12, waters.FROM_ABOVE, (1.0, 1.0)),
    "abstract": Pool(120, (floors.abstract,), (0.5, 0.5)),
    "black": Pool(1, (), (0.0, 0.0)),
}


def _backdrop(pool: str, number: int, size: int) -> Array:
    """Flat, from the bottom row up. Each row ends with its first frame again, to scroll round."""
    painters, seed = POOLS[pool].painters, zlib.crc32(f"{pool} {number}".encode())
    if not painters:
        return np.zeros(size * (WIDTH + 1) * size * 3, np.uint8)
    scene = Scene(size, seed, is_light(number))
    painters[number // 2 % len(painters)](scene)
    rgb = scene.rgb()
    return np.concatenate([rgb, rgb[:, :size]], axis=1).ravel()


@functools.cache
def first_of(pool: str, count: int, size: int) -> Array:
    return np.stack([_backdrop(pool, number, size) for number in range(count)])


large = functools.lru_cache(maxsize=POOLS["scenic"].size)(_backdrop)  # 2.4 MB each

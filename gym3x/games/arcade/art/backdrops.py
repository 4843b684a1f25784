"""Pools of backdrops. Each is a function of its number, so it is the same picture at any size.

All are kept dim, and everything that matters in play is bright, so that it always stands out.
"""

import functools
import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gym3x.games.arcade.art import scenery
from gym3x.games.arcade.art.scene import Scene
from gym3x.types_np import Array

BRIGHTEST = 135
"""In luma, from 0 to 255. Only stars are brighter."""
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


class Pool(NamedTuple):
    size: int
    painters: tuple[Callable[[Scene], None], ...]
    parallax: tuple[float, float]
    """How far it moves with the camera, across and up."""


_LANDS = (scenery.hills, scenery.mountains, scenery.forest, scenery.city, scenery.dunes)
_FLOORS = (scenery.meadow, scenery.cobbles, scenery.planks, scenery.sand, scenery.paving)
POOLS = {
    "scenic": Pool(66, (*_LANDS, scenery.nebula), (0.25, 0.0)),
    "space": Pool(24, (scenery.nebula,), (0.5, 0.5)),
    "ground": Pool(30, _FLOORS, (1.0, 1.0)),
    "underwater": Pool(20, (scenery.reef,), (0.25, 0.0)),
    "sea": Pool(12, (scenery.waves,), (1.0, 1.0)),
    "abstract": Pool(120, (scenery.abstract,), (0.5, 0.5)),
    "black": Pool(1, (lambda scene: None,), (0.0, 0.0)),
}


def _backdrop(pool: str, number: int, size: int) -> Array:
    """Flat, from the bottom row up. Each row ends with its first frame again, to scroll round."""
    scene, painters = Scene(size, zlib.crc32(f"{pool} {number}".encode())), POOLS[pool].painters
    painters[number % len(painters)](scene)
    planes = scene.planes.clip(0, 255)
    luma = (planes * LUMA[:, None, None]).sum(axis=0)
    planes *= BRIGHTEST * np.tanh(luma / BRIGHTEST) / np.maximum(luma, 1e-3)
    rgb = (planes + scene.glints).clip(0, 255).astype(np.uint8).transpose(1, 2, 0)
    return np.concatenate([rgb, rgb[:, :size]], axis=1).ravel()


@functools.cache
def first_of(pool: str, count: int, size: int) -> Array:
    return np.stack([_backdrop(pool, number, size) for number in range(count)])


large = functools.lru_cache(maxsize=POOLS["scenic"].size)(_backdrop)  # 2.4 MB each

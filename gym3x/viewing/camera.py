"""Where the pictures of an env come from."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from PIL import Image

from gym3x.core.actions import action_checker
from gym3x.core.env import Env
from gym3x.core.frames import as_picture
from gym3x.core.options import describe_unknown, whole_number
from gym3x.pictures.tiling import tile_images
from gym3x.types import DictType, TensorType, Tree
from gym3x.types_np import Array
from gym3x.viewing.bars import Bars

DEFAULT_GRID, _MOST_TILES = 16, 1024
_WIDEST_GRID = 1280  # pixels; beyond it, the tiles shrink
_SMALL_VIDEO = 256


class Camera:
    """Uses the key given; or the observation, if it is a picture; or `render`; or draws bars."""

    def __init__(self, env: Env, ob_key: str | None, info_key: str | None) -> None:
        if ob_key is not None and info_key is not None:
            raise ValueError("give ob_key or info_key, not both")
        space = env.ob_space
        if ob_key is not None:
            keys = space.keys() if isinstance(space, DictType) else ()
            if not (isinstance(space, DictType) and ob_key in keys):
                raise ValueError(describe_unknown("ob_key", ob_key, map(str, keys)))
            space = space[ob_key]
        self._env, self._ob_key, self._info_key = env, ob_key, info_key
        self._shows_worlds = False
        self._take: Callable[[Sequence[int], Tree], list[Array] | None]
        is_picture = isinstance(space, TensorType) and space.shape[2:] == (3,)
        if info_key is not None:
            self._take = self._from_info
        elif ob_key is not None or (is_picture and _is_bytes(space)):
            self._take = self._from_observation
        elif _can_render(env):
            self._take, self._shows_worlds = self._rendered, True
        elif is_picture and _is_shades(space):
            self._take = self._from_observation
        else:
            self._take, self._bars = self._as_bars, Bars(env.ob_space, env.ac_space)
            self._check_action = action_checker(env.ac_space, env.num)

    def picture(self, slot: int, tiles: int = 1, ac: Tree = None) -> Array | None:
        """Of `slot`, or of a grid that starts there. None if the info has no picture yet.

        `ac` is the batch's last action, for the bars.
        """
        num, stride = self._env.num, self._env.group_size if self._shows_worlds else 1
        slots = [(slot + stride * index) % num for index in range(min(tiles, num // stride))]
        pictures = self._take(slots, ac)
        if pictures is None or len(pictures) == 1:
            return pictures and pictures[0]  # type: ignore[return-value]
        columns = math.ceil(math.sqrt(len(pictures)))
        if (factor := math.ceil(columns * pictures[0].shape[1] / _WIDEST_GRID)) > 1:
            pictures = [np.asarray(Image.fromarray(tile).reduce(factor)) for tile in pictures]
        return tile_images(pictures, columns, gap=2)

    def _from_observation(self, slots: Sequence[int], ac: Tree) -> list[Array]:
        ob, key = self._env.observe()[1], self._ob_key
        name = "the observation" if key is None else f"the observation's {key!r}"
        if isinstance(batch := ob if key is None else ob[key], dict):
            raise ValueError(f"{name} must be a picture, not a dict")
        return [as_picture(batch[slot], name) for slot in slots]

    def _from_info(self, slots: Sequence[int], ac: Tree) -> list[Array] | None:
        infos, key = self._env.get_info(), str(self._info_key)
        if lacking := [slot for slot in slots if key not in infos[slot]]:
            if self._env.observe()[2][lacking].all() and not self._env.get_endings():
                return None  # many envs have no info until their first step
            hint = ' Many envs need render_mode="rgb_array" for it.' * (key == "rgb")
            raise ValueError(describe_unknown("info_key", key, map(str, infos[lacking[0]])) + hint)
        return [as_picture(infos[slot][key], f"info[{key!r}]") for slot in slots]

    def _rendered(self, slots: Sequence[int], ac: Tree) -> list[Array]:
        return [as_picture(self._env.render(slot), "render()") for slot in slots]

    def _as_bars(self, slots: Sequence[int], ac: Tree) -> list[Array]:
        rew, ob, _ = self._env.observe()
        ac = None if ac is None else self._check_action(ac)
        return [self._bars.picture(slot, rew, ob, ac) for slot in slots]


def count_tiles(grid: bool | int) -> int:
    """The `grid` option, as a number of pictures."""
    if isinstance(grid, bool):
        return DEFAULT_GRID if grid else 1
    return whole_number("grid", grid, 1, _MOST_TILES)


def scaled(picture: Array, size: int | None) -> Array:
    """With `size` pixels on its longer side. By default, only a small picture is enlarged."""
    height, width = picture.shape[:2]
    longer = max(height, width)
    factor = max(1, _SMALL_VIDEO // longer) if size is None else size / longer
    shape = max(1, round(factor * width)), max(1, round(factor * height))
    method = Image.Resampling.BOX if factor < 1 else Image.Resampling.NEAREST
    return np.asarray(Image.fromarray(picture).resize(shape, method))


def _is_bytes(space: Any) -> bool:
    return bool(space.eltype.dtype == np.uint8)


def _is_shades(space: Any) -> bool:
    return not np.any(space.eltype.low) and bool(np.isin(space.eltype.high, (1, 255)).all())


def _can_render(env: Env) -> bool:
    try:
        env.render(0)
    except NotImplementedError:
        return False
    return True

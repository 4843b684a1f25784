"""Where the pictures of an env come from."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from PIL import Image

from gym3x import types_np
from gym3x.core.actions import action_checker
from gym3x.core.endings import Endings
from gym3x.core.env import Env
from gym3x.core.frames import as_picture
from gym3x.core.options import describe_unknown, whole_number
from gym3x.pictures.tiling import sheet_of
from gym3x.types import DictType, TensorType, Tree
from gym3x.types_np import Array
from gym3x.viewing import scenes
from gym3x.viewing.bars import Bars
from gym3x.viewing.model.show import DEFAULT_GRID
from gym3x.viewing.planes import newest_plane

_MOST_TILES, _SMALL_VIDEO, _LARGEST_VIDEO = 1024, 256, 4096


class Camera:
    """Uses the key given; or the observation, if it is in colour; or `render`; or what it holds."""

    def __init__(self, env: Env, ob_key: str | None, info_key: str | None) -> None:
        if ob_key is not None and info_key is not None:
            raise ValueError("give ob_key or info_key, not both")
        space = env.ob_space
        keys = space.keys() if isinstance(space, DictType) else ()
        if ob_key is not None and ob_key not in keys:
            raise ValueError(describe_unknown("ob_key", ob_key, map(str, keys)))
        keep_signals()
        self._env, self._ob_key, self._info_key = env, ob_key, info_key
        is_picture = isinstance(space, TensorType) and space.shape[2:] == (3,) and _is_bytes(space)
        self.shows_worlds = ob_key is info_key is None and not is_picture and _can_render(env)
        """Whether pictures come from `render`, so that a grid has one a world, not one a slot."""
        self._bars, self._check_action = Bars(), action_checker(env.ac_space, env.num)
        self._stride = env.group_size if self.shows_worlds else 1
        self.can_tile = env.num > self._stride

    def slots_around(self, slot: int, tiles: int) -> list[int]:
        """The slots of the grid that holds `slot`, if the batch is cut into grids of `tiles`."""
        span = tiles * self._stride
        start = slot // span * span + slot % self._stride
        return list(range(start, min(start + span, self._env.num), self._stride))

    def pictures(self, slots: Sequence[int]) -> Sequence[Array | None]:
        """None for an env with no picture, or while its info has none yet."""
        if self.shows_worlds:
            return [as_picture(self._env.render(slot), "render()") for slot in slots]
        if self._info_key is None:
            ob = self._env.observe()[1]
            return [self._in_observation(types_np.take(ob, slot)) for slot in slots]
        infos, key = self._env.get_info(), self._info_key
        if lacking := [slot for slot in slots if key not in infos[slot]]:
            if self._env.observe()[2][lacking].all() and not self._env.get_endings():
                return [None] * len(slots)  # many envs have no info until their first step
            hint = ' Many envs need render_mode="rgb_array" for it.' * (key == "rgb")
            raise ValueError(describe_unknown("info_key", key, map(str, infos[lacking[0]])) + hint)
        return [as_picture(infos[slot][key], f"info[{key!r}]") for slot in slots]

    def final_picture(self, endings: Endings, row: int, agent: int) -> Array | None:
        """The last frame of an episode that has just ended, if the env still has it."""
        if not endings.known[row]:
            return None
        if not self.shows_worlds and self._info_key is None:
            return self._in_observation(types_np.take(endings.final_ob, row))
        if np.ndim(frame := endings.final_info[row].get(self._info_key or "rgb", 0)) >= 2:
            return as_picture(frame, "the last frame")
        picture = scenes.final_picture(self._env, int(endings.slots[row]), agent)
        if picture is None and (pictures := scenes.picture_in(endings.final_ob)) is not None:
            return np.array(pictures[row])
        return picture

    def shoot(self, slot: int, tiles: int, ac: Tree) -> Callable[[Array], Array | None]:
        """Before an action: a function that makes a video's frame, given the step's rewards.

        The frame is of `slot`, or of a grid that starts there. An env with no picture gets bars.
        """
        num, stride = self._env.num, self._stride
        slots = [(slot + stride * index) % num for index in range(min(tiles, num // stride))]
        pictures = [picture for picture in self.pictures(slots) if picture is not None]
        if pictures or self._info_key is not None:
            return lambda rew: sheet_of(pictures) if pictures else None
        step = types_np.take({"ob": self._env.observe()[1], "ac": self._check_action(ac)}, slots)
        rows = [types_np.take(step, row) for row in range(len(slots))]
        return lambda rew: sheet_of(
            [self._bars.picture(row["ob"], row["ac"], rew[slot]) for row, slot in zip(rows, slots)]
        )

    def _in_observation(self, ob: Tree) -> Array | None:
        if (key := self._ob_key) is None:
            return newest_plane(ob)
        if isinstance(ob[key], dict):
            raise ValueError(f"the observation's {key!r} must be a picture, not a dict")
        return as_picture(ob[key], f"the observation's {key!r}")


def keep_signals() -> None:
    """Call before an env may start pygame, which would otherwise swallow SIGTERM."""
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")


def count_tiles(grid: bool | int) -> int:
    """The `grid` option, as a number of pictures."""
    if isinstance(grid, bool):
        return DEFAULT_GRID if grid else 1
    return whole_number("grid", grid, 1, _MOST_TILES)


def checked_size(name: str, size: int | None) -> int | None:
    return None if size is None else whole_number(name, size, 1, _LARGEST_VIDEO)


def scaled(picture: Array, size: int | None) -> Array:
    """With `size` pixels on its longer side. By default, only a small picture is enlarged."""
    height, width = picture.shape[:2]
    longer = max(height, width)
    factor = max(1, _SMALL_VIDEO // longer) if size is None else size / longer
    if factor == 1:
        return picture
    shape = max(1, round(factor * width)), max(1, round(factor * height))
    method = Image.Resampling.BOX if factor < 1 else Image.Resampling.NEAREST
    return np.asarray(Image.fromarray(picture).resize(shape, method))


def _is_bytes(space: Any) -> bool:
    return bool(space.eltype.dtype == np.uint8)


def _can_render(env: Env) -> bool:
    try:
        env.render(0)
    except NotImplementedError:
        return False
    return True

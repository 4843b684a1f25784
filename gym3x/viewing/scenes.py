"""What a game looked like, whatever its wrappers show: for last frames and for replays.

A game that has no scenes of its own, but is observed as a picture, has that as its scene.
"""

from typing import Any

import numpy as np

from gym3x.core.asking import ask_games
from gym3x.core.env import Env
from gym3x.types import Tree
from gym3x.types_np import Array


def picture_in(batch: Tree) -> Array | None:
    """The uint8 (n, H, W, 3) pictures that these observations are, or hold as "rgb"."""
    batch = batch.get("rgb") if isinstance(batch, dict) else batch
    is_picture = isinstance(batch, np.ndarray) and batch.shape[3:] == (3,)
    return batch if is_picture and batch.dtype == np.uint8 else None


def is_plain_picture(scene: Any) -> bool:
    return bool(scene.dtype.names == ("rgb",))


def present_scenes(env: Env) -> Array | None:
    """One a slot, or None unless every slot has one of the same kind."""

    def ask(game: Env, slots: Array) -> Array | None:
        scenes = game.get_scenes(slots // game.group_size)
        return _as_scenes(game.observe()[1], slots) if scenes is None else scenes

    found = [scenes for _, scenes in ask_games(env, np.arange(env.num), ask)]
    is_whole = all(scenes is not None and scenes.dtype == found[0].dtype for scenes in found)
    return np.concatenate(found) if is_whole else None


def final_scenes(env: Env, slots: Array) -> list[Any]:
    """For each of these slots, how it has just ended, or None if its game no longer knows."""
    answers = ask_games(env, slots, _final_scenes)
    return [scene for count, scenes in answers for scene in scenes or [None] * count]


def final_picture(env: Env, slot: int, agent: int) -> Array | None:
    def ask(game: Env, slots: Array) -> Array | None:
        if (scene := _final_scenes(game, slots)[0]) is None:
            return None
        return np.array(scene["rgb"]) if is_plain_picture(scene) else game.draw_scene(scene, agent)

    picture: Array | None = ask_games(env, np.array([slot]), ask)[0][1]
    return picture


def _final_scenes(game: Env, slots: Array) -> list[Any]:
    endings = game.get_endings()  # a wrapper may have ended the episode, or stepped on since
    if not len(ended := np.intersect1d(slots, endings.slots[endings.known])):
        return [None] * len(slots)
    scenes = game.get_scenes(ended // game.group_size, final=True)
    if scenes is None:
        scenes = _as_scenes(endings.final_ob, endings.slots.searchsorted(ended))
    by_slot = {} if scenes is None else dict(zip(ended.tolist(), scenes))
    return [by_slot.get(slot) for slot in slots.tolist()]


def _as_scenes(batch: Tree, rows: Array) -> Array | None:
    if (pictures := picture_in(batch)) is None:
        return None
    scenes = np.empty(len(rows), [("rgb", np.uint8, pictures.shape[1:])])
    scenes["rgb"] = pictures[rows]
    return scenes

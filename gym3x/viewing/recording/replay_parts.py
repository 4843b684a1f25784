"""What a trajectory needs, besides its steps, to be replayed as the game."""

import json
from collections.abc import Mapping

import numpy as np

from gym3x.core.asking import guides_of, pace_of
from gym3x.core.env import Env
from gym3x.types_np import Array
from gym3x.viewing.model.words import Seat, fitted, seats_of
from gym3x.viewing.scenes import is_plain_picture, picture_in, present_scenes


class ReplayParts:
    """It holds no env, so that a recorder can still save once its env has gone."""

    def __init__(self, env: Env) -> None:
        scenes, has_picture = present_scenes(env), picture_in(env.observe()[1]) is not None
        self.has_scenes = scenes is not None and not (is_plain_picture(scenes) and has_picture)
        guides = guides_of(env, np.arange(env.num))
        texts = {
            key: json.dumps(vars(fitted(guide, env.ob_space, env.ac_space)), default=_plain)
            for key, guide in {id(guide): guide for guide in guides}.items()
        }
        self._guides, self._pace = [texts[id(guide)] for guide in guides], pace_of(env)
        self._seats: dict[int, Seat] = {}

    def note_seats(self, env: Env, slots: Array) -> None:
        """At the start of their episodes."""
        self._seats.update(zip(slots.tolist(), seats_of(env, slots)))

    def about(self, slot: int) -> str:
        """As JSON."""
        seat = json.dumps(self._seats[slot])
        return f'{{"guide": {self._guides[slot]}, "pace": {self._pace}, "seat": {seat}}}'


def _plain(value: object) -> object:
    if isinstance(value, (np.ndarray, np.generic)):
        return value.tolist()
    return dict(value) if isinstance(value, Mapping) else str(value)

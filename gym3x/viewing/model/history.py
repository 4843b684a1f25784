"""Moments, and the bounded list of them. None changes once it is made."""

import io
import itertools
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from gym3x.types import Tree, leaves
from gym3x.types_np import Array

Picture = bytes | Callable[[], Array]
"""An image file's bytes, or a function that draws it when it is asked for."""
MOST_MOMENTS, MOST_BYTES = 3000, 64 * 2**20
_BYTES_A_SLOT = 1500  # of Python objects
_LARGEST_EXACT = 80_000  # bytes of a PNG


@dataclass(frozen=True)
class Seen:
    """One agent's step: an observation, the action that answered it, and what followed.

    With no `reward` there was no action: it is the last observation of an episode if there is a
    `result`, and otherwise the one that awaits the next action.
    """

    agent: str
    episode: int
    step: int
    """The episode's actions so far, with this one."""
    total: float
    """The episode's return so far, with this reward."""
    ob: Tree
    action: Tree = None
    reward: float | None = None
    info: str = ""
    notes: Mapping[str, Any] = field(default_factory=dict)
    result: str = ""
    lingers: bool = False
    """Whether playback stops on this result for a while."""
    remark: str = ""


class Episode(NamedTuple):
    slot: int
    number: int
    steps: int
    total: float


class Tile(NamedTuple):
    slot: int
    """The agent that the picture is of."""
    label: str
    picture: Picture | None
    result: str = ""
    """Of an episode that has just ended there."""


@dataclass(frozen=True)
class Moment:
    tiles: Sequence[Tile]
    seen: Mapping[int, Seen]
    """By slot, for the worlds in the tiles. A slot that sat the step out is missing."""
    number: int = field(default_factory=itertools.count().__next__)

    @property
    def size(self) -> int:
        """In bytes, roughly."""
        pictures = sum(len(t.picture) for t in self.tiles if isinstance(t.picture, bytes))
        parts = (leaves({0: s.ob, 1: s.action, 2: dict(s.notes)}) for s in self.seen.values())
        arrays = sum(np.asarray(array).nbytes for part in parts for _, array in part)
        return pictures + arrays + sum(_BYTES_A_SLOT + len(s.info) for s in self.seen.values())


class History:
    """The latest moments, oldest first. One thread adds them while others read."""

    def __init__(self, is_bounded: bool = True) -> None:
        self.present: Moment | None = None
        """What awaits the next action, where that is worth showing. It comes after the rest."""
        self._moments: dict[int, Moment] = {}
        self._is_bounded, self._size, self._lock = is_bounded, 0, threading.Lock()

    def add(self, *moments: Moment) -> None:
        with self._lock:
            self.present = None
            self._moments |= {moment.number: moment for moment in moments}
            if self._is_bounded:
                self._size += sum(moment.size for moment in moments)
                while len(self._moments) > (MOST_MOMENTS if self._size <= MOST_BYTES else 2):
                    self._size -= self._moments.pop(self._oldest()).size

    def _oldest(self) -> int:
        return next(iter(self._moments), 0)

    @property
    def oldest(self) -> int:
        """No moment with a lower number is kept."""
        with self._lock:
            return self._oldest()

    def get(self, number: int) -> Moment | None:
        present = self.present
        return present if present and present.number == number else self._moments.get(number)

    def everything(self) -> list[Moment]:
        with self._lock:
            return [*self._moments.values(), *filter(None, [self.present])]

    def of_slot(self, slot: int, after: int = -1) -> list[Moment]:
        """The moments in which this slot was seen, from after the one with that number."""
        with self._lock:
            every = itertools.chain(filter(None, [self.present]), reversed(self._moments.values()))
            newer = itertools.takewhile(lambda moment: moment.number > after, every)
            return [moment for moment in newer if slot in moment.seen][::-1]

    def newest(self, slot: int) -> Moment | None:
        """The one to show while the run goes on. A brief ending gives way to its last step."""
        with self._lock:
            for moment in itertools.chain([self.present], reversed(self._moments.values())):
                if moment and (seen := moment.seen.get(slot)) and (seen.lingers or not seen.result):
                    return moment
        return None


def as_png(pixels: Array) -> bytes:
    return _as_file(pixels, "png", compress_level=1)


def pack(pixels: Array, is_compact: bool = False) -> bytes:
    """A PNG, which is quick to make, or a WebP, which is smaller.

    Only a picture too rich to keep and send at every step, such as a 3D scene, loses any detail.
    """
    if len(png := as_png(pixels)) > _LARGEST_EXACT:
        return _as_file(pixels, "webp", quality=90, method=0)
    return _as_file(pixels, "webp", lossless=True, method=1, quality=0) if is_compact else png


def _as_file(pixels: Array, kind: str, **options: Any) -> bytes:
    Image.fromarray(pixels).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def pixels_of(picture: Picture) -> Array:
    if callable(picture):
        return picture()
    return np.asarray(Image.open(io.BytesIO(picture)).convert("RGB"))

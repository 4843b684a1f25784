"""Lays a game's own fields and parameters over the room that `World` keeps for them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gym3x.compiling.extended_records import extend
from gym3x.core.options import describe_unknown
from gym3x.games.arcade.rules.fields import PLAYERS_OWN, Parameter, SpareWorld
from gym3x.games.arcade.rules.world import MOST_PARAMETERS, WORLD, World, fields_of
from gym3x.types_np import Array

Parameters = Mapping[str, float]
_ROOMS = ("parameter_words", "own_words")
_SHARED: Any = WORLD.fields


class Records:
    """The dtypes for one subclass of `World`."""

    def __init__(self, game: str, world: type[World]) -> None:
        if not (isinstance(world, type) and issubclass(world, World)):
            raise TypeError(f"{game}'s world must be a subclass of World, not {world!r}")
        self._game = game
        added = {name: kind for name, kind in fields_of(world).items() if name not in _SHARED}
        marks = {name: getattr(world, name, None) for name in added}
        _check_fields(world, added, marks)
        self.declared = {name: mark for name, mark in marks.items() if isinstance(mark, Parameter)}
        self.players_own = [name for name, mark in marks.items() if mark == PLAYERS_OWN]
        self.parameters = np.dtype([(name, *added.pop(name)) for name in self.declared])
        self.own = np.dtype([(name, *kind) for name, kind in added.items()], align=True)

        places: dict[str, Any] = {}
        for room, dtype in zip(_ROOMS, (self.parameters, self.own)):
            size, start = _SHARED[room][0].itemsize, _SHARED[room][1]
            if dtype.itemsize > size:
                what = "fields" if dtype is self.own else "parameters, at 8 bytes each,"
                raise ValueError(f"{game}'s {what} take {dtype.itemsize} bytes, of at most {size}")
            places |= {n: (part[0], start + part[1]) for n, part in (dtype.fields or {}).items()}
        places |= {name: place for name, place in _SHARED.items() if name not in _ROOMS}
        formats, offsets = zip(*places.values())
        layout: Any = {"names": [*places], "formats": formats, "offsets": offsets}
        self.world = np.dtype((np.record, np.dtype(layout | {"itemsize": WORLD.itemsize}, True)))
        if world is not SpareWorld:  # whose fields are read through the annotation `World` too
            extend(World, WORLD, self.world)

    def parameter_words(self, mode: str, chosen: Parameters) -> Array:
        """The defaults with these changes, checked, as a world holds them."""
        values = {name: declared.in_mode(mode)[0] for name, declared in self.declared.items()}
        for name, value in {**values, **chosen}.items():
            if name not in values:
                raise ValueError(describe_unknown(f"{self._game} parameter", name, values))
            label, is_whole = f"{mode} {self._game}'s {name}", self.parameters[name].kind == "i"
            values[name] = self.declared[name].checked(label, value, mode, is_whole)
        for name, declared in self.declared.items():
            if declared.up_to and values[name] > values[declared.up_to]:
                raise ValueError(
                    f"{self._game}'s {name} is {values[name]}, which is more than its "
                    f"{declared.up_to} of {values[declared.up_to]}"
                )
        words = np.zeros((1, MOST_PARAMETERS), np.int64)
        self.named(words)[0] = tuple(values.values())
        return np.asarray(words[0])

    def named(self, words: Array) -> Array:
        """A view of rows of parameter words, as records."""
        if not self.declared:
            return np.zeros(len(words), self.parameters)
        return words[:, : len(self.declared)].view(self.parameters)[:, 0]


def _check_fields(world: type, added: dict[str, tuple[Any, ...]], marks: dict[str, Any]) -> None:
    for base in world.__mro__[: world.__mro__.index(World)]:
        for name, value in vars(base).items():
            if isinstance(value, Parameter) and name not in added:
                raise TypeError(f"{world.__name__}.{name} needs a new name, and an annotation")
    shared = fields_of(World)
    for name, kind in fields_of(world).items():
        if shared.get(name, kind) != kind:
            raise TypeError(f"{world.__name__}.{name} is a field of World; give it another name")
    for name, mark in marks.items():
        field = f"{world.__name__}.{name}"
        if hasattr(np.record, name):
            raise ValueError(f"{field} would be hidden by NumPy's own {name}; rename it")
        if np.dtype(added[name][0]).kind not in "biuf":
            raise TypeError(f"{field} must hold numbers, not {added[name][0]}")
        if not (mark is None or isinstance(mark, Parameter) or str(mark) == PLAYERS_OWN):
            raise TypeError(f"{field} starts at zero; set it in generate, or make it a parameter")
        if mark is not None and added[name] not in (("i8",), ("f8",)):
            raise TypeError(f"{field} must be an int or a float")

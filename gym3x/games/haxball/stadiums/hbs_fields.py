"""Read the values of a stadium file, with errors that name the field."""

import math
import re
import reprlib
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

from gym3x.games.haxball.stadiums.stadium import Color, Flag, Point

Value = TypeVar("Value")
Reader = Callable[[Any, str], Value]
"""Takes a parsed JSON5 value and its path, such as `segments[3].curve`."""

_NUMERAL = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?|Infinity)", re.ASCII)
_HEXADECIMAL = re.compile("0[xX][0-9a-fA-F]+")


class Fields:
    """One object of the file. A null field counts as missing, and unknown ones are ignored.

    As in the game, a list is an object with the keys "0", "1", ..., and a plain value has no keys.
    """

    def __init__(self, value: Any, path: str) -> None:
        if value is None:
            refuse(path, "an object", value)
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}
        items = value.items() if isinstance(value, dict) else ()
        self.values = {key: item for key, item in items if item is not None}
        self._prefix = f"{path}." if path else ""

    def get(self, key: str, read: Reader[Value], default: Value) -> Value:
        return read(self.values[key], self._prefix + key) if key in self.values else default

    def require(self, key: str, read: Reader[Value]) -> Value:
        if key not in self.values:
            raise ValueError(f"{self._prefix}{key} is missing")
        return read(self.values[key], self._prefix + key)

    def present(self, readers: dict[str, tuple[str, Reader[Any]]]) -> dict[str, Any]:
        """Keyword arguments for the fields that are there, from `{key: (argument, reader)}`."""
        return {
            argument: self.require(key, read)
            for key, (argument, read) in readers.items()
            if key in self.values
        }


def refuse(path: str, expected: str, value: Any) -> NoReturn:
    raise ValueError(f"{path} must be {expected}, not {reprlib.repr(value)}")


def number_or_nan(value: Any, path: str) -> float:
    if isinstance(value, str) and _NUMERAL.fullmatch(value.strip()):
        return float(value.strip())
    if isinstance(value, str) and _HEXADECIMAL.fullmatch(value.strip()):
        value = int(value.strip(), 16)
    if isinstance(value, bool) or not isinstance(value, (int, float)):
        refuse(path, "a number", value)
    try:
        return float(value)
    except OverflowError:  # as in the game, an integer too long for a float is infinite
        return math.inf if value > 0 else -math.inf


def number(value: Any, path: str) -> float:
    if math.isnan(result := number_or_nan(value, path)):
        refuse(path, "a number", value)
    return result


def not_negative(value: Any, path: str) -> float:
    if (result := number(value, path)) < 0:
        refuse(path, "0 or more", value)
    return result


def index_below(count: int, what: str) -> Reader[int]:
    def read(value: Any, path: str) -> int:
        index = number(value, path)
        if not (index.is_integer() and 0 <= index < count):
            refuse(path, f"the index of one of the {count} {what}", value)
        return int(index)

    return read


def coordinate(value: Any, path: str) -> float:
    """A number in a list, where the game takes null and "" for 0."""
    return 0.0 if value in (None, "") else number(value, path)


def point(value: Any, path: str) -> Point:
    if not isinstance(value, list) or len(value) < 2:
        refuse(path, "a list of two numbers", value)
    return coordinate(value[0], f"{path}[0]"), coordinate(value[1], f"{path}[1]")


def point_or_less(default: Point) -> Reader[Point]:
    """Reads a list that may be short, and then ends as `default` does."""

    def read(value: Any, path: str) -> Point:
        return point([*value, *default[len(value) :]] if isinstance(value, list) else value, path)

    return read


def is_word(value: Any, word: str) -> bool:
    """The game compares loosely, so a list that holds only the word counts too."""
    return value in (word, [word])


def text(value: Any, path: str) -> str:
    if not isinstance(value, str):
        refuse(path, "a string", value)
    return value


def boolean(value: Any, path: str) -> bool:
    if not isinstance(value, bool):
        refuse(path, "true or false", value)
    return value


def flags(value: Any, path: str) -> int:
    if not isinstance(value, list):
        refuse(path, 'a list of flag names, such as ["ball"]', value)
    bits = 0
    for name in value:
        bits |= Flag.__members__.get(name, 0) if isinstance(name, str) else 0
    return bits


def color(value: Any, path: str) -> Color:
    if is_word(value, "transparent"):
        return None
    if isinstance(value, list):
        red, green, blue = (_color_part(part) for part in [*value, 0, 0, 0][:3])
        return red, green, blue
    if not isinstance(value, str):
        refuse(path, '"RRGGBB", [r, g, b] or "transparent"', value)
    digits = re.match("[0-9a-fA-F]+", value.lstrip("#"))  # files have too few, too many or none
    red, green, blue = bytes.fromhex((digits[0] if digits else "").zfill(6)[-6:])
    return red, green, blue


def _color_part(value: Any) -> int:
    try:
        return int(min(max(coordinate(value, ""), 0), 255))
    except ValueError:  # as in the game, what is no number is 0
        return 0


def list_of(read: Reader[Value], most: int) -> Reader[tuple[Value, ...]]:
    def read_all(value: Any, path: str) -> tuple[Value, ...]:
        if not isinstance(value, list):
            refuse(path, "a list", value)
        if len(value) > most:
            raise ValueError(f"{path} has {len(value)} entries, but at most {most} are allowed")
        return tuple(read(item, f"{path}[{index}]") for index, item in enumerate(value))

    return read_all

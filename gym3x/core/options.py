"""Checks for constructor arguments, with errors that name the argument."""

import difflib
import math
import numbers
from collections.abc import Iterable
from typing import Any, cast

import numpy as np


def whole_number(name: str, value: Any, least: int = 0, most: float = math.inf) -> int:
    """`value` as an int from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not least <= int(value) <= most:
        span = f"at least {least}" if most == math.inf else f"from {least} to {most}"
        raise ValueError(f"{name} must be {span}, not {value}")
    return int(value)


def finite_number(name: str, value: Any, least: float = 0.0, most: float = math.inf) -> float:
    """`value` as a finite float from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not (least <= cast(float, value) <= most and math.isfinite(value)):
        span = (
            f"finite and at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
        )
        raise ValueError(f"{name} must be {span}, not {value}")
    return float(value)


def flag(name: str, value: Any) -> bool:
    if isinstance(value, (numbers.Integral, np.bool_)) and value in (0, 1):
        return bool(value)
    raise TypeError(f"{name} must be True or False, not {value!r}")


def one_of(name: str, value: Any, known: Iterable[str]) -> str:
    """`value`, which must be among the `known` words."""
    known = list(known)
    if not isinstance(value, str) or value not in known:
        raise ValueError(describe_unknown(name, value, known))
    return value


def describe_unknown(name: str, value: Any, known: Iterable[str]) -> str:
    """An error message that offers the nearest known words, then all of them."""
    known = list(known)
    by_lower_case = {word.lower(): word for word in known}
    wanted = str(value).lower()
    close = (
        [wanted] if wanted in by_lower_case else difflib.get_close_matches(wanted, by_lower_case)
    )
    nearest = [by_lower_case[word] for word in close]
    hint = f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
    listing = f"Known: {', '.join(known)}." if known else "There are none to choose from."
    return f"Unknown {name} {value!r}.{hint} {listing}"

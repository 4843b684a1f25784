"""The extras for multi-agent learners that travel in a dict observation, beside "ob"."""

from typing import Any

from gym3x.types import DictType, ValType

EXTRAS = ("state", "action_mask", "alive")


def has_extra(space: ValType, key: str) -> bool:
    """Whether observations of `space` carry this extra."""
    return key in split_extras(space)[1]


def split_extras(ob: Any) -> tuple[Any, dict[str, Any]]:
    """An observation, or its space, as the main part and a dict of the extras that it has."""
    if not isinstance(ob, (dict, DictType)) or "ob" not in ob:
        return ob, {}
    extras = {key: ob[key] for key in EXTRAS if key in ob}
    rest = {key: part for key, part in ob.items() if key not in extras}
    return ob["ob"] if len(rest) == 1 else type(ob)(rest), extras

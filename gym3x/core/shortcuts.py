"""Quicker forms of an env's methods, which stop counting once those methods are replaced."""

from collections.abc import Callable
from typing import Any, TypeVar

_Method = TypeVar("_Method", bound=Callable[..., Any])
# Not attributes of the functions, since `functools.wraps` would copy those to an override.
_names: dict[tuple[Any, ...], str] = {}


def shortcut_of(*methods: Callable[..., Any]) -> Callable[[_Method], _Method]:
    """In a class body: the decorated method may be called in place of exactly these."""

    def register(shortcut: _Method) -> _Method:
        _names[methods] = shortcut.__name__
        return shortcut

    return register


def find_shortcut(*methods: Any) -> Any:
    """The shortcut of one env's bound methods, or None."""
    name = _names.get(tuple([getattr(method, "__func__", None) for method in methods]))
    return name and getattr(methods[0].__self__, name)

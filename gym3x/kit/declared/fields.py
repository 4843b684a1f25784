"""A declared game's fields, options and spaces as NumPy records."""

import keyword
from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from gym3x.types import DictType, TensorType, Tree, ValType
from gym3x.types_np import Array

Dtype = np.dtype[Any]
LARGEST_RECORD = 2**26  # bytes


class Fields(np.void):  # type: ignore[misc]
    """A record whose fields are attributes, as they are in compiled code.

    `np.record` would hide those with names such as `size` and `take`.
    """

    def __getattribute__(self, name: str) -> Any:
        if name in (super().__getattribute__("dtype").fields or ()):
            return self[name]
        return super().__getattribute__(name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in (self.dtype.fields or ()):
            raise AttributeError(f"there is no field {name!r}; declare it in the game's fields")
        self[name] = value


def record_of(parts: Mapping[str, Any]) -> Dtype:
    dtype = np.dtype([*parts.items()], align=True)
    if dtype.itemsize > LARGEST_RECORD:
        raise ValueError(f"a world or observation may take {LARGEST_RECORD} bytes at most")
    return dtype


def with_attributes(dtype: Dtype) -> Dtype:
    """The same layout, with `Fields` for every record in it."""
    if dtype.subdtype:
        return np.dtype((with_attributes(dtype.base), dtype.shape))
    if dtype.fields is None:
        return dtype
    parts = {name: (with_attributes(kind), at) for name, (kind, at, *_) in dtype.fields.items()}
    formats, offsets = zip(*parts.values())
    layout = {"names": [*parts], "formats": formats, "offsets": offsets, "itemsize": dtype.itemsize}
    return np.dtype((Fields, np.dtype(cast(Any, layout), align=True)))


def field_types(fields: Mapping[str, Any]) -> dict[str, Dtype]:
    """Each is a number type, a dict of fields, or a pair of either and a shape."""
    if not isinstance(fields, Mapping):
        raise TypeError(f"fields must be a dict from names to types, not {fields!r}")
    return {_checked_name(name): _field_type(name, kind) for name, kind in fields.items()}


def _field_type(name: str, kind: Any) -> Dtype:
    element, shape = kind if isinstance(kind, tuple) and len(kind) == 2 else (kind, ())
    if isinstance(element, Mapping):
        return np.dtype((record_of(field_types(element)), shape))
    try:
        dtype = np.dtype((np.int64 if element is int else element, shape))
        if element is not None and _is_number(dtype.base) and dtype.itemsize:
            return dtype
    except (TypeError, ValueError):
        pass
    raise TypeError(
        f"the field {name!r} must be a type such as float, int, bool or np.uint8, or a pair of a "
        f"type and a shape such as (float, 3), not {kind!r}"
    )


def option_types(options: Mapping[str, Any]) -> dict[str, Dtype]:
    """Each option has the type and shape of its default."""
    found = {}
    for name, default in options.items():
        value = np.asarray(default)
        if not _is_number(value.dtype) or not value.size:
            raise TypeError(f"the option {name!r} must be a number or an array, not {default!r}")
        found[_checked_name(name)] = np.dtype(
            ({"b": "?", "f": "f8"}.get(value.dtype.kind, "i8"), value.shape)
        )
    return found


def space_type(space: ValType) -> Dtype:
    """One slot's observation or action: a number, an array, or for a dict a record."""
    if isinstance(space, DictType):
        return record_of({_checked_name(key): space_type(part) for key, part in space.items()})
    assert isinstance(space, TensorType)
    if not _is_number(space.eltype.dtype):
        raise TypeError(f"compiled code has no {space.eltype.dtype}, so it cannot use {space}")
    return np.dtype((space.eltype.dtype, space.shape))


def as_tree(space: ValType, values: Array) -> Tree:
    """Views of an array of `space_type`."""
    if isinstance(space, DictType):
        return {key: as_tree(part, values[key]) for key, part in space.items()}
    return values


def _is_number(dtype: Dtype) -> bool:
    return dtype.kind in "biu" or dtype in (np.float32, np.float64)


def _checked_name(name: Any) -> str:
    is_word = isinstance(name, str) and name.isidentifier() and not keyword.iskeyword(name)
    if not is_word or name.startswith("_") or name == "dtype":
        raise ValueError(
            f"{name!r} cannot name a field or key: use a Python name other than dtype, "
            "with no underscore first"
        )
    return str(name)

"""Spaces: immutable, hashable descriptions of one slot's observation or action.

A space is a `TensorType`, or a `DictType` of spaces. A *tree* is a value of the same structure:
an array, or a dict of trees.

>>> space = DictType(rgb=TensorType(Discrete(256, "uint8"), (64, 64, 3)), lives=discrete_scalar(4))
>>> print(space)
Dict(rgb=D256[64,64,3], lives=D4[])
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, ItemsView, Iterator, KeysView, Mapping, ValuesView
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Tree = Any

DTYPE_NAME_TO_BIT_WIDTH = {f"{u}int{bits}": bits for u in ("", "u") for bits in (8, 16, 32, 64)}
DTYPE_NAME_TO_MAX_VALUE = {name: int(np.iinfo(name).max) for name in DTYPE_NAME_TO_BIT_WIDTH}
INTEGER_DTYPE_NAMES = set(DTYPE_NAME_TO_BIT_WIDTH)
FLOAT_DTYPE_NAMES = {"float16", "float32", "float64"}


class _Value:
    """Equal, hashed and pickled by the constructor arguments that `_fields` names."""

    _fields: tuple[str, ...] = ()

    def _set(self, **attributes: Any) -> None:
        self.__dict__.update(attributes)

    def _arguments(self) -> tuple[Any, ...]:
        return tuple(getattr(self, name) for name in self._fields)

    def _key(self) -> Any:
        return tuple(
            (value.shape, tuple(value.ravel().tolist())) if isinstance(value, np.ndarray) else value
            for value in self._arguments()
        )

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable: make a new one to change {name}")

    def __eq__(self, other: object) -> bool:
        if gym3_class_names(other) & {"ValType", "ScalarType"}:
            other = _from_gym3(other)
        return (
            isinstance(other, _Value)
            and type(self) is type(other)
            and (self._key() == other._key())
        )

    def __hash__(self) -> int:
        return hash(self._key())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self}>"


class ScalarType(_Value):
    """The element type of a tensor. `low` and `high` are inclusive, and may be per element."""

    dtype_name: str
    dtype: np.dtype[Any]
    low: Any
    high: Any

    def _set_dtype(self, dtype_name: str, known: set[str]) -> None:
        if not isinstance(dtype_name, str) or dtype_name not in known:
            raise ValueError(
                f"{type(self).__name__}'s dtype_name must be one of {sorted(known)}, "
                f"not {dtype_name!r}"
            )
        self._set(dtype_name=dtype_name, dtype=np.dtype(dtype_name))

    def _set_bounds(self, low: Any, high: Any) -> None:
        if not np.all(low <= high):
            raise ValueError(f"low must be at most high, but they are {low} and {high}")
        self._set(low=_collapse(low), high=_collapse(high))


class Real(ScalarType):
    """A floating-point number, with optional bounds."""

    _fields = ("dtype_name", "low", "high")

    def __init__(
        self,
        dtype_name: str = "float32",
        low: ArrayLike | None = None,
        high: ArrayLike | None = None,
    ) -> None:
        self._set_dtype(dtype_name, FLOAT_DTYPE_NAMES)
        self._set_bounds(
            _frozen(np.array(-math.inf if low is None else low, np.float64)),
            _frozen(np.array(math.inf if high is None else high, np.float64)),
        )

    @property
    def bounded(self) -> bool:
        """Whether any element has a finite bound."""
        return bool(np.isfinite(self.low).any() or np.isfinite(self.high).any())

    def __str__(self) -> str:
        return f"R({_brief(self.low)}..{_brief(self.high)})" if self.bounded else "R"

    def __repr__(self) -> str:
        return super().__repr__() if self.bounded else "<Real>"


class Discrete(ScalarType):
    """One of `n` choices, always numbered 0 to n - 1. `n` may be per element.

    `start` is the number that an outside interface gives to choice 0; adapters add it.
    """

    _fields = ("n", "dtype_name", "start")
    n: Any
    start: Any

    def __init__(self, n: ArrayLike, dtype_name: str = "int64", start: ArrayLike = 0) -> None:
        self._set_dtype(dtype_name, INTEGER_DTYPE_NAMES)
        n = _whole("n", n, 1, DTYPE_NAME_TO_MAX_VALUE[dtype_name] + 1, dtype_name)
        start = _whole("start", start, *_limits(dtype_name), dtype_name)
        self._set(n=n, start=_collapse(start))
        self._set_bounds(0, self.n - 1)

    def __str__(self) -> str:
        return f"D{_brief(self.n)}" + (f"@{_brief(self.start)}" if np.any(self.start) else "")


class Integer(ScalarType):
    """A whole quantity from `low` to `high`, which default to the dtype's own limits."""

    _fields = ("dtype_name", "low", "high")

    def __init__(
        self, dtype_name: str = "int64", low: ArrayLike | None = None, high: ArrayLike | None = None
    ) -> None:
        self._set_dtype(dtype_name, INTEGER_DTYPE_NAMES | {"bool"})
        least, most = _limits(dtype_name)
        self._set_bounds(
            _whole("low", least if low is None else low, least, most, dtype_name),
            _whole("high", most if high is None else high, least, most, dtype_name),
        )

    def __str__(self) -> str:
        return f"I({_brief(self.low)}..{_brief(self.high)})"


class ValType(_Value):
    """A space: a `TensorType` or a `DictType`."""


class TensorType(ValType):
    """An array of this shape, without the batch axis."""

    _fields = ("eltype", "shape")
    eltype: ScalarType
    shape: tuple[int, ...]

    def __init__(self, eltype: ScalarType, shape: tuple[int, ...]) -> None:
        eltype = _from_gym3(eltype)
        if not isinstance(eltype, ScalarType):
            raise TypeError(f"eltype must be a Real, Discrete or Integer, not {eltype!r}")
        if not isinstance(shape, tuple):
            raise TypeError(f"shape must be a tuple, not {shape!r}")
        shape = tuple(map(operator.index, shape))
        if any(length < 0 for length in shape):
            raise ValueError(f"shape must have no negative length, but is {shape}")
        for name, value in zip(eltype._fields, eltype._arguments()):
            if isinstance(value, np.ndarray) and value.shape != shape[len(shape) - value.ndim :]:
                raise ValueError(f"a per-element {name} of shape {value.shape} cannot fit {shape}")
        self._set(eltype=eltype, shape=shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __str__(self) -> str:
        return f"{self.eltype}[{','.join(map(str, self.shape))}]"


class DictType(ValType):
    """Named spaces, in insertion order. Order plays no part in equality."""

    _fields = ("_spaces",)
    _spaces: dict[Any, ValType]

    def __init__(self, spaces: Mapping[Any, ValType] | None = None, /, **named: ValType) -> None:
        given = {**(spaces or {}), **named}
        self._set(_spaces={key: as_space(space, f"key {key!r}") for key, space in given.items()})

    def _key(self) -> Any:
        return frozenset(self.items())

    def keys(self) -> KeysView[Any]:
        return self._spaces.keys()

    def values(self) -> ValuesView[ValType]:
        return self._spaces.values()

    def items(self) -> ItemsView[Any, ValType]:
        return self._spaces.items()

    def __getitem__(self, key: Any) -> ValType:
        return self._spaces[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._spaces)

    def __len__(self) -> int:
        return len(self._spaces)

    def __str__(self) -> str:
        return f"Dict({', '.join(f'{key}={space}' for key, space in self.items())})"


class TupleType(DictType):
    """A fixed sequence of spaces. Its values travel as dicts with the keys "0", "1", ..."""

    def __init__(self, *spaces: ValType) -> None:
        super().__init__({str(index): space for index, space in enumerate(spaces)})

    def _arguments(self) -> tuple[Any, ...]:
        return tuple(self.values())

    def __str__(self) -> str:
        return f"Tuple({', '.join(map(str, self.values()))})"


def discrete_scalar(n: int) -> TensorType:
    """The space of one choice among `n`."""
    return TensorType(Discrete(n), ())


def multimap(f: Callable[..., Any], *xs: Any) -> Tree:
    """Call `f` on the matching leaves of trees or spaces, in sorted key order.

    >>> multimap(lambda x, y: x + y, {"b": 1, "a": {"c": 2}}, {"b": 10, "a": {"c": 20}})
    {'a': {'c': 22}, 'b': 11}
    """
    if not _is_branch(xs[0]):
        return f(*xs)
    keys = xs[0].keys()
    for other in xs[1:]:
        if not _is_branch(other) or other.keys() != keys:
            found = list(other.keys()) if _is_branch(other) else type(other).__name__
            raise ValueError(f"trees differ: one has the keys {list(keys)}, another {found}")
    return {key: multimap(f, *[x[key] for x in xs]) for key in sorted(keys, key=str)}


def leaves(tree: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each leaf of a tree or space with its path, such as `ob['rgb']`, in `multimap`'s order."""
    if _is_branch(tree):
        for key in sorted(tree.keys(), key=str):
            yield from leaves(tree[key], f"{path}[{key!r}]")
    else:
        yield path, tree


def pod_equals(x: Any, y: Any) -> bool:
    """Whether two plain objects have the same class and fields."""
    return type(x) is type(y) and bool(x == y if isinstance(x, _Value) else vars(x) == vars(y))


def as_space(space: Any, name: str = "space") -> ValType:
    """`space` itself, or our equal of a real gym3 space."""
    converted = _from_gym3(space)
    if not isinstance(converted, ValType):
        raise TypeError(
            f"{name} must be a gym3x.types.TensorType or DictType, such as discrete_scalar(2) or "
            f"TensorType(Real(), (3,)), not {space!r}"
        )
    return converted


def gym3_class_names(thing: object) -> set[str]:
    """The classes of the real gym3 package that `thing` is an instance of, without importing it."""
    return {cls.__name__ for cls in type(thing).__mro__ if cls.__module__.startswith("gym3.")}


def _from_gym3(thing: Any) -> Any:
    names = gym3_class_names(thing)
    if "DictType" in names:
        return DictType(dict(thing.items()))
    if "TensorType" in names:
        return TensorType(thing.eltype, thing.shape)
    if "Discrete" in names:
        return Discrete(thing.n, thing.dtype_name)
    if "Real" in names:
        return Real(thing.dtype_name)
    return thing


def _is_branch(x: Any) -> bool:
    if isinstance(x, (np.ndarray, TensorType)):
        return False
    return isinstance(x, (dict, DictType)) or "DictType" in gym3_class_names(x)


def _limits(dtype_name: str) -> tuple[int, int]:
    if dtype_name == "bool":
        return 0, 1
    return int(np.iinfo(dtype_name).min), DTYPE_NAME_TO_MAX_VALUE[dtype_name]


def _whole(name: str, value: Any, least: int, most: int, dtype_name: str) -> Any:
    """A Python int, whose arithmetic cannot overflow, or a read-only array of whole numbers."""
    array = np.array(value)
    if array.dtype.kind not in "iub" and not isinstance(value, int):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if array.size and not least <= int(array.min()) <= int(array.max()) <= most:
        raise ValueError(f"{name} must be from {least} to {most} for {dtype_name}, not {value}")
    if array.ndim == 0:
        return int(array)
    return _frozen(array.astype(np.uint64 if dtype_name == "uint64" else np.int64))


def _frozen(array: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    array.flags.writeable = False
    return array


def _collapse(bound: Any) -> Any:
    """One number in place of an array of equal ones, so that equal spaces compare equal."""
    if isinstance(bound, np.ndarray) and bound.size and (bound == bound.flat[0]).all():
        return bound.item(0)
    return bound


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"<{','.join(map(_brief, value.flat[:6].tolist()))}{',...' * (value.size > 6)}>"
    return f"{value:g}" if isinstance(value, float) else str(value)

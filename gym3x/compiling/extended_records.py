"""Records that name more of the same bytes, and still share the helpers of the plain record."""

from typing import Any

import numba
import numpy as np
from numba import types
from numba.core.typeconv.rules import default_type_manager
from numba.extending import lower_cast

_plain_types: dict[tuple[type, Any], Any] = {}


def extend(annotation: type, plain: np.dtype[Any], extended: np.dtype[Any]) -> None:
    """A `helper`'s parameter with this annotation will take an `extended` record as a `plain` one.

    Otherwise each helper would be compiled again for every extension.
    """
    assert plain.itemsize == extended.itemsize
    source, target = numba.from_dtype(extended), numba.from_dtype(plain)
    if source != target and (annotation, source) not in _plain_types:
        _plain_types[annotation, source] = target
        default_type_manager.set_safe_convert(source, target)
        lower_cast(source, target)(lambda context, builder, source, target, pointer: pointer)


def as_annotated(annotation: Any, given: Any) -> Any:
    """The Numba type that a parameter is compiled for, if it is given this one."""
    is_record = isinstance(given, types.Record) and isinstance(annotation, type)
    return _plain_types.get((annotation, given), given) if is_record else given

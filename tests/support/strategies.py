"""Random spaces for property tests."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from gym3x.types import (
    DTYPE_NAME_TO_MAX_VALUE,
    DictType,
    Discrete,
    Integer,
    Real,
    TensorType,
    TupleType,
)

shapes = st.lists(st.integers(1, 3), max_size=3).map(tuple)
integer_dtypes = st.sampled_from(sorted(DTYPE_NAME_TO_MAX_VALUE))


@st.composite
def tensor_spaces(draw):
    shape = draw(shapes)

    def number_or_array(values, dtype):
        return draw(values | arrays(dtype, shape, elements=values))

    kind = draw(st.sampled_from(["discrete", "picture", "integer", "real"]))
    if kind == "discrete":
        eltype = Discrete(number_or_array(st.integers(1, 20), int), draw(integer_dtypes))
    elif kind == "picture":
        eltype = Discrete(256, "uint8")
    elif kind == "integer":
        low = number_or_array(st.integers(-9, 9), int)
        eltype = Integer(
            draw(st.sampled_from(["int8", "int64"])), low, low + draw(st.integers(0, 9))
        )
    else:
        low = number_or_array(st.sampled_from([-np.inf, -2.0, 0.5]), float)
        high = number_or_array(st.sampled_from([np.inf, 0.5, 3.0]), float)
        eltype = Real(draw(st.sampled_from(["float16", "float32", "float64"])), low, high)
    return TensorType(eltype, shape)


def _branches(children):
    keys = st.sampled_from(["a", "b", "self", "10", "2"])
    dicts = st.dictionaries(keys, children, min_size=1, max_size=3).map(DictType)
    return dicts | st.lists(children, min_size=1, max_size=3).map(lambda parts: TupleType(*parts))


spaces = st.recursive(tensor_spaces(), _branches, max_leaves=4)

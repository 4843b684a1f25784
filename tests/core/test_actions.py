import numpy as np
import pytest

from gym3x.core.actions import action_checker
from gym3x.types import DictType, Discrete, Real, TensorType, discrete_scalar

MIXED = DictType(move=TensorType(Real(low=-1, high=1), (2,)), cast=discrete_scalar(3))


@pytest.mark.parametrize(
    ("action", "reason"),
    [
        ({"move": np.zeros((2, 2)), "cast": [0, 3]}, r"action\['cast'\] for slot 1 is 3"),
        ({"move": np.zeros((2, 2)), "cast": np.array([-1, 0])}, "slot 0 is -1"),
        ({"move": np.zeros((2, 2)), "cast": [0.0, 1.0]}, "integers"),
        ({"move": np.zeros((2, 2)), "cast": [0, 2**70]}, "integers"),
        ({"move": [[0, 0], [0, np.nan]], "cast": [0, 0]}, r"\['move'\] for slot 1 is nan"),
        ({"move": [[0, 0], [0]], "cast": [0, 0]}, r"\['move'\] cannot be read"),
        ({"move": np.zeros(2), "cast": [0, 0]}, r"shape \(2, 2\)"),
        ({"move": np.zeros((2, 2))}, "cast"),
        (None, "dict"),
    ],
)
def test_errors_name_the_slot_or_key(action, reason):
    with pytest.raises((ValueError, TypeError), match=reason):
        action_checker(MIXED, 2)(action)


def test_narrowing_neither_wraps_nor_overflows():
    with pytest.raises(ValueError, match="256"):
        action_checker(TensorType(Discrete(256, "uint8"), ()), 1)([256])
    with pytest.raises(ValueError, match="-1"):
        action_checker(discrete_scalar(256), 1)(np.array([-1], np.int8))
    checked = action_checker(MIXED, 1)({"move": [1e300, -5], "cast": np.uint8(2)})
    assert checked["move"].tolist() == [[np.finfo("f").max, -5]]
    assert checked["cast"].dtype == np.int64


def test_each_element_has_its_own_range():
    check = action_checker(TensorType(Discrete([2, 5]), (2,)), 1)
    assert check([1, 4]).tolist() == [[1, 4]]
    with pytest.raises(ValueError, match="from 0 to 1"):
        check([4, 1])


def test_an_error_of_any_class_while_reading_an_action_names_its_cause():
    class TracerError(TypeError):  # as JAX's, whose constructor wants a tracer and not a message
        def __init__(self, tracer):
            super().__init__(f"called on {tracer.name}")

    class Tracer:
        name = "a traced array"

        def __array__(self, *args, **kwargs):
            raise TracerError(self)

    with pytest.raises(TypeError, match="action cannot be read.*Tracer.*a traced array"):
        action_checker(discrete_scalar(2), 1)(Tracer())

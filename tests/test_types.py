import ast
import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from support.helpers import assert_same, python
from support.strategies import spaces

import gym3x
from gym3x import types, types_np
from gym3x.testing.env_check.fitting import require_batch
from gym3x.types import DictType, Discrete, Integer, Real, TensorType, discrete_scalar, multimap


@given(spaces)
def test_spaces_are_values(space):
    for twin in (pickle.loads(pickle.dumps(space)), copy.deepcopy(space)):
        assert twin == space
        assert hash(twin) == hash(space)
        assert repr(twin) == repr(space)
    with pytest.raises(AttributeError, match="immutable"):
        space.shape = ()


def test_spaces_differ_by_every_field():
    eltypes = [Real(), Real("float64"), Real(low=0), Real(high=0), Real(low=[0, 1]), Integer()]
    eltypes += [
        Discrete(2),
        Discrete(3),
        Discrete(2, "int8"),
        Discrete(2, start=1),
        Discrete([2, 3]),
    ]
    assert len({TensorType(eltype, (2,)) for eltype in eltypes}) == len(eltypes)
    assert Real(low=[1, 1]) == Real(low=1)


def test_names_are_gym3s():
    frames = TensorType(Discrete(256, "uint8"), (64, 64, 3))
    assert repr(frames) == "<TensorType: D256[64,64,3]>"
    assert (frames.ndim, frames.size) == (3, 12288)
    assert (
        str(DictType(b=TensorType(Real(), (2,)), a=discrete_scalar(15))) == "Dict(b=R[2], a=D15[])"
    )


@pytest.mark.parametrize(
    ("build", "reason"),
    [
        (lambda: Discrete(257, "uint8"), "from 1 to 256"),
        (lambda: Discrete(0), "from 1"),
        (lambda: Discrete(2.5), "whole number"),
        (lambda: Real("banana"), "banana"),
        (lambda: Real(low=1, high=0), "at most high"),
        (lambda: Real(low=np.nan), "at most high"),
        (lambda: TensorType(Real(), [3]), "tuple"),
        (lambda: TensorType(Real(), (-1,)), "negative"),
        (lambda: TensorType(Real(low=[0, 1]), (3,)), "cannot fit"),
        (lambda: TensorType(Discrete([2, 3]), ()), "cannot fit"),
        (lambda: DictType(a=Real()), "key 'a'"),
    ],
)
def test_bad_spaces_are_refused(build, reason):
    with pytest.raises((ValueError, TypeError), match=reason):
        build()


def test_dict_type_is_a_mapping():
    bit = discrete_scalar(2)
    space = DictType(self=bit, a=bit)
    assert (list(space), len(space), "a" in space, "b" in space) == (["self", "a"], 2, True, False)
    assert {space} == {DictType(a=bit, self=bit)}
    assert types.pod_equals(space, DictType(a=bit, self=bit))


def test_multimap_sorts_keys_and_wants_equal_ones():
    assert list(multimap(str, {"b": 1, "a": 2})) == ["a", "b"]
    with pytest.raises(ValueError, match="keys"):
        multimap(max, {"a": 1}, {"b": 1})


@given(spaces)
def test_samples_fit_and_survive_joining_and_splitting(space):
    for rng in (np.random.default_rng(0), np.random.RandomState(0), None):
        parts = [types_np.sample(space, (num,), rng) for num in (1, 3)]
        whole = types_np.concat(parts)
        require_batch("sample", whole, space, 4)
        assert_same(types_np.split(whole, [1, 4]), parts)
        singles = [types_np.sample(space, (), rng) for _ in range(2)]
        require_batch("stack", types_np.stack(singles), space, 2)


def test_samples_are_randint_and_randn_in_sorted_key_order():
    space = DictType(z=TensorType(Real(), (2,)), a=discrete_scalar(7))
    ours, plain = np.random.RandomState(3), np.random.RandomState(3)
    for num in (1, 1, 5):
        expected = {"a": plain.randint(7, size=num), "z": plain.randn(num, 2).astype("f")}
        assert_same(types_np.sample(space, (num,), ours), expected)


def test_samples_reach_the_top_of_the_dtype():
    rng = np.random.default_rng(0)
    assert types_np.sample(TensorType(Discrete([256, 2], "uint8"), (2,)), (5000,), rng).max() == 255
    assert types_np.sample(TensorType(Integer("uint64"), ()), (50,), rng).max() > 2**63


def test_import_is_light_and_quiet():
    done = python("import sys, gym3x; print(*{name.split('.')[0] for name in sys.modules})")
    assert not {"numba", "gymnasium", "torch", "rich", "typer", "PIL"} & set(done.stdout.split())
    assert done.stderr == ""


def test_missing_extra_gives_the_install_command():
    done = python("import sys; sys.modules['torch'] = None; import gym3x.types_th", check=False)
    assert 'pip install "gym3x[torch]"' in done.stderr


def test_every_lazy_name_is_public_and_typed():
    source = Path(gym3x.__file__).read_text()
    typed = next(node for node in ast.parse(source).body if isinstance(node, ast.If))
    homes = {alias.name: node.module for node in typed.body for alias in node.names}
    assert {f"gym3x.{home}" == homes[name] for name, home in gym3x._LAZY.items()} == {True}
    assert gym3x._LAZY.keys() <= {*gym3x.__all__}


def test_importing_everything_needs_no_extra_until_it_is_used():
    script = """
        import sys
        extras = "ray torch jax dm_env gym3 pettingzoo stable_baselines3 tianshou torchrl"
        for name in extras.split():
            sys.modules[name] = None
        from gym3x import *
        print("imported")
        RayEnv([])
    """
    done = python(script, check=False)
    assert done.stdout == "imported\n"
    assert 'pip install "gym3x[ray]"' in done.stderr

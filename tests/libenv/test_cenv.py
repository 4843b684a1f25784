"""CEnv, on the library in support/counter.c."""

import gc

import numpy as np
import pytest
from support.libenv import COUNTER_FUNCTIONS, build_counter

from gym3x.libenv import CEnv
from gym3x.testing import check_env


@pytest.fixture(scope="module")
def lib_dir(tmp_path_factory):
    return build_counter(tmp_path_factory.mktemp("counter"))


@pytest.fixture
def counter(lib_dir):
    return lambda num=2, **options: CEnv(num, lib_dir, "env", COUNTER_FUNCTIONS, options)


def action(*add):
    return {"add": list(add), "push": [[slot, 0.5] for slot in range(len(add))]}


@pytest.mark.parametrize("num", [1, 3])
def test_keeps_the_rules(counter, num):
    assert check_env(lambda: counter(num)).endings > 0


def test_spaces_are_in_the_librarys_order(counter):
    env = counter(goal=7)
    assert str(env.ob_space) == "Dict(total=D7[], rgb=D256[2,4,3])"
    assert str(env.ac_space) == "Dict(push=R[2], add=D3[])"
    assert env.call_c_func("is_aligned")


def test_each_slot_has_its_own_rows(counter):
    env = counter(goal=2)
    env.act(action(1, 2))
    rew, ob, first = env.observe()
    assert (rew.tolist(), first.tolist()) == ([0.5, 1.5], [False, True])
    assert ob["total"].tolist() == [1, 0]
    assert [np.unique(picture).tolist() for picture in ob["rgb"]] == [[10], [1]]
    assert [info["pushed"].tolist() for info in env.get_info()] == [[0, 0.5], [1, 0.5]]
    assert env.get_endings().slots.tolist() == [1]


def test_an_unobserved_action_is_not_overwritten(counter):
    env = counter()
    env.act(action(1, 2))
    env.act(action(2, 2))
    assert [info["steps"] for info in env.get_info()] == [2, 2]
    assert env.observe()[1]["total"].tolist() == [3, 4]


def test_an_empty_space(counter):
    assert counter(no_info=True).get_info() == [{}, {}]


def test_reused_arrays_follow_the_env_and_outlive_it(lib_dir):
    with CEnv(1, str(lib_dir), reuse_arrays=True) as env:
        total = env.observe()[1]["total"]
        env.act(action(2))
        assert env.observe()[1]["total"] is total
    del env
    gc.collect()
    assert total.tolist() == [2]


@pytest.mark.parametrize(
    ("value", "dtype", "expected"),
    [
        ("naïve ☃", "uint8", list("naïve ☃".encode())),
        ("", "uint8", []),
        (b"a\0b", "uint8", [97, 0, 98]),
        (True, "uint8", [1]),
        (np.bool_(False), "uint8", [0]),
        (-(2**31), "int32", [-(2**31)]),
        (np.int64(7), "int32", [7]),
        (0.25, "float32", [0.25]),
        (np.float32(-np.inf), "float32", [-np.inf]),
        (np.arange(4, dtype=np.int32).reshape(2, 2).T, "int32", [0, 2, 1, 3]),
    ],
)
def test_options_arrive_and_stay(counter, value, dtype, expected):
    env = counter(thing=value)
    gc.collect()
    option = env.call_c_func("get_option", b"thing")
    assert option.dtype == ["uint8", "int32", "float32"].index(dtype) + 1
    data = env._ffi.buffer(option.data, option.count * np.dtype(dtype).itemsize)[:]
    assert np.frombuffer(data, dtype).tolist() == expected


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"thing": None}, TypeError, "'thing' must be a str"),
        ({"thing": np.zeros(2)}, TypeError, "array of float64"),
        ({"thing": 2**31}, ValueError, "'thing' must be from"),
        ({"thing": 1e300}, ValueError, "too large"),
        ({"x" * 128: 1}, ValueError, "over 127 bytes"),
        ({"flaw": 1}, ValueError, "refused to make 2 slots"),
        ({"flaw": 2}, ValueError, "observation 'total'.*from 1 to 4"),
        ({"flaw": 3}, ValueError, "must be a real of float32"),
        ({"flaw": 4}, ValueError, "ndim must be from 0 to 16"),
        ({"flaw": 5}, ValueError, "two tensors"),
        ({"num": 0}, ValueError, "num must be"),
    ],
)
def test_a_failed_start_says_why_and_leaks_nothing(counter, options, error, words):
    gc.collect()
    witness = counter()
    before = witness.call_c_func("count_open")
    with pytest.raises(error, match=words):
        counter(**options)
    assert witness.call_c_func("count_open") == before


def test_the_library_is_closed_once_whether_closed_or_dropped(counter):
    gc.collect()
    witness, closed, dropped = counter(), counter(), counter()
    before = witness.call_c_func("count_open")
    kept_act = closed.act
    closed.close()
    closed.close()
    for call in (lambda: closed.call_c_func("count_open"), lambda: kept_act(action(0, 0))):
        with pytest.raises(RuntimeError, match="closed"):
            call()
    del dropped
    gc.collect()
    assert witness.call_c_func("count_open") == before - 2


def test_bad_declarations(lib_dir):
    with pytest.raises(ValueError, match="not C"):
        CEnv(1, lib_dir, c_func_defs=["int oops(;"])
    with pytest.raises(TypeError, match="list of C declarations"):
        CEnv(1, lib_dir, c_func_defs="int count_open(libenv_env *);")
    env = CEnv(1, lib_dir, c_func_defs=["int absent(libenv_env *);"])
    for name in ("absent", "count_open"):
        with pytest.raises(AttributeError, match=f"'{name}' must be declared"):
            env.call_c_func(name)


@pytest.mark.parametrize(
    ("flag", "words"),
    [("-DVERSION=2", "version 2, not 1"), ("-Dlibenv_act=other_name", "lacks libenv_act")],
)
def test_bad_libraries(tmp_path, flag, words):
    with pytest.raises(FileNotFoundError, match="no libenv library at"):
        CEnv(1, tmp_path)
    with pytest.raises(ValueError, match=words):
        CEnv(1, build_counter(tmp_path, flag))

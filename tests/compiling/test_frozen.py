"""Kernels whose files are the same, and whose machine code must not be."""

import enum
import json
import math
import types
from collections import namedtuple

import numba
import numpy as np
import pytest
from numba.core.registry import cpu_target
from numba.extending import intrinsic, overload, register_jitable
from support.helpers import python

from gym3x.compiling.frozen import Frozen
from gym3x.compiling.jit import helper, inlined

PADDED = np.dtype([("flag", "?"), ("x", "f8")], align=True)


def frozen(function, *arguments):
    cpu_target.target_context.refresh()
    return Frozen(function, tuple(map(numba.typeof, arguments)), cpu_target.typing_context)


def closure(value):
    return lambda: value


def default(value):
    return lambda given=value: given


def as_global(value):
    return eval("lambda: [PRIZE for _ in range(2)]", {"PRIZE": value, "__name__": "toy"})


def in_module(value):
    package, package.rules = types.ModuleType("toy"), types.ModuleType("toy.rules")
    package.rules.PRIZE, package.rules.package, package.unused = value, package, object()
    return lambda: package.rules.package.rules.PRIZE


def overloaded(value):
    def stub():
        pass

    overload(stub)(lambda: lambda: value)
    return closure(stub)


ROUTES = {
    "closure": closure,
    "default": default,
    "global": as_global,
    "module": in_module,
    "tuple": lambda value: closure((0, (value,))),
    "helper": lambda value: closure(inlined(closure(helper(as_global(value))))),
    "jitable": lambda value: closure(register_jitable(closure(value))),
    "intrinsic": lambda value: closure(intrinsic(lambda context: value)),
    "overload": overloaded,
}


def typed(kind):
    def identity(x: kind):
        return x

    return helper(identity)


def values():
    long = np.zeros(5000)
    long[2500] = 1
    return [
        *(None, 0, 1, True, 1.0, 0.0, -0.0, "1", b"1", (1,), np.float32(1), np.int32(1)),
        *(np.zeros(5000), long, np.zeros((2, 2500)), np.zeros(5000, "i8"), np.ones(1, PADDED)),
        *(namedtuple("P", fields)(1, 2) for fields in ("x y", "y x")),
        *(enum.IntEnum("Kind", names) for names in ("A B", "B A")),
        *(math.sin, math.cos, np.sin, np.float32, np.dtype("f4"), KeyError),
        *(inlined(lambda x: x + 1), inlined(lambda x: x - 1), inlined(lambda x: x + 1.0)),
        *(typed(int), typed(float)),
        *(numba.njit(fastmath=fast)(lambda x: x) for fast in (False, True)),
    ]


@pytest.mark.parametrize("route", ROUTES.values(), ids=ROUTES)
def test_the_digest_follows_every_value_by_every_route(route):
    once, again = ([frozen(route(value)) for value in values()] for _ in range(2))
    assert not any(each.unknown for each in once)
    assert len({each.digest for each in once}) == len(once)
    assert [each.digest for each in once] == [each.digest for each in again]


def test_arguments_whose_types_print_alike_differ():
    points = [namedtuple("P", fields)(1, 2) for fields in ("x y", "y x")]
    given = [*points, inlined(closure(1)), inlined(closure(2))]
    assert len({frozen(closure(0), argument).digest for argument in given}) == 4


def test_padding_and_globals_named_like_fields_do_not_count():
    clean, dirty = np.zeros(1, PADDED), np.frombuffer(b"\0" + b"junk..." + bytes(8), PADDED)
    assert frozen(closure(clean)).digest == frozen(closure(dirty)).digest
    assert not frozen(eval("lambda disc: disc.x", {"x": object()})).unknown


SCRIPT = """
import json, os, sys
from typing import NamedTuple
import numba, numpy as np
from numba.extending import register_jitable
from gym3x.compiling.jit import helper, kernel

class Foul(Exception): pass
class Pair(NamedTuple):
    a: int

def variant(prize):
    @numba.njit
    def bonus(x): return x + prize
    @kernel
    def pay(x): return bonus(x)
    return pay

def on_top(inner):
    @kernel
    def pay(x): return 2 * inner(x)
    return pay

@helper
def own(): return PRIZE
@numba.njit
def theirs(): return PRIZE
@register_jitable
def jitable(): return PRIZE

def reading(prize):
    global PRIZE
    PRIZE = prize
    return kernel(lambda: own() + theirs() + jitable())()

def raising():
    @kernel
    def foul(): raise Foul("hands")
    try: foul()
    except Foul: return "caught"

def large():
    table = np.arange(10**6)
    return kernel(lambda index: table[index])(len(sys.argv) + 5)

print(json.dumps(eval(sys.argv[1])))
"""


@pytest.fixture
def run(tmp_path):
    """The value of an expression in that script, and whether anything had to be compiled."""
    (tmp_path / "toy.py").write_text(SCRIPT)

    def run(expression, before=""):
        start = f"import runpy, sys; sys.argv[1:] = [{expression!r}]\n{before}\n"
        done = python(
            start + "runpy.run_path('toy.py', run_name='__main__')",
            cwd=tmp_path,
            GYM3X_CACHE_DIR=str(tmp_path / "cache"),
            timeout=80,  # less than a kernel would wait for its own lock
        )
        return json.loads(done.stdout), "compiling" in done.stderr

    return run


def test_closures_compiled_by_different_processes_run_side_by_side(run, tmp_path):
    assert [run(f"variant({prize})(0)") for prize in (1, 10)] == [(1, True), (10, True)]
    assert run("[variant(prize)(0) for prize in (1, 10, 1)]") == ([1, 10, 1], False)
    assert not any("<" in entry.name for entry in (tmp_path / "cache").iterdir())


@pytest.mark.slow
def test_a_kernel_may_call_its_twin(run):
    for is_cold in (True, False):
        assert run("on_top(on_top(variant(3)))(0)") == (12, is_cold)


@pytest.mark.slow
def test_helpers_follow_a_global_that_has_changed(run):
    assert run("[reading(1), reading(10)]") == ([3, 30], True)
    assert run("[reading(10), reading(1)]") == ([30, 3], False)


@pytest.mark.slow
def test_what_belongs_to_one_process_is_not_taken_from_another(run):
    expression = """[raising(), large(), (first := kernel(lambda pair: pair.a))(Pair(4)),
        numba.typeof(Pair(4)) == first.signatures[0][0]]"""
    assert [run(expression)[0] for _ in range(2)] == [["caught", 7, 4, True]] * 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "hook", ["compiler.CompileResult._rebuild", "codegen.CPUCodegen.magic_tuple"]
)
def test_without_numbas_hooks_kernels_run_uncached(run, tmp_path, hook):
    assert run("variant(7)(0)", f"import numba; del numba.core.{hook}")[0] == 7
    assert not (tmp_path / "cache").exists()


@pytest.mark.slow
def test_a_folder_that_has_no_locks_still_caches(run):
    no_locks = """
import errno, fcntl
def flock(*_): raise OSError(errno.ENOSYS, "Function not implemented")
fcntl.flock = flock
"""
    pytest.importorskip("fcntl")
    assert [run("variant(7)(0)", no_locks) for _ in range(2)] == [(7, True), (7, False)]

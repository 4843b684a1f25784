"""The cache's promises, in real processes, on a toy game that compiles quickly."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.helpers import python

import gym3x

HELPER = "from gym3x.compiling.jit import inlined\n@inlined\ndef bonus(): return {}\n"
RULES = """
from gym3x.compiling.jit import kernel
from toy.helper import bonus
@kernel
def score(goals): return goals + bonus()
"""


@pytest.fixture
def toy(tmp_path):
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy/helper.py").write_text(HELPER.format(1))
    (tmp_path / "toy/rules.py").write_text(RULES)

    def run(cache="cache", **environment):
        done = python(
            "from toy.rules import score; print(score(10))",
            cwd=tmp_path,
            GYM3X_CACHE_DIR=str(tmp_path / cache),
            PYTHONDONTWRITEBYTECODE="1",
            **environment,
        )
        return int(done.stdout), done.stderr.count("compiling toy")

    return run


def test_it_compiles_once_and_again_after_any_change(toy, tmp_path):
    assert [toy(), toy()] == [(11, 1), (11, 0)]
    (tmp_path / "toy/helper.py").write_text(HELPER.format(2))
    assert toy() == (12, 1)
    assert toy(NUMBA_CPU_NAME="generic") == (12, 1)


def test_a_damaged_cache_recompiles_and_heals(toy, tmp_path):
    toy()
    (entry,) = (tmp_path / "cache").glob("*.kernel")
    whole = entry.read_bytes()
    for damaged in (b"", whole[:999] + bytes([whole[999] ^ 1]) + whole[1000:]):
        entry.write_bytes(damaged)
        assert toy() == (11, 1)
    assert toy() == (11, 0)


def test_nothing_needs_to_be_writable(toy, tmp_path):
    assert toy(cache="toy/rules.py/cannot/be/made") == (11, 1)  # this stops even root
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["helper.py", "rules.py", "toy"]


def test_eight_workers_share_one_cold_compile(toy):
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda _: toy(), range(8)))
    assert sorted(results) == [(11, 0)] * 7 + [(11, 1)]


def test_one_line_names_the_game_and_shows_that_work_goes_on(tmp_path):
    (tmp_path / "1644700560.py").write_text(  # as a notebook names a cell
        "import gc, time, numpy as np, gym3x\n"
        "from gym3x.compiling.jit import inlined, kernel\n"
        "from gym3x.compiling.progress import one_line_for\n"
        "say = inlined(lambda number: print(number))\n"
        "@kernel\n"
        "def rules(): say(7)\n"
        "rules()\n"
        "with one_line_for('chess'):\n"
        "    kernel(lambda: 1)(), time.sleep(1.1), kernel(lambda: 2)()\n"
        "gym3x.GrayscaleWrapper(gym3x.make('timing')).observe()\n"
        "assert gc.isenabled()\n"
    )
    script = "import runpy; runpy.run_path('1644700560.py', run_name='__main__')"
    done = python(script, cwd=tmp_path, GYM3X_CACHE_DIR=str(tmp_path))
    line = r"gym3x: compiling {} for this machine; later runs load it from \S+ \.{} \d+ s\n"
    assert re.fullmatch(line.format("rules", "*") + line.format("chess", "+"), done.stderr)
    assert done.stdout == "7\n"


def test_a_second_process_loads_haxball():
    gym3x.make("haxball")
    script = "import gym3x; gym3x.make('haxball', 500, red=3, blue=2, stadium='huge').observe()"
    assert python(script).stderr == ""

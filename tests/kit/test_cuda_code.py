"""Every kernel compiles for a GPU and assembles. No GPU is needed."""

import re

import pytest
from support.kit_games import CARTPOLE, TURF

import gym3x
from gym3x.kit.gpu import devices

pytest.importorskip("numba_cuda")
from gym3x.compiling.gpu.cuda import for_cuda, words_of


@pytest.fixture
def programs(monkeypatch):
    made = {}

    def bind(self, function, arrays, numbers, title):
        made[function.__name__] = program = for_cuda(function, arrays, numbers, title, (7, 5))
        parameters = re.search(r"\.entry \w+\((.*?)\)", program.ptx, re.DOTALL)[1].split(",")
        words = words_of((0, 0, arrays, (0,) * numbers))
        assert [re.search(r"\.[bsu](\d+)", each)[1] for each in parameters] == ["64"] * len(words)

    monkeypatch.setattr("gym3x.kit.gpu.env.open_device", lambda name: devices.Device())
    monkeypatch.setattr(devices.Device, "bind", bind)
    return made


@pytest.mark.parametrize(
    ("name", "options", "kernels"),
    [
        (CARTPOLE, {}, 3),
        (TURF, {}, 3),
        ("support.kit_games:cards", {}, 4),
        ("arena", {"state": True}, 5),
        ("haxball", {}, 3),
    ],
    ids=["cartpole", "turf", "cards", "arena", "haxball"],
)
def test_it_assembles(name, options, kernels, programs):
    gym3x.make(name, device="cuda", **options)
    assert [program.cubin[:4] for program in programs.values()] == [b"\x7fELF"] * kernels
    if name in ("haxball", "arena"):
        # Without a rounding mode, the assembler would be free to fuse what the PTX keeps apart.
        arithmetic = re.findall(
            r"\b(?:fma|mad|mul|add|sub)[.a-z]*\.f\d\d", programs["one_world"].ptx
        )
        assert {"add.rn.f64", "mul.rn.f64"} <= set(arithmetic)
        assert {op.rpartition(".")[0] for op in arithmetic} <= {"add.rn", "mul.rn", "sub.rn"}

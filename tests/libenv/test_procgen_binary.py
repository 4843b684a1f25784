"""Finding the binary. Empty files stand in for it, since nothing here loads it."""

import shutil
import sys
import zipfile

import pytest

from gym3x.libenv.library import library_file
from gym3x.libenv.procgen import make_procgen
from gym3x.libenv.procgen_binary import ProcgenNotFoundError, find_procgen

LIBRARY = f"data/prebuilt/{library_file('env')}"


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    monkeypatch.setenv("GYM3X_CACHE_DIR", str(tmp_path / "cache"))
    path = tmp_path / "procgen-0.10.7-cp310-cp310-any.whl"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("procgen/__init__.py", "raise SystemExit('imported')")
        for name in (LIBRARY, "data/assets/a.png"):
            archive.writestr(f"procgen/{name}", "")
    return path


def only_search(monkeypatch, folder):
    monkeypatch.delenv("GYM3X_PROCGEN", raising=False)
    monkeypatch.delitem(sys.modules, "procgen", raising=False)
    monkeypatch.setattr(sys, "path", [str(folder)])


def test_the_wheel_or_its_folder_is_unpacked_into_the_cache(wheel, monkeypatch):
    for place in (wheel, wheel.parent):
        monkeypatch.setenv("GYM3X_PROCGEN", str(place))
        assert (find_procgen() / LIBRARY).is_file()
        assert list((wheel.parent / "cache").iterdir()) == [find_procgen().parent]


def test_an_unpacked_or_installed_package_is_used_in_place(wheel, monkeypatch):
    site = wheel.parent / "site"
    shutil.unpack_archive(wheel, site, "zip")
    for place in (site, site / "procgen"):
        monkeypatch.setenv("GYM3X_PROCGEN", str(place))
        assert find_procgen() == site / "procgen"
    only_search(monkeypatch, site)
    assert find_procgen() == site / "procgen"
    shutil.rmtree(site / "procgen/data/assets")
    with pytest.raises(ProcgenNotFoundError):
        find_procgen()


def test_a_missing_binary_gives_the_commands(tmp_path, monkeypatch):
    only_search(monkeypatch, tmp_path)
    with pytest.raises(ImportError, match="pip download procgen.* --python-version 3.10"):
        make_procgen("coinrun")


def test_a_wrong_place_or_half_a_wheel_is_named(wheel, monkeypatch):
    monkeypatch.setenv("GYM3X_PROCGEN", str(wheel.parent / "nowhere"))
    with pytest.raises(ProcgenNotFoundError, match="GYM3X_PROCGEN is .*nowhere"):
        find_procgen()
    wheel.write_bytes(wheel.read_bytes()[:100])
    monkeypatch.setenv("GYM3X_PROCGEN", str(wheel))
    with pytest.raises(ProcgenNotFoundError, match="not a whole wheel"):
        find_procgen()

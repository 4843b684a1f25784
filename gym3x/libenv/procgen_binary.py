"""Find OpenAI's Procgen library and pictures, without importing the `procgen` package."""

import functools
import importlib.util
import os
import tempfile
import zipfile
from pathlib import Path

import platformdirs

from gym3x.libenv.library import library_file

LIBRARY_FOLDER, ASSETS_FOLDER = Path("data", "prebuilt"), Path("data", "assets")
_VARIABLE = "GYM3X_PROCGEN"
_VERSION = "0.10.7"
_PNG_START, _PNG_END = b"\x89PNG\r\n\x1a\n", b"IEND"
_HOW_TO_GET_IT = f"""On any Python, fetch OpenAI's wheel and point {_VARIABLE} at it:
    pip download procgen=={_VERSION} --no-deps --only-binary :all: --python-version 3.10 -d procgen-wheel
    export {_VARIABLE}="$PWD/procgen-wheel"
On Python 3.10, this works too:
    pip install procgen=={_VERSION}"""  # noqa: E501


class ProcgenNotFoundError(ModuleNotFoundError):
    """The binary is missing. The message says how to get it."""


def find_procgen() -> Path:
    """The `procgen` package folder: from `GYM3X_PROCGEN` if that is set, else the installed one.

    The variable names the wheel, a folder that holds it, or a folder that it was unpacked into.
    """
    if chosen := os.environ.get(_VARIABLE):
        place = Path(chosen).expanduser().absolute()
        problem = f"{_VARIABLE} is {chosen!r}, which holds no Procgen binary for this platform"
        wheels = [place] if place.is_file() else sorted(place.glob(f"procgen-{_VERSION}-*.whl"))
        if package := _first_complete([place, place / "procgen"]):
            return package
        package = _first_complete([_unpacked(wheel) / "procgen" for wheel in wheels])
    else:
        problem = "Procgen's binary was not found"
        spec = importlib.util.find_spec("procgen")
        folders = spec.submodule_search_locations if spec else None
        package = _first_complete([Path(folder) for folder in folders or ()])
    if package is None:
        raise ProcgenNotFoundError(f"{problem}. {_HOW_TO_GET_IT}", name="procgen")
    return package


@functools.cache
def check_assets(folder: Path, originals: Path) -> None:
    """Raise unless `folder` has a whole PNG file in place of each one in `originals`."""
    for original in originals.rglob("*.png"):
        picture = folder / original.relative_to(originals)
        content = picture.read_bytes() if picture.is_file() else b""
        if not content.startswith(_PNG_START) or _PNG_END not in content:
            raise ValueError(
                f"resource_root must mirror {originals}, but {picture} is missing or not a PNG"
            )


def _first_complete(packages: list[Path]) -> Path | None:
    for package in packages:
        has_library = (package / LIBRARY_FOLDER / library_file("env")).is_file()
        if has_library and any((package / ASSETS_FOLDER).rglob("*.png")):
            return package
    return None


def _unpacked(wheel: Path) -> Path:
    """The wheel's files, in the cache. One rename puts them there, so workers may race."""
    cache = Path(os.environ.get("GYM3X_CACHE_DIR") or platformdirs.user_cache_path("gym3x"))
    folder = cache.absolute() / wheel.stem
    if folder.is_dir():
        return folder
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        try:
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(Path(scratch, "wheel"))
        except zipfile.BadZipFile as error:
            raise ProcgenNotFoundError(
                f"{wheel} is not a whole wheel ({error}). {_HOW_TO_GET_IT}", name="procgen"
            ) from None
        try:
            Path(scratch, "wheel").rename(folder)
        except OSError:
            if not folder.is_dir():
                raise
    return folder

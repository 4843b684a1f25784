"""The page's files, joined into one document that loads nothing else."""

import base64
import functools
import hashlib
import html
import json
import os
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import BinaryIO

from gym3x.viewing.model.history import Picture
from gym3x.viewing.model.show import Show
from gym3x.viewing.page import messages
from gym3x.viewing.recording.numbered import new_file

VERSION = 1
_SCRIPTS = ("dom", "sources", "player", "stage", "timeline", "panels", "input", "main")
_NOTEBOOK_HEIGHT = 720  # pixels


@dataclass(frozen=True)
class Page:
    """A recording as one self-contained web page. At the end of a notebook's cell, it shows."""

    html: str = field(repr=False)
    """The whole document."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it to a new `.html` file."""
        with new_page_file(path) as file:
            file.write(self.html.encode())

    def _repr_html_(self) -> str:
        return framed(srcdoc=self.html, sandbox="allow-scripts allow-downloads")


def new_page_file(path: str | os.PathLike[str]) -> AbstractContextManager[BinaryIO]:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"a page's file must end in .html, but is {os.fspath(path)!r}")
    return new_file(Path(path))


def framed(**attributes: str) -> str:
    """An iframe for a notebook."""
    given = " ".join(f'{name}="{html.escape(value)}"' for name, value in attributes.items())
    return f'<iframe {given} title="gym3x" width="100%" height="{_NOTEBOOK_HEIGHT}"></iframe>'


@functools.cache
def live_page() -> str:
    return _document("null", "connect-src 'self'")


def saved_page(show: Show) -> str:
    """Every moment that the show has kept, for each slot that was seen."""
    pictures: dict[Picture, int] = {}  # each once, since a paused or still game repeats them
    slots: dict[int, tuple[list[messages.Json], dict[int, messages.Json]]] = {}
    tiles = {}
    for moment in show.history.everything():
        tiles[moment.number] = messages.tiles(
            moment, lambda p: pictures.setdefault(p, len(pictures))
        )
        for slot, seen in moment.seen.items():
            rows, details = slots.setdefault(slot, ([], {}))
            rows.append(messages.row(show, moment, slot))
            details[moment.number] = messages.details(seen, show.guide)
    recording = {
        "version": VERSION,
        "about": messages.about(show),
        "slot": show.slot if show.slot in slots else next(iter(slots)),
        "isGrid": show.is_grid,
        "slots": slots,
        "tiles": tiles,
        "pictures": [messages.encoded(picture, is_compact=True) for picture in pictures],
    }
    # With no "<" in it, no text of the user's can end the element that holds it.
    return _document(json.dumps(recording, separators=(",", ":")).replace("<", "\\u003c"))


def _document(recording: str, *allowed: str) -> str:
    style = _read("page.css")
    script = "\n".join(['"use strict";', *(_read(f"{name}.js") for name in _SCRIPTS)])
    rules = "default-src 'none'", f"script-src {_hash(script)}", f"style-src {_hash(style)}"
    parts = {"policy": "; ".join([*rules, *allowed]), "style": style, "script": script}
    return _read("page.html").format(recording=recording, **parts)


def _read(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"

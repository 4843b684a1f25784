"""A show as the JSON that the page reads.

A *row* is one line of the timeline, and a *view* is all of one slot's moment. Numbers that need not
be finite travel as text.
"""

import base64
from collections.abc import Iterator, Sequence
from time import perf_counter
from typing import Any

from gym3x.core.guide import Guide
from gym3x.types import Tree
from gym3x.viewing.displays.keys import BY_BROWSER_CODE
from gym3x.viewing.model.history import Moment, Picture, Seen, as_png, pack
from gym3x.viewing.model.show import LINGER_SECONDS, Show
from gym3x.viewing.model.words import Names, as_map, as_text, brief, largest_first
from gym3x.viewing.planes import planes

Json = dict[str, Any]
_CODES = {name: code for code, name in BY_BROWSER_CODE.items()}
_MOST_PARTS, _MOST_PLANES, _MOST_NUMBERS, _MOST_COLUMNS = 32, 16, 512, 8


def about(show: Show) -> Json:
    guide = show.guide
    return {
        "kind": show.kind,
        "name": guide.name,
        "goal": guide.goal,
        "controls": guide.controls,
        "buttons": [[_CODES[k], k, label] for k, label in guide.buttons.items() if k in _CODES],
        "obNames": guide.ob_names,
        "actionNames": guide.action_names,
        "rewardDelay": guide.reward_delay,
        "pace": show.pace,
        "linger": LINGER_SECONDS,
        "num": show.num,
        "groupSize": show.group_size,
        "canTile": show.can_tile,
    }


def row(show: Show, moment: Moment, slot: int) -> Json:
    seen, guide = moment.seen[slot], show.guide
    line = {
        "id": moment.number,
        "agent": seen.agent,
        "episode": seen.episode,
        "step": seen.step,
        "total": as_text(seen.total),
        "ob": brief(seen.ob, guide.ob_names),
    }
    if seen.reward is not None:
        line |= {"action": brief(seen.action, guide.action_names), "reward": as_text(seen.reward)}
    return line | ({"result": seen.result, "lingers": seen.lingers} if seen.result else {})


def tiles(moment: Moment, encode: Any) -> list[Json]:
    return [
        tile._asdict() | {"picture": tile.picture and encode(tile.picture)} for tile in moment.tiles
    ]


def details(seen: Seen, guide: Guide) -> Json:
    return {
        "ob": _parts(seen.ob, guide.ob_names, guide.kind_names),
        "action": [] if seen.reward is None else _parts(seen.action),
        "notes": [_part(name, value) for name, value in list(seen.notes.items())[:_MOST_PARTS]],
        "info": seen.info,
        "remark": seen.remark,
    }


def encoded(picture: Picture, is_compact: bool = False) -> str:
    return base64.b64encode(pack(picture(), is_compact) if callable(picture) else picture).decode()


def _parts(tree: Tree, named: Names | None = None, kinds: Names | None = None) -> list[Json]:
    return [
        _part(path, value, path in (named or ()), (kinds or {}).get(path, ()))
        for path, value in largest_first(tree)[:_MOST_PARTS]
    ]


def _part(path: str, value: Any, is_named: bool = False, kinds: Sequence[str] = ()) -> Json:
    """A tensor as a map, as pictures, or as columns of numbers: one for each frame of a stack."""
    part = {"path": path, "shape": value.shape, "dtype": value.dtype.name}
    if kinds and (text := as_map(value, kinds)):
        return part | {"map": text}
    if not is_named and (pictures := planes(value)):
        shown = [encoded(as_png(picture)) for picture in pictures[:_MOST_PLANES]]
        span = f"{as_text(value.min())} to {as_text(value.max())}"
        return part | {"pictures": shown, "span": span, "more": len(pictures) - len(shown)}
    is_stack = value.ndim == 2 and len(value) <= _MOST_COLUMNS
    columns = (value if is_stack else value.reshape(1, -1))[:, :_MOST_NUMBERS]
    texts = [list(map(as_text, column)) for column in columns]
    return part | {"columns": texts, "more": value.size - columns.size}


class Feed:
    """What one live page has yet to be told."""

    def __init__(self, show: Show) -> None:
        self._show, self._slot = show, -1
        self._guide: object = None
        self._last_row = -1
        self._sent: set[int] = set()

    def update(self) -> Json:
        show, history, slot = self._show, self._show.history, self._show.slot
        update: Json = {"oldest": history.oldest, "state": self._state(slot)}
        if slot != self._slot or show.guide is not self._guide:
            self._slot, self._guide, self._last_row, self._sent = slot, show.guide, -1, set()
            update["about"] = about(show)  # on which the page forgets its rows
        newest = None if show.kind == "replay" else history.newest(slot)
        moments = history.of_slot(slot, self._last_row)
        self._last_row = moments[-1].number if moments else self._last_row
        self._sent = {number for number in self._sent if number >= update["oldest"]}
        if show.kind == "frames":  # it keeps no moment but the present
            self._sent &= {self._last_row}
        unsent = [newest.number] if newest and newest.number not in self._sent else []
        return update | {
            "rows": [row(show, moment, slot) for moment in moments],
            "newest": newest and newest.number,
            "views": self.views(unsent),
        }

    def views(self, numbers: Sequence[int]) -> list[Json]:
        views = []
        for moment in map(self._show.history.get, numbers):
            if moment and (seen := moment.seen.get(self._slot)):
                self._sent.add(moment.number)
                pictures = {"id": moment.number, "tiles": tiles(moment, encoded)}
                views.append(pictures | details(seen, self._show.guide))
        return views

    def unsent_views(self) -> Iterator[Json]:
        for moment in reversed(self._show.history.of_slot(self._slot)):
            if moment.number not in self._sent:
                yield from self.views([moment.number])

    def _state(self, slot: int) -> Json:
        show = self._show
        episodes = [episode for episode in show.episodes if episode.slot == slot]
        return {
            "slot": slot,
            "isGrid": show.is_grid,
            "isPaused": show.is_paused,
            "isFast": show.is_fast,
            "speed": show.speed,
            "awaitsKey": show.awaits_key,
            "rate": show.rate,
            "idle": perf_counter() - show.visited_at,
            "episodes": [
                {"episode": each.number, "step": each.steps, "total": as_text(each.total)}
                for each in episodes
            ],
        }

"""The window's place in the history, and its keys. The page has its own, in JavaScript."""

from time import perf_counter

from gym3x.viewing.model.history import Moment
from gym3x.viewing.model.show import LINGER_SECONDS, Show

_SETTINGS = {
    "ESCAPE": ("close", 0),
    **dict.fromkeys(("EQUAL", "KP_ADD"), ("speed", 1)),
    **dict.fromkeys(("MINUS", "KP_SUBTRACT"), ("speed", -1)),
}


class Cursor:
    """It follows the newest moment, until a key takes it into the past. A replay is all past."""

    def __init__(self, show: Show) -> None:
        self._show, self._moved_at = show, perf_counter()
        self._past = show.history.of_slot(show.slot)[0] if show.kind == "replay" else None

    @property
    def moment(self) -> Moment | None:
        return self._past or self._show.history.newest(self._show.slot)

    def advance(self) -> None:
        """Play a replay on, round and round."""
        show, past = self._show, self._past
        if past and show.kind == "replay" and not show.is_paused:
            seconds = LINGER_SECONDS if past.seen[show.slot].result else show.step_seconds
            if perf_counter() - self._moved_at >= seconds:
                later = show.history.of_slot(show.slot, past.number)
                self._past = (later or show.history.of_slot(show.slot))[0]
                self._moved_at = max(self._moved_at + seconds, perf_counter() - seconds)

    def press(self, key: str) -> None:
        show = self._show
        if key in _SETTINGS:
            show.obey(*_SETTINGS[key])
        elif key == "P":
            show.obey("pause", not show.is_paused)
            self._follow()
        elif show.kind == "play" and not show.is_paused:
            return  # the rest are the game's
        elif key in ("LEFT", "RIGHT", "S", "LEFT_BRACKET", "RIGHT_BRACKET"):
            self._move(is_back=key.startswith("LEFT"), to_ending=key.endswith("BRACKET"))
        elif show.kind == "watch":
            self._choose(key)

    def _choose(self, key: str) -> None:
        show = self._show
        strides = {"UP": -1, "DOWN": 1, "PAGE_UP": -show.group_size, "PAGE_DOWN": show.group_size}
        if key in strides:
            show.obey("choose", show.slot + strides[key])
        elif key == "G":
            show.obey("grid", not show.is_grid)
        elif key == "F":
            show.obey("fast", not show.is_fast)
        else:
            return
        self._follow()

    def _follow(self) -> None:
        self._past = self._past if self._show.kind == "replay" else None

    def _move(self, is_back: bool, to_ending: bool) -> None:
        show, here = self._show, self.moment
        show.obey("pause", True)
        if here is None:
            return
        moments = show.history.of_slot(show.slot)
        ahead = [
            m for m in moments if m.number != here.number and (m.number < here.number) == is_back
        ]
        ahead = [moment for moment in ahead if moment.seen[show.slot].result or not to_ending]
        if ahead:
            self._past = ahead[-1 if is_back else 0]
        elif not (is_back or to_ending):
            self._follow()
            show.obey("step")

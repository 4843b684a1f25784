"""Play an env from the keyboard."""

import dataclasses
import functools
from collections import deque
from collections.abc import Callable, Collection, Sequence
from time import perf_counter, sleep
from typing import Any

from gym3x import types_np
from gym3x.core.asking import pace_of
from gym3x.core.env import Env
from gym3x.core.foreign import as_env
from gym3x.core.guide import Guide
from gym3x.types import Tree
from gym3x.types_np import Array
from gym3x.viewing.camera import Camera
from gym3x.viewing.default_keys import default_action, with_default_keys
from gym3x.viewing.displays.opening import open_display
from gym3x.viewing.model.film import Film
from gym3x.viewing.model.show import Show
from gym3x.viewing.model.tally import count
from gym3x.viewing.model.words import describe_info, guide_for
from gym3x.viewing.page.document import Page, framed, saved_page
from gym3x.viewing.viewer import checked_tps

KeysToAct = Callable[[Sequence[str]], Tree]
_FRAME_SECONDS = 1 / 60
_MOST_CATCH_UP = 4  # steps in one frame
_REPEAT_SECONDS = 0.25  # where a tap is one cell, a key must be held this long to repeat
_VIEWERS_KEYS = {"P", "O", "F2", "ESCAPE", "MINUS", "EQUAL", "KP_ADD", "KP_SUBTRACT"}
_ARROWS = dict.fromkeys(("LEFT", "RIGHT", "UP", "DOWN", "SPACE"), "")


class Interactive:
    """Lets a person drive an env with `num == 1`. Call `run`.

    A subclass may use `_env`, and override `_update`, `_get_image`, `_format_info`, `_draw_step`.

    Args:
        keys_to_act: from a list of key names to a batch of one action, or None. The default is the
            env's own, through `callmethod`; for an env with none, digits choose and arrows push.
        synchronous: step only on a fresh key press that gives an action. Otherwise held keys
            drive `tps` steps a second, and None plays zeros.
        ob_key, info_key, width, height, tps, display, port: as for `ViewerWrapper`.
    """

    summary_seconds = 3.0
    """How long the end of an episode stays on screen."""

    def __init__(
        self,
        env: Any,
        keys_to_act: KeysToAct | None = None,
        synchronous: bool = False,
        ob_key: str | None = None,
        info_key: str | None = None,
        width: int = 768,
        height: int = 768,
        tps: float | None = None,
        display: str = "auto",
        port: int = 0,
    ) -> None:
        self._env, self._played = env, as_env(env)
        if env.num != 1:
            raise ValueError(f"Interactive needs an env with num == 1, not {env.num}")
        own_keys, guide = keys_of(self._played, 0)
        if keys_to_act:  # which the env's words do not describe
            guide = dataclasses.replace(guide, controls="", buttons=_ARROWS | dict(guide.buttons))
        self._keys_to_act, self._is_synchronous = keys_to_act or own_keys, synchronous
        self._camera = Camera(self._played, ob_key, info_key)
        pace = checked_tps(pace_of(self._played) if tps is None else tps)
        self._show = Show("play", guide, pace)
        self._film = Film(self._played, self._camera, self._show)
        self._show.history.present = self._film.look(with_info=True)
        # Only now, since a subclass's hooks may need what its constructor has yet to set.
        self._film.take_pictures = lambda slots: [self._get_image()]
        self._film.read_infos = lambda slots: [self._format_info()]
        self._display = open_display(display, self._show, width, height, port)
        self.url = self._display.url
        """The page's address, or None for a window."""
        self._taps: deque[Collection[str]] = deque(maxlen=_MOST_CATCH_UP)  # none is lost
        self._held_seconds: dict[str, float] = {}
        self._owed_seconds = self._summary_left = 0.0
        self._steps_given, self._is_stale = 0, True

    def run(self) -> None:
        """Play from a first key until Escape. Time stands still while no browser looks on."""
        display, show, then = self._display, self._show, perf_counter()
        show.awaits_key = True
        try:
            while display.is_open:
                clicked, pressed = display.poll()
                dt, then = perf_counter() - then, perf_counter()
                show.note_visit(self._film.tally.acts)
                if not display.is_watched:
                    show.awaits_key = True
                elif show.awaits_key and (show.is_paused or set(clicked) - _VIEWERS_KEYS):
                    show.awaits_key = False
                    display.refresh()
                if not show.awaits_key:
                    self._is_stale |= bool(clicked)  # a subclass's key may change the env
                    self._update(dt, set(clicked), pressed)
                if display.is_open:
                    self._draw_step()
                sleep(max(0.0, then + _FRAME_SECONDS - perf_counter()))
        finally:
            display.close()

    def _update(
        self, dt: float, keys_clicked: Collection[str], keys_pressed: Collection[str]
    ) -> None:
        """Take the steps that `dt` more seconds, and these keys, call for."""
        show, ages = self._show, self._held_seconds
        self._held_seconds = {
            k: 0 if k in keys_clicked else ages.get(k, 0) + dt for k in keys_pressed
        }
        if self._steps_given < show.steps_asked:
            self._steps_given, self._summary_left = self._steps_given + 1, 0.0
            self._step({*keys_pressed} - {"S", "RIGHT"})  # which asked for the step
        elif show.is_paused:
            self._taps.clear()
        elif self._summary_left > 0:
            self._summary_left -= dt
        elif self._is_synchronous:
            if keys_clicked and (action := self._keys_to_act(sorted(keys_clicked))) is not None:
                self._act(action)
        else:
            if keys_clicked:
                self._taps.append(keys_clicked)
            self._owed_seconds = min(self._owed_seconds + dt, _MOST_CATCH_UP * show.step_seconds)
            while self._owed_seconds >= 0.999 * show.step_seconds:
                self._owed_seconds -= show.step_seconds
                self._step(self._take_keys())

    def _take_keys(self) -> set[str]:
        """Those that count for the next step."""
        if not self._show.guide.moves_by_cells:
            keys = set(self._held_seconds).union(*self._taps)
            self._taps.clear()
            return keys
        if self._taps:
            return set(self._taps.popleft())
        return {key for key, seconds in self._held_seconds.items() if seconds >= _REPEAT_SECONDS}

    def _step(self, keys: Collection[str]) -> None:
        action = self._keys_to_act(sorted(keys))
        self._act(types_np.nearest_zeros(self._played.ac_space, (1,)) if action is None else action)

    def _act(self, action: Tree) -> None:
        present = self._show.history.present
        before = self._film.look() if self._is_stale or present is None else present
        self._played.act(action)
        rew, _, first = self._played.observe()
        count(self._film.tally.counts, rew, first)
        self._film.keep(before, action, {}, None)
        self._is_stale = True
        if first[0]:
            self._owed_seconds, self._summary_left = 0.0, self.summary_seconds
            self._taps.clear()
            self._display.refresh()

    def _get_image(self) -> Array | None:
        return self._camera.pictures([0])[0]

    def _format_info(self) -> str:
        return describe_info(self._played.get_info()[0])

    def _draw_step(self) -> None:
        if self._is_stale and self._summary_left <= 0:
            self._show.history.present, self._is_stale = self._film.look(with_info=True), False
            self._display.refresh()

    def _repr_html_(self) -> str:
        if self.url and self._display.is_open:
            return framed(src=self.url)
        return Page(saved_page(self._show))._repr_html_()


def keys_of(env: Env, slot: int) -> tuple[KeysToAct, Guide]:
    """How keys drive one slot, by the env's own `keys_to_act` if it has one; and its guide."""

    def own(keys: Sequence[str]) -> Tree:
        return env.callmethod("keys_to_act", [keys] * env.num)[slot]

    guide = guide_for(env, slot)
    try:
        own([])
    except AttributeError as error:
        if error.name != "keys_to_act":
            raise
        by_default = functools.partial(default_action, env.ac_space)
        return by_default, with_default_keys(guide, env.ac_space)
    return own, dataclasses.replace(guide, buttons=guide.buttons or _ARROWS)

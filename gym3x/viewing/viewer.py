"""Watch an env while any loop drives it."""

import math
import sys
from time import perf_counter, sleep
from typing import Any, NoReturn

import numpy as np

from gym3x.core.asking import pace_of
from gym3x.core.checkpoints import Progress
from gym3x.core.endings import Endings
from gym3x.core.env import Step
from gym3x.core.options import finite_number, one_of, whole_number
from gym3x.core.stateful import StatefulWrapper
from gym3x.core.to_host import ToHostWrapper, to_host
from gym3x.types import Tree
from gym3x.types_np import Array
from gym3x.viewing.camera import Camera, count_tiles
from gym3x.viewing.displays.display import Display
from gym3x.viewing.displays.opening import open_display
from gym3x.viewing.model.film import Film
from gym3x.viewing.model.show import DEFAULT_GRID, LINGER_SECONDS, Show
from gym3x.viewing.model.tally import count
from gym3x.viewing.model.words import guide_for
from gym3x.viewing.page.document import Page, framed, saved_page

_POLL_SECONDS = 0.02
_BRIEFEST_STEP = 1 / 120  # at a quicker pace, only some steps are kept
# Then: the least seconds between two that are kept, and the most of the loop's time they may take.
_QUICK_SAMPLING, _FAST_SAMPLING = (1 / 60, 0.5), (0.1, 0.01)


class ViewerWrapper(StatefulWrapper):
    """Shows each step of one slot, or of a grid, and holds the loop to `tps` steps a second.

    It keeps the last steps that were watched, to go back over. Once the viewer is closed, or while
    no browser shows its page, the loop runs at full speed.

    Args:
        env_index: the slot to show.
        ob_key: the observation's key for the picture.
        info_key: the info's key for it. With neither key, it is the observation if that is a
            colour picture, or else from `env.render`.
        width, height: of a window.
        tps: the default is the env's own pace, or 15.
        display: "window", "browser", or "auto" for a window where one can open. "none" shows
            nothing and never waits, but keeps the steps for `page`.
        grid: start with this many slots, or worlds, side by side. True is 16.
        fast: start in fast mode, which never waits and keeps a step only now and then.
        port: for the browser. 0 is any free one.
    """

    keeps_additions = works_on_gpu = True

    def __init__(
        self,
        env: Any,
        env_index: int = 0,
        ob_key: str | None = None,
        info_key: str | None = None,
        width: int = 768,
        height: int = 768,
        tps: float | None = None,
        display: str = "auto",
        grid: bool | int = False,
        fast: bool = False,
        port: int = 0,
    ) -> None:
        super().__init__(env)
        if self.on_gpu:
            self._inner = ToHostWrapper(env)
            print("gym3x: the viewer copies every step from the GPU to the host", file=sys.stderr)
        inner, slot = self._inner, whole_number("env_index", env_index, 0, self.num - 1)
        kinds = "auto", "window", "browser", "none"
        self._is_unseen = one_of("display", display, kinds) == "none"
        self._camera = camera = Camera(inner, ob_key, info_key)
        tiles, pace = count_tiles(grid), checked_tps(pace_of(inner) if tps is None else tps)
        self._show = show = Show("watch", guide_for(inner, slot), pace, self.num, self.group_size)
        show.slot, show.is_fast, show.can_tile = slot, fast, camera.can_tile
        show.obey("grid", tiles > 1)
        self._film = Film(
            inner, camera, show, tiles if tiles > 1 else DEFAULT_GRID, self._is_unseen
        )
        self._counts = self._film.tally.counts
        show.history.present = present = self._film.look(with_info=True)
        self._lacks_picture = info_key is not None and present.tiles[0].picture is None
        self._display = (
            Display(show) if self._is_unseen else open_display(display, show, width, height, port)
        )
        self.url = self._display.url
        """The page's address, or None for a window."""
        self._notes: dict[str, Any] = {}
        self._next_look = self._next_sample = self._stepped_at = 0.0
        self._steps_given = 0

    @property
    def is_open(self) -> bool:
        return self._display.is_open

    @property
    def is_watched(self) -> bool:
        """Whether the window is open, or a browser shows the page."""
        return self._display.is_watched

    def wait_until_watched(self, timeout: float | None = None) -> bool:
        """Wait for a browser to show the page, for at most `timeout` seconds. Says if one does."""
        limit = math.inf if timeout is None else perf_counter() + finite_number("timeout", timeout)
        while self.is_open and self.url and not self.is_watched and perf_counter() < limit:
            self._display.poll()
            self._show.note_visit(self._film.tally.acts)
            sleep(_POLL_SECONDS)
        self._next_look = 0.0
        return self.is_watched

    def annotate(self, **numbers: Any) -> None:
        """Show these beside the next action, such as `value=` and `probabilities=` of the policy.

        An array or tensor with a row for each slot is shown by slot, and anything else for all.
        """
        self._notes.update(numbers)

    def page(self) -> Page:
        """The steps that are kept, as one page to `save` or to show in a notebook."""
        return Page(saved_page(self._show))

    def observe(self) -> Step:
        return self.env.observe() if self.on_gpu else super().observe()

    def get_endings(self) -> Endings:
        return self.env.get_endings() if self.on_gpu else super().get_endings()

    def act(self, ac: Tree) -> None:
        if perf_counter() >= self._next_look:
            self._act_on_show(ac)
        elif self.waiting is None:  # `_step_inner`, without the cost of a call
            self._unseen = None
            self._inner.act(ac)
            rew, _, first = self._unseen = self._inner.observe()
            count(self._counts, rew, first)
        else:
            count(self._counts, *self._step_inner(ac)[::2])
        if self._notes:
            self._notes = {}

    def _act_on_show(self, ac: Tree) -> None:
        show, film, started = self._show, self._film, perf_counter()
        is_sampled = (show.is_fast or show.step_seconds < _BRIEFEST_STEP) and not show.is_paused
        is_due = not is_sampled or started >= self._next_sample or not film.is_aimed
        before = film.look() if self._is_unseen or (self._display.holds_loop and is_due) else None
        looking = perf_counter() - started
        count(self._counts, *self._step_inner(ac)[::2])
        if self._lacks_picture:  # a wrong key must fail now, not when somebody first looks
            self._lacks_picture = self._camera.pictures([show.slot])[0] is None
        if before:
            stepped = perf_counter()
            ac = to_host(ac) if self.on_gpu else ac
            if film.keep(before, ac, self._notes, self.waiting) and not is_sampled:
                self._stepped_at += LINGER_SECONDS
            self._display.refresh()
            seconds, share = _FAST_SAMPLING if show.is_fast else _QUICK_SAMPLING
            self._next_sample = started + max(seconds, (looking + perf_counter() - stepped) / share)
        if not self._is_unseen:
            self._wait_for_turn()

    def _wait_for_turn(self) -> None:
        """Follow the display's commands, until the next step is due."""
        show, display = self._show, self._display
        while True:
            display.poll()
            show.note_visit(self._film.tally.acts)
            if not display.holds_loop:
                show.is_paused = False
                break
            if not self._film.is_aimed:
                show.history.present = self._film.look(with_info=True)
                display.refresh()
            if show.is_fast and not show.is_paused:
                break
            due, now = self._stepped_at + show.step_seconds, perf_counter()
            is_asked = self._steps_given < show.steps_asked
            if is_asked or (now >= due and not show.is_paused):
                self._steps_given += is_asked
                self._stepped_at = due if 0 <= now - due < show.step_seconds else now
                self._next_look = 0.0
                return
            sleep(_POLL_SECONDS if show.is_paused else min(due - now, _POLL_SECONDS))
        self._next_look = perf_counter() + _POLL_SECONDS if display.is_open else math.inf

    def _begin_anew(self, slots: Array) -> None:
        self._film.tally.begin_anew(slots)

    def get_progress(self) -> Progress:
        return {}

    def set_progress(self, progress: Progress) -> None:
        self._begin_anew(np.arange(self.num))

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"{self!r} has a display, so it cannot be copied; copy its env instead")

    def close(self) -> None:
        self._display.close()
        super().close()

    def _repr_html_(self) -> str:
        return framed(src=self.url) if self.url and self.is_open else self.page()._repr_html_()


def checked_tps(tps: float) -> float:
    return finite_number("tps", tps, 1e-3)

"""Play an env from the keyboard."""

import functools
from collections.abc import Callable, Collection, Sequence
from time import perf_counter, sleep
from typing import Any

from gym3x import types_np
from gym3x.core.env import Env
from gym3x.core.foreign import as_env
from gym3x.types import Tree
from gym3x.types_np import Array
from gym3x.viewing.camera import Camera
from gym3x.viewing.default_keys import default_action
from gym3x.viewing.displays.display import open_display
from gym3x.viewing.stage import FRAME_SECONDS, Stage, checked_tps, describe_info

KeysToAct = Callable[[Sequence[str]], Tree]
_KEYS = "P pause   S step, when paused   -/+ speed   O overlay   F2 screenshot   Esc quit"
_MOST_CATCH_UP = 4  # steps in one frame


class Interactive:
    """Lets a person drive an env with `num == 1`. Call `run`.

    A subclass may use `_env`, and override `_update`, `_get_image`, `_format_info`, `_draw_step`.

    Args:
        keys_to_act: from a list of key names to a batch of one action, or None. The default is the
            env's own, through `callmethod`; for an env with none, digits choose and arrows push.
        synchronous: step only on a fresh key press that gives an action. Otherwise held keys
            drive `tps` steps a second, and None plays zeros.
        ob_key, info_key, display, port: as for `ViewerWrapper`.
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
        tps: float = 15,
        display: str = "auto",
        port: int = 0,
    ) -> None:
        self._env, self._played = env, as_env(env)
        if env.num != 1:
            raise ValueError(f"Interactive needs an env with num == 1, not {env.num}")
        self._keys_to_act = keys_to_act or keys_of(self._played, 0)
        self._is_synchronous = synchronous
        self._camera = Camera(self._played, ob_key, info_key)
        picture, tps = self._camera.picture(0), checked_tps(tps)
        self._stage = Stage(open_display(display, width, height, port), tps, _KEYS)
        self.url = self._stage.display.url
        """The page's address, or None for a window."""
        self._last_action: Tree = None
        self._tapped: set[str] = set()  # so that a tap between two steps is not lost
        self._owed_seconds = self._summary_left = 0.0
        self._stage.show(picture, "")

    def run(self) -> None:
        """Play until Escape, or the window closes. Time stands still while no browser looks on."""
        display, then = self._stage.display, perf_counter()
        try:
            while display.is_open:
                clicked, pressed = display.poll()
                dt, then = perf_counter() - then, perf_counter()
                if display.is_watched:
                    self._update(dt, set(clicked), pressed)
                    if display.is_ready:
                        self._draw_step()
                sleep(max(0.0, then + FRAME_SECONDS - perf_counter()))
        finally:
            display.close()

    def _update(
        self, dt: float, keys_clicked: Collection[str], keys_pressed: Collection[str]
    ) -> None:
        """Take the steps that `dt` more seconds, and these keys, call for."""
        stage = self._stage
        for key in keys_clicked:
            stage.press(key)
        if self._summary_left > 0:
            self._summary_left -= dt
        elif stage.is_paused:
            if "S" in keys_clicked:
                self._step({*keys_pressed} - {"S"})
        elif self._is_synchronous:
            if keys_clicked and (action := self._keys_to_act(sorted(keys_clicked))) is not None:
                self._act(action)
        else:
            self._tapped.update(keys_clicked)
            self._owed_seconds = min(self._owed_seconds + dt, _MOST_CATCH_UP * stage.step_seconds)
            while self._owed_seconds >= 0.999 * stage.step_seconds:
                self._owed_seconds -= stage.step_seconds
                self._step({*keys_pressed, *self._tapped})
                self._tapped.clear()

    def _step(self, keys: Collection[str]) -> None:
        action = self._keys_to_act(sorted(keys))
        self._act(types_np.nearest_zeros(self._played.ac_space, (1,)) if action is None else action)

    def _act(self, action: Tree) -> None:
        self._played.act(action)
        self._last_action = action
        rew, _, first = self._played.observe()
        self._stage.tally.add(float(rew[0]), bool(first[0]))
        if first[0]:
            self._owed_seconds, self._summary_left = 0.0, self.summary_seconds

    def _get_image(self) -> Array | None:
        return self._camera.picture(0, ac=self._last_action)

    def _format_info(self) -> str:
        return describe_info(self._played.get_info()[0])

    def _draw_step(self) -> None:
        stage = self._stage
        if self._summary_left > 0 and stage.tally.last_episode:
            total, steps = stage.tally.last_episode
            stage.show(None, self._format_info(), banner=f"Return {total:.4g} in {steps:,} steps")
        else:
            stage.show(self._get_image(), self._format_info())

    def _repr_html_(self) -> str | None:
        return self._stage.as_html()


def keys_of(env: Env, slot: int) -> KeysToAct:
    """How keys drive one slot of `env`: by its own `keys_to_act`, if it has one."""

    def own(keys: Sequence[str]) -> Tree:
        return env.callmethod("keys_to_act", [keys] * env.num)[slot]

    try:
        own([])
    except AttributeError as error:
        if error.name != "keys_to_act":
            raise
        return functools.partial(default_action, env.ac_space)
    return own

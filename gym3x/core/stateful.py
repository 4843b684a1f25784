"""The base of the wrappers that follow every step."""

from typing import Any

from numpy.typing import ArrayLike

from gym3x.core.env import Step
from gym3x.core.infos import Columns, Infos, overlaid, with_columns
from gym3x.core.shortcuts import shortcut_of
from gym3x.core.wrapper import Wrapper
from gym3x.types import Tree
from gym3x.types_np import Array


class StatefulWrapper(Wrapper):
    """Define `after_step` and `clear_slots`: state moves once an act, however often it is observed.

    `act` therefore waits for the inner env's step.
    """

    keeps_additions = True
    _unseen: Step | None = None  # the inner env's step, until it is handed out

    def after_step(self, rew: Array, ob: Tree, first: Array) -> None:
        """Take in the inner env's step, copying what you keep. `clear_slots` comes next."""

    def peek(self) -> Step:
        """The inner env's present step, to read but not to edit or keep."""
        if self._unseen is None:
            self._unseen = self._inner.observe()
        return self._unseen

    def observe(self) -> Step:
        step, self._unseen = self._unseen, None
        return step or self._inner.observe()

    def act(self, ac: Tree) -> None:
        step = self._step_inner(ac)
        self.after_step(*step)
        if len(ended := step[2].nonzero()[0]):
            self.clear_slots(ended)

    def _step_inner(self, ac: Tree) -> Step:
        """Act, and keep the result for `observe`."""
        self._inner.act(ac)
        self._has_acted = True
        self._unseen = step = self._inner.observe()
        return step

    def _added_info(self) -> Columns:
        """This wrapper's own entries, which win over the inner env's."""
        return {}

    def get_info(self) -> Infos:
        return with_columns(self._inner.get_info(), self._added_info())

    @shortcut_of(get_info)
    def _info_columns(self) -> Columns:
        return overlaid(self._inner.get_info_columns(), self._added_info())

    def callmethod(self, method: str, *args: Any, **kwargs: Any) -> Any:
        self._unseen = None
        return super().callmethod(method, *args, **kwargs)

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        self._unseen = None
        super().restart(slots, seed)

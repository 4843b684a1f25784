"""The base of the wrappers that follow every step."""

from typing import Any

from numpy.typing import ArrayLike

from gym3x import types_np
from gym3x.core.checkpoints import Piece
from gym3x.core.env import Step
from gym3x.core.wrapper import Wrapper
from gym3x.types import Tree
from gym3x.types_np import Array


class StatefulWrapper(Wrapper):
    """Define `after_step` and `clear_slots`: state moves once an act, however often it is observed.

    `act` therefore waits for the inner env's step.
    """

    keeps_additions = gives_arrays_away = True
    not_saved: tuple[str, ...] = ("_unseen",)
    _unseen: Step | None = None  # the inner env's step, until it is handed out

    def after_step(self, rew: Array, ob: Tree, first: Array) -> None:
        """Take in the inner env's step, copying what you keep. `clear_slots` comes next.

        Any slots in `self.waiting` did not step. They show reward 0 and no `first`, and are
        cleared.
        """

    def peek(self) -> Step:
        """The inner env's present step, to read but not to edit or keep."""
        if self._unseen is None:
            self._unseen = self._as_shown(self._inner.observe())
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
        self._unseen = None
        self._inner.act(ac)
        self._unseen = step = self._inner.observe()
        if self.waiting is not None:
            self._unseen = self._as_shown(step)
        return step

    def _as_shown(self, step: Step) -> Step:
        """Waiting slots show `first` again once the act is over."""
        if self.waiting is None:
            return step
        return *step[:2], types_np.with_rows(step[2], self._inner_slots(self.waiting), True)

    # Each of these may change what the inner env shows.

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        self._unseen = None
        super().restart(slots, seed)

    def _call_inside(self, method: str, *args: Any, **kwargs: Any) -> Any:
        self._unseen = None
        return super()._call_inside(method, *args, **kwargs)

    def _act_except(self, ac: Tree, waiting: Array) -> None:
        if len(waiting) == self.num:
            self._unseen = None
        super()._act_except(ac, waiting)

    def _load(self, pieces: list[Piece], commit: bool) -> None:
        self._unseen = None
        super()._load(pieces, commit)

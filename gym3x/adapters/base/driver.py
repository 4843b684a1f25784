"""The classic reset and step, on top of observe and act. Every outgoing adapter drives one.

`Driver` shows a new episode on the step that ends the old one, as the env does. `HoldingDriver`
shows the final observation instead, and holds the new episode back for a reset or the next step.
"""

import inspect
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym3x import types_np
from gym3x.adapters.base.fillers import FillerActions, with_rows
from gym3x.core.actions import action_checker
from gym3x.core.endings import Endings
from gym3x.core.env import HOW_TO_RESTART, Env, chosen_slots
from gym3x.core.foreign import as_env
from gym3x.core.infos import (
    Columns,
    Infos,
    as_infos,
    columns_at,
    mask_of,
    overlaid,
    select,
    with_columns,
)
from gym3x.core.options import whole_number
from gym3x.core.wrapper import Wrapper
from gym3x.types import Tree
from gym3x.types_np import Array

TIME_LIMIT_KEY = "TimeLimit.truncated"
STAND_IN_KEY = "final_ob_is_stand_in"
NO_SLOTS = np.zeros(0, np.int64)
# These never read an observation that they have handed out. Anybody else's env might.
_GIVES_ARRAYS_AWAY = (
    "gym3x.games.",
    "gym3x.wrappers.",
    "gym3x.selfplay.",
    "gym3x.runners.pool.env",
)


class CannotRestartError(NotImplementedError, ValueError):
    """Both a missing ability and an unfit argument, so that either `except` catches it."""


@dataclass(slots=True)
class Transition:
    """What one step led to."""

    rew: Array
    ob: Tree
    endings: Endings

    def done(self) -> Array:
        return mask_of(self.endings.slots, len(self.rew))

    def terminated(self) -> Array:
        return mask_of(self.endings.slots[~self.endings.truncated], len(self.rew))

    def truncated(self) -> Array:
        return mask_of(self.endings.slots[self.endings.truncated], len(self.rew))


class Driver:
    """Resets and steps `env` for the adapter called `owner`, which its errors name."""

    def __init__(self, env: Any, owner: str) -> None:
        self.env, self._owner = as_env(env), owner
        self.check_action = action_checker(self.env.ac_space, self.env.num)
        self._no_endings = Endings.none(self.env.ob_space)
        self._unseen = np.arange(self.env.num)  # slots whose episode the caller has not been shown
        self._next_seed: int | None = None

    def require_restart(self, why: str) -> None:
        if not self.env.can_restart:
            raise CannotRestartError(
                f"{self.env!r} cannot restart, but {self._owner} {why}. {HOW_TO_RESTART}"
            )

    def require_one_slot(self, instead: str) -> None:
        if self.env.num != 1:
            raise ValueError(
                f"{self._owner} needs an env with num == 1, but {self.env!r} has {self.env.num} "
                f"slots; for a batch, use {instead}"
            )

    def seed_next_reset(self, seed: int | None) -> None:
        """For the interfaces that seed in a call of its own."""
        self._next_seed = self._checked_seed(seed)

    def reset(self, seed: int | None = None, slots: ArrayLike | None = None) -> Tree:
        """Bring these slots, or all, to the start of an episode. Returns every slot's observation.

        Without a seed, an episode that has begun but was never shown is handed over as it is.
        """
        env = self.env
        seed = self._next_seed if seed is None else self._checked_seed(seed)
        chosen = chosen_slots(env, slots)
        _, ob, first = env.observe()
        unseen = np.zeros(env.num, bool)
        unseen[self._unseen] = True
        is_ready = first & unseen if env.can_restart else first
        stale = chosen[~is_ready[chosen]] if seed is None else chosen
        if len(stale):
            self.require_restart("was asked to reset it in the middle of an episode")
            env.restart(stale, seed)
            ob = env.observe()[1]
        unseen[chosen] = False
        self._unseen, self._next_seed = np.flatnonzero(unseen), None
        return ob

    def act(self, ac: Tree) -> None:
        self.env.act(self.check_action(ac))
        self._unseen = NO_SLOTS

    def transition(self) -> Transition:
        """The result of the last `act`."""
        rew, ob, first = self.env.observe()
        endings = self.env.get_endings() if np.count_nonzero(first) else self._no_endings
        return Transition(rew, ob, endings)

    def step(self, ac: Tree) -> Transition:
        self.act(ac)
        return self.transition()

    def reset_columns(self) -> Columns:
        """The infos after a reset, without those that still describe the episode before."""
        has_ended = mask_of(self.env.get_endings().slots, self.env.num)
        return select(self.env.get_info_columns(), ~has_ended)

    def reset_infos(self) -> Infos:
        return as_infos(self.reset_columns(), self.env.num)

    def step_columns(self, endings: Endings) -> Columns:
        """The infos after a step, which say where the final observation is only a stand-in."""
        columns = self.env.get_info_columns()
        return overlaid(columns, _stand_ins(endings)) if endings else columns

    def step_infos(self, endings: Endings) -> Infos:
        infos = list(self.env.get_info())
        return with_columns(infos, _stand_ins(endings)) if endings else infos

    def done_infos(self, endings: Endings) -> Infos:
        """`step_infos` for a format with one `done`: endings say whether a time limit was why."""
        infos = self.step_infos(endings)
        for slot, truncated in zip(endings.slots.tolist(), endings.truncated.tolist()):
            infos[slot] = {**infos[slot], TIME_LIMIT_KEY: truncated}
        return infos

    def _checked_seed(self, seed: int | None) -> int | None:
        if seed is None:
            return None
        self.require_restart("was asked to seed it; seed the env when you make it")
        return whole_number("seed", seed)


class HoldingDriver(Driver):
    """A driver whose ended slots wait, showing their final observations.

    An env cannot hold one slot still. So if the batch steps on, waiting slots play a filler action
    and are then restarted, and that step shows their new episode with reward 0 and no ending.
    """

    def __init__(self, env: Any, owner: str) -> None:
        super().__init__(env, owner)
        self.waiting = NO_SLOTS
        """The slots that have ended and not yet been shown a new episode."""
        self._final_ob: Tree = None
        self._fillers = FillerActions(self.env)
        self._may_edit = _gives_arrays_away(self.env)

    def reset(self, seed: int | None = None, slots: ArrayLike | None = None) -> Tree:
        ob = super().reset(seed, slots)
        if not (len(self._unseen) and len(self.waiting)):
            self.waiting = NO_SLOTS
            return ob
        left = np.isin(self.waiting, self._unseen)
        return self._hold(ob, self.waiting[left], types_np.take(self._final_ob, left))

    def act(self, ac: Tree) -> None:
        if not len(self.waiting):
            super().act(ac)
            return
        self.env.act(self._fillers.put(self.check_action(ac), self.waiting))
        self.env.restart(self.waiting)
        self.waiting = self._unseen = NO_SLOTS

    def transition(self) -> Transition:
        transition = super().transition()
        if endings := transition.endings:
            transition.ob = self._hold(transition.ob, endings.slots, endings.final_ob)
        return transition

    def _hold(self, ob: Tree, slots: Array, final_ob: Tree) -> Tree:
        self.waiting = self._unseen = slots
        self._final_ob = final_ob
        if not self._may_edit:
            return with_rows(ob, slots, final_ob)
        types_np.put(ob, slots, final_ob)
        return ob


def _gives_arrays_away(env: Env) -> bool:
    if not (type(env).__module__.startswith(_GIVES_ARRAYS_AWAY) and inspect.ismethod(env.observe)):
        return False
    return not isinstance(env, Wrapper) or _gives_arrays_away(env.env)


def _stand_ins(endings: Endings) -> Columns:
    slots = endings.slots[~endings.known]
    return columns_at(slots, **{STAND_IN_KEY: [True] * len(slots)})


def warn_of_options(options: Any) -> None:
    """Envs take their options when they are made, so a reset has no use for any."""
    if options:
        warnings.warn(f"a gym3x env takes no reset options; ignoring {options!r}", stacklevel=3)

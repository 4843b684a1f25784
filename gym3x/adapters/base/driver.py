"""The classic reset and step, on top of observe and act. Every outgoing adapter drives one.

`Driver` shows a new episode on the step that ends the old one, as the env does. `HoldingDriver`
shows the final observation instead, and holds the new episode back for a reset or the next step.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym3x import types_np
from gym3x.core.actions import action_checker
from gym3x.core.bookkeeping import still_covers, without_asking_for_infos
from gym3x.core.endings import Endings
from gym3x.core.env import HOW_TO_RESTART
from gym3x.core.foreign import as_env
from gym3x.core.infos import (
    Columns,
    InfoRows,
    Infos,
    as_infos,
    columns_at,
    overlaid,
    placed,
    select,
)
from gym3x.core.options import whole_number
from gym3x.core.seeding import is_seed_list
from gym3x.core.slots import NO_SLOTS, chosen_slots, mask_of
from gym3x.core.wrapper import layers
from gym3x.types import Tree
from gym3x.types_np import Array

TIME_LIMIT_KEY = "TimeLimit.truncated"
STAND_IN_KEY = "final_ob_is_stand_in"
Seed = int | Sequence[int | None] | None
"""One for the batch, or a list with one for each slot or each world."""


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

    def __init__(self, env: Any, owner: str, reads_infos: bool = True) -> None:
        self.env, self._owner, self._reads_infos = as_env(env), owner, reads_infos
        self.check_action = action_checker(self.env.ac_space, self.env.num)
        self._no_endings = Endings.none(self.env.ob_space)
        self._unseen = np.arange(self.env.num)  # slots whose episode the caller has not been shown
        self._next_seed: Any = None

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

    def seed_next_reset(self, seed: Seed) -> None:
        """For the interfaces that seed in a call of its own."""
        self._next_seed = self._checked_seed(seed)

    def reset(self, seed: Seed = None, slots: ArrayLike | None = None) -> Tree:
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
        is_unseeded = np.equal(np.array(seed, object), None)  # type: ignore[call-overload]
        is_ready = is_ready.reshape(-1, env.group_size) & is_unseeded.reshape(-1, 1)
        if len(stale := chosen[~is_ready.ravel()[chosen]]):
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
        if not np.count_nonzero(first):
            return Transition(rew, ob, self._no_endings)
        if self._reads_infos:
            return Transition(rew, ob, self.env.get_endings())
        with without_asking_for_infos():
            return Transition(rew, ob, self.env.get_endings())

    def step(self, ac: Tree) -> Transition:
        self.act(ac)
        return self.transition()

    def step_only(self, ac: Tree, slots: ArrayLike | None) -> Transition:
        """A step for the libraries that reset each ended slot themselves, and may leave some out.

        The slots left out must show `first`, and wait. Ended slots show their final observations.
        """
        env = self.env
        is_playing = mask_of(chosen_slots(env, slots), env.num)
        if len(ended := self._unseen[is_playing[self._unseen]]):
            raise RuntimeError(f"the slots {ended} need a reset before {self._owner} can step them")
        if is_playing.all():
            env.act(self.check_action(ac))
        else:
            env.act_except(self.check_action(ac), ~is_playing)
        transition = self.transition()
        if endings := transition.endings:
            self._unseen = np.union1d(self._unseen, endings.slots)
            transition.ob = types_np.with_rows(transition.ob, endings.slots, endings.final_ob)
        return transition

    def first_columns(self, endings: Endings | None = None) -> Columns:
        """The infos of the episodes now in play, with nothing of those that have just ended."""
        endings = self.env.get_endings() if endings is None else endings
        return self._columns_with(endings.first_info, endings.slots)

    def step_columns(self, endings: Endings) -> Columns:
        """The infos of the episodes that took the step, with nothing of those that follow."""
        return self._columns_with(final_infos(endings), endings.slots)

    def first_infos(self) -> Infos:
        return as_infos(self.first_columns(), self.env.num)

    def step_infos(self, endings: Endings) -> Infos:
        return as_infos(self.step_columns(endings), self.env.num)

    def done_infos(self, endings: Endings) -> Infos:
        """`step_infos` for a format with one `done`: endings say whether a time limit was why."""
        infos = self.step_infos(endings)
        for slot, truncated in zip(endings.slots.tolist(), endings.truncated.tolist()):
            infos[slot][TIME_LIMIT_KEY] = truncated
        return infos

    def _columns_with(self, infos: InfoRows, slots: Array) -> Columns:
        """The env's infos, but for these slots, which have `infos` instead."""
        columns = self.env.get_info_columns()
        if not len(slots):
            return columns
        own = placed(infos.columns, slots)
        hidden = {key for key, column in own.items() if len(column.slots) == len(slots)}
        others = {key: column for key, column in columns.items() if key not in hidden}
        rest = select(others, ~mask_of(slots, self.env.num))
        return overlaid(
            {k: rest.get(k, c) for k, c in columns.items() if k in rest or k in hidden}, own
        )

    def _checked_seed(self, seed: Any) -> Any:
        """None, a number, or a list with one a world. A world takes its first slot's."""
        if seed is None:
            return None
        if not is_seed_list(seed):
            self.require_restart("was asked to seed it; seed the env when you make it")
            return whole_number("seed", seed)
        num, worlds = self.env.num, self.env.num // self.env.group_size
        if len(seed) not in (num, worlds):
            raise ValueError(f"seed must be one number or {num}, not {len(seed)}")
        return [self._checked_seed(own) for own in seed[:: len(seed) // worlds]]


class HoldingDriver(Driver):
    """A driver whose ended slots show their final observations until a reset or the next step.

    They sit that step out, and it shows their new episode with reward 0 and no ending.
    """

    def __init__(self, env: Any, owner: str, reads_infos: bool = True) -> None:
        super().__init__(env, owner, reads_infos)
        self.waiting = NO_SLOTS
        """The slots that have ended and not yet been shown a new episode."""
        self._final_ob: Tree = None
        self._may_edit = all(
            still_covers(layer, "gives_arrays_away", "observe", "act") and layer.gives_arrays_away
            for layer in map(as_env, layers(self.env))
        )

    def reset(self, seed: Seed = None, slots: ArrayLike | None = None) -> Tree:
        ob = super().reset(seed, slots)
        if not (len(self._unseen) and len(self.waiting)):
            self.waiting = NO_SLOTS
            return ob
        left = np.isin(self.waiting, self._unseen)
        return self._hold(ob, self.waiting[left], types_np.take(self._final_ob, left))

    def act(self, ac: Tree) -> None:
        self.env._act_except(self.check_action(ac), self.waiting)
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
            return types_np.with_rows(ob, slots, final_ob)
        types_np.put(ob, slots, final_ob)
        return ob


def final_infos(endings: Endings) -> InfoRows:
    """The ended episodes' own, which also say where the final observation is only a stand-in."""
    rows = np.flatnonzero(~endings.known)
    return endings.final_info.adding(columns_at(rows, **{STAND_IN_KEY: [True] * len(rows)}))


def warn_of_options(options: Any) -> None:
    """Envs take their options when they are made, so a reset has no use for any."""
    if options:
        warnings.warn(f"a gym3x env takes no reset options; ignoring {options!r}", stacklevel=3)

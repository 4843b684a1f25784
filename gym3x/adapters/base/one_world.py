"""The base of the adapters that bring in one world of several agents."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym3x import types_np
from gym3x.adapters.base.outside_env import OutsideEnv, as_rewards, own_infos, same_for_all
from gym3x.adapters.base.padding import common_space, crop_action, pad
from gym3x.adapters.base.values import from_gym_values, stack_rows, to_gym_rows
from gym3x.core.actions import choice_count
from gym3x.core.endings import Endings
from gym3x.core.options import whole_number
from gym3x.core.slots import chosen_slots
from gym3x.types import DictType, Integer, TensorType, Tree, ValType
from gym3x.types_np import nearest_zeros


@dataclass
class AgentView:
    """What the outside env gave one agent. None stands for what it did not give."""

    ob: Any
    state: Any
    mask: Any
    info: dict[str, Any]
    rew: float = 0.0
    alive: bool = True
    truncated: bool = False
    """Whether this step cut the agent off by a time limit."""


class OneWorldEnv(OutsideEnv):
    """One slot an agent. Observations are dicts of `ob`, `alive`, and perhaps the other extras.

    Agents whose spaces differ are padded to one, and `action_mask` rules out the choices that an
    agent lacks. A subclass gives `_reset_world` and `_step_world`.
    """

    waits_natively = True
    not_saved: tuple[str, ...] = ("_ac_spaces", "_common", "_padded", "_readers", "_writers")

    def __init__(
        self,
        world: Any,
        spaces: dict[str, list[ValType]],
        ac_spaces: list[ValType],
        start: list[AgentView],
        teams: Sequence[int] | None,
    ) -> None:
        """`spaces` has each agent's space under "ob", and under "state" if there is one."""
        self._ac_spaces = ac_spaces
        self._common = {key: common_space(own, key) for key, own in spaces.items()}
        self._padded = {key for key, own in spaces.items() if len(set(own)) > 1}
        self._readers = {key: [*map(from_gym_values, own)] for key, own in spaces.items()}
        self._writers = [*map(to_gym_rows, ac_spaces)]
        ac_space = common_space(ac_spaces, "action")
        parts = {**self._common, "alive": TensorType(Integer("bool"), ())}
        has_masks = len(set(ac_spaces)) > 1 or any(view.mask is not None for view in start)
        self._mask_size = choice_count(ac_space) if has_masks else None
        if self._mask_size:
            parts["action_mask"] = TensorType(Integer("bool"), (self._mask_size,))
        super().__init__(world, DictType(parts), ac_space, len(ac_spaces))
        self.group_size = self.num
        if teams is not None:
            if len(teams) != self.num:
                raise ValueError(f"teams must have an entry for each of {self.num} agents: {teams}")
            self.teams = tuple(whole_number("a team", team) for team in teams)
        self._show_start(start)

    def _reset_world(self, seed: int | None) -> list[AgentView]:
        raise NotImplementedError

    def _step_world(self, actions: list[Any]) -> tuple[list[AgentView], bool]:
        """The views after one step, and whether the episode is over."""
        raise NotImplementedError

    def act(self, ac: Tree) -> None:
        ac = self._check_action(ac)
        if self.waiting is not None:
            self._show_restart(self.waiting, self._ob, self._infos)
            return
        actions = [
            write(stack_rows(space, [crop_action(space, types_np.take(ac, agent))]))[0]
            for agent, (space, write) in enumerate(zip(self._ac_spaces, self._writers))
        ]
        views, is_over = self._step_world(actions)
        ob, infos, endings = self._pack(views), [view.info for view in views], self._no_endings
        rew = as_rewards([view.rew for view in views])
        if is_over:
            final = ob, [view.truncated for view in views], True, np.nan, own_infos(infos)
            start = self._reset_world(None)
            ob, infos = self._pack(start), [view.info for view in start]
            endings = Endings.of(range(self.num), *final, own_infos(infos))
        self._show_step(rew, ob, infos, endings)

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        if len(chosen_slots(self, slots)):
            self._show_start(self._reset_world(seed))

    def _call_inside(self, method: str, *args: Any, **kwargs: Any) -> list[Any]:
        """Call the world's method once. Every slot gets its result."""
        one_args, one_kwargs = same_for_all(method, args, kwargs)
        return [getattr(self._outside, method)(*one_args, **one_kwargs)] * self.num

    def close(self) -> None:
        if hasattr(self._outside, "close"):
            self._outside.close()

    def _show_start(self, views: list[AgentView]) -> None:
        self._show_restart(np.arange(self.num), self._pack(views), [view.info for view in views])

    def _pack(self, views: list[AgentView]) -> Tree:
        rows = [self._row(agent, view) for agent, view in enumerate(views)]
        return self._own(stack_rows(self.ob_space, rows), self.num)

    def _row(self, agent: int, view: AgentView) -> Tree:
        row: dict[str, Any] = {"alive": view.alive}
        for key, space in self._common.items():
            if (value := getattr(view, key)) is None:
                row[key] = nearest_zeros(space, ())
            else:
                value = self._readers[key][agent](value)
                row[key] = pad(space, value) if key in self._padded else value
        if self._mask_size:
            mask = np.zeros(self._mask_size, bool)
            mask[: choice_count(self._ac_spaces[agent])] = True
            if view.mask is not None:
                mask[: len(view.mask)] &= np.asarray(view.mask, bool)
            row["action_mask"] = mask
        return row

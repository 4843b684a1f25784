"""One world as a PettingZoo parallel env."""

import itertools
import secrets
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from gym3x import types_np
from gym3x.adapters.base import attributes
from gym3x.adapters.base.agent_extras import split_extras
from gym3x.adapters.base.driver import TIME_LIMIT_KEY, HoldingDriver
from gym3x.adapters.base.pictures import checked_render_mode, first_picture, render_metadata
from gym3x.adapters.base.values import from_gym_actions, stack_rows, to_gym_rows
from gym3x.adapters.gymnasium_spaces import to_gym_space
from gym3x.core.actions import choice_count, idle_actions
from gym3x.core.wrapper import unwrap
from gym3x.system.extras import needs_extra
from gym3x.types import Tree
from gym3x.types_np import Array, nearest_zeros

with needs_extra("pettingzoo"):
    from pettingzoo import ParallelEnv

ByAgent = dict[Any, Any]


class ToPettingZooEnv(ParallelEnv):  # type: ignore[misc]
    """An env of one world, as a `ParallelEnv` with one agent a slot.

    With an `action_mask`, observations are dicts of `observation` and `action_mask`. A `state` is
    served by `state()`. As with PettingZoo's own envs, a copy made before the first reset plays
    other episodes than its original, unless that reset has a seed.

    Args:
        env: an env with `num == group_size`.
        render_mode: "rgb_array" or None.
        agent_names: the default is the env's own `agent_names`, or "agent_0", "agent_1", ...
        agents_leave: whether an agent leaves when it is no longer `alive`. PettingZoo cannot pay it
            after that, so by default it stays, unless the env never pays such agents.
    """

    def __init__(
        self,
        env: Any,
        render_mode: str | None = None,
        agent_names: Sequence[Any] | None = None,
        agents_leave: bool | None = None,
    ) -> None:
        self.env = env
        self._driver = HoldingDriver(env, "ToPettingZooEnv")
        inner = self._driver.env
        if inner.num != inner.group_size:
            raise ValueError(
                f"ToPettingZooEnv needs one world, so num must be group_size={inner.group_size}, "
                f"but {inner!r} has {inner.num} slots"
            )
        if agent_names is None:
            agent_names = attributes.agent_names(inner)
        self.possible_agents = names = list(agent_names)
        if not len(names) == len(set(names)) == inner.num:
            raise ValueError(f"agent_names must be {inner.num} different names, not {names}")
        self.agents: list[Any] = []
        self.metadata = {**render_metadata(inner), "name": type(unwrap(env)).__name__}
        self.render_mode = checked_render_mode(render_mode)

        main, extras = split_extras(inner.ob_space)
        # PettingZoo's tools sample with an `action_mask`, which works only for a single choice.
        self._mask_key = "action_mask" if choice_count(inner.ac_space) else "flat_action_mask"
        self.observation_spaces = {
            n: _observation_space(main, extras, self._mask_key) for n in names
        }
        self.action_spaces = {name: to_gym_space(inner.ac_space) for name in names}
        self._state_rows = None
        if "state" in extras:
            self.state_space = to_gym_space(extras["state"])
            self._state_rows = to_gym_rows(extras["state"])
        self._rows, self._read_action = to_gym_rows(main), from_gym_actions(inner.ac_space)
        self._zero = nearest_zeros(inner.ac_space, ())
        if agents_leave is None:
            agents_leave = not attributes.innermost_attribute(inner, "pays_agents_that_are_out")
        self._agents_leave = agents_leave
        self._playing, self._has_left = np.zeros((2, inner.num), bool)
        self._ob = inner.observe()[1]
        self._was_reset = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        """SuperSuit copies a new env and never seeds the copies, so they would all play alike."""
        self.__dict__.update(state)
        if not self._was_reset and self._driver.env.can_restart:
            self._driver.seed_next_reset(secrets.randbits(31))

    def observation_space(self, agent: Any) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: Any) -> Any:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        self._ob = self._driver.reset(seed)
        self._has_left[:], self._was_reset = False, True
        self._set_playing(playing := self._alive())
        infos = self._driver.first_infos()
        return self._by_agent(self._observations(), playing), self._by_agent(infos, playing)

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        transition = self._driver.step(self._batch(actions))
        self._ob = transition.ob
        infos = self._driver.step_infos(transition.endings)
        alive = self._alive()
        if (alive & self._has_left).any():
            raise RuntimeError(
                "an agent came back to life, which PettingZoo forbids; pass agents_leave=False"
            )
        shown = self._playing | alive
        done = transition.done() | ~alive
        timed_out_alone = np.array([info.get(TIME_LIMIT_KEY, False) for info in infos], bool)
        truncated = np.where(alive, transition.truncated(), timed_out_alone)
        self._has_left |= shown & done
        self._set_playing(~done)
        return (
            self._by_agent(self._observations(), shown),
            self._by_agent(transition.rew.tolist(), shown),
            self._by_agent((done & ~truncated).tolist(), shown),
            self._by_agent(truncated.tolist(), shown),
            self._by_agent(infos, shown),
        )

    def state(self) -> Any:
        if self._state_rows is None:
            raise NotImplementedError(f'the observations of {self.env!r} carry no "state"')
        return self._state_rows(types_np.copy(self._ob["state"]))[0]

    def render(self) -> Array | None:
        return first_picture(self._driver.env, self.render_mode)

    def close(self) -> None:
        self._driver.env.close()

    def _batch(self, actions: ByAgent) -> Tree:
        if not self.agents:
            raise ResetNeeded("no agent is playing: call reset before step")
        if missing := [name for name in self.agents if name not in actions]:
            raise ValueError(f"actions must cover every live agent, but lack {missing}")
        if unknown := [name for name in actions if name not in self.action_spaces]:
            raise ValueError(f"actions name {unknown}, but the agents are {self.possible_agents}")
        rows = [
            self._read_action(actions[name]) if is_playing else self._zero
            for name, is_playing in zip(self.possible_agents, self._playing)
        ]
        batch = self._driver.check_action(stack_rows(self._driver.env.ac_space, rows))
        if not len(absent := np.flatnonzero(~self._playing)):
            return batch
        idle = idle_actions(self._driver.env.ac_space, self._ob, absent)
        return types_np.with_rows(batch, absent, idle)

    def _alive(self) -> Array:
        alive = split_extras(self._ob)[1].get("alive") if self._agents_leave else None
        return np.ones_like(self._playing) if alive is None else alive.reshape(-1).astype(bool)

    def _set_playing(self, playing: Array) -> None:
        self._playing = playing
        self.agents = list(self._by_agent(self.possible_agents, playing))

    def _observations(self) -> list[Any]:
        main, extras = split_extras(self._ob)
        rows = self._rows(types_np.copy(main))
        if "action_mask" not in extras:
            return rows
        masks = extras["action_mask"].astype(np.int8)
        return [{"observation": row, self._mask_key: mask} for row, mask in zip(rows, masks)]

    def _by_agent(self, values: Sequence[Any], chosen: Array) -> ByAgent:
        return dict(itertools.compress(zip(self.possible_agents, values), chosen))


def _observation_space(main: Any, extras: dict[str, Any], mask_key: str) -> Any:
    if "action_mask" not in extras:
        return to_gym_space(main)
    mask = spaces.Box(0, 1, extras["action_mask"].shape, np.int8)
    return spaces.Dict([("observation", to_gym_space(main)), (mask_key, mask)])

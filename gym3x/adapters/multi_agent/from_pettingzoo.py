"""A PettingZoo parallel env as a gym3x env."""

from collections.abc import Sequence
from typing import Any

from gym3x.adapters.base.driver import TIME_LIMIT_KEY
from gym3x.adapters.base.one_world import AgentView, OneWorldEnv
from gym3x.adapters.gymnasium_spaces import from_gym_space
from gym3x.core.actions import choice_count
from gym3x.core.frames import as_picture
from gym3x.core.options import whole_number
from gym3x.types import DictType
from gym3x.types_np import Array


class FromPettingZooEnv(OneWorldEnv):
    """A `ParallelEnv` as one world, with a slot for each of its `possible_agents`.

    Observations are dicts of `ob` and `alive`, with `state` and `action_mask` if the env has them.
    An agent that is absent sees zeros, earns nothing, and its actions are dropped. One that a time
    limit takes out has `info["TimeLimit.truncated"]`. The episode ends when no agent is left.

    Args:
        parallel_env: what a PettingZoo module's `parallel_env()` returns.
        seed: seeds the first episode.
        teams: each agent's team. By default they share one.
    """

    agent_names: list[Any]
    pays_agents_that_are_out = False
    not_saved = ("parallel_env",)

    def __init__(
        self, parallel_env: Any, seed: int | None = None, teams: Sequence[int] | None = None
    ) -> None:
        if hasattr(parallel_env, "agent_iter") or not hasattr(parallel_env, "possible_agents"):
            raise TypeError(
                f"expected a PettingZoo ParallelEnv, as from parallel_env(), not {parallel_env!r}"
            )
        self.parallel_env = parallel_env
        self.agent_names = names = list(parallel_env.possible_agents)
        ac_spaces = [from_gym_space(parallel_env.action_space(name)) for name in names]
        ob_spaces = [from_gym_space(parallel_env.observation_space(name)) for name in names]
        self._mask_in_ob = all(map(choice_count, ac_spaces)) and all(
            isinstance(space, DictType) and "action_mask" in space for space in ob_spaces
        )
        spaces = {"ob": [*map(_without_mask, ob_spaces)] if self._mask_in_ob else ob_spaces}
        self._has_state = hasattr(parallel_env, "state_space")
        start = self._reset_world(seed)
        if self._has_state:
            spaces["state"] = [from_gym_space(parallel_env.state_space)] * len(names)
        super().__init__(parallel_env, spaces, ac_spaces, start, teams)

    def render(self, slot: int = 0) -> Array:
        whole_number("slot", slot, 0, self.num - 1)
        if getattr(self.parallel_env, "render_mode", None) != "rgb_array":
            raise NotImplementedError('make the PettingZoo env with render_mode="rgb_array"')
        return as_picture(self.parallel_env.render(), "the frame")

    def _reset_world(self, seed: int | None) -> list[AgentView]:
        seed = None if seed is None else whole_number("seed", seed)
        return self._views(*self.parallel_env.reset(seed=seed))

    def _step_world(self, actions: list[Any]) -> tuple[list[AgentView], bool]:
        env = self.parallel_env
        present = set(env.agents)
        obs, rews, terminated, truncated, infos = env.step(
            {name: action for name, action in zip(self.agent_names, actions) if name in present}
        )
        views, is_over = self._views(obs, infos), not env.agents
        for name, view in zip(self.agent_names, views):
            view.rew = rews.get(name, 0.0)
            view.truncated = name in present and truncated.get(name) and not terminated.get(name)
            if view.truncated:
                view.info = {**view.info, TIME_LIMIT_KEY: True}
                view.alive = is_over  # it would have played on, which a bootstrap needs to see
        return views, is_over

    def _views(self, obs: dict[Any, Any], infos: dict[Any, Any]) -> list[AgentView]:
        state, present, views = self._state(), set(self.parallel_env.agents), []
        for name in self.agent_names:
            ob, info = obs.get(name), infos.get(name, {})
            mask = info.get("action_mask")
            if self._mask_in_ob and ob is not None:
                ob, mask = _without_mask(ob), ob["action_mask"]
            views.append(AgentView(ob, state, mask, info, alive=name in present))
        return views

    def _state(self) -> Any:
        try:
            return self.parallel_env.state() if self._has_state else None
        except NotImplementedError:
            self._has_state = False
            return None


def _without_mask(ob: Any) -> Any:
    """An observation, or its space, without its mask, and unwrapped if one part is left."""
    rest = {key: part for key, part in ob.items() if key != "action_mask"}
    return next(iter(rest.values())) if len(rest) == 1 else type(ob)(rest)

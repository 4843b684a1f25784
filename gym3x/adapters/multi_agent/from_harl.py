"""An env in HARL's six-tuple style as a gym3x env."""

import secrets
from collections.abc import Sequence
from typing import Any

import numpy as np

from gym3x.adapters.base.one_world import AgentView, OneWorldEnv
from gym3x.adapters.gymnasium_spaces import from_gym_space
from gym3x.core.frames import as_picture
from gym3x.core.options import whole_number
from gym3x.types import Real, TensorType, ValType
from gym3x.types_np import Array

_SPACES = ("observation_space", "share_observation_space", "action_space")


class FromHarlEnv(OneWorldEnv):
    """One game written for HARL, as one world with a slot for each agent.

    Observations are dicts of `ob`, `state` and `alive`, with `action_mask` if the game gives
    available actions. The episode ends when every agent is done; `bad_transition` truncates it.

    Args:
        harl_env: has a list of each kind of space, `reset() -> (obs, share_obs, available)` and
            `step(actions) -> (obs, share_obs, rewards, dones, infos, available)`.
        seed: goes to its `seed` method before the first episode.
        teams: each agent's team. By default they share one.
    """

    state_is_sided = True  # a HARL game gives each agent its own
    not_saved = ("harl_env",)

    def __init__(
        self, harl_env: Any, seed: int | None = None, teams: Sequence[int] | None = None
    ) -> None:
        def has_spaces() -> bool:
            return all(hasattr(harl_env, name) for name in _SPACES)

        is_one_game = not hasattr(harl_env, "num_envs")
        if is_one_game and hasattr(harl_env, "seed") and not (seed is None and has_spaces()):
            # SMACv2 builds its game, and so its spaces, only when it is seeded.
            harl_env.seed(secrets.randbits(31) if seed is None else whole_number("seed", seed))
            seed = None
        if not (is_one_game and has_spaces()):
            raise TypeError(f"expected one HARL game, with {', '.join(_SPACES)}, not {harl_env!r}")
        self.harl_env = harl_env
        obs, states, actions = ([*map(_read_space, getattr(harl_env, name))] for name in _SPACES)
        self._agents = len(actions)
        start = self._reset_world(seed)
        super().__init__(harl_env, {"ob": obs, "state": states}, actions, start, teams)

    def render(self, slot: int = 0) -> Array:
        whole_number("slot", slot, 0, self.num - 1)
        try:
            frame = self.harl_env.render(mode="rgb_array")
        except (AttributeError, TypeError) as error:
            raise NotImplementedError(f'{self.harl_env!r} has no render("rgb_array")') from error
        if frame is None:
            raise NotImplementedError(f"{self.harl_env!r} rendered no picture")
        return as_picture(frame, "the frame")

    def _reset_world(self, seed: int | None) -> list[AgentView]:
        if seed is not None:
            self.harl_env.seed(whole_number("seed", seed))
        obs, states, available = self.harl_env.reset()
        self._was_alive = [True] * self._agents
        return self._views(obs, states, available, [{}] * self._agents)

    def _step_world(self, actions: list[Any]) -> tuple[list[AgentView], bool]:
        rows = [np.atleast_1d(action) for action in actions]  # a choice travels as a row of one
        is_even = len({row.shape for row in rows}) == 1
        obs, states, rews, dones, infos, available = self.harl_env.step(
            np.stack(rows) if is_even else rows
        )
        rews = np.broadcast_to(np.ravel(rews), self._agents)
        dones = np.broadcast_to(np.ravel(dones).astype(bool), self._agents)
        is_over = bool(dones.all())
        is_cut = is_over and any(info.get("bad_transition") for info in infos)
        views = self._views(obs, states, available, infos)
        for view, rew, done, was_alive in zip(views, rews, dones, self._was_alive):
            view.rew, view.truncated = rew, is_cut and was_alive
            view.alive = view.truncated or not done
        self._was_alive = (~dones).tolist()
        return views, is_over

    def _views(self, obs: Any, states: Any, available: Any, infos: Any) -> list[AgentView]:
        masks = [None] * self._agents if available is None else available
        return [AgentView(*parts) for parts in zip(obs, states, masks, infos, strict=True)]


def _read_space(space: Any) -> ValType:
    """A gym space, or a shape as a list, in which any inner lists only describe its parts."""
    if isinstance(space, (list, tuple)):
        return TensorType(Real(), tuple(space[:1] if isinstance(space[-1], list) else space))
    return from_gym_space(space)

"""A batch of worlds as HARL's ShareVecEnv."""

from typing import Any

import numpy as np
from gymnasium import spaces

from gym3x.adapters.base.agent_extras import split_extras
from gym3x.adapters.base.driver import Driver
from gym3x.adapters.base.flat_actions import FlatActions, flat_box
from gym3x.adapters.base.pictures import checked_render_mode, pictures
from gym3x.adapters.gymnasium_spaces import from_zero, to_box
from gym3x.core.endings import Endings
from gym3x.core.infos import Columns, as_infos, columns_at, overlaid
from gym3x.pictures.tiling import tile_images
from gym3x.system.buffers import OutputArrays
from gym3x.types import TensorType, Tree, ValType, leaves
from gym3x.types_np import Array


class ToShareVecEnv:
    """HARL's vector interface: `num_envs` games, one a world, of `n_agents` agents each.

    The shared observation is the env's `state`, or else all the agents' observations joined on
    their first axis. Available actions come from `action_mask`, and an agent that is not `alive`
    is done. Dict and scalar observations become float32 vectors.

    >>> from gym3x.testing import IdentityEnv
    >>> obs, share_obs, available = ToShareVecEnv(IdentityEnv(num=4)).reset()
    >>> obs.shape, available.shape
    ((4, 1, 1), (4, 1, 2))
    """

    def __init__(self, env: Any) -> None:
        self.env = env
        self._driver = Driver(env, "ToShareVecEnv")
        inner = self._driver.env
        self.n_agents = agents = inner.group_size
        self.num_envs = inner.num // agents
        self._actions = FlatActions(inner.ac_space, inner.num, "HARL")
        flat = self._actions.gym_space
        self._choices = int(flat.n) if isinstance(flat, spaces.Discrete) else None
        main, extras = split_extras(inner.ob_space)
        box = _box(main)
        if "state" in extras:
            shared = _box(extras["state"])
        else:
            low, high = np.concatenate([box.low] * agents), np.concatenate([box.high] * agents)
            shared = spaces.Box(low, high, dtype=box.dtype)
        self.observation_space, self.share_observation_space = [box] * agents, [shared] * agents
        self.action_space = [flat] * agents
        self._joined_obs = OutputArrays((0, agents, *shared.shape), shared.dtype)

    def seed(self, seed: int | None = None) -> None:
        """Seed the next `reset`."""
        self._driver.seed_next_reset(seed)

    def reset(self) -> tuple[Array, Array, Array]:
        """Observations, shared observations and available actions, each (games, agents, ...)."""
        return self._by_game(self._driver.reset())

    def reset_task(self) -> Array:
        """Call the env's own `reset_task`, if it has one, and restart. Returns the observations."""
        env = self._driver.env
        self._driver.require_restart("needs that for reset_task")
        try:
            env.callmethod("reset_task")
        except AttributeError as error:
            if "reset_task" not in str(error):
                raise
        env.restart()
        return self.reset()[0]

    def step_async(self, actions: Any) -> None:
        self._driver.act(self._actions.read(actions, (self.num_envs, self.n_agents)))

    def step_wait(self) -> tuple[Array, ...]:
        transition = self._driver.transition()
        obs, share_obs, available = self._by_game(transition.ob)
        dones = transition.done()
        if (alive := split_extras(transition.ob)[1].get("alive")) is not None:
            dones |= ~alive.reshape(-1).astype(bool)
        columns = self._driver.step_columns(transition.endings)
        if transition.endings:
            columns = overlaid(columns, self._describe_endings(transition.endings))
        # An array, as from HARL's ShareDummyVecEnv: a list a game would busy the garbage collector.
        infos = np.fromiter(as_infos(columns, len(dones)), object, len(dones))
        rewards = transition.rew.reshape(self.num_envs, self.n_agents, 1).copy()
        return obs, share_obs, rewards, self._grouped(dones), self._grouped(infos), available

    def step(self, actions: Any) -> tuple[Array, ...]:
        self.step_async(actions)
        return self.step_wait()

    def get_images(self) -> list[Array]:
        """One picture a game."""
        return pictures(self._driver.env, every=self.n_agents)

    def render(self, mode: str = "rgb_array") -> Array:
        """Every game's picture, tiled."""
        checked_render_mode(mode)
        return tile_images(self.get_images())

    def close(self) -> None:
        self._driver.env.close()

    def _by_game(self, ob: Tree) -> tuple[Array, Array, Array]:
        main, extras = split_extras(ob)
        obs = self._grouped(_array(main))
        games = len(obs)
        if "state" in extras:
            share_obs = self._grouped(_array(extras["state"]))
        else:
            share_obs = self._joined_obs.rows(games)
            share_obs[...] = obs.reshape(games, 1, -1, *obs.shape[3:])
        if self._choices is None:
            available = np.full(games, None)
        elif "action_mask" in extras:
            available = self._grouped(extras["action_mask"].astype(np.float32))
        else:
            available = np.ones((games, self.n_agents, self._choices), np.float32)
        return obs, share_obs, available

    def _grouped(self, batch: Array) -> Array:
        return batch.reshape(-1, self.n_agents, *batch.shape[1:])

    def _describe_endings(self, endings: Endings) -> Columns:
        # HARL may read only agent 0's flag, so it must be set even if that agent was already out.
        is_cut = self._grouped(endings.truncated).any(axis=1).repeat(self.n_agents)
        obs, state, available = map(list, self._by_game(endings.final_ob))
        return columns_at(endings.slots, bad_transition=is_cut) | columns_at(
            endings.slots[:: self.n_agents],
            original_obs=obs,
            original_state=state,
            original_avail_actions=available,
        )


def _box(space: ValType) -> Any:
    if isinstance(space, TensorType) and space.shape:
        return to_box(from_zero(space))
    return flat_box(space)


def _array(batch: Tree) -> Array:
    """A batch as values of `_box`."""
    if isinstance(batch, np.ndarray) and batch.ndim > 1:
        return batch
    columns = [leaf.reshape(len(leaf), -1) for _, leaf in leaves(batch)]
    return np.concatenate(columns, axis=1, dtype=np.float32)

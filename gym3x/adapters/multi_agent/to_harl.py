"""A batch of worlds as HARL's ShareVecEnv."""

from typing import Any

import numpy as np
from gymnasium import spaces

from gym3x.adapters.base.agent_extras import split_extras
from gym3x.adapters.base.attributes import innermost_attribute
from gym3x.adapters.base.driver import Driver, Seed
from gym3x.adapters.base.flat_actions import FlatActions, flat_box
from gym3x.adapters.base.pictures import checked_render_mode, pictures, tiles
from gym3x.adapters.gymnasium_spaces import from_zero, to_box
from gym3x.core.endings import Endings
from gym3x.core.env import Env
from gym3x.core.infos import Columns, as_infos, columns_at, overlaid
from gym3x.pictures.tiling import tile_images
from gym3x.system.buffers import OutputArrays
from gym3x.types import DictType, TensorType, Tree, ValType, leaves
from gym3x.types_np import Array
from gym3x.wrappers.channel_first import find_channel_axis


class ToShareVecEnv:
    """HARL's vector interface: `num_envs` games, one a world, of `n_agents` agents each.

    The shared observation is the env's `state`, or else all the agents' observations joined on
    their first axis, each agent's own team first. Available actions come from `action_mask`. An
    agent that is not `alive` is done, but the last ones only when their game ends. Pictures have
    their channels first, and other dict and scalar observations become float32 vectors.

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
        self._main = _Input(inner, main)
        box = self._main.box
        if "state" in extras:
            # One state for opposing teams does not tell a critic whose return to predict.
            has_sides = len(set(innermost_attribute(inner, "teams"))) > 1
            self._adds_own_view = has_sides and not innermost_attribute(inner, "state_is_sided")
            self._state = _Input(inner, self._shared_part(main, extras, DictType))
            shared = self._state.box
        else:
            low, high = np.concatenate([box.low] * agents), np.concatenate([box.high] * agents)
            shared = spaces.Box(low, high, dtype=box.dtype)
        self.observation_space, self.share_observation_space = [box] * agents, [shared] * agents
        self.action_space = [flat] * agents
        teams = np.array(inner.teams)
        self._own_team_first = np.argsort(teams != teams[:, np.newaxis], kind="stable")
        self._were_done = np.zeros((self.num_envs, agents), bool)
        self._joined_obs = OutputArrays((0, agents, *shared.shape), shared.dtype)

    def seed(self, seed: Seed = None) -> None:
        """Seed the next `reset`."""
        self._driver.seed_next_reset(seed)

    def reset(self) -> tuple[Array, Array, Array]:
        """Observations, shared observations and available actions, each (games, agents, ...)."""
        self._were_done[:] = False
        return self._by_game(self._driver.reset())

    def reset_task(self) -> Array:
        """Call the env's own `reset_task`, if it has one, and restart. Returns the observations."""
        env = self._driver.env
        self._driver.require_restart("needs that for reset_task")
        try:
            env.callmethod("reset_task")
        except AttributeError as error:
            if error.name != "reset_task":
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
            # HARL takes a game whose agents are all done to have ended.
            has_ended, is_out = self._grouped(dones), self._grouped(~alive.reshape(-1).astype(bool))
            is_out = np.where(is_out.all(axis=1, keepdims=True), self._were_done, is_out)
            self._were_done, dones = is_out & ~has_ended, (is_out | has_ended).ravel()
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
        """The first 16 games' pictures, tiled."""
        checked_render_mode(mode)
        return tile_images(tiles(self._driver.env))

    def close(self) -> None:
        self._driver.env.close()

    def _by_game(self, ob: Tree) -> tuple[Array, Array, Array]:
        main, extras = split_extras(ob)
        obs = self._grouped(self._main(main))
        games = len(obs)
        if "state" in extras:
            share_obs = self._grouped(self._state(self._shared_part(main, extras, dict)))
        else:
            share_obs = self._joined_obs.rows(games)
            by_viewer = share_obs.reshape(games, self.n_agents, *obs.shape[1:])
            obs.take(self._own_team_first, axis=1, out=by_viewer, mode="clip")
        if self._choices is None:
            available = np.full(games, None)
        elif "action_mask" in extras:
            available = self._grouped(extras["action_mask"].astype(np.float32))
        else:
            available = np.ones((games, self.n_agents, self._choices), np.float32)
        return obs, share_obs, available

    def _shared_part(self, main: Any, extras: dict[str, Any], branch: type) -> Any:
        return branch(state=extras["state"], view=main) if self._adds_own_view else extras["state"]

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


class _Input:
    """Part of an observation as HARL's networks take it: three axes mean a (C, H, W) picture."""

    def __init__(self, env: Env, space: ValType) -> None:
        tensors = [tensor for _, tensor in leaves(space)]
        is_picture = len(tensors) == 1 and tensors[0].ndim == 3
        self._is_flat = not (is_picture or (isinstance(space, TensorType) and space.shape))
        self.box = box = flat_box(space) if self._is_flat else to_box(from_zero(tensors[0]))
        remedy = "if it is the last, put ChannelFirstWrapper around the env"
        self._is_turned = is_picture and find_channel_axis(env, tensors[0], remedy) == 2
        if self._is_turned:
            low, high = (np.moveaxis(bound, -1, 0) for bound in (box.low, box.high))
            self.box = spaces.Box(low, high, dtype=box.dtype)

    def __call__(self, batch: Tree) -> Array:
        arrays: list[Array] = [leaf for _, leaf in leaves(batch)]
        if self._is_flat:
            columns = [array.reshape(len(array), -1) for array in arrays]
            return np.concatenate(columns, axis=1, dtype=np.float32)
        return np.ascontiguousarray(np.moveaxis(arrays[0], -1, 1)) if self._is_turned else arrays[0]

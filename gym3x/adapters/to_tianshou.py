"""A batch as a Tianshou vector env."""

from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.adapters.base.agent_extras import split_extras
from gym3x.adapters.base.attributes import get_attribute, set_attribute
from gym3x.adapters.base.driver import Driver, Seed, warn_of_options
from gym3x.adapters.base.flat_actions import FlatActions
from gym3x.adapters.base.pictures import pictures, render_metadata
from gym3x.adapters.gymnasium_spaces import from_zero, to_gym_space
from gym3x.core.infos import Columns, as_infos, rows_of
from gym3x.system.extras import needs_extra
from gym3x.types import DictType, TensorType, Tree, ValType
from gym3x.types_np import Array

with needs_extra("tianshou"):
    from tianshou.data import Batch
    from tianshou.env import BaseVectorEnv

_RENAMED = {"action_mask": "mask"}  # as Tianshou's own policies look for it


class ToTianshouVectorEnv(BaseVectorEnv):  # type: ignore[misc]
    """A Tianshou `BaseVectorEnv` with one env a slot, all stepped in one call.

    Actions are flattened as for Stable-Baselines3. An observation with extras is a `Batch` of
    `obs`, `mask` and the rest. Infos leave out text, which Tianshou's trainers take for NaN.
    With several agents a world, `n_episode` must be a multiple of their number.
    """

    is_async = False

    def __init__(self, env: Any) -> None:  # the base's would start a worker for each slot
        self.env = env
        self._driver = Driver(env, "ToTianshouVectorEnv")
        inner = self._driver.env
        self.env_num, self.is_closed = inner.num, False
        self._actions = FlatActions(inner.ac_space, inner.num, "Tianshou")
        self._own = {
            "observation_space": to_gym_space(_from_zero(_named(inner.ob_space))),
            "action_space": self._actions.gym_space,
            "metadata": render_metadata(),
            "reward_range": (-np.inf, np.inf),
            "spec": None,
        }

    def reset(
        self, env_id: Any = None, seed: Seed = None, options: Any = None
    ) -> tuple[Any, Array]:
        warn_of_options(options)
        slots = self._slots(env_id)
        ob = self._driver.reset(seed, slots)
        return _observations(ob, slots), _infos(self._driver.first_columns(), slots)

    def step(self, action: Any, id: Any = None) -> tuple[Any, Array, Array, Array, Array]:
        """Slots that `id` leaves out must be at the start of an episode, where they wait."""
        slots, given = self._slots(id), np.asarray(action)
        if len(given) != len(slots):
            raise ValueError(f"{len(slots)} envs need as many actions, not {len(given)}")
        actions = np.zeros((self.env_num, *given.shape[1:]), given.dtype)
        actions[slots] = given
        transition = self._driver.step_only(self._actions.read(actions, (self.env_num,)), slots)
        return (
            _observations(transition.ob, slots),
            transition.rew[slots],
            transition.terminated()[slots],
            transition.truncated()[slots],
            _infos(self._driver.step_columns(transition.endings), slots),
        )

    def seed(self, seed: Any = None) -> list[None]:
        """Seed the next `reset`, and the random actions."""
        self._driver.seed_next_reset(seed)
        self._actions.gym_space.seed(None if seed is None else int(np.ravel(seed)[0]))
        return [None] * self.env_num

    def get_env_attr(self, key: str, id: Any = None) -> list[Any]:
        if key in self._own:
            return [self._own[key]] * len(self._slots(id))
        return get_attribute(self._driver.env, key, self._slots(id))

    def set_env_attr(self, key: str, value: Any, id: Any = None) -> None:
        set_attribute(self._driver.env, key, value, self._slots(id))

    def render(self, **_: Any) -> list[Array]:
        return pictures(self._driver.env)

    def close(self) -> None:
        self.is_closed = True
        self._driver.env.close()

    def _slots(self, ids: Any) -> Array:
        """In the caller's order."""
        return np.arange(self.env_num) if ids is None else np.atleast_1d(ids)


def _named(ob: Any) -> Any:
    """An observation, or its space, with Tianshou's names for the main part and the mask."""
    main, extras = split_extras(ob)
    if not extras:
        return ob
    return type(ob)({"obs": main, **{_RENAMED.get(k, k): part for k, part in extras.items()}})


def _from_zero(space: ValType) -> ValType:
    if isinstance(space, TensorType):
        return from_zero(space)
    assert isinstance(space, DictType)
    return DictType({key: _from_zero(part) for key, part in space.items()})


def _observations(ob: Tree, slots: Array) -> Any:
    rows = _named(types_np.take(ob, slots))
    return Batch(rows) if isinstance(rows, dict) else rows


def _infos(columns: Columns, slots: Array) -> Array:
    kept = {k: c for k, c in columns.items() if not isinstance(c.values[0], (str, type(None)))}
    return np.fromiter(as_infos(rows_of(kept, slots), len(slots)), object, len(slots))

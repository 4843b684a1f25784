"""A batch as a Stable-Baselines3 VecEnv."""

import functools
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from gym3x.adapters.base.attributes import (
    call_each,
    get_attribute,
    has_attribute,
    is_wrapped,
    set_attribute,
)
from gym3x.adapters.base.driver import TIME_LIMIT_KEY, Driver, warn_of_options
from gym3x.adapters.base.flat_actions import FlatActions
from gym3x.adapters.base.pictures import checked_render_mode, pictures, render_metadata, tiles
from gym3x.adapters.gymnasium_spaces import from_zero, to_box, to_gym_space
from gym3x.core.infos import Column, Infos, as_infos
from gym3x.core.options import finite_number, whole_number
from gym3x.core.seeding import world_seed
from gym3x.system.extras import needs_extra
from gym3x.types import DictType, TensorType, Tree, ValType
from gym3x.types_np import Array

with needs_extra("sb3"):
    from stable_baselines3.common.vec_env import VecEnv
    from stable_baselines3.common.vec_env.base_vec_env import tile_images

Indices = int | Iterable[int] | None
DEFAULT_ACTION_BOUND = 10.0
_OWN_ATTRIBUTES = ("render_mode", "observation_space", "action_space")
_MASKS = "action_masks"


class ToSB3VecEnv(VecEnv):  # type: ignore[misc]
    """A Stable-Baselines3 `VecEnv` with one env a slot. Add `VecMonitor` for episode logs.

    Spaces take the forms that its policies accept: choices count from 0, nested observations become
    one Dict with keys such as "a/b", and an action becomes one Discrete, MultiDiscrete or Box.

    Args:
        env: any env. One that cannot restart can be reset only while it is untouched.
        action_bound: stands in where a Real action has no bound, which Stable-Baselines3 needs.
            If one is needed and none is given, it is 10, with a warning.
        render_mode: "rgb_array" or None.
    """

    def __init__(
        self, env: Any, action_bound: float | None = None, render_mode: str | None = "rgb_array"
    ) -> None:
        self.env = env
        self._driver = Driver(env, "ToSB3VecEnv")
        inner = self._driver.env
        self.render_mode = checked_render_mode(render_mode)
        self._actions = FlatActions(inner.ac_space, inner.num, "Stable-Baselines3")
        action_space = self._actions.gym_space
        if isinstance(action_space, spaces.Box) and not action_space.is_bounded():
            action_space = _bounded(action_space, action_bound)
        parts = {name: _policy_input(part) for name, part in _named_leaves(inner.ob_space)}
        self._shapes = {name: part.shape for name, part in parts.items()}
        self._is_dict = isinstance(inner.ob_space, DictType)
        ob_space = spaces.Dict(list(parts.items())) if self._is_dict else parts[""]
        super().__init__(inner.num, ob_space, action_space)
        self.metadata = render_metadata(inner)
        self._every_slot = np.arange(inner.num)

    def seed(self, seed: int | None = None) -> list[int | None]:
        """Seed the next `reset`. Returns each slot's seed."""
        first, group = super().seed(seed)[0], self._driver.env.group_size
        self._seeds: list[int | None] = [
            world_seed(first, slot // group) for slot in range(self.num_envs)
        ]
        return self._seeds

    def reset(self) -> Any:
        seed = self._seeds[0]
        if seed is not None and not self._driver.env.can_restart:
            # No error, because an algorithm's `seed` is also the only way to seed its network.
            warnings.warn(
                f"{self.env!r} cannot restart, so it is not reseeded; seed it when you make it",
                stacklevel=2,
            )
            seed = None
        warn_of_options(next(filter(None, self._options), None))
        ob = self._driver.reset(seed)
        self.reset_infos = self._driver.first_infos()
        self._reset_seeds()
        self._reset_options()
        return self._values(ob)

    def step_async(self, actions: Array) -> None:
        self._driver.act(self._actions.read(actions, (self.num_envs,)))

    def step_wait(self) -> tuple[Any, Array, Array, Infos]:
        transition = self._driver.transition()
        columns = self._driver.step_columns(endings := transition.endings)
        columns[TIME_LIMIT_KEY] = Column(self._every_slot, transition.truncated())
        infos = as_infos(columns, self.num_envs)
        if endings:
            final = self._values(endings.final_ob)
            if self._is_dict:
                final = [dict(zip(final, row)) for row in zip(*final.values())]
            for slot, final_ob, info in zip(endings.slots.tolist(), final, endings.first_info):
                infos[slot]["terminal_observation"], self.reset_infos[slot] = final_ob, info
        # The algorithms add bootstrapped values to the rewards in place.
        return self._values(transition.ob), transition.rew.copy(), transition.done(), infos

    def close(self) -> None:
        self._driver.env.close()

    def get_images(self) -> list[Array]:
        return pictures(self._driver.env)

    def render(self, mode: str | None = None) -> Any:
        """The first 16 worlds, tiled. `get_images` has every slot at full size."""
        if self.render_mode and mode in (None, self.render_mode):
            return tile_images(tiles(self._driver.env))
        return super().render(mode)

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        """For each chosen slot, from the outermost layer that has it, in workers too."""
        if attr_name in _OWN_ATTRIBUTES:
            return [getattr(self, attr_name)] * len(self._chosen(indices))
        if attr_name == _MASKS and self._gives_masks:
            return [self.action_masks] * len(self._chosen(indices))
        return get_attribute(self._driver.env, attr_name, self._chosen(indices))

    def has_attr(self, attr_name: str) -> bool:
        if attr_name in _OWN_ATTRIBUTES or (attr_name == _MASKS and self._gives_masks):
            return True
        return has_attribute(self._driver.env, attr_name)

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        """Where `get_attr` finds it; or, if no layer has it, on the innermost."""
        if attr_name in _OWN_ATTRIBUTES:
            self._require_all(indices, f"set {attr_name}")
            setattr(self, attr_name, value)
        else:
            set_attribute(self._driver.env, attr_name, value, self._chosen(indices))

    def env_method(
        self, method_name: str, *method_args: Any, indices: Indices = None, **method_kwargs: Any
    ) -> list[Any]:
        """A method of each chosen Gymnasium env, or `callmethod` for an env that holds a batch.

        That reaches all its slots with the same arguments, and `indices` picks among the results.
        """
        env, chosen, num = self._driver.env, self._chosen(indices), self.num_envs
        if method_name == _MASKS and self._gives_masks:
            return list(self.action_masks()[chosen])
        if len(np.unique(chosen)) < num:
            own = call_each(env, method_name, chosen, *method_args, **method_kwargs)
            if own is not None:
                return own
            # HER asks only slot 0 for rewards, which changes nothing.
            if (method_args or method_kwargs) and method_name != "compute_reward":
                self._require_all(chosen, f"pass arguments to {method_name}")
        results = env.callmethod(
            method_name,
            *[[value] * num for value in method_args],
            **{name: [value] * num for name, value in method_kwargs.items()},
        )
        return [None if results is None else results[slot] for slot in chosen]

    def env_is_wrapped(self, wrapper_class: type, indices: Indices = None) -> list[bool]:
        """For each chosen slot. It sees our wrappers and Gymnasium's, in workers too."""
        return is_wrapped(self._driver.env, wrapper_class, self._chosen(indices))

    def action_masks(self) -> Array:
        """For MaskablePPO: bool (slots, choices), from `action_mask` in observations or infos."""
        masks = self._shown_masks()
        if masks is None:
            raise AttributeError(f"{self.env!r} shows no action_mask", name=_MASKS)
        return np.array(masks, bool).reshape(self.num_envs, -1)

    @functools.cached_property
    def _gives_masks(self) -> bool:
        """The env's own `action_masks` method comes first."""
        return not has_attribute(self._driver.env, _MASKS) and self._shown_masks() is not None

    def _shown_masks(self) -> Any:
        env = self._driver.env
        if isinstance(env.ob_space, DictType) and "action_mask" in env.ob_space:
            return env.observe()[1]["action_mask"]
        slots, masks = env.get_info_columns().get("action_mask", ([], None))
        return masks if len(slots) == env.num else None

    def _values(self, ob: Tree) -> Any:
        # Writable, or torch warns of every tensor that it makes from one.
        parts = {
            name: (array if array.flags.writeable else array.copy()).reshape(
                len(array), *self._shapes[name]
            )
            for name, array in _named_leaves(ob)
        }
        return parts if self._is_dict else parts[""]

    def _chosen(self, indices: Indices) -> Array:
        num = self.num_envs
        if indices is None:
            return np.arange(num)
        given = indices if isinstance(indices, Iterable) else [indices]
        return np.array([whole_number("index", i, -num, num - 1) % num for i in given], np.int64)

    def _require_all(self, indices: Indices, what: str) -> None:
        if len(set(self._chosen(indices))) != self.num_envs:
            raise ValueError(f"cannot {what} for only some slots: one env object holds them all")


def _named_leaves(tree: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(tree, (dict, DictType)):
        for key, part in tree.items():
            yield from _named_leaves(part, f"{name}/{key}" if name else str(key))
    else:
        yield name, tree


def _policy_input(space: ValType) -> Any:
    """Policies take neither a Box without an axis nor a MultiDiscrete with several."""
    assert isinstance(space, TensorType)
    space = from_zero(space)
    converted = to_gym_space(space)
    if isinstance(converted, spaces.Box) and not space.shape:
        return to_box(TensorType(space.eltype, (1,)))
    if isinstance(converted, spaces.MultiDiscrete) and space.ndim > 1:
        return to_box(space)
    return converted


def _bounded(box: spaces.Box, bound: float | None) -> spaces.Box:
    if bound is None:
        bound = DEFAULT_ACTION_BOUND
        warnings.warn(
            f"Stable-Baselines3 needs bounded actions, so unbounded ones are kept within "
            f"{bound:g} of zero; choose the limit with ToSB3VecEnv(env, action_bound=...)",
            stacklevel=3,
        )
    bound = finite_number("action_bound", bound, least=1e-30)
    low = np.where(box.bounded_below, box.low, np.minimum(box.high, 0) - bound)
    high = np.where(box.bounded_above, box.high, np.maximum(box.low, 0) + bound)
    return spaces.Box(low.astype(np.float32), high.astype(np.float32))

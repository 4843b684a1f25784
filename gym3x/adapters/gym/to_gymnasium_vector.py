"""A batch as a Gymnasium vector env."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from gym3x.adapters.base.driver import Driver, HoldingDriver, final_infos, warn_of_options
from gym3x.adapters.base.pictures import checked_render_mode, pictures, render_metadata
from gym3x.adapters.base.values import from_gym_actions, to_gym_rows, to_gym_values
from gym3x.adapters.gym.vector_infos import join_infos, object_column
from gym3x.adapters.gymnasium_spaces import to_gym_space
from gym3x.core.endings import Endings
from gym3x.core.infos import placed, select
from gym3x.core.options import one_of
from gym3x.core.slots import mask_of
from gym3x.types_np import Array


class ToGymnasiumVectorEnv(VectorEnv[Any, Any, Any]):
    """A `gymnasium.vector.VectorEnv` with one sub-env a slot.

    Args:
        env: any env for `SAME_STEP`; one that can restart for the other modes.
        autoreset_mode: an `AutoresetMode`, or its name.
        infos: False never asks the env for infos. `SAME_STEP` still gives `final_obs`.
        render_mode: "rgb_array" or None.

    >>> from gym3x.testing import IdentityEnv
    >>> envs = ToGymnasiumVectorEnv(IdentityEnv(num=2))
    >>> obs, infos = envs.reset(seed=0)
    >>> envs.step(obs)[1:3]
    (array([1., 1.]), array([ True,  True]))
    """

    def __init__(
        self,
        env: Any,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        infos: bool = True,
        render_mode: str | None = None,
    ) -> None:
        self.env = env
        self.autoreset_mode = mode = as_autoreset_mode(autoreset_mode)
        self.metadata = {**render_metadata(env), "autoreset_mode": mode}
        self.render_mode = checked_render_mode(render_mode)
        self._is_same_step = mode is AutoresetMode.SAME_STEP
        self._needs_resets = mode is AutoresetMode.DISABLED
        self._gives_infos = infos
        self._driver = (Driver if self._is_same_step else HoldingDriver)(
            env, type(self).__name__, infos
        )
        if not self._is_same_step:
            self._driver.require_restart(f"needs that for {mode.name}; SAME_STEP does not")

        inner = self._driver.env
        self.num_envs = inner.num
        self.single_observation_space = to_gym_space(inner.ob_space)
        self.single_action_space = to_gym_space(inner.ac_space)
        self.observation_space = batch_space(self.single_observation_space, inner.num)
        self.action_space = batch_space(self.single_action_space, inner.num)
        self._read_actions = from_gym_actions(inner.ac_space)
        self._values, self._rows = to_gym_values(inner.ob_space), to_gym_rows(inner.ob_space)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """Reset every slot, or the whole worlds in `options["reset_mask"]`.

        World i is seeded with `world_seed(seed, i)`, or with its first slot's entry in a list of
        seeds.
        """
        options = dict(options or {})
        mask = self._checked_mask(options.pop("reset_mask", None))
        warn_of_options(options)
        ob = self._driver.reset(seed, mask)
        if not isinstance(seed, (Sequence, np.ndarray)):
            super().reset(seed=None if seed is None else int(seed))
        if not self._gives_infos:
            return self._values(ob), {}
        columns = self._driver.first_columns()
        if mask is not None:
            columns = select(columns, mask)
        return self._values(ob), join_infos(columns, self.num_envs)

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        driver = self._driver
        if self._needs_resets and isinstance(driver, HoldingDriver) and len(driver.waiting):
            raise ResetNeeded(
                f"the slots {driver.waiting} have ended and autoreset is disabled: first call "
                'reset(options={"reset_mask": terminated | truncated})'
            )
        transition = driver.step(self._read_actions(actions))
        return (
            self._values(transition.ob),
            transition.rew.astype(np.float64),
            transition.terminated(),
            transition.truncated(),
            self._step_infos(transition.endings),
        )

    def render(self) -> tuple[Any, ...] | None:
        return tuple(pictures(self._driver.env)) if self.render_mode else None

    def close_extras(self, **kwargs: Any) -> None:
        self._driver.env.close()

    def __del__(self) -> None:
        """Gymnasium 1.1 would close the env here, though the caller may still be using it."""

    def _step_infos(self, endings: Endings) -> dict[str, Any]:
        driver, num, slots = self._driver, self.num_envs, endings.slots
        if not (self._is_same_step and endings):
            return join_infos(driver.step_columns(endings), num) if self._gives_infos else {}
        first, final, has_ended = {}, {}, mask_of(slots, num)
        if self._gives_infos:
            first, final = (
                driver.first_columns(endings),
                placed(final_infos(endings).columns, slots),
            )
        return {
            **join_infos(first, num),
            "final_obs": object_column(self._rows(endings.final_ob), slots, num),
            "_final_obs": has_ended,
            "final_info": join_infos(final, num),
            "_final_info": has_ended.copy(),
        }

    def _checked_mask(self, mask: Any) -> Array | None:
        if mask is None:
            return None
        array = np.asarray(mask)
        if array.dtype != bool or array.shape != (self.num_envs,):
            raise ValueError(f"reset_mask must be {self.num_envs} bools, not {mask!r}")
        return array


def as_autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    """A mode, from itself or from any spelling of its name: "SameStep", "same_step", ..."""
    if isinstance(mode, AutoresetMode):
        return mode
    known = {
        spelling: member
        for member in AutoresetMode
        for spelling in (member.value, member.name, member.name.lower())
    }
    return known[one_of("autoreset_mode", mode, known)]

"""One slot as a dm_env environment."""

from typing import Any

import numpy as np

from gym3x.adapters.base.one_slot import OneSlot
from gym3x.adapters.base.values import map_space
from gym3x.core.actions import choice_count
from gym3x.system.extras import needs_extra
from gym3x.types import TensorType
from gym3x.types_np import Array

with needs_extra("dm-env"):
    import dm_env
    from dm_env import specs


class ToDmEnv(dm_env.Environment):  # type: ignore[misc]
    """An env with `num == 1`, as a `dm_env.Environment`. `seed` seeds the first episode.

    A termination is LAST with discount 0, and a truncation LAST with discount 1.
    """

    def __init__(self, env: Any, seed: int | None = None) -> None:
        self.env = env
        self._slot = OneSlot(env, "ToDmEnv", "ToTimeStepEnv")
        self._slot.driver.seed_next_reset(seed)
        self._has_started = False

    def observation_spec(self) -> Any:
        return map_space(_spec, self._slot.env.ob_space)

    def action_spec(self) -> Any:
        return map_space(_spec, self._slot.env.ac_space)

    def reset(self) -> Any:
        ob = self._slot.reset()
        self._has_started = True
        return dm_env.restart(ob)

    def step(self, action: Any) -> Any:
        if self._slot.has_ended or not self._has_started:
            return self.reset()
        ob, rew, transition = self._slot.step(action)
        step_type = dm_env.StepType.LAST if transition.endings else dm_env.StepType.MID
        return dm_env.TimeStep(step_type, rew, 0.0 if transition.terminated()[0] else 1.0, ob)

    def close(self) -> None:
        self._slot.env.close()


def _spec(space: TensorType, low: Array, high: Array) -> Any:
    dtype, count = space.eltype.dtype, choice_count(space)
    if count and low == 0 and count <= np.iinfo(dtype).max:
        return specs.DiscreteArray(count, dtype)
    if np.isfinite(low).any() or np.isfinite(high).any():
        return specs.BoundedArray(space.shape, dtype, low, high)
    return specs.Array(space.shape, dtype)

"""To and from the VecEnv of OpenAI's baselines, whose timing is the same as ours."""

from typing import Any

import numpy as np
from gymnasium import spaces as gymnasium_spaces

from gym3x import types_np
from gym3x.adapters.base.driver import TIME_LIMIT_KEY, Driver, Seed
from gym3x.adapters.base.outside_env import OutsideEnv, own_infos
from gym3x.adapters.base.pictures import first_picture, pictures
from gym3x.adapters.base.values import (
    from_gym_actions,
    stack_rows,
    to_gym_rows,
    to_gym_values,
)
from gym3x.adapters.gymnasium_spaces import from_gym_space, to_gym_space
from gym3x.core.endings import Endings
from gym3x.core.frames import as_picture
from gym3x.core.infos import ON_SHOW, Columns, Infos, columns_at
from gym3x.core.options import whole_number
from gym3x.types import DictType, Tree
from gym3x.types_np import Array, with_rows

_FINAL_OB_KEY = "terminal_observation"


class ToBaselinesVecEnv:
    """A baselines `VecEnv` with one env a slot. Endings set `info["TimeLimit.truncated"]`.

    The spaces are Gymnasium's; pass `spaces=gym.spaces` for code that tests against gym's classes.
    A Dict or Tuple action may be a dict or tuple of batches, or a list of one value a slot.

    >>> from gym3x.testing import IdentityEnv
    >>> venv = ToBaselinesVecEnv(IdentityEnv(num=2, episode_len=5))
    >>> venv.step(venv.reset())[1:]
    (array([1., 1.], dtype=float32), array([False, False]), [{}, {}])
    """

    def __init__(self, env: Any, spaces: Any = gymnasium_spaces) -> None:
        self.env = env
        self._driver = Driver(env, "ToBaselinesVecEnv")
        inner = self._driver.env
        self.num_envs = inner.num
        self.observation_space = to_gym_space(inner.ob_space, spaces)
        self.action_space = to_gym_space(inner.ac_space, spaces)
        self.metadata = {"render.modes": ["human", "rgb_array"]}
        self._values = to_gym_values(inner.ob_space)
        self._read_actions = from_gym_actions(inner.ac_space)

    @property
    def unwrapped(self) -> "ToBaselinesVecEnv":
        return self

    def seed(self, seed: Seed = None) -> None:
        """Seed the next `reset`."""
        self._driver.seed_next_reset(seed)

    def reset(self) -> Any:
        return self._values(self._driver.reset())

    def step_async(self, ac: Any) -> None:
        space = self._driver.env.ac_space
        if isinstance(space, DictType) and isinstance(ac, (list, np.ndarray)):
            self._driver.act(stack_rows(space, [self._read_actions(row) for row in ac]))
        else:
            self._driver.act(self._read_actions(ac))

    def step_wait(self) -> tuple[Any, Array, Array, Infos]:
        transition = self._driver.transition()
        infos = self._driver.done_infos(transition.endings)
        return self._values(transition.ob), transition.rew.copy(), transition.done(), infos

    def step(self, ac: Any) -> tuple[Any, Array, Array, Infos]:
        self.step_async(ac)
        return self.step_wait()

    def get_images(self) -> list[Array]:
        return pictures(self._driver.env)

    def render(self, mode: str = "human") -> Array | None:
        return first_picture(self._driver.env, mode)

    def close(self) -> None:
        self._driver.env.close()


class FromBaselinesVecEnv(OutsideEnv):
    """A VecEnv of baselines or Stable-Baselines3. `act` does not wait for the step.

    An ending is known if its info has a `terminal_observation`. The env cannot restart, since a
    VecEnv only resets as a whole. With `render_mode="rgb_array"`, each info holds a frame as `rgb`.
    """

    not_saved = ("bv_env",)

    def __init__(self, bv_env: Any, render_mode: str | None = None) -> None:
        if not hasattr(bv_env, "step_wait") or hasattr(bv_env, "single_action_space"):
            raise TypeError(
                f"expected a baselines VecEnv, not {bv_env!r}; for a Gymnasium vector env, use "
                "FromGymnasiumVectorEnv"
            )
        spaces = from_gym_space(bv_env.observation_space), from_gym_space(bv_env.action_space)
        super().__init__(bv_env, *spaces, bv_env.num_envs)
        self.bv_env, self._render_mode = bv_env, render_mode
        # A VecEnv indexes its actions by slot, which a dict or tuple of batches would not allow.
        convert = to_gym_rows if isinstance(self.ac_space, DictType) else to_gym_values
        self._to_outside = convert(self.ac_space)
        self._is_stepping = False
        self._ob = self._read_batch(bv_env.reset())

    def act(self, ac: Tree) -> None:
        ac = types_np.copy(self._check_action(ac))
        self._settle()
        self.bv_env.step_async(self._to_outside(ac))
        self._is_stepping = True

    def _info_columns(self) -> Columns:
        columns = super()._info_columns()
        if self._render_mode == "rgb_array":
            frames = [np.array(frame) for frame in self.bv_env.get_images()]
            columns |= columns_at(np.arange(self.num), rgb=frames)
        return columns

    def _call_inside(self, method: str, *args: Any, **kwargs: Any) -> Any:
        self._settle()
        return getattr(self.bv_env, method)(*args, **kwargs)

    def render(self, slot: int = 0) -> Array:
        slot = whole_number("slot", slot, 0, self.num - 1)
        if "rgb_array" not in (self._render_mode, getattr(self.bv_env, "render_mode", None)):
            return super().render(slot)
        self._settle()
        return as_picture(self.bv_env.get_images()[slot], "a frame")

    def close(self) -> None:
        self.bv_env.close()

    def _settle(self) -> None:
        if not self._is_stepping:
            return
        self._is_stepping = False
        obs, rews, dones, infos = self.bv_env.step_wait()
        ob, infos = self._read_batch(obs), list(map(dict, infos))
        slots = np.flatnonzero(dones)
        ended = [infos[slot] for slot in slots.tolist()]
        known = np.array([_FINAL_OB_KEY in info for info in ended], bool)
        truncated = np.array([info.get(TIME_LIMIT_KEY, False) for info in ended], bool)
        final_ob = types_np.take(ob, slots)
        if finals := [info.pop(_FINAL_OB_KEY) for info in ended if _FINAL_OB_KEY in info]:
            final_ob = with_rows(final_ob, known, self._read_rows(finals))
        ended, reset_infos = own_infos(ended), getattr(self.bv_env, "reset_infos", None)
        for slot in slots.tolist():
            on_show = {key: infos[slot][key] for key in ON_SHOW if key in infos[slot]}
            infos[slot] = on_show if reset_infos is None else reset_infos[slot]
        first_infos = own_infos([infos[slot] for slot in slots.tolist()])
        endings = Endings.of(slots, final_ob, truncated & known, known, np.nan, ended, first_infos)
        self._show_step(rews, ob, infos, endings)
        if self._render_mode == "human":
            self.bv_env.render(mode="human")

"""One slot as a Gymnasium env."""

from typing import Any

import gymnasium

from gym3x.adapters.base.driver import warn_of_options
from gym3x.adapters.base.one_slot import OneSlot
from gym3x.adapters.base.pictures import checked_render_mode, first_picture, render_metadata
from gym3x.adapters.gymnasium_spaces import to_gym_space


class ToGymnasiumEnv(gymnasium.Env[Any, Any]):
    """An env with `num == 1`, as a `gymnasium.Env`.

    >>> from gym3x.testing import IdentityEnv
    >>> env = ToGymnasiumEnv(IdentityEnv())
    >>> ob, info = env.reset(seed=0)
    >>> env.step(ob)[1:]
    (1.0, True, False, {})
    """

    metadata = render_metadata()

    def __init__(self, env: Any, render_mode: str | None = None) -> None:
        self.env = env
        self._slot = OneSlot(
            env, "ToGymnasiumEnv", "ToGymnasiumVectorEnv, ToSB3VecEnv or ToPettingZooEnv"
        )
        self.observation_space = to_gym_space(self._slot.env.ob_space)
        self.action_space = to_gym_space(self._slot.env.ac_space)
        self.metadata = render_metadata(self._slot.env)
        self.render_mode = checked_render_mode(render_mode)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        warn_of_options(options)
        ob = self._slot.reset(seed)
        super().reset(seed=None if seed is None else int(seed))
        return ob, self._slot.driver.first_infos()[0]

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._slot.has_ended:
            raise gymnasium.error.ResetNeeded("the episode has ended: call reset before step")
        ob, rew, transition = self._slot.step(action)
        info = self._slot.driver.step_infos(transition.endings)[0]
        return ob, rew, bool(transition.terminated()[0]), bool(transition.truncated()[0]), info

    def render(self) -> Any:
        return first_picture(self._slot.env, self.render_mode)

    def close(self) -> None:
        self._slot.env.close()

"""One slot behind the original gym interface, whose step returns four values."""

import math
from typing import Any

from gymnasium import spaces as gymnasium_spaces

from gym3x.adapters.base.one_slot import OneSlot
from gym3x.adapters.base.pictures import first_picture
from gym3x.adapters.gymnasium_spaces import to_gym_space
from gym3x.types_np import Array


class ToGymEnv:
    """An env with `num == 1`, as `reset() -> ob` and `step(ac) -> (ob, rew, done, info)`.

    The last step returns the true final observation and sets `info["TimeLimit.truncated"]`. The
    spaces are Gymnasium's; pass `spaces=gym.spaces` for code that tests against gym's classes.

    >>> from gym3x.testing import IdentityEnv
    >>> env = ToGymEnv(IdentityEnv())
    >>> env.step(env.reset())[1:]
    (1.0, True, {'TimeLimit.truncated': False})
    """

    reward_range = (-math.inf, math.inf)
    spec = None

    def __init__(self, env: Any, spaces: Any = gymnasium_spaces) -> None:
        self.env = env
        self._slot = OneSlot(env, "ToGymEnv", "ToBaselinesVecEnv")
        self.observation_space = to_gym_space(self._slot.env.ob_space, spaces)
        self.action_space = to_gym_space(self._slot.env.ac_space, spaces)
        self.metadata = {"render.modes": ["human", "rgb_array"]}

    @property
    def unwrapped(self) -> "ToGymEnv":
        return self

    def seed(self, seed: int | None = None) -> list[int | None]:
        """Seed the next `reset`."""
        self._slot.driver.seed_next_reset(seed)
        return [seed]

    def reset(self) -> Any:
        return self._slot.reset()

    def step(self, ac: Any) -> tuple[Any, float, bool, dict[str, Any]]:
        if self._slot.has_ended:  # gym3 lets a loop run on without resetting
            self.reset()
        ob, rew, transition = self._slot.step(ac)
        info = self._slot.driver.done_infos(transition.endings)[0]
        return ob, rew, bool(transition.endings), info

    def render(self, mode: str = "human") -> Array | None:
        return first_picture(self._slot.env, mode)

    def close(self) -> None:
        self._slot.env.close()

"""A batch of one slot as single, unbatched values."""

from typing import Any

from gym3x import types_np
from gym3x.adapters.base.driver import HoldingDriver, Seed, Transition
from gym3x.adapters.base.values import from_gym_actions, to_gym_rows
from gym3x.types import Tree


class OneSlot:
    """Drives an env with `num == 1`. No slot ever waits, so the env need not restart."""

    def __init__(self, env: Any, owner: str, for_batches: str) -> None:
        self.driver = HoldingDriver(env, owner)
        self.driver.require_one_slot(for_batches)
        self.env = self.driver.env
        self._read_action = from_gym_actions(self.env.ac_space)
        self._rows = to_gym_rows(self.env.ob_space)

    @property
    def has_ended(self) -> bool:
        """Whether `reset` must come before the next `step`."""
        return len(self.driver.waiting) > 0

    def reset(self, seed: Seed = None) -> Any:
        return self._value(self.driver.reset(seed))

    def step(self, action: Any) -> tuple[Any, float, Transition]:
        """The observation, the reward, and the transition for the rest."""
        transition = self.driver.step(self._read_action(action))
        return self._value(transition.ob), float(transition.rew[0]), transition

    def _value(self, ob: Tree) -> Any:
        return self._rows(types_np.copy(ob))[0]

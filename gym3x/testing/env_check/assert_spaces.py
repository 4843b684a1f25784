"""Check every value that passes."""

from typing import Any

from gym3x.core.env import Step
from gym3x.core.wrapper import Wrapper
from gym3x.testing.env_check.fitting import require_batch, require_infos, require_step
from gym3x.types import Tree


class AssertSpacesWrapper(Wrapper):
    """Raises an `AssertionError` unless everything that passes has its exact type, shape and range.

    It is stricter than envs are: a list, or int32 actions for an int64 space, is refused too.
    """

    keeps_additions = True
    needs_exact_actions = True

    # These two call the env as given, so that a real gym3 env's faults are seen, not smoothed over.
    def observe(self) -> Step:
        require_step(step := self.env.observe(), self.ob_space, self.num)
        return step if self.env is self._inner else super().observe()

    def get_info(self) -> list[dict[str, Any]]:
        require_infos(infos := self.env.get_info(), self.num)
        return infos if self.env is self._inner else super().get_info()

    def act(self, ac: Tree) -> None:
        require_batch("action", ac, self.ac_space, self.num, real_bounds=False)
        super().act(ac)

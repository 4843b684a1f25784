"""Values for slots whose content does not matter, but must lie in the space."""

from gym3x import types_np
from gym3x.adapters.base.agent_extras import has_extra
from gym3x.core.env import Env
from gym3x.types import Discrete, TensorType, Tree, ValType
from gym3x.types_np import Array


def choice_count(space: ValType) -> int | None:
    """The number of choices if `space` is a single Discrete, which is what a mask can cover."""
    if isinstance(space, TensorType) and isinstance(space.eltype, Discrete) and not space.shape:
        return int(space.eltype.n)
    return None


class FillerActions:
    """Actions for slots that have to step although nobody is playing them."""

    def __init__(self, env: Env) -> None:
        self._env = env
        self._zero = types_np.nearest_zeros(env.ac_space, ())
        self._obeys_mask = choice_count(env.ac_space) and has_extra(env.ob_space, "action_mask")
        if getattr(env, "always_allows_zero", False):  # which spares observing it again
            self._obeys_mask = False

    def put(self, ac: Tree, slots: Array) -> Tree:
        """A copy of the batch `ac` in which these slots play zero, or their first legal action."""
        if self._obeys_mask:
            legal = self._env.observe()[1]["action_mask"][slots].argmax(axis=1)
            return with_rows(ac, slots, legal)
        return with_rows(ac, slots, self._zero)


def with_rows(batch: Tree, slots: Array, rows: Tree) -> Tree:
    """A copy of `batch` that has `rows` at `slots`."""
    changed = types_np.copy(batch)
    types_np.put(changed, slots, rows)
    return changed

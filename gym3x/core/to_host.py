"""From an env on a GPU to NumPy arrays."""

import dataclasses

from gym3x.core.actions import as_array
from gym3x.core.endings import Endings
from gym3x.core.env import Env, Step
from gym3x.core.wrapper import Wrapper
from gym3x.types import Tree, multimap


class ToHostWrapper(Wrapper):
    """Copies each step of an env on a GPU to the host, for any wrapper or adapter to take."""

    keeps_additions = works_on_gpu = True

    def __init__(self, env: Env) -> None:
        super().__init__(env)
        self.on_gpu = False

    def observe(self) -> Step:
        rew, ob, first = self._inner.observe()
        return to_host(rew), to_host(ob), to_host(first)

    def change_endings(self, endings: Endings) -> Endings:
        return dataclasses.replace(endings, final_ob=to_host(endings.final_ob))


def to_host(tree: Tree) -> Tree:
    """NumPy arrays, from any library's on any device."""
    return multimap(lambda part: as_array(part.cpu() if hasattr(part, "cpu") else part), tree)

"""The `procgen` package's names, on gym3x's own arcade games."""

import importlib
import sys
from typing import Any

from gym3x.adapters.baselines import ToBaselinesVecEnv
from gym3x.core.infos import ON_SHOW, Infos
from gym3x.games.arcade import GAMES, ProcgenGym3Env
from gym3x.types_np import Array

__all__ = ["ENV_NAMES", "ProcgenEnv", "ProcgenGym3Env"]
ENV_NAMES = list(GAMES)


class ProcgenEnv(ToBaselinesVecEnv):
    """The games as a baselines VecEnv. As in Procgen, `level_seed` is always the level on show."""

    def __init__(self, num_envs: int, env_name: str, **options: Any) -> None:
        # Scripts for Procgen test the spaces against gym's classes, and so have imported it.
        spaces = "gym3x.adapters.gym.both_spaces" if "gym" in sys.modules else "gymnasium.spaces"
        env = ProcgenGym3Env(num_envs, env_name, **options)
        super().__init__(env, importlib.import_module(spaces))

    def callmethod(self, method: str, *args: Any, **kwargs: Any) -> Any:
        """Call a method of the games, such as `get_state` or `set_levels`."""
        return self.env.callmethod(method, *args, **kwargs)

    def step_wait(self) -> tuple[Any, Array, Array, Infos]:
        ob, rew, done, infos = super().step_wait()
        if done.any():
            columns = self.env.get_info_columns()
            for key in columns.keys() & ON_SHOW:
                for slot in done.nonzero()[0].tolist():
                    infos[slot][key] = columns[key].values[slot]
        return ob, rew, done, infos

"""The `procgen` package's names, on gym3x's own arcade games."""

from typing import Any

from gym3x.adapters.baselines import ToBaselinesVecEnv
from gym3x.games.arcade import GAMES, ProcgenGym3Env

__all__ = ["ENV_NAMES", "ProcgenEnv", "ProcgenGym3Env"]
ENV_NAMES = list(GAMES)


def ProcgenEnv(num_envs: int, env_name: str, **options: Any) -> ToBaselinesVecEnv:
    """The games as a baselines VecEnv."""
    return ToBaselinesVecEnv(ProcgenGym3Env(num_envs, env_name, **options))

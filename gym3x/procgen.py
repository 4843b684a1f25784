"""The `procgen` package's two names, on gym3x's own arcade games."""

from typing import Any

from gym3x.adapters.baselines import ToBaselinesVecEnv
from gym3x.games.arcade import ProcgenGym3Env

__all__ = ["ProcgenEnv", "ProcgenGym3Env"]


def ProcgenEnv(num_envs: int, env_name: str, **options: Any) -> ToBaselinesVecEnv:
    """The games as a baselines VecEnv."""
    return ToBaselinesVecEnv(ProcgenGym3Env(num_envs, env_name, **options))

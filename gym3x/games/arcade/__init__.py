"""Sixteen procedurally generated 64x64 games with Procgen's interface."""

import importlib
from typing import TYPE_CHECKING, Any

from gym3x.procgen_interface import GAMES

if TYPE_CHECKING:
    from gym3x.games.arcade.env import ArcadeEnv, ProcgenGym3Env, make_arcade

__all__ = ["GAMES", "ArcadeEnv", "ProcgenGym3Env", "make_arcade"]


def __getattr__(name: str) -> Any:
    """Load Numba only when an env is wanted, and not for the list of names."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.env"), name)

"""Rendering, as the outside interfaces ask for it."""

from typing import Any

from gym3x.core.env import Env
from gym3x.types_np import Array


def render_metadata() -> dict[str, Any]:
    """A new `metadata` dict for Gymnasium and PettingZoo, whose wrappers edit it."""
    return {"render_modes": ["rgb_array"], "render_fps": 15}


def checked_render_mode(render_mode: str | None) -> str | None:
    if render_mode not in (None, "rgb_array"):
        raise ValueError(
            f"render_mode must be 'rgb_array' or None, not {render_mode!r}; for a window, put "
            "gym3x.ViewerWrapper around the env before adapting it"
        )
    return render_mode


def first_picture(env: Env, mode: str | None) -> Array | None:
    """The picture of slot 0. As in gym3, "human" gives None: windows are `ViewerWrapper`'s job."""
    return env.render(0) if mode != "human" and checked_render_mode(mode) else None


def pictures(env: Env, every: int = 1) -> list[Array]:
    """A picture of each slot, or of every n-th."""
    return [env.render(slot) for slot in range(0, env.num, every)]

"""Rendering, as the outside interfaces ask for it."""

from typing import Any

from gym3x.core.asking import USUAL_PACE, pace_of
from gym3x.core.env import Env
from gym3x.core.foreign import as_env
from gym3x.pictures.tiling import shrunk_for_sheet
from gym3x.types_np import Array

_MOST_TILES = 16


def render_metadata(env: Any = None) -> dict[str, Any]:
    """A new `metadata` dict, whose wrappers edit it. Their videos play at its `render_fps`."""
    pace = USUAL_PACE if env is None else pace_of(as_env(env))
    return {"render_modes": ["rgb_array"], "render_fps": int(pace) if pace % 1 == 0 else pace}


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


def tiles(env: Env) -> list[Array]:
    """Pictures of the first 16 worlds, small enough to fit on a screen together."""
    slots = range(0, env.num, env.group_size)[:_MOST_TILES]
    return [shrunk_for_sheet(env.render(slot), len(slots)) for slot in slots]

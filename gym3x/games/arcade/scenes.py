"""The pictures that a batch with symbolic observations would have observed, for its replays."""

import numpy as np

from gym3x.compiling.jit import kernel
from gym3x.games.arcade.engine.layout import OB_SIZE, Stage
from gym3x.games.arcade.engine.renderer import draw_observation
from gym3x.games.arcade.rules.world import World
from gym3x.games.arcade.staging import Staging
from gym3x.types_np import Array


def scenes_of(worlds: Array, slots: Array, staging: Staging) -> Array:
    """Pictures, not worlds, so that a file outlasts a change of the rules."""
    stages, stamps, pixels = staging
    scenes = np.empty(len(slots), [("rgb", np.uint8, (OB_SIZE, OB_SIZE, 3))])
    for picture, slot in zip(scenes["rgb"], slots.tolist()):
        _draw(picture.reshape(-1), worlds[slot], stages[slot % len(stages)], stamps, pixels)
    return scenes


@kernel
def _draw(out: Array, w: World, stage: Stage, stamps: Array, pixels: Array) -> None:
    draw_observation(out, w, stage, stamps, pixels, False)

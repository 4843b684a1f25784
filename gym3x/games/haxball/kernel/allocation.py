"""Make the arrays that the kernel works on."""

import numpy as np

from gym3x.games.haxball.actions import input_table
from gym3x.games.haxball.kernel import layout
from gym3x.games.haxball.kernel.crowd import crowd_settings, new_crowd
from gym3x.games.haxball.kernel.observations import observation_columns
from gym3x.games.haxball.kernel.pitch import Plan
from gym3x.games.haxball.settings import Settings
from gym3x.games.haxball.views import View
from gym3x.kit.lanes import LANES, as_lane_sets
from gym3x.system.buffers import aligned_zeros
from gym3x.types_np import Array


def new_game(
    chosen: Settings, plan: Plan, view: View, presses: Array, matches: int, red: int, blue: int
) -> layout.MatchArrays:
    blocks, movers, players = -(-matches // LANES), len(plan.movers), red + blue
    sizes = {"ob_size": len(view.names), "state_size": len(view.state_names)}
    rules = {**chosen, **sizes, **crowd_settings(plan.pitch), "matches": matches, "red": red}
    game = layout.MatchArrays(
        rules=np.array([tuple(rules[name] for name in layout.RULES.names or ())], layout.RULES),
        pitch=plan.pitch,
        inputs=input_table(presses),
        columns=observation_columns(red, blue),
        discs=aligned_zeros((blocks, movers), layout.DISC),
        kept=aligned_zeros((blocks, movers), layout.KEPT),
        crowd=new_crowd(plan.pitch, blocks),
        players=aligned_zeros((blocks, players), layout.PLAYER),
        matches=aligned_zeros((blocks,), layout.MATCH),
        starts=np.zeros(matches, layout.START),
        start_discs=np.zeros((matches, 1 + players, 4)),
        actions=np.zeros(matches * players, np.uint8),
        rew=np.zeros(matches * players, np.float32),
        first=np.zeros(matches * players, bool),
        endings=np.zeros(matches, layout.ENDING),
        final_ob=np.zeros(view.shape, np.float32).ravel(),
    )
    game.matches["present"] = as_lane_sets(np.arange(matches), blocks)
    return game

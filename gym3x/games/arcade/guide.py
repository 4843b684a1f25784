"""The arcade's words for the viewer."""

import re
from collections.abc import Sequence

from gym3x.core.guide import Guide
from gym3x.games.arcade.game import Game
from gym3x.games.arcade.observations import Pictures, Symbolic
from gym3x.procgen_interface import COMBOS

_GRID_GAMES = ("leaper", "maze", "miner")
_PLAYERS = {
    "bigfish": "green fish", "bossfight": "small ship", "caveflyer": "ship", "chaser": "runner",
    "climber": "explorer", "coinrun": "explorer", "dodgeball": "runner", "fruitbot": "robot",
    "heist": "runner", "jumper": "rabbit", "leaper": "frog", "maze": "mouse", "miner": "digger",
    "ninja": "ninja", "plunder": "gunboat", "starpilot": "ship",
}  # fmt: skip
_ACTIONS = tuple(
    " ".join(key.lower() if key[1:] else f"key {key}" for key in keys[::-1]) or "nothing"
    for keys in COMBOS
)


def guide_to(games: Sequence[Game], observer: Pictures | Symbolic) -> Guide:
    """Games that share a batch share no goal and no controls."""
    game, is_alone = games[0], len(set(games)) == 1
    letters = re.findall(r"\b[DAWSQE]\b", game.controls) if game.controls else "DAWSQE"
    you = f"You are the {_PLAYERS[game.name]}. " if game.name in _PLAYERS else ""
    return Guide(
        name="arcade/" + ",".join(game.name for game in games),
        goal=f"{game.goal} {game.rewards}".strip() * is_alone,
        controls=(you + game.controls) * is_alone,
        buttons=dict.fromkeys(["LEFT", "RIGHT", "UP", "DOWN", *letters], ""),
        moves_by_cells=game.name in _GRID_GAMES,
        ob_names=observer.names,
        kind_names=dict.fromkeys(("grid", "near_kinds") if observer.kinds else (), observer.kinds),
        action_names={"": _ACTIONS},
        won_key="prev_level_complete",
    )

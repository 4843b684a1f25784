"""Write arcade-parameters.md from what the games declare."""

from pathlib import Path

from gym3x.games.arcade import GAMES
from gym3x.games.arcade.game import Game, load_game

PAGE = Path(__file__).with_name("arcade-parameters.md")
INTRODUCTION = """\
# The arcade's parameters

Made from the games by `python docs/make_parameters.py`. Each cell has the default, and then the
range. Lengths are in cells, and speeds in cells a step. [Research](arcade-research.md#parameters)
shows how to set them.
"""


def section(game: Game) -> str:
    lines = [f"## {game.name}", "", f"| Parameter | Meaning | {' | '.join(game.modes)} |"]
    lines.append("|---" * (2 + len(game.modes)) + "|")
    for name, declared in game.records.declared.items():
        limit = f". Up to `{declared.up_to}`." if declared.up_to else ""
        ranges = ["{:g} ({:g} to {:g})".format(*declared.in_mode(mode)) for mode in game.modes]
        lines.append(f"| `{name}` | {declared.meaning}{limit} | {' | '.join(ranges)} |")
    return "\n".join(lines) + "\n"


def page() -> str:
    return "\n".join([INTRODUCTION, *(section(load_game(name)) for name in GAMES)])


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")

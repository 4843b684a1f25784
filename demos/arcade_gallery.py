"""Write the arcade's gallery page and its pictures, from the games themselves."""

import argparse
import textwrap
from pathlib import Path

import numpy as np
from PIL import Image

from gym3x.games.arcade import GAMES, ArcadeEnv
from gym3x.games.arcade.baselines import play_levels
from gym3x.games.arcade.game import Game, load_game
from gym3x.games.arcade.planner import plan
from gym3x.games.arcade.players import PLAYERS

INTRODUCTION = """\
# The arcade's games

`python demos/arcade_gallery.py` writes this page. [The arcade](arcade.md) has the options.

Each picture shows `render()` beside the observations of four other levels. Returns are means:
*random* over the first {random_levels:,} levels, and *best known* over the first {levels}. A
normalised score is (return - random) / (best known - random). The best known is a scripted player's
in plunder and starpilot, and elsewhere the planner's, which sees the future but stops at its
first win. So where there are optional rewards, a policy can score above 1.
"""
RANDOM_LEVELS_EACH = 10  # for each level of skilled play, since chance varies more
SIDE, SHEET_SIDE = 256, 200  # pixels


def mid_play(game: Game, level: int) -> ArcadeEnv:
    """An env part of the way through a skilled run."""
    env = ArcadeEnv(1, game, num_levels=1, start_level=level, seed=0)
    if game.name in PLAYERS:
        for _ in range(150):
            env.act(PLAYERS[game.name](env.worlds))
    elif found := plan(game, "hard", level):
        for action in found.actions[: min(len(found.actions) // 2, 200)]:
            env.act([action])
    return env


def pictures(game: Game) -> tuple[Image.Image, Image.Image]:
    """A large picture of the busiest of five levels, and the others' observations."""
    first = 5 * GAMES.index(game.name)
    envs = [mid_play(game, level) for level in range(first, first + 5)]
    envs.sort(key=lambda env: (env.worlds["count"][0], env.worlds["time"][0]))
    frames = np.concatenate([env.observe()[1]["rgb"] for env in envs[:4]])
    square = np.vstack([np.hstack(frames[:2]), np.hstack(frames[2:])])
    return Image.fromarray(envs[-1].render()), Image.fromarray(square)


def skilled_play(game: Game, mode: str, levels: int) -> tuple[float, int]:
    """The mean return and the levels won, of the planner or the script, whichever earns more."""
    results = []
    if game.name in PLAYERS:
        episodes = play_levels(game, mode, levels, PLAYERS[game.name])
        results.append((episodes.returns.mean(), episodes.won.sum()))
    if game.hints.has_targets:
        plans = [found for level in range(levels) if (found := plan(game, mode, level))]
        results.append((sum(found.reward for found in plans) / levels, len(plans)))
    return max(results)


def section(game: Game, levels: int) -> str:
    facts = {
        "Goal": game.goal,
        "Controls": game.controls,
        "Rewards": game.rewards,
        "Modes": f"{', '.join(game.mode_names)}. Version {game.version}.",
    }
    lines = [f"## {game.name}", "", f"![{game.name}](images/arcade-{game.name}.webp)", ""]
    for heading, text in facts.items():
        lines.append(textwrap.fill(f"- **{heading}:** {text}", 100, subsequent_indent="  "))
    lines += [
        "",
        "| Mode | World | Time limit | Random return | Random length | Best known | Its wins |",
        "|---|---|--:|--:|--:|--:|--:|",
    ]
    for mode in ("easy", "hard"):
        size, random = game.modes[mode], play_levels(game, mode, RANDOM_LEVELS_EACH * levels)
        best, wins = skilled_play(game, mode, levels)
        lines.append(
            f"| {mode} | {size.width}x{size.height} | {size.timeout} | {random.returns.mean():.2f} "
            f"| {random.lengths.mean():.0f} | {best:.1f} | {wins} of {levels} |"
        )
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--docs", type=Path, default=Path(__file__).parent.parent / "docs")
    parser.add_argument("--games", nargs="+", default=GAMES)
    parser.add_argument("--levels", type=int, default=200, help="0 makes only the pictures")
    arguments = parser.parse_args()
    games, levels = [load_game(name) for name in arguments.games], arguments.levels
    images = arguments.docs / "images"
    images.mkdir(parents=True, exist_ok=True)
    sheet = Image.new("RGB", (4 * SHEET_SIDE, -(-len(games) // 4) * SHEET_SIDE))
    for index, game in enumerate(games):
        large, small = pictures(game)
        strip = Image.new("RGB", (2 * SIDE, SIDE))
        strip.paste(large.resize((SIDE, SIDE), Image.Resampling.LANCZOS))
        strip.paste(small.resize((SIDE, SIDE), Image.Resampling.NEAREST), (SIDE, 0))
        strip.save(images / f"arcade-{game.name}.webp", quality=80)
        place = index % 4 * SHEET_SIDE, index // 4 * SHEET_SIDE
        sheet.paste(large.resize((SHEET_SIDE, SHEET_SIDE), Image.Resampling.LANCZOS), place)
    sheet.save(images / "arcade.webp", quality=80)
    if levels:
        head = INTRODUCTION.format(levels=levels, random_levels=RANDOM_LEVELS_EACH * levels)
        page = "\n".join([head, *[section(game, levels) for game in games]])
        (arguments.docs / "arcade-games.md").write_text(page, "utf-8")


if __name__ == "__main__":
    main()

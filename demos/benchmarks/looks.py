"""How much do the arcade's levels vary in looks, beside real Procgen's?

    python demos/benchmarks/looks.py --sheet sheet.png

Variation is each pixel's standard deviation over the first frames of many hard levels, as a mean
over the pixels. Brightness is their mean luma. Both are in levels from 0 to 255.
"""

import argparse

import numpy as np
from PIL import Image

import gym3x
from gym3x.games.arcade import GAMES

LUMA = (0.299, 0.587, 0.114)
SHOWN = 16  # levels in a row of the contact sheet


def first_frames(name: str, levels: int, seed: int) -> np.ndarray:
    with gym3x.make(name, levels, seed=seed, distribution_mode="hard") as env:
        return env.observe()[1]["rgb"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", nargs="+", default=GAMES)
    parser.add_argument("--levels", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0, help="which levels are drawn")
    parser.add_argument(
        "--sheet", help="where to save a row of ours above Procgen's, for each game"
    )
    arguments = parser.parse_args()
    print("| Game | Variation | Procgen's | Ratio | Brightness | Procgen's |")
    print("|---|--:|--:|--:|--:|--:|")
    rows = []
    for game in arguments.games:
        both = [
            first_frames(f"{family}/{game}", arguments.levels, arguments.seed)
            for family in ("arcade", "procgen")
        ]
        ours, theirs = (frames.std(axis=0).mean() for frames in both)
        brightness = " | ".join(f"{frames.mean(axis=(0, 1, 2)) @ LUMA:.0f}" for frames in both)
        print(f"| {game} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} | {brightness} |")
        rows += [np.hstack(frames[:SHOWN]) for frames in both]
    if arguments.sheet:
        Image.fromarray(np.vstack(rows)).save(arguments.sheet)


if __name__ == "__main__":
    main()

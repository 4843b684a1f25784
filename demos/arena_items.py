"""Is every arena item worth taking, and none too good? Prints the item table of docs/arena.md.

The scripted bot plays both sides, with random items. An item's win rate is that of the units that
carry it, with a tie as half a win.
"""

import argparse

import numpy as np

from gym3x.games.arena import ITEMS, ArenaEnv


def win_rates(games: int, seed: int) -> dict[str, float]:
    """Play one episode in each of `games` arenas."""
    with ArenaEnv(n_arenas=games, actions="discrete", seed=seed) as env:
        bot = env.bot()
        _, ob, first = env.observe()
        start = env.ob_names.index("item1_bit0")
        carried = ob["ob"][:, start : start + 12].reshape(-1, 3, 4) @ [1, 2, 4, 8]
        outcomes = np.full(env.num, np.nan)
        while np.isnan(outcomes).any():
            env.act(bot(ob, first))
            _, ob, first = env.observe()
            endings = env.get_endings()
            is_new = np.isnan(outcomes[endings.slots])
            outcomes[endings.slots[is_new]] = endings.outcome[is_new]
    scores = (outcomes + 1) / 2
    return {name: scores[(carried == n).any(axis=1)].mean() for n, name in enumerate(ITEMS, 1)}


def main(words: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(words)
    if options.games < 100:
        parser.error("--games must be at least 100, so that every item is seen")
    print("| Item | Kind | Range, m | Cast, s | Cooldown, s | Does | Wins |")
    print("|---|---|---:|---:|---:|---|---:|")
    for name, rate in win_rates(options.games, options.seed).items():
        item = ITEMS[name]
        reach = f"{item.range:g}" if item.needs_focus else "-"
        times = f"{item.cast_time:g} | {item.cooldown:g}"
        print(f"| {name} | {item.kind} | {reach} | {times} | {item.summary} | {rate:.1%} |")


if __name__ == "__main__":
    main()

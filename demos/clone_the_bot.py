"""Can a network learn Haxball from a recording alone? Record the bot, clone it, and play it.

    python demos/clone_the_bot.py
    python demos/clone_the_bot.py --minari haxball/bot-v0    # export the recording too

Needs the `torch` extra, and `minari` for the export.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import typer

import gym3x

SLOTS, BATCH = 1024, 1024


def record(folder: Path, steps: int) -> gym3x.Dataset:
    game = gym3x.make("haxball", SLOTS, seed=0, start="random")
    bot = game.bot()
    with gym3x.DatasetRecorderWrapper(game, folder) as env:
        for _ in range(steps // SLOTS):
            env.act(bot(env.observe()[1]))
    return gym3x.load_dataset(folder)


def play(name: str, policy: Callable[[np.ndarray], np.ndarray]) -> None:
    """Against the bot, counting only each match's first episode."""
    game = gym3x.make("haxball", SLOTS, seed=1, start="random")
    with gym3x.OpponentWrapper(game, game.bot()) as env:
        outcomes = np.full(env.num, np.nan)
        while np.isnan(outcomes).any():
            env.act(policy(env.observe()[1]))
            endings = env.get_endings()
            is_new = np.isnan(outcomes[endings.slots])
            outcomes[endings.slots[is_new]] = endings.outcome[is_new]
    print(f"{name} against the bot: {(outcomes > 0).sum()} wins, {(outcomes < 0).sum()} losses")


def main(
    steps: int = 1_000_000, updates: int = 6000, folder: Path | None = None, minari: str = ""
) -> None:
    """The recording is added to --folder, or else is deleted at the end."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as scratch:
        dataset = record(folder or Path(scratch), steps)
        rows = dataset.arrays()
        if minari:
            print(f"exported {dataset.to_minari(minari).total_episodes:,} episodes to Minari")
    obs, actions = torch.from_numpy(rows["ob"]), torch.from_numpy(rows["act"]).long()
    is_held_out = torch.from_numpy(rows["episode"] % 10 == 0)
    print(f"{len(obs):,} steps in {rows['episode'][-1] + 1:,} episodes")

    network = torch.nn.Sequential(
        torch.nn.BatchNorm1d(obs.shape[1]),
        *(torch.nn.Linear(obs.shape[1], 128), torch.nn.ReLU()),
        *(torch.nn.Linear(128, 128), torch.nn.ReLU()),
        torch.nn.Linear(128, dataset.ac_space.eltype.n),
    )

    @torch.no_grad()
    def clone(ob: np.ndarray) -> np.ndarray:
        return network.eval()(torch.as_tensor(ob)).argmax(1).numpy()

    play("the untrained network", clone)
    optimizer = torch.optim.Adam(network.train().parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1e-2, total_steps=updates)
    lessons = torch.where(~is_held_out)[0]
    for _ in range(updates):
        chosen = lessons[torch.randint(len(lessons), (BATCH,))]
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(network(obs[chosen]), actions[chosen]).backward()
        optimizer.step()
        schedule.step()
    agreement = np.mean(clone(obs[is_held_out]) == actions[is_held_out].numpy())
    print(f"the clone picks the bot's action in {agreement:.0%} of held-out steps")
    play("the clone", clone)


if __name__ == "__main__":
    typer.run(main)

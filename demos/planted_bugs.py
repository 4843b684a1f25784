"""Which probes catch which bug? Plants each in the demo PPO, and prints a Markdown table."""

import argparse
import dataclasses
import functools
from collections.abc import Callable
from typing import Any
from unittest import mock

import ppo
import torch
from ppo import PPO, Agent

from gym3x.testing import check_learner
from gym3x.testing.probes import PROBES

Plant = Callable[[], Any]


def in_rollout(**changes: Callable[[ppo.Tensors], torch.Tensor]) -> Plant:
    """Spoil what `collect` returns."""
    collect = PPO.collect

    def spoiled(self: PPO) -> ppo.Tensors:
        rollout = collect(self)
        return rollout | {key: change(rollout) for key, change in changes.items()}

    return lambda: mock.patch.object(PPO, "collect", spoiled)


def in_method(owner: type, name: str, change: Callable[[Any], Any]) -> Plant:
    """Spoil what a method returns."""
    method = getattr(owner, name)
    return lambda: mock.patch.object(owner, name, lambda *args: change(method(*args)))


def in_gamma(change: Callable[[float], float]) -> Plant:
    start = PPO.__init__

    def spoiled(self: PPO, env: Any, settings: ppo.Settings, seed: int) -> None:
        start(self, env, dataclasses.replace(settings, gamma=change(settings.gamma)), seed)

    return lambda: mock.patch.object(PPO, "__init__", spoiled)


def in_batches(key: str, change: Callable[[torch.Tensor], torch.Tensor]) -> Plant:
    def spoil(batches: Any) -> Any:
        return ((batch | {key: change(batch[key])}, memory) for batch, memory in batches)

    return in_method(PPO, "minibatches", spoil)


def in_forget(forget: Callable[[torch.Tensor], torch.Tensor]) -> Plant:
    return lambda: mock.patch.object(Agent, "forget", lambda self, memory, first: forget(memory))


def bootstrapping_every_ending() -> Any:
    def cut_values(self: PPO, first: Any) -> torch.Tensor:
        values, endings = torch.zeros(self.env.num), self.env.get_endings()
        memory = self.memory[endings.slots]
        values[endings.slots] = self.value_of(endings.final_ob, ~endings.known, memory)
        return values

    return mock.patch.object(PPO, "cut_values", cut_values)


def late(key: str) -> Callable[[ppo.Tensors], torch.Tensor]:
    return lambda rollout: rollout[key].roll(1, 0)


def nothing(rollout: ppo.Tensors) -> torch.Tensor:
    return torch.zeros_like(rollout["ended"])


# What was done: (the name that the report should give it, how to plant it)
BUGS: dict[str, tuple[str, Plant]] = {
    "Gamma is 1": ("no discount", in_gamma(lambda gamma: 1.0)),
    "Gamma applied twice": (
        "discount too strong, or no credit over time",
        in_gamma(lambda gamma: gamma**2),
    ),
    "No value after a cut": ("truncation treated as termination", in_rollout(cut_value=nothing)),
    "A cut takes the next value": (
        "truncation bootstrapped from the next episode",
        in_rollout(cut_value=lambda rollout: (rollout["cut_value"] != 0) * rollout["next_value"]),
    ),
    "Endings ignored": ("bootstrap across episodes", in_rollout(ended=nothing, cut_value=nothing)),
    "Every ending is a cut": ("termination treated as truncation", bootstrapping_every_ending),
    "`first` from before the act": (
        "`first` off by one",
        in_rollout(ended=lambda rollout: rollout["first"]),
    ),
    "Reward from before the act": ("reward off by one", in_rollout(reward=late("reward"))),
    "The previous observation": ("stale observation", in_rollout(ob=late("ob"))),
    "One observation buffer": (
        "stale observation",
        in_rollout(ob=lambda rollout: rollout["ob"][-1:].expand_as(rollout["ob"])),
    ),
    "Rewards reshaped, not transposed": (
        "slots mixed up",
        in_rollout(reward=lambda rollout: rollout["reward"].T.reshape(rollout["reward"].shape)),
    ),
    "The neighbour's reward": (
        "slots mixed up",
        in_rollout(reward=lambda rollout: rollout["reward"].roll(1, 1)),
    ),
    "The previous action": (
        "action off by one, or not the one taken",
        in_rollout(action=late("action"), log_chance=late("log_chance")),
    ),
    "Advantage negated": ("advantage sign", in_batches("advantage", torch.neg)),
    "Advantage zeroed": ("policy not trained", in_batches("advantage", torch.zeros_like)),
    "Value detached": ("value not trained", in_method(Agent, "value", torch.detach)),
    "Memory never cleared": ("hidden state never cleared", in_forget(lambda memory: memory)),
    "Memory always cleared": ("hidden state always cleared", in_forget(torch.zeros_like)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="only the bugs whose name holds this")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--budget", type=float, default=1.0)
    chosen = parser.parse_args()
    is_all_named = True
    for row, (done, (name, plant)) in enumerate(i for i in BUGS.items() if chosen.only in i[0]):
        recurrent = "Memory" in done
        with plant():
            train = functools.partial(ppo.train, recurrent=recurrent)
            options = {"seed": chosen.seed, "budget": chosen.budget, "verbose": False}
            report = check_learner(train, recurrent=recurrent, **options)
        if row == 0:
            print("| Planted |", *(f"{n + 1} |" for n in range(len(PROBES))), "Named |")
            print("|---" * (len(PROBES) + 2) + "|")
        marks = ("x |" if probe in report.failures else "|" for probe in PROBES)
        bugs = report.likely_bugs
        rank = ("first", "second", "third")[bugs.index(name)] if name in bugs else f"not: {bugs}"
        print(f"| {done} |", *marks, f"{rank} |", flush=True)
        is_all_named &= name in bugs[:2]
    raise SystemExit(not is_all_named)


if __name__ == "__main__":
    main()
